"""MLFLOW_TRACKING_URI, on a real server and on other databases."""

import os
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection

import pytest

from ov_assets.orchestration.node import Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.tracking.database import PRIVATE
from ov_assets.tracking.registry import MlflowClient
from ov_assets_tests.orchestration.browser import family, free_ports, wait_until
from ov_assets_tests.projects import edit, not_fresh, ov, refreshed, report

NAME = "our lab_s données.markers"


def answers(port):
    connection = HTTPConnection("127.0.0.1", port)
    with suppress(OSError):
        connection.request("GET", "/health")
        connection.getresponse().close()
        connection.close()
        return True
    return False


@pytest.fixture
def server(tmp_path, finished):
    (port,), store = free_ports(1), tmp_path / "server.db"
    store.write_bytes((finished / ".ov" / "mlflow.db").read_bytes())  # Making a new one takes seconds.
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", f"sqlite:///{store}", "--workers", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | PRIVATE) as process:
        try:
            wait_until(lambda: answers(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            for member in [*family(process), process]:
                member.kill()


def test_a_frozen_study_moves_to_a_server_with_its_version(project, server, monkeypatch):
    edit(project / "ov.toml", "trees =", "freeze = 1\ntrees =")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    printed = ov(project, "run")
    assert server not in printed.stdout
    client = MlflowClient(server, server)
    version = client.get_model_version_by_alias(NAME, "champion")
    assert int(version.version) == 1
    assert version.run_id in report(project)
    assert "versions/1/MLmodel" in [each.path for each in client.list_artifacts(version.run_id, "versions/1")]


def test_a_server_that_is_down_is_named_without_its_password_and_tried_again(project, monkeypatch):
    held, before = os.environ["OV_MIRROR"], report(project)  # A port that nothing listens on.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", held.replace("//", "//ann:secret@"))
    errors = ov(project, "run", fails=True).stderr
    assert errors.startswith(f"markers failed: MLflow does not answer at {held}. ")
    assert "secret" not in errors
    assert not Records(Folder(project)).failure(Key("markers", "mlflow_run")).is_lasting
    assert report(project) == before


def test_another_database_keeps_its_artifacts_beside_it(project, finished, monkeypatch):
    store = project.with_name("shared.db")
    store.write_bytes((finished / ".ov" / "mlflow.db").read_bytes())
    monkeypatch.chdir(project)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///../shared.db")
    refreshed(project)
    assert os.environ["MLFLOW_TRACKING_URI"] == f"sqlite:///{store}"
    version = MlflowClient().get_model_version_by_alias(NAME, "champion")
    assert version.source.startswith(store.with_name("shared-artifacts").as_uri())


def test_naming_the_projects_own_database_changes_nothing(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///.ov/mlflow.db")
    assert not not_fresh(project)
