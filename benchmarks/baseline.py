"""The smallest diagnostic study by this code and by an earlier commit, on the same files and versions of libraries."""

import compileall
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from time import time

from benchmarks.harness import OV, ROOT, UV, Bench, Cost, command, figure, forget_results, just_installed, scratch
from benchmarks.ui import Ui, serving
from ov_assets.demo.simulator import simulate_biology, simulate_cohort

COMMIT = "bab52b6"
QUIET = 5
"""Seconds. Like the default of 10, it is a whole number of the earlier sensor's ticks."""
_STUDY = f"""
[refresh]
quiet_seconds = {QUIET}
[studies.markers]
kind = "diagnostic"
train = ["lab"]
validate = ["other"]
"""
_SCORED = "SELECT count(*) FROM predictions WHERE model = 'final' AND protocol IN ('nested', 'external')"


def installed() -> Path:
    """The earlier commit's `ov`, which is installed on first use."""
    folder = ROOT / ".venv-baseline"
    if not (folder / "bin/ov").exists():
        subprocess.run([UV, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        source, versions = folder / "source.tar.gz", folder / "versions.txt"
        subprocess.run(["git", "archive", "--prefix=source/", "--output", source, COMMIT], cwd=ROOT, check=True)
        versions.write_bytes(subprocess.check_output([UV, "pip", "freeze", "--exclude-editable", "-p", sys.executable]))
        options = ["--quiet", "--compile-bytecode", "--python", folder / "bin/python", "--constraint", versions]
        subprocess.run([UV, "pip", "install", *options, source], check=True)
    return folder / "bin/ov"


@dataclass
class Side:
    """One version's project. Each measurement first brings it to the state that it needs."""

    ov: Callable[[], Path]
    keys: str
    stack: ExitStack
    sizes: dict[str, int] = field(default_factory=dict)

    @cached_property
    def root(self) -> Path:
        return self.stack.enter_context(scratch())

    @cached_property
    def variables(self) -> dict[str, str]:
        """Each version has its own caches, and imports its own code."""
        return just_installed(self.stack.enter_context(scratch())) | {"PYTHONPATH": ""}

    def _write(self, cohort: str, tumours: int) -> str:
        self.sizes[cohort] = tumours + 10
        made = simulate_cohort(simulate_biology(500, seed=26), cohort, tumours, 10, n_batches=2, missing=0.01, seed=26)
        return replace(made, matrix=made.matrix.round(1)).declare(self.root)

    def _command(self, *arguments: str) -> Cost:
        return command([self.ov(), *arguments], self.root, self.variables)

    def _require_all_scored(self) -> None:
        if (scored := int(self._command("sql", _SCORED).output.split()[-1])) != sum(self.sizes.values()):
            raise RuntimeError(f"{scored} of {sum(self.sizes.values())} samples were scored.")

    @cached_property
    def first_run(self) -> Cost:
        (self.root / "ov.toml").write_text(self._write("lab", 30) + self._write("other", 12) + _STUDY + self.keys)
        return self._command("run")

    def second_run(self) -> float:
        assert self.first_run
        forget_results(self.root)
        seconds = self._command("run").seconds
        self._require_all_scored()
        return seconds

    @cached_property
    def ui(self) -> Ui:
        assert self.first_run
        return self.stack.enter_context(serving(self.root, self.ov(), self.variables))

    def to_report(self, cohort: str, tumours: int, by_sensor: bool) -> float:
        """A cohort gets other patients. The seconds run from the quiet period's end, or else from the click."""
        ui, report = self.ui, self.root / "reports" / "markers.html"
        if not by_sensor:
            ui.stop_sensor()
        ui.rest()
        before, replaced = ui.last_run(), report.stat().st_ctime
        self._write(cohort, tumours)
        start = time() + QUIET * by_sensor
        if not by_sensor:
            ui.launch()
        ui.end_of_run(before)
        # Its last replacement, since an earlier one may only say that the report is out of date.
        if (end := report.stat().st_ctime) == replaced:
            raise RuntimeError("The run left the report as it was.")
        self._require_all_scored()
        return end - start


ROWS: dict[str, tuple[Callable[[Side], float], float]] = {
    "The first `ov run`, which compiles": (lambda it: it.first_run.seconds, 1.5),
    "`ov run`, from a new process": (Side.second_run, 2),
    "New validation patients, by the sensor": (lambda it: it.to_report("other", 16, by_sensor=True), 5),
    "New training patients, by the sensor": (lambda it: it.to_report("lab", 34, by_sensor=True), 3),
    'New validation patients, by "Materialize"': (lambda it: it.to_report("other", 20, by_sensor=False), 3),
}
"""How to measure each, and the ratio to reach. The last one stops the sensor."""


def run(bench: Bench) -> None:
    """The earlier commit goes through all rows first, so that the two versions' servers never run together."""
    compileall.compile_dir(ROOT / "ov_assets", quiet=1)
    table, before = bench.table("What", f"`{COMMIT}`, seconds", "Now", "Ratio", "Target"), {}
    with ExitStack() as stack:
        # It made one split of the folds, and has no key for more.
        earlier = Side(installed, "", stack)
        for name in filter(bench.wants, ROWS):
            try:
                before[name] = ROWS[name][0](earlier)
            except Exception:
                traceback.print_exc()

    def cells(name: str, side: Side) -> list[object]:
        measure, target = ROWS[name]
        if name not in before:
            raise RuntimeError(f"{COMMIT} failed, as shown above.")
        ratio = before[name] / (now := measure(side))
        return [figure(before[name]), figure(now), f"{figure(ratio)}×", table.target(f"{target}×", ratio >= target)]

    with ExitStack() as stack:
        side = Side(lambda: OV, "repeats = 1\n", stack)
        for name in ROWS:
            table.row(name, partial(cells, name, side))
