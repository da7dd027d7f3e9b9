"""What the parts share: options, tables that print as they grow, the peers' environments, and measured processes."""

import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Event, Thread
from time import perf_counter, time
from typing import NamedTuple

import numpy as np
import psutil

ROOT = Path(__file__).resolve().parents[1]
OV, UV = (Path(sys.executable).with_name(name) for name in ("ov", "uv"))
THREADS = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")]
ONE_THREAD = dict.fromkeys([*THREADS, "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"], "1")
CORES, BUSY_SHARE = len(os.sched_getaffinity(0)), 1.7 / 2


@dataclass
class Bench:
    """The command's options, and what has gone wrong so far."""

    scale: float = 1.0
    only: Sequence[str] = ()
    data: Path | None = None
    faults: list[str] = field(default_factory=list)
    rows: int = 0

    def sized(self, size: int, least: int = 1) -> int:
        return max(round(size * self.scale), least)

    def wants(self, name: str) -> bool:
        return not self.only or any(word.lower() in name.lower() for word in self.only)

    def table(self, *columns: str) -> "Table":
        print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
        return Table(self, columns)


class Verdict(NamedTuple):
    """A cell that fails the run unless it is good."""

    text: str
    is_good: bool

    def __str__(self) -> str:
        return self.text if self.is_good else f"**{self.text}**"


@dataclass
class Table:
    bench: Bench
    columns: Sequence[str]

    def row(self, name: str, measure: Callable[[], Sequence[object]]) -> None:
        """If the row is wanted, print its name and the cells that `measure` gives. An error costs only this row."""
        if not self.bench.wants(name):
            return
        try:
            cells = list(measure())
        except Exception:
            traceback.print_exc()
            cells = [Verdict("failed", False)]
        self.bench.rows += 1
        self.bench.faults += [
            f"{name}, {column}: {it.text}"
            for column, it in zip(self.columns[1:], cells, strict=False)
            if isinstance(it, Verdict) and not it.is_good
        ]
        cells += [""] * (len(self.columns) - 1 - len(cells))
        print(f"| {' | '.join(map(str, [name, *cells]))} |", flush=True)

    def target(self, text: str, is_met: bool) -> Verdict | str:
        """A target's cell. It is empty at another scale than the one that the target was set for."""
        return Verdict(text if is_met else f"{text}, missed", is_met) if self.bench.scale == 1 else ""

    def cost(self, cost: "Cost", most: float | None) -> list[object]:
        """The cells of seconds, GB and a target in seconds."""
        target = self.target(f"{most} s", cost.seconds <= most) if most else ""
        return [figure(cost.seconds), figure(cost.gigabytes), target]

    def held(self, text: str, is_met: bool) -> Verdict:
        """A measurement's cell, which says so where it misses its target."""
        is_met = is_met or self.bench.scale != 1
        return Verdict(text if is_met else f"{text}, missed", is_met)

    def cores(self, cost: "Cost") -> Verdict:
        """The target holds for a run of a minute or more."""
        return self.held(figure(cost.busy_cores), cost.seconds < 60 or cost.busy_cores >= BUSY_SHARE * CORES)


def figure(value: float) -> str:
    """Two significant digits, and all those before the point."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


@cache
def environment(name: str, python: str = sys.executable) -> Path:
    """The interpreter of `.venv-NAME`, which gets `environments/NAME.txt`. `python` is a path or a version."""
    folder, listed = ROOT / f".venv-{name}", ROOT / "benchmarks" / "environments" / f"{name}.txt"
    if not folder.exists():
        subprocess.run([UV, "venv", "--quiet", "--python", python, folder], check=True)
    options = ["--quiet", "--compile-bytecode", "--python", folder / "bin/python"]
    subprocess.run([UV, "pip", "install", *options, "-r", listed], check=True)
    return folder / "bin/python"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="ov-bench-") as name:
        yield Path(name)


class Cost(NamedTuple):
    seconds: float
    """On the clock."""
    cpu_seconds: float
    gigabytes: float
    """The most that the process and its children held together, of ten looks a second."""
    output: str

    @property
    def busy_cores(self) -> float:
        return self.cpu_seconds / self.seconds


def variables_of(own: Mapping[str, str] | None = None) -> dict[str, str]:
    """For a program that may use all cores, unless its `own` limit them, and can import this package."""
    inherited = {
        name: value for name, value in os.environ.items() if name not in {*ONE_THREAD, "PYTHONDONTWRITEBYTECODE"}
    }
    return inherited | {"PYTHONPATH": str(ROOT), **(own or {})}


def just_installed(folder: Path) -> dict[str, str]:
    """Variables that move the compiled kernels and the user's cache into a folder, which starts without them."""
    return {"NUMBA_CACHE_DIR": str(folder / "kernels"), "XDG_CACHE_HOME": str(folder / "cache")}


def gigabytes_of(pid: int) -> float:
    """What a process and its children hold now."""
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e9


def cpu_seconds_of(pid: int) -> float:
    """What a process and its children have used so far."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])


def command(arguments: Sequence[str | Path], cwd: Path, variables: Mapping[str, str] | None = None) -> Cost:
    """Run a program to its end."""
    env, ended, sizes, spent = variables_of(variables), Event(), [0.0], [0.0]

    def watch(pid: int) -> None:
        while not ended.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                sizes.append(gigabytes_of(pid))
                spent.append(cpu_seconds_of(pid))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = perf_counter()
        process = subprocess.Popen(arguments, cwd=cwd, env=env, stdout=output, stderr=errors)
        Thread(target=watch, args=[process.pid], daemon=True).start()
        _, process.returncode, used = os.wait4(process.pid, 0)
        seconds = perf_counter() - start
        ended.set()
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{arguments} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}")
        # A worker that nobody waits for is missing from the kernel's sum.
        return Cost(seconds, max(used.ru_utime + used.ru_stime, *spent), max(sizes), output.read())


def forget_results(root: Path) -> None:
    """Leave a project as it was before its first run."""
    for name in (".ov", "reports"):
        shutil.rmtree(root / name, ignore_errors=True)
    (root / "ov.duckdb").unlink(missing_ok=True)


def step_ends(root: Path) -> dict[str, float]:
    """When each step of a project last ended, by `GROUP/STEP` and in that order."""
    records = (root / ".ov" / "steps").glob("*/*.success.json")
    times = {f"{path.parent.name}/{path.name.partition('.')[0]}": path.stat().st_mtime for path in records}
    return dict(sorted(times.items(), key=lambda item: item[1]))


def compiled_run(root: Path) -> Cost:
    """A project's first `ov run`. If that had to compile a kernel, it is undone and made again."""
    start, cost = time(), command([OV, "run"], root)
    kernels = Path(os.environ.get("NUMBA_CACHE_DIR") or ROOT / "ov_assets").rglob("*.nbi")
    if all(path.stat().st_mtime < start for path in kernels):
        return cost
    forget_results(root)
    return command([OV, "run"], root)


class Timed(NamedTuple):
    cpu_seconds: float
    megabytes: float
    """The process's peak, libraries and inputs included."""
    result: np.ndarray


def write_inputs(folder: Path, **arrays: np.ndarray | float) -> None:
    """As doubles, with the shape in the file's name, which R reads as easily as Python."""
    for name, array in arrays.items():
        np.asarray(array, dtype=float).tofile(folder / f"{name}.{'x'.join(map(str, np.shape(array)))}.input")


def timed(call: str, folder: Path, python: Path | str = sys.executable) -> Timed:
    """A call on the folder's inputs, in a new process on one thread. It is `MODULE:NAME` in `calls/`, or `R:NAME`."""
    module, name = call.split(":")
    stopwatch = [python, "-m", "benchmarks.stopwatch", module]
    program = ["Rscript", ROOT / "benchmarks/calls/peers.R"] if module == "R" else stopwatch
    command([*program, name], folder, ONE_THREAD)
    written = np.fromfile(folder / "result")
    return Timed(written[0], written[1] * 1024 / 1e6, written[2:])
