import os
import shutil
import socket
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from ov_assets_tests import rscript
from ov_assets_tests.projects import make_project, ov

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    rscript.on_real_data = "reference_data" in item.fixturenames


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """A small project after `ov run`, made once for all workers. Tests only read it."""
    shared = tmp_path_factory.getbasetemp()
    root = (shared if worker_id == "master" else shared.parent) / "finished"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            ov(make_project(root), "run")
    return root


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished project, in a folder with an awkward name."""
    return shutil.copytree(finished, tmp_path / "our lab's données")


@pytest.fixture(scope="session")
def reference_data():
    """The `data` folder of real public cohorts. OV_REFERENCE_DATA names it, or the folder above it."""
    if "OV_REFERENCE_DATA" not in os.environ:
        pytest.skip("OV_REFERENCE_DATA is not set")
    folder = Path(os.environ["OV_REFERENCE_DATA"]).resolve()
    return folder / "data" if (folder / "data").is_dir() else folder


@pytest.fixture(scope="session", autouse=True)
def _no_live_service():
    """Every service is mirrored at a port that is held but not listened on, until a test starts a server."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith("OV_MIRROR_")]:
            patch.delenv(name)
        patch.setenv("OV_MIRROR", f"http://127.0.0.1:{held.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        yield
