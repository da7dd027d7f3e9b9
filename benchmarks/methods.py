"""Time each numerical method beside its peers, on one thread and the same simulated data, and compare results.

Exits non-zero when a result differs, a target is missed or a peer cannot run. docs/methods.md says how to set it up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from peers import CELL_TYPES, EXTRAPOLATED, PANEL, PERMUTATIONS, gene_sets, named
from threadpoolctl import threadpool_limits
from timing import best_time

from ov_assets.methods.batch import combat, remove_batch_effect
from ov_assets.methods.deconvolution import deconvolve
from ov_assets.methods.enrichment import phenotype_gsea, preranked_gsea
from ov_assets.methods.linear_models import moderated_t, two_group_design
from ov_assets.methods.selectors import HsicLasso, Mrmr
from ov_assets.methods.selectors.svm_rfe import elimination_order

HERE = Path(__file__).resolve().parent
R_PEERS = ("limma", "sva")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "RAYON")} | {
    "POLARS_MAX_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}


class Cohort(NamedTuple):
    values: np.ndarray
    is_positive: np.ndarray
    batches: np.ndarray

    @property
    def expression(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, copy=False)


def simulate(samples: int, genes: int, *, markers: float = 0.05, standardize: bool = False) -> Cohort:
    """Correlated genes of unequal variance in three shifted batches. A share of them differs between the classes."""
    rng = np.random.default_rng(0)
    is_positive, batches = rng.permutation(samples) % 3 > 0, np.arange(samples) % 3
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 10)) @ rng.normal(0, 0.2, (10, genes))
    values += np.outer(is_positive, rng.normal(0, 0.7, genes) * (rng.random(genes) < markers))
    values = values * np.sqrt(6 / rng.chisquare(6, genes)) + rng.normal(8, 0.3, (3, genes))[batches]
    return Cohort((values - values.mean(axis=0)) / values.std(axis=0) if standardize else values, is_positive, batches)


def simulate_mixtures(samples: int = 363, genes: int = 547) -> Cohort:
    """A signature of LM22's size in the first rows, then noisy mixtures of it with unknown tissue."""
    rng = np.random.default_rng(0)
    is_marker = rng.random((CELL_TYPES, genes)) < 0.1
    signature = rng.lognormal(4, 1, genes) * rng.lognormal(0, 0.5, is_marker.shape) * np.where(is_marker, 20, 1)
    mixtures = rng.dirichlet(np.ones(CELL_TYPES), samples) @ signature + rng.lognormal(4, 1, (samples, genes))
    values = np.vstack([signature, mixtures * rng.lognormal(0, 0.3, mixtures.shape)])
    return Cohort(values, np.zeros(len(values)), np.zeros(len(values)))


@dataclass(frozen=True)
class Case:
    name: str
    cohort: Callable[[], Cohort]
    ours: Callable[[Cohort], np.ndarray]
    task: str
    peers: tuple[str, ...]
    """The first one's result is the reference, and the fastest one's time is the one to beat."""
    target: float | None
    tolerance: float | None = 1e-6
    """None where the peer computes something else."""


def svm_ranking(cohort: Cohort, keep: int) -> np.ndarray:
    """Ranks as scikit-learn gives them: 1 for every survivor."""
    order = elimination_order(cohort.values, cohort.is_positive, np.ones(len(cohort.values)), keep=keep)
    return np.maximum(np.argsort(order) - keep + 2, 1)


def cases(genes: int) -> list[Case]:
    def genome() -> Cohort:
        return simulate(363, genes)

    def hsic_lasso(cohort: Cohort) -> np.ndarray:
        return HsicLasso(PANEL).fit(cohort.values, cohort.is_positive).order_

    def two_halves() -> Cohort:
        """Between classes of one size, gseapy's t statistic, which is Welch's, equals ours."""
        return simulate(364, genes)._replace(is_positive=np.arange(364) < 182)

    def fractions(cohort: Cohort) -> np.ndarray:
        signature, mixtures = cohort.expression[:CELL_TYPES].T, cohort.expression[CELL_TYPES:]
        return deconvolve(mixtures, signature, permutations=PERMUTATIONS).fractions

    sets, tests = gene_sets(genes), f"5,000 sets × {PERMUTATIONS:,}"
    size = f"363 × {genes:,}"
    return [
        Case(
            "SVM-RFE, 35 × 2,000 to 1,000",
            lambda: simulate(35, 2000, standardize=True),
            lambda cohort: svm_ranking(cohort, keep=1000),
            task="halve",
            peers=("scikit-learn",),
            target=50,
        ),
        Case(
            "SVM-RFE, 363 × 380 to 1",
            lambda: simulate(363, 380, markers=1, standardize=True),
            lambda cohort: svm_ranking(cohort, keep=1),
            task="rank",
            peers=("scikit-learn",),
            target=5,
        ),
        # pyHSICLasso's exact mode would need over 10 GB for a genome. Its default, in blocks, is an approximation.
        Case(f"HSIC Lasso, {size}", genome, hsic_lasso, "blocks", ("pyHSICLasso",), target=30, tolerance=None),
        Case("HSIC Lasso, 80 × 2,000, exact", lambda: simulate(80, 2000), hsic_lasso, "exact", ("pyHSICLasso",), None),
        Case(
            f"mRMR by F-test, {size}",
            genome,
            lambda cohort: Mrmr(PANEL, "f_test").fit(cohort.values, cohort.is_positive).order_,
            task="select",
            peers=("mrmrs",),
            target=4,
        ),
        Case(
            f"Moderated t, {size}",
            genome,
            lambda cohort: moderated_t(cohort.expression, two_group_design(cohort.is_positive, cohort.batches))["t"],
            task="moderated_t",
            peers=("limma", "pylimma"),
            target=4,
        ),
        Case(
            f"Batch removal, {size}",
            genome,
            lambda cohort: remove_batch_effect(cohort.expression, cohort.batches, cohort.is_positive),
            task="remove_batch_effect",
            peers=("limma", "pylimma"),
            target=3,
        ),
        Case(
            f"ComBat, {size}",
            genome,
            lambda cohort: combat(cohort.expression, cohort.batches, cohort.is_positive),
            task="combat",
            peers=("sva", "inmoose"),
            target=5,
        ),
        Case(
            f"Preranked GSEA, {tests}",
            lambda: simulate(1, genes),
            lambda cohort: preranked_gsea(named(cohort.values).iloc[0], sets, permutations=PERMUTATIONS)["es"],
            task="preranked",
            peers=("gseapy", "pyfgsea"),
            target=3,
        ),
        Case(
            f"Phenotype GSEA, 364 samples, {tests}",
            two_halves,
            lambda cohort: phenotype_gsea(named(cohort.values), cohort.is_positive, sets).table["es"],
            task="phenotype",
            peers=("gseapy",),
            target=50,
        ),
        Case(
            f"Deconvolution, 363 + {PERMUTATIONS:,} mixtures, 547 × {CELL_TYPES}",
            simulate_mixtures,
            fractions,
            task="deconvolve",
            peers=("NuSVR",),
            target=30,
            tolerance=0.01,
        ),
    ]


def run_peer(peer: str, task: str, folder: Path, python: Path) -> np.ndarray | None:
    """The peer's seconds followed by its result, or None if it cannot run."""
    program = ["Rscript", str(HERE / "peers.R")] if peer in R_PEERS else [str(python), str(HERE / "peers.py")]
    try:
        subprocess.run([*program, peer, task, str(folder)], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"{peer} did not run: {getattr(error, 'stderr', None) or error}", file=sys.stderr)
        return None
    return np.fromfile(folder / "result.bin")


def measure(case: Case, python: Path) -> dict[str, str]:
    print(f"Timing {case.name}", file=sys.stderr)
    cohort = case.cohort()
    with threadpool_limits(1):
        seconds, result = best_time(lambda: case.ours(cohort))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cohort.values.tofile(folder / "values.bin")
        np.array([cohort.is_positive, cohort.batches], dtype=float).tofile(folder / "samples.bin")
        outputs = {peer: run_peer(peer, case.task, folder, python) for peer in case.peers}

    row = {"Method": case.name, "Seconds": f"{seconds:.3f}", "Target": f"{case.target}×" if case.target else ""}
    ran = {peer: output for peer, output in outputs.items() if output is not None}
    if len(ran) < len(outputs):
        return row | {"Speed": f"no {' or '.join(outputs.keys() - ran.keys())}"}
    fastest = min(ran, key=lambda peer: ran[peer][0])
    ratio = ran[fastest][0] / seconds
    its_seconds = f"about {ran[fastest][0]:.0f}" if fastest in EXTRAPOLATED else f"{ran[fastest][0]:.3f}"
    row |= {"Fastest peer": fastest, "Its seconds": its_seconds, "Ratio": f"{ratio:.1f}×"}
    if case.target:
        row["Speed"] = "met" if ratio >= case.target else "missed"
    if case.tolerance:
        found, expected = np.ravel(result), ran[case.peers[0]][1:]
        found = found[: len(expected)] if case.peers[0] in EXTRAPOLATED else found
        same = found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=case.tolerance)
        row["Result"] = f"{'equals' if same else 'differs from'} {case.peers[0]}"
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the methods whose name holds one of these words")
    parser.add_argument("--genes", type=int, default=20_000, help="the size of the genome-wide cases")
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-peers/bin/python", help="the peers' Python")
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    words = [word.lower() for word in options.only or [""]]
    chosen = [case for case in cases(options.genes) if any(word in case.name.lower() for word in words)]
    if not chosen:
        parser.error(f"no method's name holds {' or '.join(options.only)}")
    columns = ["Method", "Seconds", "Fastest peer", "Its seconds", "Ratio", "Target", "Speed", "Result"]
    table = pd.DataFrame([measure(case, options.peers) for case in chosen], columns=columns, dtype=object).fillna("")
    for cells in [columns, ["---"] * len(columns), *table.to_numpy()]:
        print(f"| {' | '.join(cells)} |")
    return int(not table["Speed"].isin(["met", ""]).all() or table["Result"].str.startswith("differs").any())


if __name__ == "__main__":
    sys.exit(main())
