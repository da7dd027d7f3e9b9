import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_damaged_files_give_a_clear_error_or_their_sound_values(tmp_path):
    """In a process of its own, which caps its memory and may crash."""
    command = [sys.executable, "-m", "ov_assets_tests.fuzz", "--folder", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
