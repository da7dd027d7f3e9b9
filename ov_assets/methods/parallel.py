"""The one loop through which folds, permutations, resamples and patients run: on all cores, or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import islice
from math import prod
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from ov_assets.progress import listener

Result = TypeVar("Result")
Task = Callable[[Any], Any]

_VALUES_WORTH_THREADS = 2_000_000


class Pool(NamedTuple):
    """Does one task on ``width`` items at a time. ``start`` takes an item, and gives what waits for its result."""

    width: int
    start: Callable[[Any], Callable[[], Any]]


elsewhere: ContextVar[Callable[[Task], AbstractContextManager[Pool]] | None] = ContextVar("elsewhere", default=None)
"""What opens a pool in place of this machine's cores."""


def in_parallel(
    work: Callable[..., Result],
    items: Iterable[Any],
    noun: str,
    *shared: Any,
    total: int | None = None,
    python_bound: bool = False,
) -> Iterator[Result]:
    """Yield ``work(item, *shared)`` for each item, in order, announcing the progress as ``fold 2 of 5``.

    Items are drawn in the caller's thread, at most two for each core ahead of the results, so a generator may load or
    draw them, and the caller may stop early. An error is raised as itself, in its item's turn. A loop inside ``work``
    runs item by item.

    Args:
        work: It may run on another machine: it opens no file, changes nothing that it is given, and takes whatever is
            random from its item. It may be a closure.
        shared: What all items need. With ``work``, it is sent to a worker once.
        total: The number of items, if they have no length.
        python_bound: Whether ``work`` mostly holds the interpreter's lock, so that threads would take turns. If the
            loop proves long, processes then join in.
    """
    total = len(items) if isinstance(items, Sized) else total

    def task(item: Any) -> Result:
        return work(item, *shared)

    opened = elsewhere.get()
    with opened(task) if opened else _on_cores(task, total, python_bound) as pool:
        started = map(pool.start, items)
        waiting, number = deque(islice(started, 2 * pool.width)), 0
        while waiting:
            number += 1
            listener.get()(f"{noun} {number} of {total}" if total else f"{noun} {number}")
            yield waiting.popleft()()
            waiting.extend(islice(started, 1))


def for_each_row(fill: Callable[[int], None], shape: tuple[int, ...]) -> None:
    """``fill(row)`` for each row of a matrix. It is too little work to send anywhere, but shares the cores."""

    def fill_all(rows: range) -> None:
        for row in rows:
            fill(row)

    rows = range(shape[0])
    if prod(shape) < _VALUES_WORTH_THREADS or elsewhere.get() is one_by_one:
        fill_all(rows)
        return
    with _on_cores(fill_all, len(rows), python_bound=False) as pool:
        for finished in [pool.start(rows[start :: pool.width]) for start in range(pool.width)]:
            finished()


def one_by_one(task: Task) -> AbstractContextManager[Pool]:
    return nullcontext(Pool(1, lambda item: lambda: task(item)))


def keep_to_one_core() -> None:
    """For a thread that does tasks. BLAS's threads would fight it for the cores, and show in the last digits."""
    elsewhere.set(one_by_one)
    threadpool_limits(1)


@contextmanager
def _on_cores(task: Task, total: int | None, python_bound: bool) -> Iterator[Pool]:
    from joblib import cpu_count

    from ov_assets.methods.processes import Relieved

    width = min(cpu_count(), total or cpu_count())
    with threadpool_limits(1), Relieved(task, width - 1, total) if python_bound else nullcontext(task) as do:
        threads = ThreadPoolExecutor(width, initializer=keep_to_one_core)
        try:
            yield Pool(width, lambda item: threads.submit(do, item).result)
        finally:
            threads.shutdown(cancel_futures=True)
