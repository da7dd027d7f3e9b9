"""Time consensus clustering beside R's ConsensusClusterPlus: `python -m benchmarks.consensus`.

Both cluster the same simulated patients by k-means, into 2 to 8 groups in 50 resamples, on one thread. Exits non-zero
when the groups differ or the target is missed. With `--recovery`, it counts instead what the study finds in simulated
patients with and without groups.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time
from ov_assets.methods.consensus import Consensus, against_null, components
from ov_assets.studies.subtypes.consensus.group_steps import groups
from ov_assets.studies.subtypes.data_steps import Searchable
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets_tests.rscript import run_r

RATIO = 2
PATIENTS, GENES, GROUPS, COUNTS = 300, 1000, 4, range(2, 9)
# Its inner function, which leaves out the plots and the final trees.
PEER = f"""
set.seed(1)
seconds <- system.time(shares <- ConsensusClusterPlus:::ccRun(
    d = t(values), maxK = {COUNTS[-1]}, repCount = 50, diss = FALSE, pItem = 0.8, pFeature = 1, clusterAlg = "km",
    distance = "euclidean", verbose = FALSE))
tree <- hclust(as.dist(1 - shares[[{GROUPS}]]), "average")
data.frame(group = cutree(tree, {GROUPS}), seconds = sum(seconds[1:2]))
"""


def clustered(values: np.ndarray) -> np.ndarray:
    scores = components(values)
    fits = {k: Consensus.of(scores, k) for k in COUNTS}
    found = {k: (fit.groups()[0], fit.index(), fit.matrix(np.arange(len(scores)))) for k, fit in fits.items()}
    return found[GROUPS][0]


def recovery(draws: int = 5, n: int = 150, genes: int = 300) -> None:
    """Patients vary along a few directions, over independent noise with a standard deviation of 1."""
    rng, settings = np.random.default_rng(0), SubtypeSettings(kind="subtypes", train=("any",), method="consensus")
    cases = {
        "Noise": lambda: np.zeros((n, 1)),
        "A Gaussian continuum": lambda: rng.normal(0, 8, (n, 2)),
        "A flat continuum": lambda: rng.uniform(0, 25, (n, 2)),
        "A skewed continuum": lambda: rng.exponential(8, (n, 3)),
    } | {
        f"{k} groups, {apart} apart": partial(np.multiply, np.eye(k)[np.arange(n) % k], apart / np.sqrt(2))
        for k, apart in ((3, 5), (4, 6), (4, 8), (6, 10))
    }
    patients = pd.DataFrame({"patient": range(n), "cohort": "any", "batch": ""})
    for name, draw in cases.items():
        found = []
        for _ in range(draws):
            places = draw()
            axes = np.linalg.qr(rng.normal(size=(genes, places.shape[1])))[0].T
            values = pd.DataFrame(places @ axes + rng.normal(size=(n, genes)))
            searched = Searchable(samples=patients, expression=(values - values.mean()) / values.std())
            row = groups(searched, settings).table("group_counts", is_chosen=True).iloc[0]
            found.append(f"{row.groups} {row.status}")
        print(f"{name}: {', '.join(found)}", flush=True)


def speed() -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(PATIENTS, GENES)) + rng.normal(0, 0.3, (GROUPS, GENES))[np.arange(PATIENTS) % GROUPS]
    ratios = []
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for name, given in ((f"{GENES} genes", values), ("Their leading components", components(values))):
            peer = run_r(Path(folder), PEER, values=pd.DataFrame(given))
            seconds, labels = best_time(partial(clustered, given))
            if adjusted_rand_score(labels, peer.group) < 1:
                sys.exit("The groups differ.")
            ratios.append(peer.seconds.iloc[0] / seconds)
            print(
                f"{name}: ConsensusClusterPlus {peer.seconds.iloc[0]:.2f} s, ours {seconds:.3f} s, {ratios[-1]:.0f}×."
            )
        print(f"With 99 nulls, which it lacks: {best_time(lambda: against_null(components(values), COUNTS))[0]:.1f} s.")
    sys.exit(bool(min(ratios) < RATIO))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recovery", action="store_true")
    (recovery if parser.parse_args().recovery else speed)()
