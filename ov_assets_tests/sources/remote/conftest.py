import pytest

from ov_assets.project.folder import Folder
from ov_assets.sources.remote import transfer
from ov_assets.sources.remote.downloads import Downloads
from ov_assets_tests.sources.remote.server import running


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the downloader would have slept."""
    slept = []
    monkeypatch.setattr(transfer, "sleep", slept.append)
    return slept


@pytest.fixture
def mirror(monkeypatch):
    with running() as server:
        monkeypatch.setenv("OV_MIRROR", server.url)
        yield server


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "étude 1").mkdir()
    return Folder(tmp_path / "étude 1")


@pytest.fixture
def downloads(folder):
    return Downloads(folder)
