"""One writer at a time in a project. Readers never wait."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from ov_assets.progress import listener
from ov_assets.project.folder import Folder


def _lock(folder: Folder) -> FileLock:
    folder.state.mkdir(exist_ok=True)
    return FileLock(folder.state / "lock", is_singleton=True)


@contextmanager
def writing(folder: Folder) -> Iterator[None]:
    """Wait for other writers, and keep them out. It can be nested, and the system frees it if the process dies."""
    lock = _lock(folder)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        listener.get()("waiting for another run to finish")
        lock.acquire()
    try:
        folder.prepare()
        yield
    finally:
        lock.release()


def is_busy(folder: Folder) -> bool:
    """Whether another process is writing."""
    try:
        with _lock(folder).acquire(blocking=False):
            return False
    except Timeout:
        return True


def is_mine(folder: Folder) -> bool:
    """Whether this thread is writing."""
    return _lock(folder).is_locked
