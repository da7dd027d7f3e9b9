"""Python's garbage collector, in the processes that are ov-assets' own."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    """The libraries make a million objects that live for good.

    Searching them for cycles, while they are imported and again at the exit, would take a sixth of a small run.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
