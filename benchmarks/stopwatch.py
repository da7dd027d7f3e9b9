"""Time one call for `harness.timed`, in any environment with NumPy: `python -m benchmarks.stopwatch MODULE NAME`.

It writes the file `result`, as doubles: the CPU seconds, the peak memory in kB, and the call's result.
"""

import re
import sys
from collections.abc import Callable
from importlib import import_module
from inspect import signature
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np


def best_time(call: Callable[[], Any], least: int) -> tuple[float, Any]:
    """The fastest of five calls, or of as many as start within three seconds, but at least of `least`."""
    seconds: list[float] = []
    while len(seconds) < least or (len(seconds) < 5 and sum(seconds) < 3):
        result, start = None, process_time()
        result = call()
        seconds.append(process_time() - start)
    return min(seconds), result


def main(module: str, name: str) -> None:
    prepare, inputs = getattr(import_module(f"benchmarks.calls.{module}"), name), {}
    for parameter in signature(prepare).parameters:
        (file,) = Path().glob(f"{parameter}.*.input")
        inputs[parameter] = np.fromfile(file).reshape(
            [int(size) for size in re.findall(r"\d+", file.name.split(".")[1])]
        )
    # Our first call may compile a kernel.
    seconds, result = best_time(prepare(**inputs), 2 if module == "ours" else 1)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    np.concatenate([[seconds, int(peak)], np.ravel(result)], dtype=float).tofile("result")


if __name__ == "__main__":
    main(*sys.argv[1:])
