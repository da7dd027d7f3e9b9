import itertools
import os
import threading

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ov_assets.errors import InputError
from ov_assets.methods.parallel import in_parallel
from ov_assets.methods.processes import keeping_processes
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
    monkeypatch.setattr("ov_assets.methods.processes.SECONDS_BETWEEN_LOOKS", 600)
    assert set(in_parallel(lambda _: os.getpid(), range(50), "fold", python_bound=True)) == {os.getpid()}


@pytest.mark.parametrize("ending", ["stop", "error", "killed"])
def test_processes_join_a_long_loop_and_end_with_it(monkeypatch, ending):
    monkeypatch.setattr("ov_assets.methods.processes.SECONDS_BETWEEN_LOOKS", 0.01)
    here, before, values = os.getpid(), psutil.Process().children(), np.arange(10)

    def work(item):
        if item < 0:
            raise InputError("Too few lines.")
        threading.Event().wait(0.01)
        return values[item % 10], os.getpid()

    others = []
    items = (-1 if others and ending == "error" else item for item in range(10_000))
    results = enumerate(in_parallel(work, items, "fold", total=10_000, python_bound=True))
    while not others:
        at, (value, pid) = next(results)
        assert value == at % 10
        others += [pid] * (pid != here)
    if ending == "error":
        with pytest.raises(InputError, match="Too few lines"):
            list(results)
    elif ending == "killed":
        psutil.Process(others[0]).kill()
        assert all(value == at % 10 for at, (value, _) in itertools.islice(results, 30))
    del results
    assert psutil.Process().children() == before


def test_kept_processes_serve_later_loops_with_their_own_tasks_and_end_with_the_block(monkeypatch):
    monkeypatch.setattr("ov_assets.methods.processes.SECONDS_BETWEEN_LOOKS", 0.01)
    here, before = os.getpid(), psutil.Process().children()

    def work(item, factor):
        threading.Event().wait(0.01)
        return item * factor, os.getpid()

    with keeping_processes():
        first = in_parallel(work, range(10_000), "fold", 2, python_bound=True)
        assert any(pid != here for _, pid in first)
        first.close()
        monkeypatch.setattr("ov_assets.methods.processes.SECONDS_BETWEEN_LOOKS", 600)
        values, pids = zip(*in_parallel(work, range(6), "fold", 3, python_bound=True), strict=True)
        assert values == (0, 3, 6, 9, 12, 15)
        assert set(pids) - {here}
    assert psutil.Process().children() == before
