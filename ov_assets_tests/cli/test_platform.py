import runpy
import sys

import pytest

import ov_assets.cli


def test_on_windows_the_command_says_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="inside WSL"):
        runpy.run_path(ov_assets.cli.__file__)
