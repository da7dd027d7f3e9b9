"""The demo, a project of many cohorts and studies, and each kind of study at ten times the usual size."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import OV, Bench, Cost, Table, Verdict, command, figure, scratch
from benchmarks.simulated import KINDS, declare, write_laboratory, write_study

SAMPLES, GENES, COHORTS, STUDIES, SCANS = 360, 20_000, 50, 20, 100
MOST_TIMES, MOST_GIGABYTES, MOST_MEGABYTES = 12, 8, 10
_COHORT = 72
_LEARNING = {"shortlist", "candidate_splits", "groups", "risk_score", "panel", "nested_validation"}
"""Steps that fit something. Every kind has at least one."""


def run(bench: Bench) -> None:
    with scratch() as root:
        table = bench.table("What", "Seconds", "GB", "Target")
        _everyday(bench, table, root)
    table = bench.table("Study", "Usual", "Ten times", "Ratio", "Busy cores", "GB", "Report, MB", "Slowest steps, s")
    usual, genes = bench.sized(SAMPLES, 120), bench.sized(GENES, 500)

    def row(kind: str, size: int, unit: str, parted: Callable[[int], tuple[list[int], list[int]]]) -> None:
        sizes = [parted(size), parted(10 * size)]
        table.row(f"`{kind}`, {size} {unit}", partial(_tenfold, bench, kind, sizes, genes))

    for kind in KINDS:
        row(kind, usual, "samples", lambda n: ([n - n // 6], [n // 6]))
    for kind in ("diagnostic", "prognostic"):
        row(kind, COHORTS // 10, "cohorts", lambda n: ([_COHORT] * (3 * n // 5), [_COHORT] * (2 * n // 5)))
    row("imaging", bench.sized(SCANS, 36), "scans", lambda n: ([n - n // 6], [n // 6]))


def _everyday(bench: Bench, table: Table, root: Path) -> None:
    def cells(measure: Callable[[], Cost], most: float | None) -> list[object]:
        cost = measure()
        return [
            figure(cost.seconds),
            figure(cost.gigabytes),
            table.target(f"{most} s", cost.seconds < most) if most else "",
        ]

    cold = {"NUMBA_CACHE_DIR": str(root / "kernels")}
    many = Laboratory(root / "laboratory", bench.sized(GENES, 500))
    rows: dict[str, tuple[Callable[[], Cost], float | None]] = {
        "`ov demo`, with no kernel compiled": (lambda: command([OV, "demo"], root, cold), 120),
        "Many studies: the first run": (lambda: many.first_run, None),
        "Many studies: loading the definitions": (lambda: many.then(sys.executable, "-c", _LOAD), 5),
        "Many studies: a run with nothing to do": (many.idle, 5),
        "Many studies: `ov predict` on a cohort's matrix": (many.predict, 4),
        "Many studies: one more validation cohort for each, which refits nothing": (many.validate_more, None),
    }
    for name, (measure, most) in rows.items():
        table.row(name, partial(cells, measure, most))


_LOAD = "from ov_assets.definitions import defs; defs.get_repository_def().load_all_definitions()"


@dataclass
class Laboratory:
    root: Path
    genes: int

    @cached_property
    def first_run(self) -> Cost:
        write_laboratory(self.root, COHORTS, STUDIES, _COHORT, self.genes)
        return command([OV, "run"], self.root)

    def then(self, *program: str | Path) -> Cost:
        assert self.first_run
        return command(program, self.root)

    def idle(self) -> Cost:
        if "Nothing to do" not in (cost := self.then(OV, "run")).output:
            raise RuntimeError("The run found something to do.")
        return cost

    def predict(self) -> Cost:
        return self.then(OV, "predict", "diagnostic_study_1", "data/diagnostic_6_expression.tsv.gz")

    def validate_more(self) -> Cost:
        assert self.first_run
        config, before = self.root / "ov.toml", _finished(self.root)
        text = config.read_text()
        for kind in KINDS:
            opening, *studies = text.split(f"[studies.{kind}_study")
            studies = [each.replace("validate = [", f"validate = ['new_{kind}', ", 1) for each in studies]
            text = f"[studies.{kind}_study".join([opening, *studies])
            text += declare(self.root, kind, f"new_{kind}", _COHORT, self.genes)
        config.write_text(text)
        cost = self.then(OV, "run")
        again = [step for step, time in _finished(self.root).items() if time != before.get(step)]
        if refitted := [step for step in again if step.partition("/")[2] in _LEARNING]:
            raise RuntimeError(f"These were fitted again: {', '.join(refitted)}.")
        return cost


def _finished(root: Path) -> dict[str, float]:
    """When each step ended, in order."""
    records = (root / ".ov" / "steps").glob("*/*.success.json")
    times = {f"{path.parent.name}/{path.name.partition('.')[0]}": path.stat().st_mtime for path in records}
    return dict(sorted(times.items(), key=lambda item: item[1]))


@cache
def _compile_kernels(kind: str) -> None:
    """Compiling would add the same seconds at both sizes, and flatter the ratio."""
    with scratch() as root:
        command([OV, "run"], write_study(root, kind, [60], [30], 300, little_work=True))


def _tenfold(bench: Bench, kind: str, sizes: list[tuple[list[int], list[int]]], genes: int) -> list[object]:
    def held(value: float, most: float) -> Verdict:
        return Verdict(figure(value), value <= most or bench.scale != 1)

    _compile_kernels(kind)
    costs, steps = [], []
    for train, validate in sizes:
        with scratch() as root:
            costs.append(command([OV, "run"], write_study(root, kind, train, validate, genes)))
            megabytes = max(page.stat().st_size for page in (root / "reports").rglob("*.html")) / 1e6
            steps.append({step: end - start for (_, start), (step, end) in pairwise(_finished(root).items())})
    (usual, large), (before, after) = costs, steps
    slowest = sorted(after.keys() & before.keys(), key=after.get, reverse=True)[:3]
    return [
        *(f"{figure(cost.seconds)} s" for cost in costs),
        held(large.seconds / usual.seconds, MOST_TIMES),
        figure(large.cpu_seconds / large.seconds),
        held(large.gigabytes, MOST_GIGABYTES),
        held(megabytes, MOST_MEGABYTES),
        ", ".join(f"{it.partition('/')[2]} {after[it]:.0f} ({figure(after[it] / before[it])}×)" for it in slowest),
    ]
