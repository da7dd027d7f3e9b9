import os
import shutil
import socket
from pathlib import Path
from unittest.mock import patch

import pytest
from filelock import FileLock
from hypothesis import settings

from ov_assets.collector import collect_seldom
from ov_assets.methods import processes
from ov_assets.orchestration import ahead
from ov_assets_tests import rscript
from ov_assets_tests.projects import make_project, ov

LONGEST = ("test_ui.py", "test_wheel.py", "test_postgres.py")

collect_seldom()
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Workers take whole files in this order, so the long ones go first and the short ones even out the end."""
    for item in items:
        if {"project", "reference_data"} & set(item.fixturenames):
            item.add_marker("slow")
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name not in LONGEST, item.path not in slow))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    rscript.on_real_data = "reference_data" in item.fixturenames


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """`made_once(name, make)` is a folder that `make(folder)` has filled, once for all workers."""
    own = tmp_path_factory.getbasetemp()

    def made(name, make):
        folder = (own if worker_id == "master" else own.parent) / name
        with FileLock(folder.with_suffix(".lock")):
            if not (mark := folder.with_suffix(".whole")).exists():
                folder.mkdir()  # It fails if an earlier try did, since another would only fail as slowly.
                make(folder)
                mark.touch()
        return folder

    return made


@pytest.fixture(scope="session")
def finished(made_once):
    """A small project after `ov run`. Tests only read it."""
    return made_once("finished", lambda root: ov(make_project(root), "run", own_process=True))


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


@pytest.fixture(scope="session", autouse=True)
def _work_stays_in_this_process():
    """Every core has a worker already, so processes would cost their imports and save nothing.

    They have tests of their own, and serve the commands that run in their own process.
    """
    with patch.object(processes, "SECONDS_WORTH_PROCESSES", 600), patch.object(ahead, "MOST_PROCESSES", 1):
        yield
