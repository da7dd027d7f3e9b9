"""Consensus clustering, against scikit-learn and ConsensusClusterPlus."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

from ov_assets.methods.clustering.consensus import (
    Consensus,
    against_null,
    centres_of,
    components,
    gap_p_value,
    markers,
    rotated,
)
from ov_assets.methods.clustering.kmeans import lloyd
from ov_assets.methods.evaluation.agreement import adjusted_rand, best_matching, contingency
from ov_assets_tests.rscript import run_r


def planted(k, n=90, distance=9.0, seed=0, genes=60):
    """Groups whose centres lie so many standard deviations apart."""
    rng, groups = np.random.default_rng(seed), np.arange(n) % k
    axes = np.linalg.qr(rng.normal(size=(genes, k)))[0].T
    return rng.normal(size=(n, genes)) + distance / np.sqrt(2) * axes[groups], groups


def continuum(draw, factors, seed, n=100):
    rng = np.random.default_rng(seed)
    return getattr(rng, draw)(size=(n, factors)) @ rng.normal(0, 3, (factors, 60)) + rng.normal(size=(n, 60))


@pytest.mark.parametrize("k", [2, 5])
def test_k_means_ends_where_scikit_learn_does(k):
    values = continuum("normal", 3, k)
    expected, centres = KMeans(k, init=values[:k], n_init=1, tol=0).fit(values), values[:k].copy()
    assert lloyd(values.T.copy(), centres) == pytest.approx(expected.inertia_)
    np.testing.assert_allclose(centres, expected.cluster_centers_, atol=1e-9)


def test_agreement_equals_scikit_learn_and_a_search_of_all_matchings():
    rng = np.random.default_rng(0)
    first = rng.integers(3, size=200)
    second = np.where(rng.random(200) < 0.6, (first + 2) % 4, rng.integers(4, size=200))
    counts = contingency(first, second, (3, 4))
    assert adjusted_rand(counts) == pytest.approx(adjusted_rand_score(first, second))
    assert counts[best_matching(counts)].sum() == max(
        (np.take(it, first) == second).sum() for it in permutations(range(4))
    )
    assert np.isnan(adjusted_rand(np.array([[7]])))


def test_the_index_is_the_adjusted_rand_index_of_all_pairs_of_resamples():
    fit = Consensus.of(components(continuum("normal", 3, 0)), 4, resamples=6)
    (neither, one), (_, both) = sum(pair_confusion_matrix(*two) for two in permutations(fit.labels, 2))
    assert fit.index() == pytest.approx((both * neither - one**2) / ((both + one) * (one + neither)))
    assert fit.index() == pytest.approx(
        np.mean([adjusted_rand_score(*two) for two in combinations(fit.labels, 2)]), abs=0.02
    )


def test_groups_and_consensus_are_those_of_consensus_cluster_plus(tmp_path):
    scores = components(planted(3, distance=5.5)[0])
    code = """
    best <<- function(x, k) kmeans(cmdscale(x, 12), k, nstart = 5)$cluster
    fit <- ConsensusClusterPlus::ConsensusClusterPlus(
        t(scores), maxK = 3, reps = 100, clusterAlg = "best", distance = "euclidean", seed = 1, plot = "pdf")[[3]]
    data.frame(group = fit$consensusClass, fit$consensusMatrix)
    """
    expected, fit = run_r(tmp_path, code, scores=pd.DataFrame(scores)), Consensus.of(scores, 3, resamples=100)
    assert adjusted_rand_score(expected.pop("group"), fit.groups()[0]) == 1
    assert np.abs(fit.matrix(np.arange(len(scores))) - expected.to_numpy()).mean() < 0.01


def test_the_null_keeps_the_covariance_and_loses_the_groups():
    values, groups = planted(3)
    scores = components(values)
    null = rotated(scores, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(null.T), np.cov(scores.T), atol=1e-9)
    assert adjusted_rand_score(groups, Consensus.of(null, 3).groups()[0]) < 0.1


def test_correlated_genes_give_high_consensus_but_even_p_values():
    found = [against_null(components(continuum("normal", 1, seed, 50)), [2, 3], 10, 19, seed)[0] for seed in range(60)]
    p_values = np.array([rows.p_value.min() for rows in found])
    assert np.mean([rows.consensus[2] for rows in found]) > 0.75
    assert (p_values <= 0.05).sum() <= 7
    assert 0.4 < p_values.mean() < 0.65


@pytest.mark.parametrize(
    ("draw", "factors"), [("uniform", 1), ("uniform", 2), ("exponential", 3), ("lognormal", 1), ("standard_cauchy", 2)]
)
def test_a_flat_skewed_or_heavy_tailed_continuum_has_no_gaps(draw, factors):
    p_values = []
    for seed in range(10):
        scores = components(continuum(draw, factors, seed))
        for k in (2, 3, 4):
            groups = Consensus.of(scores, k, 10).groups()[0]
            p_values.append(gap_p_value(scores, groups, centres_of(scores, groups)))
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05


def test_an_outlier_takes_no_group():
    values, truth = planted(4)
    values[0] += np.random.default_rng(1).normal(0, 15, 60)
    groups, stability = Consensus.of(components(values), 4).groups()
    assert adjusted_rand_score(truth[1:], groups[1:]) == 1
    assert stability.value > 0.95


def test_the_t_statistics_of_two_groups_are_scipy_s():
    from scipy.stats import ttest_ind

    values, groups = planted(2, n=31)
    chosen, t = markers(values, groups, 5)
    expected = ttest_ind(values[groups == 0], values[groups == 1]).statistic
    np.testing.assert_allclose(t, [expected, -expected])
    assert list(chosen) == list(np.argsort(-np.abs(expected))[:5])


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    scores = components(planted(3, distance=3)[0])
    found = []
    for cores in (1, 4):
        monkeypatch.setattr("joblib.cpu_count", lambda *_, cores=cores, **__: cores)
        found.append(against_null(scores, [2, 3], 10, 19)[1])
    np.testing.assert_array_equal(*found)
