"""Each kind of study at the usual size and at ten times that: time, memory, busy cores, and each long step's growth."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    OV,
    Bench,
    Table,
    Verdict,
    command,
    compiled_run,
    figure,
    forget_results,
    scratch,
    step_ends,
)
from benchmarks.simulated import KINDS, write_study
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder

SAMPLES, GENES, COHORTS, SCANS = 360, 20_000, 5, 100
MOST_TIMES, MOST_GIGABYTES, MOST_MEGABYTES = 12, 4, 10
BY_DEFAULT = ("diagnostic", "prognostic", "compare")
"""The kinds that run unless `--only` chooses. All rows together take about 45 minutes."""
QUADRATIC = {"cohort_overlap", "patients", "sample_network"}
"""Steps that compare every pair of samples, and so have no target."""
_COHORT = 72
_IN_TURN = (
    "from ov_assets.orchestration import ahead; ahead.MOST_PROCESSES = 1; from ov_assets.cli.main import main; main()"
)
"""Steps that share the cores take longer, which at the usual size would flatter their growth."""

Sizes = tuple[list[int], list[int]]
"""Of the training cohorts, and of the validation cohorts."""


def _in_two(samples: int) -> Sizes:
    return [samples - samples // 6], [samples // 6]


def _many(cohorts: int) -> Sizes:
    return [_COHORT] * (3 * cohorts // 5), [_COHORT] * (2 * cohorts // 5)


def run(bench: Bench) -> None:
    table = bench.table(
        *("Study", "Usual, seconds", "Ten times", "Ratio", "Busy cores", f"GB (target {MOST_GIGABYTES})", "Report, MB"),
        f"Steps that take a tenth: seconds and growth (target {MOST_TIMES}×)",
    )
    rows = [(kind, bench.sized(SAMPLES, 60), "samples", _in_two) for kind in KINDS]
    rows += [(kind, COHORTS, "cohorts", _many) for kind in ("diagnostic", "prognostic")]
    rows += [("imaging", bench.sized(SCANS, 36), "scans", _in_two)]
    for kind, size, unit, parted in rows:
        if bench.only or (kind in BY_DEFAULT and unit == "samples"):
            table.row(f"{kind}, {size} {unit}", partial(_cells, table, kind, parted(size), parted(10 * size)))


def _cells(table: Table, kind: str, usual: Sizes, large: Sizes) -> list[object]:
    genes = table.bench.sized(GENES, 500)
    with scratch() as root:
        first = compiled_run(write_study(root, kind, *usual, genes))
        forget_results(root)
        command([sys.executable, "-c", _IN_TURN, "run"], root)
        before = _steps(root, kind)
    with scratch() as root:
        second, after = command([OV, "run"], write_study(root, kind, *large, genes)), _steps(root, kind)
        megabytes = max(page.stat().st_size for page in (root / "reports").rglob("*.html")) / 1e6
    growths = {
        step: seconds / before[step]
        for step, seconds in after.most_common()
        if before[step] and max(seconds / second.seconds, before[step] / first.seconds) >= 0.1
    }
    steps = [
        table.held(f"{step} {after[step]:.0f} ({figure(growth)}×)", growth <= MOST_TIMES or step in QUADRATIC)
        for step, growth in growths.items()
    ]
    return [
        figure(first.seconds),
        figure(second.seconds),
        f"{figure(second.seconds / first.seconds)}×",
        table.cores(second),
        table.held(figure(second.gigabytes), second.gigabytes < MOST_GIGABYTES),
        table.held(figure(megabytes), megabytes < MOST_MEGABYTES),
        Verdict("; ".join(it.text for it in steps) or "none", all(it.is_good for it in steps)),
    ]


def _steps(root: Path, study: str) -> Counter[str]:
    """Each step's own seconds. All cohorts' steps of one name are added up."""
    seconds, records = Counter[str](), Records(Folder(root))
    for key in (Key(*it.split("/")) for it in step_ends(root)):
        seconds[key.step if key.group in (study, "warehouse") else f"cohorts' {key.step}"] += records.success(
            key
        ).seconds
    return seconds
