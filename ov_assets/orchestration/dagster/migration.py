"""Bring a history that another version of Dagster made to the installed one's schema."""

import os
import subprocess
import sys
from pathlib import Path

from ov_assets.errors import InputError


def migrate(home: Path) -> None:
    """Dagster's command is the only public way."""
    command = [sys.executable, "-P", "-m", "dagster", "instance", "migrate"]
    environment = os.environ | {"DAGSTER_HOME": str(home)}
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, errors="replace", check=False)
    if done.returncode:
        reason = " ".join(done.stderr.strip().rpartition("\n\n")[2].splitlines()[-3:])
        raise InputError(f"`dagster instance migrate` could not bring Dagster's history up to date: {reason}")
