"""Pure steps in other processes. Most are forked here, since new ones would take seconds to start."""

import os
import pickle
import time
from contextlib import contextmanager, suppress

import cloudpickle
import psutil
import pytest

from ov_assets.demo.project import write_demo
from ov_assets.errors import InputError
from ov_assets.orchestration import ahead, executor
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.records import Records
from ov_assets.progress import listener
from ov_assets.project.lock import writing
from ov_assets_tests.orchestration.trivial import Text, key

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*")
PURE = ("a/file", "a/word", "b/file", "b/word", "study/joined")


@pytest.fixture(autouse=True)
def _two_processes(monkeypatch):
    monkeypatch.setattr(ahead, "MOST_PROCESSES", 2)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def noting(trivial, name, first=lambda: None):
    """Make a step pure, and have it add the id of its process to a file."""
    compute, note = trivial.graph[key(name)].compute, trivial.a.with_name(name.replace("/", "_"))

    def noted(context):
        with note.open("a") as file:
            file.write(f"{os.getpid()}\n")
        first()
        return compute(context)

    trivial.change(name, compute=noted, is_pure=True)
    return note


def places(note):
    return ["here" if int(pid) == os.getpid() else "there" for pid in note.read_text().split()]


@contextmanager
def running(trivial, **options):
    run = Executor(trivial.graph, Records(trivial.folder), **options)
    with writing(trivial.folder), ahead.Ahead(load_project(trivial.folder), run, trivial.graph, True) as run.ahead:
        yield run


def finish(run):
    for each in run.graph:
        with suppress(InputError):
            run.refresh(each)


def test_steps_run_side_by_side_before_the_run_comes_to_them_and_only_the_run_records_them(trivial):
    notes = {name: noting(trivial, name) for name in ("a/file", "b/file", "study/joined")}
    notes["a/word"] = noting(trivial, "a/word", lambda: wait_for(trivial.a.with_name("b_word")))
    notes["b/word"] = noting(trivial, "b/word", lambda: wait_for(trivial.a.with_name("a_word")))
    trivial.a.write_text("three")
    trivial.b.write_text("four")
    with running(trivial) as run:
        wait_for(notes["study/joined"])
        assert trivial.result() == "one two"
        finish(run)
    assert [places(note) for note in notes.values()] == [["there"]] * 5
    assert (trivial.result(), trivial.not_fresh()) == ("three four", {})


def test_a_fresh_step_is_computed_nowhere_unless_it_is_forced(trivial):
    notes = {name: noting(trivial, name) for name in PURE}
    with running(trivial, forced=[key("study/joined")]) as run:
        wait_for(notes["study/joined"])
        finish(run)
    assert [name for name, note in notes.items() if note.exists()] == ["study/joined"]


def test_a_step_that_is_not_pure_stays_and_those_below_it_wait_for_its_result(trivial):
    note = noting(trivial, "a/word")
    trivial.a.write_text("three")
    with running(trivial) as run:
        run.refresh(key("a/file"))
        wait_for(note)
        finish(run)
    assert (places(note), trivial.result()) == (["there"], "three two")


def test_a_result_from_a_file_that_has_changed_since_is_not_taken(trivial):
    *_, last = [noting(trivial, name) for name in PURE]
    trivial.a.write_text("three")
    with running(trivial) as run:
        wait_for(last)
        trivial.a.write_text("five")
        finish(run)
    assert (places(last), trivial.result(), trivial.not_fresh()) == (["there", "here"], "five two", {})


def test_an_error_is_raised_as_itself_and_holds_back_only_what_needs_the_step(trivial):
    notes = {name: noting(trivial, name) for name in PURE}
    trivial.a.write_text(" ")
    trivial.b.write_text("four")
    with running(trivial) as run:
        wait_for(notes["a/word"])
        finish(run)
    assert run.failed == {key("a/word"): "a.txt is empty."}
    assert (key("b/word") in run.computed, notes["study/joined"].exists()) == (True, False)


def test_a_process_that_dies_costs_only_time(trivial):
    here = os.getpid()
    note = noting(trivial, "a/file", lambda: os.getpid() == here or os._exit(1))
    trivial.a.write_text("three")
    with running(trivial) as run:
        wait_for(note)
        finish(run)
    assert (places(note), trivial.result()) == (["there", "here"], "three two")


@pytest.mark.parametrize("is_a_file", [False, True])
def test_a_step_with_large_inputs_stays_and_ends_the_processes(trivial, monkeypatch, is_a_file):
    monkeypatch.setattr(ahead, "MOST_BYTES", 1000)
    if is_a_file:
        trivial.change("a/file", compute=lambda _: InputFile("downloaded", "", 4000), output=InputFile)
        trivial.change("a/word", compute=lambda _: Text("read"))
    large, small = noting(trivial, "a/word"), noting(trivial, "b/file")
    trivial.a.write_text("long" * 1000)
    trivial.b.write_text("four")
    with running(trivial) as run:
        wait_for(small)
        finish(run)
        assert not psutil.pid_exists(int(small.read_text().split()[0]))
    assert (places(large), places(small)[0]) == (["here"], "there")


def announce(text):
    listener.get()(text)


def test_a_process_tells_its_progress(trivial):
    heard = trivial.a.with_name("heard")
    note = noting(trivial, "a/file", lambda: (announce("fold 2 of 5"), wait_for(heard)))
    trivial.a.write_text("three")
    token = listener.set(heard.write_text)
    try:
        with running(trivial) as run:
            wait_for(note)
            finish(run)
    finally:
        listener.reset(token)
    assert heard.read_text() == "fold 2 of 5"


def test_no_process_outlives_the_run(trivial):
    note = noting(trivial, "a/file", lambda: time.sleep(600))
    trivial.a.write_text("three")
    with running(trivial):
        wait_for(note)
    assert not psutil.pid_exists(int(note.read_text()))


def test_a_run_goes_on_where_no_process_can_start(trivial, monkeypatch):
    monkeypatch.setattr(ahead, "process_queue", lambda *_: os.mkdir(trivial.a / "below a file"))  # noqa: PTH102
    note = noting(trivial, "a/file")
    trivial.a.write_text("three")
    with running(trivial) as run:
        finish(run)
    assert (places(note), trivial.result()) == (["here"], "three two")


def test_new_processes_compute_every_pure_step_of_a_study_to_the_very_same_bytes(project, monkeypatch):
    declared = load_project(folder := open_folder(project))
    graph = build_graph(declared)
    pure = [each for each, node in graph.items() if node.is_pure and each != key("markers/report")]
    here, there = (Executor(graph, Records(folder), pure) for _ in range(2))
    with writing(folder), ahead.Ahead(declared, there, pure) as there.ahead:
        expected = [here.refresh(each).version for each in pure]
        monkeypatch.setattr(executor, "compute", None)
        for each in pure:
            there.ahead._attempts[each].result(120)
        assert [there.refresh(each).version for each in pure] == expected


def test_every_pure_step_can_be_sent_to_a_process(tmp_path):
    graph = build_graph(load_project(open_folder(write_demo(tmp_path / "demo"))))
    pure = [node for node in graph.values() if node.is_pure]
    assert len(pure) > len(graph) / 2
    assert [pickle.loads(cloudpickle.dumps(node)).key for node in pure] == [node.key for node in pure]
