"""Dagster's and MLflow's state in one database of a real PostgreSQL server."""

import shutil
from contextlib import suppress
from urllib.parse import quote

import psutil
import pytest

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.dagster.instance import open_instance
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.runner import run_project
from ov_assets.project.folder import Folder
from ov_assets.tracking.database import prepare_database, registered_name
from ov_assets.tracking.registry import Entry, MlflowClient, open_registry
from ov_assets_tests.orchestration.browser import family, serving, wait_until
from ov_assets_tests.projects import below_the_title, connections, edit, not_fresh, ov, ov_table, query, report
from ov_assets_tests.servers import PASSWORD, POSTGRES, postgres

pytestmark = pytest.mark.slow
pytest.importorskip("dagster_postgres")
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="PostgreSQL is not installed")


@pytest.fixture(scope="module")
def server():
    with postgres() as started:
        yield started


@pytest.fixture
def team(project, server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with (project / "ov.toml").open("a") as file:
        file.write(f'\n[dagster]\ndatabase = "{server.url}"\n')
    return project


def runs(server, project):
    return server.values(f"SELECT status FROM ov_{Folder(project).identity}.runs ORDER BY id")


@needs_postgres
def test_a_team_works_in_postgres_which_sees_no_patient_and_nothing_keeps_the_password(team, server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("lab@", f"lab:{quote(PASSWORD, safe='')}@"))
    edit(team / "ov.toml", "trees =", "freeze = 1\ntrees =")
    samples, sheet = list(query(team, "FROM samples").sample_id), team / "data" / "other_samples.csv"
    whole = sheet.read_text()
    sheet.write_text(whole + whole.splitlines()[1].replace("tumor", "healthy") + "\n")
    failed = ov(team, "run", fails=True, own_process=True).stderr
    assert any(sample in failed for sample in samples)
    sheet.write_text(whole)

    with serving(team) as ui:  # The sensor finds the mended sheet.
        wait_until(lambda: runs(server, team)[-1] == "SUCCESS" and not not_fresh(team))
        version = MlflowClient(ui.mlflow, ui.mlflow).get_model_version_by_alias(
            registered_name(Folder(team), "markers"), "champion"
        )
        commands = []
        for member in family(ui.process):
            with suppress(psutil.NoSuchProcess):  # The run's own may just have ended.
                commands.append(" ".join(member.cmdline()))
    assert int(version.version) == 1
    assert version.run_id in report(team)
    assert version.source.startswith(team.as_uri())
    assert runs(server, team)[0] == "FAILURE"
    assert len(ov_table(team, "predict", "markers", "data/other_expression.tsv.gz")) == 28
    assert not connections(team).exists(), connections(team).read_text()

    dump = server.dump()
    assert "external_auc" in dump
    assert not [sample for sample in samples if sample in dump]
    files = [path.read_bytes().decode(errors="replace") for path in (ui.log, *team.rglob("*")) if path.is_file()]
    assert not [text[:200] for text in (failed, dump, *commands, *files) if "s3cret" in text]


@needs_postgres
def test_a_path_too_long_for_mlflows_columns_is_named(tmp_path, server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    (root := tmp_path / ("deep" * 25)).mkdir()
    (root / "ov.toml").touch()
    (folder := open_folder(root)).prepare()
    with pytest.raises(OSError, match="path is too long"), open_registry(folder, "markers") as registry:
        registry.start_run(Entry("refresh", {}, {}, {}), [], {})


@needs_postgres
def test_a_copy_has_its_own_history_and_a_making_that_was_cut_short_starts_again(team, server, tmp_path):
    with open_instance(load_project(Folder(team))) as instance:
        instance.add_dynamic_partitions("mark", ["first"])
    copy = Folder(shutil.copytree(team, tmp_path / "elsewhere" / team.name))
    server.values(f"CREATE SCHEMA ov_{copy.identity}; CREATE TABLE ov_{copy.identity}.runs ()")
    with open_instance(load_project(copy)) as instance:
        assert (instance.get_dynamic_partitions("mark"), instance.get_runs()) == ([], [])
    server.values(f"COMMENT ON SCHEMA ov_{Folder(team).identity} IS '1.13.0'")
    with open_instance(load_project(Folder(team))) as instance:
        assert instance.get_dynamic_partitions("mark") == ["first"]


@needs_postgres
def test_a_wrong_password_and_a_stopped_server_are_named_and_lose_nothing(team, server, monkeypatch):
    def failures():
        with pytest.raises(OSError, match="Dagster's PostgreSQL") as dagster:
            run_project(Folder(team), force=True)
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", server.url.replace("lab@", "lab:s3cret-typo@"))
            with pytest.raises(OSError, match="MLflow's PostgreSQL") as mlflow:
                prepare_database(Folder(team))
        return [explained(each.value) for each in (dagster, mlflow)]

    before = report(team)
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", "s3cret-typo")
        wrong = failures()
    assert all("password authentication failed" in message and "PGPASSWORD" in message for message in wrong)

    monkeypatch.setattr("dagster_postgres.utils.calculate_delay", lambda **_: 0)
    try:
        with pytest.raises(OSError, match="stopped answering"):
            run_project(Folder(team), ["lab"], force=True, on_start=lambda *_: server.stop())
        stopped = failures()
    finally:
        server.start()
    assert all("Connection refused" in message for message in stopped)
    assert "s3cret" not in "".join(wrong + stopped)
    assert below_the_title(report(team)) == below_the_title(before)
    run_project(Folder(team), ["lab"], force=True)
    assert runs(server, team) == ["FAILURE", "SUCCESS"]


@pytest.mark.parametrize(
    "table",
    [
        '[dagster]\ndatabase = "postgresql://lab:s3cret@127.0.0.1/team"',
        '[dagster]\ndatabase = "postgresql://lab:s3cret@/#@127.0.0.1/team"',
        '[dagster]\ndatabase = "postgresql://lab@127.0.0.1/team?password=s3cret"',
        '[dagster]\ndatabase = "host=127.0.0.1 password=s3cret"',
        '[dagster]\npassword = "s3cret"',
        '[cluster]\nscheduler = "tls://lab:s3cret@127.0.0.1:1"',
    ],
)
def test_a_password_in_ov_toml_is_refused_and_not_repeated(tmp_path, table):
    with pytest.raises(InputError, match="password") as caught:
        load_project(Folder(tmp_path), table)
    assert "s3cret" not in str(caught.value)
