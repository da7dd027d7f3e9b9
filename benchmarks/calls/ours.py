"""Our methods. Each is imported where it is used, so that a process's memory is that of one method."""

from pathlib import Path

import numpy as np
from numpy import ndarray

from benchmarks.calls.shared import PANEL, Call, gene_sets, named


def pruning(values: ndarray) -> Call:
    from ov_assets.methods.selectors import CorrelationPruner

    return lambda: CorrelationPruner().fit(values).order_


def svm_rfe(values: ndarray, classes: ndarray, keep: ndarray) -> Call:
    from ov_assets.methods.selectors.svm_rfe import elimination_order

    def ranks() -> ndarray:
        """As scikit-learn gives them: 1 for every survivor."""
        order = elimination_order(values, classes > 0, np.ones(len(values)), keep=int(keep))
        return np.maximum(np.argsort(order) - keep + 2, 1)

    return ranks


def forest_importance(values: ndarray, classes: ndarray) -> Call:
    from ov_assets.methods.selectors import ForestImportance

    return lambda: ForestImportance(PANEL).fit(values, classes).order_


def leave_one_out(values: ndarray, classes: ndarray, panels: ndarray) -> Call:
    from ov_assets.methods.classifiers.ordered_svm import leave_one_out

    groups, genes = classes.astype(int), panels.astype(int)
    return lambda: leave_one_out(values, groups, genes, 1, 0.1)


def moderated_t(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from ov_assets.methods.differential.linear_models import moderated_t, two_group_design

    expression = named(values)
    return lambda: moderated_t(expression, two_group_design(classes > 0, batches))["t"]


def four_groups(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    return _group_tests(values, classes, batches, are_counts=False)


def voom(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    return _group_tests(values, classes, batches, are_counts=True)


def _group_tests(values: ndarray, classes: ndarray, batches: ndarray, are_counts: bool) -> Call:
    """Every pairwise t-test and the F-test. The result is the t statistics against the first group, and F."""
    from ov_assets.methods.differential.linear_models import moderated_fit
    from ov_assets.methods.differential.voom import have_enough_reads, voom_values, voom_weights

    design = np.column_stack([batches[:, None] == range(3), classes[:, None] == range(1, 4)]).astype(float)
    levels = np.eye(6)[2:] * (np.arange(6) > 2)
    contrasts = np.array([levels[later] - levels[earlier] for earlier in range(4) for later in range(earlier + 1, 4)])
    expression = named(values)

    def tests() -> ndarray:
        tested, weights = expression, None
        if are_counts:
            is_kept = have_enough_reads(values, np.bincount(classes.astype(int)).min())
            logs, depths = voom_values(values.compress(is_kept, axis=1))
            tested, weights = named(logs), voom_weights(logs, depths, design)
        fit = moderated_fit(tested, design, contrasts, weights)
        return np.stack([*[fit.t_test(at)["t"] for at in range(6)][:3], fit.f_test(range(3))["f"]])

    return tests


def remove_batch_effect(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from ov_assets.methods.preprocessing.batch import remove_batch_effect

    expression = named(values)
    return lambda: remove_batch_effect(expression, batches, classes > 0)


def combat(values: ndarray, classes: ndarray, batches: ndarray) -> Call:
    from ov_assets.methods.preprocessing.batch import combat

    expression = named(values)
    return lambda: combat(expression, batches, classes > 0)


def preranked_gsea(values: ndarray, sizes: ndarray) -> Call:
    from ov_assets.methods.enrichment import preranked_gsea

    statistics, sets = named(values).iloc[0], gene_sets(values.shape[1], sizes)
    return lambda: preranked_gsea(statistics, sets, permutations=1000)["es"]


def phenotype_gsea(values: ndarray, classes: ndarray, sizes: ndarray) -> Call:
    from ov_assets.methods.enrichment import phenotype_gsea

    expression, sets = named(values), gene_sets(values.shape[1], sizes)
    return lambda: phenotype_gsea(expression, classes > 0, sets, permutations=1000).table["es"]


def single_sample(values: ndarray, classes: ndarray, sizes: ndarray) -> Call:
    from ov_assets.methods.enrichment import single_sample_scores

    expression, sets = named(values), gene_sets(values.shape[1], sizes)
    return lambda: single_sample_scores(expression, sets).to_numpy().ravel()


def deconvolution(signature: ndarray, mixtures: ndarray, permutations: ndarray) -> Call:
    from ov_assets.methods.enrichment.deconvolution import deconvolve

    return lambda: deconvolve(named(mixtures), named(signature).T, permutations=int(permutations)).fractions


def hsic_lasso(values: ndarray, classes: ndarray) -> Call:
    from ov_assets.methods.selectors import HsicLasso

    return lambda: HsicLasso(PANEL).fit(values, classes).order_


def mrmr(values: ndarray, classes: ndarray) -> Call:
    from ov_assets.methods.selectors import Mrmr

    return lambda: Mrmr(PANEL, "f_test").fit(values, classes).order_


def cox_screen(values: ndarray, days: ndarray, events: ndarray) -> Call:
    from ov_assets.methods.survival.cox_screen import cox_screen

    return lambda: np.transpose(cox_screen(values, days, events > 0))


def isis(values: ndarray, starts: ndarray) -> Call:
    from ov_assets.methods.clustering.isis import climb

    return lambda: climb(values, starts > 0, 100, 13)[0]


def consensus(values: ndarray) -> Call:
    from ov_assets.methods.clustering.consensus import Consensus, components

    def four_groups() -> ndarray:
        scores = components(values)
        fits = {k: Consensus.of(scores, k) for k in range(2, 9)}
        found = {k: (fit.groups()[0], fit.index(), fit.matrix(np.arange(len(scores)))) for k, fit in fits.items()}
        return found[4][0]

    return four_groups


def series() -> Call:
    from ov_assets.sources.matrices import read_matrix

    (file,) = Path().glob("GSE1_*.gz")
    return lambda: read_matrix(Path(), file.name).to_numpy().sum(axis=1, dtype=float)
