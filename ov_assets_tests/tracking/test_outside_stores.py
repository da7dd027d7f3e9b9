"""MLFLOW_TRACKING_URI, on a real server and on another SQLite database."""

import os
import shutil
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.tracking.database import registered_name
from ov_assets.tracking.registry import MlflowClient, mlflow, open_registry
from ov_assets_tests.orchestration.browser import free_ports
from ov_assets_tests.projects import below_the_title, edit, not_fresh, ov, query, refresh, refreshed, report
from ov_assets_tests.servers import mlflow_server


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
        monkeypatch.setenv(name, "")


@pytest.fixture(scope="module")
def served(tmp_path_factory, finished):
    folder = tmp_path_factory.mktemp("mlflow")
    shutil.copyfile(finished / ".ov" / "mlflow.db", folder / "server.db")  # Making a new one takes seconds.
    with mlflow_server(folder, *free_ports(1)) as address:
        yield address, folder


@pytest.fixture
def server(served, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", served[0])
    return served[0]


def champion(project):
    return MlflowClient().get_model_version_by_alias(registered_name(Folder(project), "markers"), "champion")


def test_a_frozen_study_moves_to_a_server_with_its_version_and_no_patient_does(project, server, served):
    samples = list(query(project, "FROM samples").sample_id)
    edit(project / "ov.toml", "trees =", f"freeze = 1\nwhere = \"sample_id <> '{samples[-1]}'\"\ntrees =")
    before = set(served[1].rglob("*"))
    assert server not in ov(project, "run", own_process=True).stdout
    version = champion(project)
    assert version.name.startswith("our lab_s données-")
    assert int(version.version) == 1
    assert version.run_id in report(project)
    assert "Samples removed: 1." in MlflowClient().get_run(version.run_id).data.tags["ov.what_changed"]

    assert not [path for path in set(served[1].rglob("*")) - before if path.is_file()]
    stored = (served[1] / "server.db").read_bytes()
    assert not [sample for sample in samples if sample.encode() in stored]
    matrix = pd.read_csv(project / "data" / "other_expression.tsv.gz", sep="\t", index_col=0)
    assert mlflow.pyfunc.load_model(f"models:/{version.name}@champion").predict(matrix).score.notna().all()


def test_figures_and_models_are_uploaded_only_while_that_is_asked_for(project, server, served, monkeypatch):
    monkeypatch.setenv("OV_MLFLOW_UPLOAD", "true")
    refreshed(project)
    assert {"volcano.svg", "model.json.gz"} <= {
        path.name for path in served[1].rglob(f"{champion(project).run_id}/**/*")
    }
    monkeypatch.delenv("OV_MLFLOW_UPLOAD")
    refreshed(project)
    assert champion(project).source.startswith(project.as_uri())


def test_projects_whose_folders_have_one_name_have_a_champion_each(project, server, tmp_path):
    refreshed(project)
    first, copy = champion(project), shutil.copytree(project, tmp_path / "elsewhere" / project.name)
    edit(copy / "ov.toml", "trees = 40", "trees = 30")
    refreshed(copy)
    assert (int(champion(project).version), champion(project).run_id) == (1, first.run_id)
    assert int(champion(copy).version) == 2
    (project / ".ov" / "token").unlink()  # As another machine's project, at the same path.
    Folder(project).prepare()
    assert registered_name(Folder(project), "markers") != first.name


def test_an_outage_is_named_without_the_password_and_loses_nothing(project, server, monkeypatch):
    held, before = os.environ["OV_MIRROR"], report(project)  # A port that nothing listens on.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", held.replace("//", "//ann:s3cret@"))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    edit(project / "ov.toml", "trees = 40", "trees = 30")
    with pytest.raises(OSError, match="MLflow does not answer"):
        refresh(project)
    failure = Records(Folder(project)).failure(Key("markers", "mlflow_run"))
    assert failure.message.startswith(f"MLflow does not answer at {held}. ")
    assert not failure.is_lasting
    assert below_the_title(report(project)) == below_the_title(before)
    assert not [path for path in project.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    steps = {step for step in refreshed(project) if step.startswith("markers/")}
    assert steps == {"markers/mlflow_run", "markers/report", "markers/published"}
    assert int(champion(project).version) == 2


def test_a_refused_login_is_named_without_the_password(project, monkeypatch):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as gate:
        threading.Thread(target=gate.handle_request, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:se%2Fcret@127.0.0.1:{gate.server_port}")
        with (
            pytest.raises(OSError, match="refuses the login") as caught,
            open_registry(open_folder(project), "markers"),
        ):
            pass
    assert logins == [f"Basic {b64encode(b'ann:se/cret').decode()}"]
    assert "cret" not in explained(caught.value)


@pytest.mark.parametrize(
    "uri",
    ["http://ann:se/cret@127.0.0.1:1", "postgresql://ann:se@cret@127.0.0.1:1/db", "postgresql:///db?password=secret"],
)
def test_a_password_that_would_pass_for_part_of_the_address_is_refused(finished, monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(InputError, match="Take the password out") as caught:
        open_folder(finished)
    assert "cret" not in str(caught.value)


def test_another_database_keeps_its_artifacts_beside_it(project, finished, monkeypatch):
    store = project.with_name("shared.db")
    store.write_bytes((finished / ".ov" / "mlflow.db").read_bytes())
    monkeypatch.chdir(project)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///../shared.db")
    refreshed(project)
    assert os.environ["MLFLOW_TRACKING_URI"] == f"sqlite:///{store}"
    assert champion(project).source.startswith(store.with_name("shared-artifacts").as_uri())


def test_naming_the_projects_own_database_changes_nothing(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///.ov/mlflow.db")
    assert not not_fresh(project)
