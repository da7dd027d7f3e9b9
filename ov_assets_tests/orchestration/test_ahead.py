import time
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from ov_assets.orchestration import ahead
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.planner import with_ancestors
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets_tests.projects import write_cohort

FIRST, LAST = (Key(study, "candidate_genes") for study in ("first", "last"))


@pytest.fixture
def declared(tmp_path):
    studies = [f'[studies.{key.group}]\nkind = "diagnostic"\ntrain = "lab"\n' for key in (FIRST, LAST)]
    (tmp_path / "ov.toml").write_text("".join([write_cohort(tmp_path, "lab"), *studies]))
    return load_project(Folder(tmp_path))


def scouted(project):
    graph, offers = build_graph(project), Records(project.folder, root=project.folder.scratch / "offers")
    ahead.Scout(graph, offers).success(LAST)
    return graph, offers


def test_the_run_takes_what_another_process_offers_and_gets_its_own_result(declared, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(ahead, "NICENESS", 0)
    graph, records, before = build_graph(declared), Records(declared.folder), set(psutil.Process().children())
    with ahead.working_ahead(declared, graph, graph) as offers:
        (process,) = set(psutil.Process().children()) - before
        while not offers.success(LAST):
            assert process.status() != psutil.STATUS_ZOMBIE
            time.sleep(0.05)
    assert not process.is_running()
    assert not records.root.exists()

    unable = {key: replace(node, compute=None) for key, node in graph.items()}
    taken = Executor(unable, records, offers=offers).refresh(LAST)
    assert Executor(graph, records, forced=graph).refresh(LAST) == taken


def test_an_offer_from_data_that_has_since_changed_is_not_taken(declared):
    graph, offers = scouted(declared)
    write_cohort(declared.folder.root, "lab", gene_share=0.9)
    assert (
        Executor(graph, Records(declared.folder), offers=offers).refresh(LAST).version != offers.success(LAST).version
    )


def test_failures_and_large_inputs_are_left_to_the_run(declared, monkeypatch):
    matrix, cohort = Key("lab", "measurements"), Key("lab", "cohort")
    with monkeypatch.context() as patch:
        patch.setattr(ahead, "MOST_BYTES", 1000)
        assert not scouted(declared)[1].success(matrix)
    (declared.folder.root / "data" / "lab_samples.csv").write_text("sample_id\nnobody\n")
    offers = scouted(declared)[1]
    assert offers.success(matrix)
    assert not offers.success(cohort)
    assert not Records(declared.folder).failure(cohort)


def test_what_only_the_run_can_make_is_awaited(declared, monkeypatch):
    graph, cohort = build_graph(declared), Key("lab", "cohort")
    graph = {key: replace(graph[key], is_pure=key != cohort) for key in graph if key in with_ancestors(graph, [LAST])}
    offers, waits = Records(declared.folder, root=declared.folder.scratch / "offers"), []

    def meanwhile(_):
        waits.append(offers.success(LAST))
        Executor(graph, Records(declared.folder)).refresh(cohort)

    monkeypatch.setattr(ahead, "time", SimpleNamespace(sleep=meanwhile))
    ahead.Scout(graph, offers).work_through(["last"])
    assert waits == [None]
    assert offers.success(LAST)
    assert not offers.success(cohort)


def test_one_study_starts_no_process(declared):
    graph = build_graph(declared)
    with ahead.working_ahead(declared, graph, [key for key in graph if key.group != "last"]) as offers:
        assert offers is None


def test_later_cohorts_are_read_and_described_ahead_of_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(ahead, "NICENESS", 0)
    (tmp_path / "ov.toml").write_text("".join(write_cohort(tmp_path, name) for name in "abc"))
    project, page = load_project(Folder(tmp_path)), Key("c", "report")
    graph, before = build_graph(project), set(psutil.Process().children())
    with ahead.working_ahead(project, graph, graph) as offers:
        (process,) = set(psutil.Process().children()) - before
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    assert not offers.success(Key("a", "measurements"))
    assert offers.success(page) == Executor(graph, Records(project.folder)).refresh(page)
