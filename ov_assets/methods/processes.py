"""Processes that join long loops of Python-bound tasks. Each takes seconds to start, and no task waits for that."""

import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

import cloudpickle

from ov_assets.collector import collect_seldom
from ov_assets.methods.parallel import Task, keep_to_one_core

SECONDS_BETWEEN_LOOKS = 1.0
SECONDS_WORTH_A_PROCESS = 6.0
"""Of work that is yet to be begun: about twice what a process takes to start."""
SECONDS_WORTH_A_KEPT_ONE = 1.0

_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class _Helper:
    """Not by `multiprocessing`, which would run the user's script again, and outlive a parent that is killed."""

    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-c", _SERVE, str(theirs.fileno()), *sys.path]
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stderr=subprocess.DEVNULL)
        self._task: Task | None = None

    def take_up(self, task: Task | None) -> None:
        if task is not self._task:
            _send(self._line, (True, task))
            _received(self._line)
            self._task = task

    def do(self, item: Any) -> Any:
        _send(self._line, (False, item))
        return _received(self._line)

    @contextmanager
    def at_work(self, idle: "SimpleQueue[_Helper]") -> Iterator[None]:
        """Afterwards it is idle or, after any error, dead: its line may hold half a message."""
        try:
            yield
            idle.put(self)
        except Exception:
            self.process.kill()

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._line.close()


class Crew:
    """Processes, and those of them that are ``idle``."""

    def __init__(self) -> None:
        self.idle: SimpleQueue[_Helper] = SimpleQueue()
        self._started: list[tuple[_Helper, Thread]] = []

    def __len__(self) -> int:
        return sum(helper.process.poll() is None for helper, _ in self._started)

    def add(self, task: Task) -> None:
        """It is idle once it has imported what the task needs."""

        def prepare() -> None:
            with helper.at_work(self.idle):
                helper.take_up(task)
                helper.take_up(None)

        helper, thread = _Helper(), Thread(target=prepare, daemon=True)
        self._started.append((helper, thread))
        thread.start()

    def rest(self) -> None:
        """Free the memory of the task that they hold."""
        for _ in range(self.idle.qsize()):
            with suppress(Empty), (helper := self.idle.get_nowait()).at_work(self.idle):
                helper.take_up(None)

    def end(self) -> None:
        for helper, thread in self._started:
            helper.end()
            thread.join()


_kept: ContextVar[Crew | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_processes() -> Iterator[None]:
    """Within the block a process serves later loops too, so a shorter loop is reason enough for the first."""
    token = _kept.set(crew := Crew())
    try:
        yield
    finally:
        crew.end()
        _kept.reset(token)


class Relieved(AbstractContextManager["Relieved"]):
    """A task that an idle process does if there is one, and else the calling thread. Unless kept, they end with it."""

    def __init__(self, task: Task, most: int, total: int | None) -> None:
        self._task, self._most, self._total = task, most, total
        self._begun = self._done = 0
        self._over, self._lock, self._kept = Event(), Lock(), _kept.get()
        self._crew = Crew() if self._kept is None else self._kept
        self._recruiter = Thread(target=self._recruit, daemon=True)
        self._recruiter.start()

    def __call__(self, item: Any) -> Any:
        with self._lock:
            self._begun += 1
        result = self._done_anywhere(item)
        with self._lock:
            self._done += 1
        return result

    def _done_anywhere(self, item: Any) -> Any:
        """A task that fails ends its process, and fails again here, as itself."""
        with suppress(Empty), (helper := self._crew.idle.get_nowait()).at_work(self._crew.idle):
            helper.take_up(self._task)
            return helper.do(item)
        return self._task(item)

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._recruiter.join()
        if self._kept is None:
            self._crew.end()
        else:
            self._crew.rest()

    def _recruit(self) -> None:
        start, added = time.monotonic(), 0
        while added < self._most and not self._over.wait(SECONDS_BETWEEN_LOOKS):
            left = self._begun if self._total is None else self._total - self._begun
            seconds = left * (time.monotonic() - start) / max(self._done, 1)
            first = self._kept is not None and seconds >= SECONDS_WORTH_A_KEPT_ONE
            wanted = min(self._most, left, max(int(seconds / SECONDS_WORTH_A_PROCESS), first))
            for _ in range(wanted - len(self._crew)):
                added += 1
                with suppress(OSError):  # Without processes, the loop only takes longer.
                    self._crew.add(self._task)


def _send(line: socket.socket, message: Any) -> None:
    """As a stream, so that neither end holds a second copy of a large matrix."""
    with line.makefile("wb") as stream:
        cloudpickle.dump(message, stream)


def _received(line: socket.socket) -> Any:
    with line.makefile("rb") as stream:
        return pickle.load(stream)


def serve(handle: int) -> None:
    """Each message is a task, or an item for the last task, and has one answer."""
    collect_seldom()
    line, task = socket.socket(fileno=handle), None
    while True:
        is_task, content = _received(line)
        if is_task:
            task = content
            keep_to_one_core()
        _send(line, None if is_task or task is None else task(content))
