"""Progress of long loops, for whoever is listening. Without a listener it costs nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)


def counted(items: Sequence[T], noun: str) -> Iterator[T]:
    """Yield the items, announcing each as ``fold 2 of 5``."""
    for number, item in enumerate(items, start=1):
        listener.get()(f"{noun} {number} of {len(items)}")
        yield item
