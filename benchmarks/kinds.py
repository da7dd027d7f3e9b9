"""Each kind of study in the demo, through each interface that computes. Times are on the clock."""

import shutil
import sys
from functools import cache, partial
from pathlib import Path

from benchmarks.harness import OV, Bench, Table, command, figure, scratch
from benchmarks.ui import serving

STUDIES = {
    "diagnostic": ("markers", "data/sequencing_lab_expression.tsv.gz"),
    "subtypes": ("subtypes", "data/trial_sequencing_expression.tsv.gz"),
    "response": ("chemo_response", "data/treated_patients_expression.tsv.gz"),
    "cell_lines": ("line_groups", "data/cultures_expression.tsv.gz"),
    "prognostic": ("prognosis", "data/trial_sequencing_expression.tsv.gz"),
    "imaging": ("mri", "data/later_mri_patients.csv"),
}
"""Each one's name in the demo, and a file of samples to score."""
MOST_FOR_A_MATRIX = 4

_PYTHON = """
import sys, time
from ov_assets.api import open_project
for _ in range(2):
    start = time.perf_counter()
    open_project().predict(*sys.argv[1:])
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> None:
    table = bench.table("Kind", "`ov run`", "Sensor", "Dagster's UI", "`ov predict`", "Python, warm", "Target")
    with scratch() as folder:
        kinds = tuple(kind for kind in STUDIES if bench.wants(kind))
        for kind in kinds:
            table.row(kind, partial(_cells, folder / "demo", kind, kinds, table))


def _forget(root: Path, kind: str) -> None:
    """Without their records, all of the study's steps are due. Its scans' features stay in the cache."""
    for record in (root / ".ov" / "steps" / STUDIES[kind][0]).glob("*.success.json"):
        record.unlink()


@cache
def _served(root: Path, kinds: tuple[str, ...]) -> dict[str, list[float]]:
    """Make the demo. By kind, the seconds of the sensor's run and of the UI's."""
    shutil.rmtree(root, ignore_errors=True)
    command([OV, "demo", root], root.parent)
    with serving(root) as ui:
        seconds = {kind: [ui.seconds_of_run(partial(_forget, root, kind))] for kind in kinds}
        ui.stop_sensor()
        for kind in kinds:
            _forget(root, kind)
            seconds[kind].append(ui.seconds_of_run(ui.launch))
    return seconds


def _cells(root: Path, kind: str, kinds: tuple[str, ...], table: Table) -> list[object]:
    served = _served(root, kinds)[kind]
    _forget(root, kind)
    ran, predicted = (command([OV, *words], root).seconds for words in (["run"], ["predict", *STUDIES[kind]]))
    warm = float(command([sys.executable, "-c", _PYTHON, *STUDIES[kind]], root).output)
    target = table.target(f"{MOST_FOR_A_MATRIX} s", predicted < MOST_FOR_A_MATRIX) if kind != "imaging" else ""
    return [*(f"{figure(each)} s" for each in (ran, *served, predicted, warm)), target]
