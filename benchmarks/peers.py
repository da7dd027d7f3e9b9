"""Time one Python peer for methods.py, in the peers' environment: `python peers.py PEER TASK FOLDER`.

Each function prepares its peer's input, untimed, and returns the call to time. A result is written to the folder as
doubles, after the seconds that it took.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_time

PANEL = 20
PERMUTATIONS = 1000
CELL_TYPES = 22
EXTRAPOLATED = ("gseapy", "NuSVR")
"""These need many minutes. They do 2% and 6% of the sets or mixtures, and the line through both times is extended."""
Call = Callable[..., np.ndarray]


def gene_sets(genes: int, share: float = 1.0) -> dict[str, list[str]]:
    """The first of 5,000 random sets of 15 to 500 genes, most of them small, as in the Gene Ontology."""
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.uniform(np.log(15), np.log(500), 5000)).astype(int)[: round(5000 * share)]
    return {
        f"set{number:04}": [f"G{gene}" for gene in rng.choice(genes, size, replace=False)]
        for number, size in enumerate(sizes)
    }


def named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"G{gene}" for gene in range(values.shape[1])], copy=False)


def scikit_learn(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from sklearn.feature_selection import RFE
    from sklearn.svm import SVC

    keep = values.shape[1] // 2 if task == "halve" else 1
    return lambda: RFE(SVC(kernel="linear", tol=1e-7), n_features_to_select=keep).fit(values, labels).ranking_


def pyhsiclasso(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from pyHSICLasso import HSICLasso

    def order_of_entry() -> np.ndarray:
        lasso = HSICLasso()
        lasso.input(values, labels)
        lasso.classification(PANEL, n_jobs=1, **({"B": 0} if task == "exact" else {}))
        nonzero = lasso.path > 0
        entered = np.flatnonzero(nonzero.any(axis=1))
        return entered[np.argsort(nonzero[entered].argmax(axis=1))][:PANEL]

    return order_of_entry


def mrmrs(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    import polars
    from mrmrs import mrmr

    frame = polars.DataFrame(values, schema=[str(gene) for gene in range(values.shape[1])], orient="row")
    target = polars.Series("class", labels)
    return lambda: np.array([int(feature.name) for feature in mrmr(frame, target, PANEL, "classification")])


def pylimma(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from pylimma import e_bayes, lm_fit, remove_batch_effect

    genes = np.ascontiguousarray(values.T)
    if task == "moderated_t":
        design = np.column_stack([batches[:, None] == np.unique(batches), labels]).astype(float)
        return lambda: e_bayes(lm_fit(genes, design))["t"][:, -1]
    design = np.column_stack([np.ones(len(labels)), labels])
    return lambda: remove_batch_effect(genes, batches, design=design).T


def inmoose(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from inmoose.pycombat import pycombat_norm

    genes, covariates = np.ascontiguousarray(values.T), pd.DataFrame({"positive": labels})
    return lambda: pycombat_norm(genes, batches, covar_mod=covariates).T


def pyfgsea(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from pyfgsea import run_gsea

    statistics, sets = named(values).iloc[0], gene_sets(values.shape[1])
    # An `eps` of 1 turns off the refinement of small p-values, which leaves the work of fgseaSimple.
    options = {"nperm_nes": PERMUTATIONS, "nperm_simple": PERMUTATIONS, "eps": 1.0}
    return lambda: run_gsea(statistics, sets, **options).sort_values("Pathway")["ES"].to_numpy()


def gseapy(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from gseapy import gsea, prerank

    expression, classes = named(values).T, np.where(labels, "a", "b").tolist()
    sets, options = gene_sets(values.shape[1]), {"permutation_num": PERMUTATIONS, "threads": 1}

    def scores(share: float) -> np.ndarray:
        part = dict(islice(sets.items(), round(share * len(sets))))
        if task == "preranked":
            found = prerank(expression[0], part, **options)
        else:
            found = gsea(expression.rename(columns=str), part, classes, method="t_test", **options)
        return found.res2d.sort_values("Term")["ES"].to_numpy(dtype=float)

    return scores


def nusvr(task: str, values: np.ndarray, labels: np.ndarray, batches: np.ndarray) -> Call:
    from sklearn.svm import NuSVR

    def standardized(array: np.ndarray) -> np.ndarray:
        return (array - array.mean()) / array.std(ddof=1)

    signature, mixtures = standardized(values[:CELL_TYPES].T), values[CELL_TYPES:]

    def fractions(mixture: np.ndarray) -> np.ndarray:
        fits = [NuSVR(kernel="linear", nu=nu).fit(signature, mixture).coef_[0].clip(0) for nu in (0.25, 0.5, 0.75)]
        shares = [weights / (weights.sum() or 1) for weights in fits]
        return min(shares, key=lambda each: np.square(signature @ each - mixture).sum())

    def deconvolve(share: float) -> np.ndarray:
        for draw in np.random.default_rng(0).choice(mixtures.ravel(), (round(share * PERMUTATIONS), len(signature))):
            fractions(standardized(draw))
        return np.array([fractions(standardized(row)) for row in mixtures[: round(share * len(mixtures))]])

    return deconvolve


def extrapolated(call: Call) -> tuple[float, np.ndarray]:
    (small, _), (large, result) = (best_time(partial(call, share)) for share in (0.02, 0.06))
    return large + (large - small) * (1 - 0.06) / (0.06 - 0.02), result


if __name__ == "__main__":
    peer, task, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    labels, batches = np.fromfile(folder / "samples.bin").reshape(2, -1).astype(int)
    values = np.fromfile(folder / "values.bin").reshape(len(labels), -1)
    prepare = globals()[peer.lower().replace("-", "_")]
    timed = extrapolated if peer in EXTRAPOLATED else best_time
    seconds, result = timed(prepare(task, values, labels, batches))
    np.append(seconds, result).tofile(folder / "result.bin")
