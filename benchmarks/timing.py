"""The one stopwatch for our methods and for their Python peers."""

from collections.abc import Callable
from time import perf_counter
from typing import Any


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The fastest of five calls, and the result. Slow calls are repeated only until 15 seconds have passed."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 15:
        start = perf_counter()
        result = call()
        seconds.append(perf_counter() - start)
    return min(seconds), result
