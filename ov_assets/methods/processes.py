"""joblib's processes, for loops in which Python is the work. They take seconds to start, and no item waits for that."""

import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Lock, Thread
from typing import Any, ClassVar

import cloudpickle

from ov_assets.collector import collect_seldom
from ov_assets.methods import parallel
from ov_assets.methods.parallel import Submit, Task, submitting

SECONDS_WORTH_PROCESSES = 4.0
"""That such loops have taken in threads: about what a process takes to start."""
_SECONDS_BETWEEN_LOOKS = 0.2


@dataclass
class Processes:
    """As many as the widest loop so far has needed.

    Attributes:
        seconds: That loops have taken, towards `SECONDS_WORTH_PROCESSES`.
        turn: A semaphore that it must hold to have any, if it is in a `process_queue`.
    """

    turn: ClassVar[Any] = None
    count: int = 0
    seconds: float = 0
    _backend: Any = None

    def may_open(self) -> bool:
        """If so, the caller opens them."""
        return bool(self.count or not self.turn or self.turn.acquire(False))

    def opened(self, width: int) -> AbstractContextManager[Submit]:
        """A task's large arrays go to all of them as one mapped file, which a process copies only if it writes."""
        from joblib.parallel import LokyBackend

        self.count = max(self.count, width)
        _start_trackers()
        self._backend = LokyBackend(nesting_level=0, initializer=_settle_in, initargs=(os.getpid(),), mmap_mode="c")
        return submitting(self._backend, self.count)

    def end(self) -> None:
        if self.count:
            with suppress(Exception), self.opened(self.count):
                self._backend.abort_everything(ensure_ready=False)
            if self.turn:
                self.turn.release()


_current: ContextVar[Processes | None] = ContextVar("processes", default=None)


@contextmanager
def keeping_processes() -> Iterator[None]:
    """Within the block, processes serve one loop after another. Outside one, they end with their loop."""
    token = _current.set(processes := Processes())
    try:
        yield
    finally:
        processes.end()
        _current.reset(token)


@contextmanager
def in_processes(task: Task, width: int) -> Iterator[Task]:
    """The task for a loop's threads, each of which hands its item to a process once they are ready."""
    processes, began, lock = _current.get() or Processes(), time.monotonic(), Lock()
    ready: list[tuple[Submit, Future[Any]]] = []

    def do(item: Any) -> Any:
        # Whatever fails there is done here. An error then comes again as itself, and a dead process costs only time.
        with suppress(Exception):
            with lock:
                is_long = processes.seconds + time.monotonic() - began >= SECONDS_WORTH_PROCESSES
                if not ready and is_long and processes.may_open():
                    submit = stack.enter_context(processes.opened(width))
                    ready.append((submit, submit(callable, task)))  # Receiving the task imports what it needs.
            if ready and (processes.seconds >= SECONDS_WORTH_PROCESSES or ready[0][1].done()):
                return ready[0][0](_do, task, cloudpickle.dumps(item)).result()
        return task(item)

    with ExitStack() as stack:
        if processes is not _current.get():
            stack.callback(processes.end)
        yield do
        processes.seconds += time.monotonic() - began


@contextmanager
def process_queue(width: int, forks: bool) -> Iterator[Executor]:
    """Processes for work that is no loop. They start now, and are killed when the block ends.

    Their loops share the cores, and only one of them at a time has processes of its own.
    """
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor
    from joblib.externals.loky.backend.context import get_context

    _start_trackers()
    context = multiprocessing.get_context("fork") if forks else get_context("loky")
    shared = os.getpid(), context.Semaphore(cpu_count()), context.Semaphore(1)
    queue = ProcessPoolExecutor(width, context=context, initializer=_settle_beside_others, initargs=shared)
    try:
        # They inherit this, or Ctrl-C would print a traceback for each one that is still starting.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            queue.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        yield queue
    finally:
        queue.shutdown(kill_workers=True)


def _start_trackers() -> None:
    """These remove the semaphores and files of a process that was killed, and would warn of each as a leak."""
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as joblibs_tracker

    sys.warnoptions.append("ignore")
    try:
        joblibs_tracker.ensure_running()
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


def _settle_beside_others(parent: int, free_core: Any, turn: Any) -> None:
    _settle_in(parent)
    parallel.free_core, Processes.turn = free_core, turn


def _do(task: Task, item: bytes) -> Any:
    """An item travels as bytes, since joblib would keep a file of each of its arrays until the loop ends."""
    return task(pickle.loads(item))


def _settle_in(parent: int) -> None:
    """The parent reports errors and handles Ctrl-C. Left alone, a process would outlive a killed one by minutes."""
    from joblib.externals.loky import process_executor

    def end_with_the_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(0)

    Thread(target=end_with_the_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    collect_seldom()
    # joblib would take the libraries that later tasks import for a leak, and start the process again.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
