"""What ``workspace.yaml`` loads: the project that OV_PROJECT names, else the one in this folder, else the demo."""

import os
from pathlib import Path

from ov_assets.collector import collect_seldom
from ov_assets.demo.project import DEFAULT_FOLDER, write_demo
from ov_assets.orchestration.dagster.code_location import build_definitions
from ov_assets.orchestration.opening import open_folder


def _root() -> Path:
    if "OV_PROJECT" in os.environ:
        return Path(os.environ["OV_PROJECT"])
    return Path() if Path("ov.toml").exists() else write_demo(DEFAULT_FOLDER)


collect_seldom()
defs = build_definitions(open_folder(_root()))
