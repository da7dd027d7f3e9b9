"""A project as Dagster's definitions.

``workspace.yaml`` loads ``defs``: the project that OV_PROJECT names, else the one in this folder, else the demo.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

from ov_assets.collector import collect_seldom
from ov_assets.orchestration.dagster import code_location, forking
from ov_assets.orchestration.opening import open_folder


def build_definitions(folder: str | os.PathLike[str]) -> Any:
    """The ``dagster.Definitions`` of the project in a folder, to merge with those of an existing deployment.

    They hold its assets, checks, jobs, sensor and schedule, and all that its ``defs.py`` declares.

    Args:
        folder: The one that holds `ov.toml`.

    Example:
        >>> import dagster as dg
        >>> defs = dg.Definitions.merge(dg.Definitions(), build_definitions("."))
        >>> defs.resolve_job_def("refresh").name
        'refresh'
    """
    return code_location.build_definitions(open_folder(Path(folder).expanduser()))


@cache
def __getattr__(name: str) -> Any:
    """``defs`` is made on demand, so that importing `build_definitions` opens no project."""
    if name != "defs":
        raise AttributeError(name)
    collect_seldom()
    forking.fork_runs()
    return code_location.build_definitions(open_folder(_root()), is_alone=True)


def __dir__() -> list[str]:
    return ["build_definitions", "defs"]


def _root() -> Path:
    if "OV_PROJECT" in os.environ:
        return Path(os.environ["OV_PROJECT"])
    if Path("ov.toml").exists():
        return Path()

    from ov_assets.demo.project import DEFAULT_FOLDER, write_demo

    return write_demo(DEFAULT_FOLDER)
