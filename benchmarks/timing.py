"""The one stopwatch for our methods and for their Python peers."""

from collections.abc import Callable
from time import process_time
from typing import Any


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The CPU seconds of the fastest of five calls, and the result. Slow calls are repeated only up to 15 seconds."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 15:
        start = process_time()
        result = call()
        seconds.append(process_time() - start)
    return min(seconds), result
