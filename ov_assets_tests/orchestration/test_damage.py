import os
import shutil
import tempfile
from pathlib import Path

import pytest

from ov_assets.orchestration.damage import damaged, keep_inventory, mend
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.notices import take_notices
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.records import Records
from ov_assets_tests.kills import what_users_see
from ov_assets_tests.projects import champion, not_fresh, ov, query, refreshed, value, write_cohort

KINDS = [
    "ov.duckdb",
    ".ov/catalogue.duckdb",
    ".ov/store/*.parquet",
    ".ov/store/*.json",
    ".ov/store/*.txt",
    ".ov/steps/lab/cohort.success.json",
    ".ov/published/cohorts/lab.json",
    ".ov/published/studies/markers.json",
    ".ov/readers/*/matrices.json",
    ".ov/versions/markers/*.zip",
    ".ov/artifacts/markers/*/artifacts/*.svg",
    ".ov/artifacts/markers/*/artifacts/model/MLmodel",
    ".ov/artifacts/markers/*/artifacts/model/data/*.gz",
    ".ov/mlflow.db",
    ".ov/mlflow.version",
    ".ov/dagster/history/runs.db",
    ".ov/dagster/history/runs/index.db",
    ".ov/dagster/history/runs/*-*.db",
    ".ov/dagster/schedules/schedules.db",
    ".ov/dagster/version",
    ".ov/dagster/dagster.yaml",
    *(f".ov/{name}" for name in ("digests.json", "shown.json", "token", "last-valid.toml", "location")),
]


def cut(root, pattern, share=0.5):
    path = min(root.glob(pattern))
    os.truncate(path, int(path.stat().st_size * share))
    return str(path.relative_to(root))


@pytest.fixture
def folder(project):
    keep_inventory(folder := open_folder(project))
    return folder


def test_each_kind_of_stored_file_is_named_when_it_is_cut_off(project, folder):
    assert not damaged(folder)
    for pattern in KINDS:
        whole = (path := min(project.glob(pattern))).read_bytes()
        for share in (0.999, 0.5, 0):
            name = cut(project, pattern, share)
            is_harmless = share == 0 and "*-*.db" in pattern  # Dagster makes an empty log anew.
            assert damaged(folder) == [name] * (not is_harmless), share
            path.write_bytes(whole)


def test_with_all_cut_off_a_run_makes_the_same_results_and_keeps_what_it_cannot_make(project, folder, finished):
    before, model = query(project, "FROM performance"), what_users_see(finished)["champion"]
    names = [cut(project, pattern) for pattern in KINDS]
    (project / ".ov" / "format").write_text("")
    lost = {name: (project / name).read_bytes() for name in names if name.endswith((".zip", "mlflow.db", "runs.db"))}
    said = ov(project, "run").stderr
    assert ".ov/mlflow.db is damaged or cut off. Set aside in .ov/damaged/" in said
    for name, content in lost.items():
        assert [path.read_bytes() for path in project.glob(name.replace(".ov/", ".ov/damaged/*/"))] == [content]
    assert not damaged(folder)
    assert not not_fresh(project)
    assert query(project, "FROM performance").equals(before)
    assert value(project, "SELECT count(*) FROM expression") == 56 * 300
    assert what_users_see(project)["champion"] == model


def test_other_commands_name_the_file_and_a_models_files_are_made_again(project, folder):
    model = what_users_see(project)["champion"]
    version, _ = cut(project, ".ov/versions/markers/*.zip"), cut(project, ".ov/artifacts/*/*/artifacts/model/data/*")
    for command in (["status"], ["predict", "markers", "data/other_expression.tsv.gz"]):
        assert version in ov(project, *command, fails=True).stderr
    mend(folder)
    assert len(take_notices(folder)) == 2
    assert "markers/mlflow_run" in refreshed(project)
    assert not not_fresh(project)
    assert what_users_see(project)["champion"] == model


def test_a_block_that_is_spoilt_in_ov_duckdb_is_found(project, folder):
    with folder.catalogue.open("rb+") as file:
        for place in range(20_000, folder.catalogue.stat().st_size, 262_144):
            file.seek(place)
            file.write(b"spoilt")
    assert damaged(folder) == ["ov.duckdb"]


def test_read_only_reports_stop_a_study_before_its_champion_changes(project, monkeypatch):
    write_cohort(project, "lab", seed=1)
    folder, access = open_folder(project), os.access
    # The tests may run as root, to whom nothing is read-only.
    monkeypatch.setattr(
        os, "access", lambda path, *rest, **more: path != project / "reports" and access(path, *rest, **more)
    )
    executor = Executor(build_graph(load_project(folder)), Records(folder))
    with pytest.raises(OSError, match="Nothing was published, since this folder is read-only"):
        executor.refresh(Key("markers", "published"))
    assert int(champion(project).version) == 1


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="There is no second file system")
def test_reports_may_lie_on_another_disk(project):
    shutil.rmtree(project / "reports")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        (project / "reports").symlink_to(elsewhere)
        refreshed(project)
        assert sorted(path.name for path in Path(elsewhere).iterdir()) == ["cohorts", "index.html", "markers.html"]
