"""Time one Python peer for methods.py, in the peers' environment: `python peers.py PEER TASK FOLDER`.

Each function prepares its peer's input, untimed, and returns the call to time. A result is written to the folder as
doubles, after the seconds that it took.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import best_time

PANEL = 20
Call = Callable[[], np.ndarray]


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
    import pandas as pd
    from inmoose.pycombat import pycombat_norm

    genes, covariates = np.ascontiguousarray(values.T), pd.DataFrame({"positive": labels})
    return lambda: pycombat_norm(genes, batches, covar_mod=covariates).T


if __name__ == "__main__":
    peer, task, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    labels, batches = np.fromfile(folder / "samples.bin").reshape(2, -1).astype(int)
    values = np.fromfile(folder / "values.bin").reshape(len(labels), -1)
    prepare = globals()[peer.lower().replace("-", "_")]
    seconds, result = best_time(prepare(task, values, labels, batches))
    np.append(seconds, result).tofile(folder / "result.bin")
