"""Time the cell-line study on simulated data: its two fast selectors beside their peers, whole runs of `ov`, and noise.

Exits non-zero when a result differs or a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import best_time

from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.measurements import read_measurements
from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.simulator import SimulatedCohort, simulate_biology
from ov_assets.methods.selectors import CorrelationPruner, SvmRfe
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.cell_lines.data_steps import candidate_genes, training_set
from ov_assets.studies.cell_lines.model_steps import as_published, nested_validation
from ov_assets.studies.cell_lines.settings import CellLineSettings

MOST_SECONDS, MOST_GIGABYTES = 120, 2
_STUDY = '[studies.groups]\nkind = "cell_lines"\ntrain = "lines"\npositive = "cancer"\nnegative = "control"\n'


def pruning() -> bool:
    """The paper keeps 8,000 of 21,000 genes. The worst case keeps them all, and has no target."""
    rng, verdicts = np.random.default_rng(0), []
    unrelated = rng.normal(size=(35, 21_000))
    paper = rng.normal(size=(35, 9000))[:, rng.integers(9000, size=21_000)] + 0.2 * unrelated
    for values, target in ((paper, 15), (unrelated, 0)):
        ours, kept = best_time(lambda values=values: CorrelationPruner().fit(values).order_)
        theirs, correlations = best_time(lambda values=values: np.corrcoef(values.T))
        stays = np.ones(len(correlations), dtype=bool)
        for gene, row in enumerate(correlations):
            stays[gene + 1 :] &= ~(stays[gene] & (row[gene + 1 :] > 0.9))
        del correlations, row
        tracemalloc.start()
        CorrelationPruner().fit(values)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        name = f"Pruning 21,000 to {len(kept):,} in {megabytes:.0f} MB, against np.corrcoef"
        verdicts.append(_compared(name, ours, theirs, target, np.array_equal(kept, np.flatnonzero(stays))))
    return all(verdicts)


def svm_rfe() -> bool:
    rng, classes = np.random.default_rng(0), np.arange(35) < 21
    values = scale(rng.normal(size=(35, 2000)) + np.outer(classes, rng.normal(0, 0.7, 2000)))
    ours, kept = best_time(lambda: SvmRfe(1000).fit(values, classes).get_support())
    peer = RFE(SVC(kernel="linear", class_weight="balanced", tol=1e-7), n_features_to_select=1000)
    theirs, expected = best_time(lambda: peer.fit(values, classes).get_support())
    return _compared("SVM-RFE 2,000 to 1,000, against scikit-learn", ours, theirs, 50, np.array_equal(kept, expected))


def _compared(name: str, ours: float, theirs: float, target: int, agrees: bool) -> bool:
    print(
        f"{name}: {ours:.3f} s and {theirs:.2f} s, {theirs / ours:.0f}× (target {target or 'none'}); equal: {agrees}."
    )
    return agrees and theirs / ours >= target


def paper_size() -> bool:
    """Nine lines in triplicate and eight single controls, whose replicates the sheet does not declare."""
    lines = simulate_lines(simulate_biology(63_000, n_markers=100, effect=2), n_controls=10)
    sheet = lines.cohort.sheet
    surplus = sheet.patient_id.isin(lines.truth.index[-8:]) & sheet.patient_id.duplicated()
    sheet = sheet[~surplus].drop(columns="patient_id")
    seconds, gigabytes = _run(replace(lines.cohort, matrix=lines.cohort.matrix[sheet.sample_id], sheet=sheet))
    return seconds < MOST_SECONDS and gigabytes < MOST_GIGABYTES


def thousand_lines() -> bool:
    groups = (300, 200, 150, 120, 100, 60, 40, 20, 10)
    return bool(_run(simulate_lines(simulate_biology(5000), groups=groups, n_controls=0, replicates=1).cohort))


def _run(cohort: SimulatedCohort) -> tuple[float, float]:
    """CPU seconds, and gigabytes at the peak. The project is left behind, for a look at its report."""
    root = Path(tempfile.mkdtemp(prefix="ov-cell-lines-"))
    (root / "ov.toml").write_text(cohort.declare(root) + _STUDY)
    start = perf_counter()
    with subprocess.Popen([Path(sys.executable).with_name("ov"), "run"], cwd=root) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The run in {root} failed.")
    seconds, gigabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{seconds:.0f} s of CPU, {perf_counter() - start:.0f} s in all, and {gigabytes:.2f} GB, in {root}.")
    return seconds, gigabytes


def noise() -> bool:
    """Triplicates of 8 and 8 lines that do not differ, ten times with and ten times without their lines declared."""
    keys = CellLineSettings(kind="cell_lines", train=("lines",), positive=("cancer",), negative=("control",), trees=20)
    biology, figures = simulate_biology(2000), []
    for seed in range(20):
        lines = simulate_lines(biology, groups=[8], n_controls=8, effect=0, group_shift=0, seed=100 + seed).cohort
        with tempfile.TemporaryDirectory() as name:
            sheet, root = lines.sheet.drop(columns=["patient_id"] * (seed >= 10)), Path(name)
            files = CohortSettings(**replace(lines, sheet=sheet).write(root))
            training = training_set(
                [assemble_cohort(root, "lines", files, read_measurements(root, "lines", files))], keys
            )
        genes = candidate_genes(training, [])
        steps = {"nested": nested_validation, "as_published": as_published}
        figures.append([step(training, genes, keys).overall(each).value["auc"] for each, step in steps.items()])
    means = np.reshape(figures, (2, 10, 2)).mean(axis=1)
    print(f"Noise, mean nested and as-published AUC: declared {means[0].round(2)}, undeclared {means[1].round(2)}.")
    return bool((abs(means[:, 0] - 0.5) < 0.15).all() and (means[:, 1] > 0.95).all())


def main() -> int:
    # The runs come first, since a child starts with its parent's peak of memory.
    cases = {case.__name__: case for case in (paper_size, thousand_lines, noise, svm_rfe, pruning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    with threadpool_limits(1):
        verdicts = [case() for name, case in cases.items() if name in parser.parse_args().only]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
