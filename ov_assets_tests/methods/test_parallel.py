import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ov_assets.errors import InputError
from ov_assets.methods import processes
from ov_assets.methods.parallel import in_parallel
from ov_assets.progress import listener


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)


def test_results_keep_their_order_when_the_first_finishes_last():
    last_is_done = threading.Event()

    def work(item, factor):
        assert item > 0 or last_is_done.wait(30)
        if item == 2:
            last_is_done.set()
        return item * factor

    assert list(in_parallel(work, range(3), "fold", 10)) == [0, 10, 20]
    assert list(in_parallel(work, [], "fold", 10)) == []


def test_items_are_drawn_as_needed_and_no_thread_outlives_a_loop_that_stops_early():
    items, before = itertools.count(), threading.active_count()
    for result in in_parallel(abs, items, "permutation"):
        if result == 4:
            break
    assert next(items) <= 5 + 2 * 3
    assert threading.active_count() == before


def test_a_loop_that_stops_early_waits_for_the_items_under_way():
    begun, finished = [], []

    def work(item):
        begun.append(item)
        time.sleep(0.2 * bool(item))
        finished.append(item)

    results = in_parallel(work, range(100), "fold")
    next(results)
    results.close()
    assert sorted(finished) == sorted(begun)
    assert len(begun) <= 2 * 3


def test_the_first_error_arrives_as_itself_after_the_results_before_it():
    def work(item):
        if item >= 2:
            raise InputError(f"Patient {item} has no mask.")
        return item

    results = in_parallel(work, range(9), "patient")
    assert [next(results), next(results)] == [0, 1]
    with pytest.raises(InputError, match=r"^Patient 2 has no mask\.$"):
        next(results)


def test_an_inner_loop_keeps_to_its_core_and_only_the_outer_is_announced():
    def fold(_):
        assert {library["num_threads"] for library in threadpool_info()} == {1}
        return set(in_parallel(lambda _: threading.get_ident(), np.arange(5), "resample")) == {threading.get_ident()}

    heard = []
    token = listener.set(heard.append)
    with threadpool_limits(2):
        assert all(in_parallel(fold, iter("ab"), "fold", total=2))
        assert {library["num_threads"] for library in threadpool_info()} == {2}
    listener.reset(token)
    assert heard == ["fold 1 of 2", "fold 2 of 2"]


def test_a_short_python_bound_loop_starts_no_process(monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_WORTH_PROCESSES", 600)
    assert set(in_parallel(lambda _: os.getpid(), range(50), "fold", python_bound=True)) == {os.getpid()}


def workers_of(process):
    return [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]


@pytest.mark.parametrize("ending", ["stop", "error", "killed"])
def test_processes_take_over_a_long_loop_and_end_with_it(monkeypatch, ending):
    monkeypatch.setattr(processes, "SECONDS_WORTH_PROCESSES", 0.01)
    here, values = os.getpid(), np.arange(10)

    def work(item):
        if item < 0:
            raise InputError("Too few lines.")
        threading.Event().wait(0.01)
        return values[item % 10], os.getpid()

    others = []
    items = (-1 if others and ending == "error" else item for item in range(100_000))
    results = enumerate(in_parallel(work, items, "fold", python_bound=True))
    while not others:
        at, (value, pid) = next(results)
        assert value == at % 10
        others += [pid] * (pid != here)
    assert others[0] in [worker.pid for worker in workers_of(psutil.Process())]
    if ending == "error":
        with pytest.raises(InputError, match="Too few lines"):
            list(results)
    elif ending == "killed":
        psutil.Process(others[0]).kill()
        assert all(value == at % 10 for at, (value, _) in itertools.islice(results, 30))
    del results
    assert not workers_of(psutil.Process())


def test_kept_processes_serve_every_loop_with_the_same_results_and_end_with_the_block(monkeypatch):
    matrix = np.random.default_rng(0).normal(size=(400, 500))

    def work(seed, values):
        rows = np.random.default_rng(seed).choice(400, 300)
        return np.linalg.svd(values[rows], compute_uv=False).tobytes(), os.getpid(), isinstance(values, np.memmap)

    def loop():
        return zip(*in_parallel(work, range(6), "fold", matrix, python_bound=True), strict=True)

    monkeypatch.setattr(processes, "SECONDS_WORTH_PROCESSES", 0)
    with processes.keeping_processes():
        (there, first, is_mapped), (_, second, _) = loop(), loop()
        assert {*first, *second} <= {worker.pid for worker in workers_of(psutil.Process())}
        assert all(is_mapped)
    assert not workers_of(psutil.Process())
    monkeypatch.setattr(processes, "SECONDS_WORTH_PROCESSES", 600)
    in_threads = next(loop())
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    assert there == in_threads == next(loop())


KILLED = """
import joblib, numpy, time
from ov_assets.methods import parallel, processes

def work(item, values):
    open(f"{item}.begun", "w").close()
    time.sleep(600)

joblib.cpu_count = lambda: 3
processes.SECONDS_WORTH_PROCESSES = 0
with processes.process_queue(1, forks=False):
    list(parallel.in_parallel(work, range(2), "fold", numpy.ones(200_000), python_bound=True))
"""


def test_no_worker_and_no_file_of_data_outlives_a_killed_run(tmp_path):
    """Two workers are busy, and one is idle."""
    (mapped := tmp_path / "mapped").mkdir()
    variables = os.environ | {"JOBLIB_TEMP_FOLDER": str(mapped)}
    with psutil.Popen([sys.executable, "-c", KILLED], cwd=tmp_path, env=variables, stderr=subprocess.DEVNULL) as run:
        while len([*tmp_path.glob("*.begun")]) < 2:
            assert run.poll() is None
            time.sleep(0.05)
        children, workers, files = run.children(recursive=True), workers_of(run), [*mapped.glob("*/*")]
        run.send_signal(signal.SIGKILL)
    assert (len(workers), len(files)) == (3, 1)
    deadline = time.monotonic() + 30
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)
    assert not [*mapped.iterdir()]


SIDE_BY_SIDE = """
import json, os, time
from ov_assets.methods import parallel, processes

def work(_):
    began = time.time()
    time.sleep(0.2)
    return began, time.time(), os.getpid()

def step(name, other):
    import joblib
    joblib.cpu_count, processes.SECONDS_WORTH_PROCESSES = lambda: 2, 0
    with processes.keeping_processes():
        open(name, "w").close()
        while not os.path.exists(other):
            time.sleep(0.01)
        spans = [it for _ in range(2) for it in parallel.in_parallel(work, range(3), "fold", python_bound=True)]
        open(name + "_done", "w").close()
        while not os.path.exists(other + "_done"):
            time.sleep(0.01)
    return spans, len({pid for *_, pid in spans} - {os.getpid()})

import joblib
joblib.cpu_count = lambda: 2
with processes.process_queue(2, forks=False) as queue:
    print(json.dumps([it.result() for it in [queue.submit(step, *names) for names in ("ab", "ba")]]))
"""


def test_steps_side_by_side_share_the_cores_and_one_set_of_processes_and_end_in_silence(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SIDE_BY_SIDE], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    (first, own), (second, others) = json.loads(done.stdout)
    spans = first + second
    assert max(sum(start <= moment < end for start, end, _ in spans) for moment, *_ in spans) <= 2
    assert sorted([own, others]) in ([0, 1], [0, 2])
    assert done.stderr == ""
