"""The one loop through which folds, permutations, resamples and patients run, on one of joblib's backends.

`joblib.Parallel` itself draws items in threads of its own, however far the caller lags, and raises errors out of turn.
So the loop hands its items to the backend one at a time.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import Context, ContextVar
from functools import lru_cache, partial
from itertools import islice
from math import prod
from threading import Event
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

from ov_assets.progress import listener

Result = TypeVar("Result")
Task = Callable[[Any], Any]
Submit = Callable[..., Future[Any]]

_VALUES_WORTH_THREADS = 2_000_000


class Pool(NamedTuple):
    """Does one task on ``width`` items at a time. ``start`` takes an item, and gives what waits for its result."""

    width: int
    start: Callable[[Any], Callable[[], Any]]


elsewhere: ContextVar[Callable[[Task], AbstractContextManager[Pool]] | None] = ContextVar("elsewhere", default=None)
"""What opens a pool in place of this machine's cores."""
free_core: AbstractContextManager[Any] = nullcontext()
"""What an item waits for. Processes that work side by side replace it with a semaphore, and so share the cores."""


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
        shared: What all items need. Its large arrays, and those of ``work``, are sent to a worker once.
        total: The number of items, if they have no length.
        python_bound: Whether ``work`` mostly holds the interpreter's lock, so that threads would take turns. If such
            loops prove long, processes take them over.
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
    return nullcontext(Pool(1, lambda item: partial(task, item)))


def one_blas_thread() -> AbstractContextManager[Any]:
    """More would fight the loops for the cores, slow down small products, and show in the last digits."""
    limit: AbstractContextManager[Any] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them takes longer than many a task, and only an import adds one."""
    return ThreadpoolController()


def on_one_core(task: Task, item: Any) -> Any:
    """How every worker does an item: the loops inside it run item by item, and are not announced."""
    from joblib import parallel_config

    context = Context()
    context.run(elsewhere.set, one_by_one)
    one_blas_thread()  # It is never lifted here, since other threads are still at work.
    with parallel_config("sequential"):
        return context.run(task, item)


@contextmanager
def submitting(backend: Any, width: int, **options: Any) -> Iterator[Submit]:
    """Set up one of joblib's backends for a loop."""
    from joblib.parallel import BatchedCalls, Parallel

    def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        def finish(outcome: Any) -> None:
            try:
                future.set_result(backend.retrieve_result_callback(outcome)[0])
            except BaseException as error:
                future.set_exception(error)

        def finish_if_lost(job: Future[Any]) -> None:
            if job.exception() and not future.done():
                finish(job.exception())

        future: Future[Any] = Future()
        job = backend.submit(BatchedCalls([(function, arguments, {})], ("sequential", 1)), finish)
        if isinstance(job, Future):  # Dask's backend does not call back when a task's workers have died.
            job.add_done_callback(finish_if_lost)
        return future

    backend.configure(width, parallel=Parallel(), **options)
    backend.start_call()
    try:
        yield submit
    finally:
        backend.stop_call()
        backend.terminate()


@contextmanager
def _on_cores(task: Task, total: int | None, python_bound: bool) -> Iterator[Pool]:
    from joblib import cpu_count
    from joblib.parallel import ThreadingBackend

    from ov_assets.methods.processes import in_processes

    width, do = min(cpu_count(), total or cpu_count()), partial(on_one_core, task)
    if width == 1:
        with one_blas_thread(), one_by_one(do) as pool:
            yield pool
        return
    is_over = Event()

    def do_in_turn(item: Any) -> Any:
        with free_core:
            return None if is_over.is_set() else do_anywhere(item)

    def start(item: Any) -> Callable[[], Any]:
        return submit(do_in_turn, item).result

    with (
        one_blas_thread(),
        in_processes(do, width) if python_bound else nullcontext(do) as do_anywhere,
        ExitStack() as afterwards,
        submitting(threads := ThreadingBackend(), width) as submit,
    ):
        afterwards.callback(threads._get_pool().join)  # joblib tells its threads to end, and does not wait.
        try:
            yield Pool(width, start)
        finally:
            is_over.set()
