"""Whether Ctrl-C was pressed. DuckDB turns the interrupt into an error of its own, and a step may even catch that."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_heard: list[socket.socket] = []


@contextmanager
def noticing_interrupts() -> Iterator[None]:
    """Python writes each signal's number to this socket, whichever handler Dagster has set. It can be nested."""
    if _heard or threading.current_thread() is not threading.main_thread():
        yield
        return
    heard, told = socket.socketpair()
    with heard, told:
        heard.setblocking(False)
        told.setblocking(False)
        before = signal.set_wakeup_fd(told.fileno(), warn_on_full_buffer=False)
        _heard.append(heard)
        try:
            yield
        finally:
            _heard.clear()
            signal.set_wakeup_fd(before)


def was_interrupted() -> bool:
    for heard in _heard:
        with suppress(BlockingIOError):
            return not {signal.SIGINT, signal.SIGTERM}.isdisjoint(heard.recv(4096, socket.MSG_PEEK))
    return False


def stop_if_interrupted() -> None:
    if was_interrupted():
        raise KeyboardInterrupt
