import hashlib
import os
import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from ov_assets.orchestration import digests
from ov_assets.orchestration.dagster import history
from ov_assets.orchestration.dagster.launch import launch
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.runner import run_project
from ov_assets.project.folder import Folder
from ov_assets_tests.projects import (
    QUICK,
    champion,
    edit,
    mlflow_client,
    not_fresh,
    query,
    refresh,
    refreshed,
    report,
    value,
    write_cohort,
)


def groups(steps):
    return {step.partition("/")[0] for step in steps} - {"warehouse"}


def test_touching_files_and_rewording_comments_recomputes_nothing(project):
    for path in (project / "data").iterdir():
        path.write_bytes(path.read_bytes())
    edit(project / "ov.toml", "[studies.markers]", "# A remark.\n[studies.markers]")
    assert not not_fresh(project)


def test_new_validation_samples_refit_nothing(project):
    write_cohort(project, "other", 20, 12, platform="rnaseq")
    steps = refreshed(project)
    assert "markers/external_validation" in steps
    assert not steps & {"markers/shortlist", "markers/model", "markers/nested_validation", "lab/cohort"}
    assert int(champion(project).version) == 1
    assert "Samples added: 4" in report(project)
    assert "other has validated 1 model version." in report(project)


def test_adding_and_removing_a_study_leaves_the_other_alone_and_keeps_its_history(project):
    second = f'[studies."2nd try"]\nkind = "diagnostic"\ntrain = "other"\npanel = "SIM0001"\n{QUICK}'
    edit(project / "ov.toml", "[studies.markers]", f"{second}[studies.markers]")
    assert groups(refreshed(project)) == {"2nd_try"}
    assert 'href="2nd%20try.html"' in report(project, "index")

    edit(project / "ov.toml", second, "")
    assert not groups(refreshed(project))
    assert list(query(project, "SELECT DISTINCT study FROM performance").study) == ["markers"]
    assert not (project / "reports" / "2nd try.html").exists()
    assert champion(project, "2nd try").run_id
    assert mlflow_client(project).get_experiment_by_name("2nd try").lifecycle_stage == "active"


def test_removing_a_cohort_removes_its_rows(project):
    edit(project / "ov.toml", write_cohort(project, "other", platform="rnaseq"), "")
    edit(project / "ov.toml", 'validate = ["other"]', "")
    refreshed(project)
    for table in ("samples", "expression", "findings", "predictions", "performance"):
        assert value(project, f"SELECT count(*) FROM {table} WHERE cohort = 'other'") == 0


def test_a_failure_waits_for_a_change_and_undoing_it_reuses_the_results(project):
    sheet = project / "data" / "lab_samples.csv"
    sheet.rename(project / "away.csv")
    assert "there is no such file" in refresh(project).failed["lab", "samples_file"]
    assert {status.state for status in not_fresh(project).values()} == {"failed", "blocked"}
    (project / "away.csv").rename(sheet)
    # The index still says that the cohort failed.
    assert {key.partition("/")[0] for key in not_fresh(project)} == {"warehouse"}
    assert {key.partition("/")[0] for key in refreshed(project)} == {"warehouse"}
    assert not not_fresh(project)


@pytest.mark.parametrize("pattern", ["ov.duckdb", "reports/markers.html", ".ov/store/*.parquet", ".ov/published/*/*"])
def test_deleted_results_are_stale_and_come_back(project, pattern):
    before = query(project, "FROM performance")
    for path in project.glob(pattern):
        path.unlink()
    assert not_fresh(project)
    refreshed(project)
    assert not not_fresh(project)
    assert [*project.glob(pattern)]
    assert query(project, "FROM performance").equals(before)
    assert value(project, "SELECT count(*) FROM expression") == 56 * 300


@pytest.mark.slow
def test_the_store_does_not_grow_with_refreshes(tmp_path):
    counts = []
    for seed in range(5):
        (tmp_path / "ov.toml").write_text(write_cohort(tmp_path, "lab", seed=seed))
        refreshed(tmp_path)
        counts.append(sum(path.is_file() for path in (tmp_path / ".ov").rglob("*")))
    assert max(counts) <= counts[0] + 1


@pytest.mark.slow
def test_dagsters_history_does_not_grow_with_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "KEPT_RUNS", 1)
    logs, sizes = tmp_path / ".ov" / "dagster" / "history" / "runs", []
    for seed in range(3):
        (tmp_path / "ov.toml").write_text(write_cohort(tmp_path, "lab", seed=seed))
        run_project(open_folder(tmp_path))
        with closing(sqlite3.connect(logs / "index.db")) as index:
            (events,) = index.execute("SELECT count(*) FROM event_logs").fetchone()
        sizes.append([len([*logs.glob("*.db")]), events])
    assert all(sizes[1])
    assert sizes[2] == sizes[1]


@pytest.mark.parametrize("is_settled", [True, False])
def test_a_later_process_reads_a_file_again_only_if_it_may_have_changed(tmp_path, monkeypatch, is_settled):
    def in_a_new_process():
        for name, empty in {"_recalled": {}, "_seen": {}, "_unsettled": set()}.items():
            monkeypatch.setattr(digests, name, empty)
        digests.recall_digests(Folder(tmp_path))
        with patch("hashlib.file_digest", wraps=hashlib.file_digest) as read:
            found = digests.file_digest(file)
        digests.keep_digests(Folder(tmp_path))
        assert found == hashlib.sha256(file.read_bytes()).hexdigest()
        return read.called

    monkeypatch.setattr(digests, "_CLOCK_TICK", -1 if is_settled else 3600)
    file = tmp_path / "matrix.tsv"
    file.write_text("first")
    assert [in_a_new_process() for _ in range(3)] == [True, not is_settled, not is_settled]

    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # As `cp -p` over it would.
        file.write_text("other")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert in_a_new_process()


def test_a_run_of_one_cohorts_assets_alone_renews_the_warehouse(project):
    write_cohort(project, "other", 20, 12, platform="rnaseq")
    declared = load_project(open_folder(project))
    launch(declared, Executor(build_graph(declared), Records(declared.folder)), [Key("other", "published")])
    assert value(project, "SELECT count(*) FROM samples WHERE cohort = 'other'") == 32
