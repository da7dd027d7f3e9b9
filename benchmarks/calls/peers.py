"""Python's peers, which run in the environment `peers`."""

import numpy as np
import pandas as pd
from numpy import ndarray

from benchmarks.calls.shared import PANEL, Call, gene_sets, named
from benchmarks.plain.pruning import pruned


def pruning(values: ndarray) -> Call:
    return lambda: pruned(values)


def svm_rfe(values: ndarray, classes: ndarray, keep: ndarray) -> Call:
    from sklearn.feature_selection import RFE
    from sklearn.svm import SVC

    return lambda: RFE(SVC(kernel="linear", tol=1e-7), n_features_to_select=int(keep)).fit(values, classes).ranking_


def forest_importance(values: ndarray, classes: ndarray) -> Call:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(200, class_weight="balanced", random_state=0)
    return lambda: np.argsort(-forest.fit(values, classes).feature_importances_.round(12), kind="stable")[:PANEL]


def leave_one_out(values: ndarray, classes: ndarray, panels: ndarray) -> Call:
    """libsvm by scikit-learn's bare binding, without the checks that make `SVC` several times slower."""
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    trainings = ~np.eye(len(classes), dtype=bool)

    def hits(panel: ndarray) -> ndarray:
        part = np.ascontiguousarray(values[:, panel])
        fits = (_libsvm.fit(part[rows], classes[rows], gamma=0.1) for rows in trainings)
        return classes == [_libsvm.predict(part[at : at + 1], *fit[:7], gamma=0.1)[0] for at, fit in enumerate(fits)]

    return lambda: np.array([hits(panel) for panel in panels.astype(int)])


def moderated_t(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from pylimma import e_bayes, lm_fit

    genes = np.ascontiguousarray(values.T)
    design = np.column_stack([batches[:, None] == np.unique(batches), classes])
    return lambda: e_bayes(lm_fit(genes, design))["t"][:, -1]


def remove_batch_effect(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from pylimma import remove_batch_effect

    genes, design = np.ascontiguousarray(values.T), np.column_stack([np.ones(len(classes)), classes])
    return lambda: remove_batch_effect(genes, batches.astype(int), design=design).T


def combat(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from inmoose.pycombat import pycombat_norm

    genes, covariates = np.ascontiguousarray(values.T), pd.DataFrame({"positive": classes.astype(int)})
    return lambda: pycombat_norm(genes, batches.astype(int), covar_mod=covariates).T


def preranked_gsea(values: ndarray, sizes: ndarray) -> Call:
    from pyfgsea import run_gsea

    statistics, sets = named(values).iloc[0], gene_sets(values.shape[1], sizes)
    # An `eps` of 1 turns off the refinement of small p-values, which leaves the work of fgseaSimple.
    options = {"nperm_nes": 1000, "nperm_simple": 1000, "eps": 1.0}
    return lambda: run_gsea(statistics, sets, **options).sort_values("Pathway")["ES"].to_numpy()


def phenotype_gsea(values: ndarray, classes: ndarray, sizes: ndarray) -> Call:
    from gseapy import gsea

    expression, sets = named(values).T.rename(columns=str), gene_sets(values.shape[1], sizes)
    names = np.where(classes, "a", "b").tolist()

    def scores() -> ndarray:
        found = gsea(expression, sets, names, method="t_test", permutation_num=1000, threads=1)
        return found.res2d.sort_values("Term")["ES"].to_numpy(dtype=float)

    return scores


def single_sample(values: ndarray, classes: ndarray, sizes: ndarray) -> Call:
    from gseapy import ssgsea

    expression, sets = named(values).T.rename(columns=str), gene_sets(values.shape[1], sizes)

    def scores() -> ndarray:
        found = ssgsea(expression, sets, threads=1).res2d.pivot(index="Name", columns="Term", values="ES")
        return found.loc[expression.columns, list(sets)].to_numpy(dtype=float).ravel() / len(expression)

    return scores


def deconvolution(signature: ndarray, mixtures: ndarray, permutations: ndarray) -> Call:
    from benchmarks.plain.cibersort import cibersort

    draws = np.random.default_rng(0).choice(mixtures.ravel(), (int(permutations), mixtures.shape[1]))

    def fractions() -> ndarray:
        for draw in draws:
            cibersort(signature.T, draw)
        return np.array([cibersort(signature.T, row)[0] for row in mixtures])

    return fractions


def hsic_blocks(values: ndarray, classes: ndarray) -> Call:
    from benchmarks.plain.hsic import hsic_order

    return lambda: hsic_order(values, classes, PANEL, block=20)


def hsic_exact(values: ndarray, classes: ndarray) -> Call:
    from benchmarks.plain.hsic import hsic_order

    return lambda: hsic_order(values, classes, PANEL)


def mrmr(values: ndarray, classes: ndarray) -> Call:
    import polars
    from mrmrs import mrmr

    frame = polars.DataFrame(values, schema=[str(gene) for gene in range(values.shape[1])], orient="row")
    target = polars.Series("class", classes.astype(int))
    return lambda: np.array([int(feature.name) for feature in mrmr(frame, target, PANEL, "classification")])


def isis(values: ndarray, starts: ndarray) -> Call:
    from benchmarks.plain.subtypes import peak

    return lambda: np.array([peak(values, start > 0)[1] for start in starts])


def soft() -> Call:
    from GEOparse import get_GEO

    def sums() -> ndarray:
        series = get_GEO(filepath="GSE1_family.soft.gz", silent=True)
        return series.pivot_samples("VALUE")[list(series.gsms)].sum().to_numpy()

    return sums
