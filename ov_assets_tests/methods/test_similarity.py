import numpy as np
import pandas as pd
import pytest
from scipy.stats import t
from sklearn.metrics import adjusted_rand_score

from ov_assets.methods.networks.graphs import communities
from ov_assets.methods.networks.pearson import correlations
from ov_assets.methods.networks.similarity import (
    Similarity,
    best_matches,
    critical_correlation,
    rejoined,
    shuffled_threshold,
)
from ov_assets.methods.preprocessing.replicates import replicate_sets


def test_correlations_equal_numpys():
    values = np.random.default_rng(0).normal(size=(6, 30))
    np.testing.assert_allclose(correlations(values), np.corrcoef(values), atol=1e-8)
    assert not correlations(np.ones((1, 30)), values).any()


def test_the_critical_correlation_is_that_of_the_t_test():
    r = critical_correlation(12, 0.001)
    assert t.sf(r * np.sqrt(10 / (1 - r**2)), 10) == pytest.approx(0.001)


def test_unrelated_lines_seldom_get_an_edge():
    rng, linked = np.random.default_rng(0), []
    for seed in range(100):
        values = rng.normal(size=(7, 100)) + rng.normal(0, 2, 100) + rng.normal(size=(7, 1))
        linked.append(np.triu(np.corrcoef(values), 1).max() > shuffled_threshold(values, seed))
    assert np.mean(linked) <= 0.1


def test_best_matches_are_jaccard_indices():
    assert best_matches(np.array([1, 1, 1, 2, 2]), np.array([5, 5, 3, 3, 3])).to_dict() == {1: 2 / 3, 2: 2 / 3}


def simulated(signal, threshold):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 200)) + signal * rng.normal(size=(3, 200)).repeat(20, axis=0)
    profiles = pd.DataFrame(values, [f"line{number}" for number in range(60)])
    return Similarity(profiles, profiles.index.to_series(), threshold, 15, 0)


def test_planted_communities_are_stable_and_chance_ones_are_not():
    planted, noise = simulated(1, 0.3), simulated(0, 0.17)
    found = planted.communities()
    assert adjusted_rand_score(np.arange(60) // 20, found) == 1
    assert planted.stability(found, 15).min() > 0.95
    assert noise.stability(noise.communities(), 15).iloc[:3].max() < 0.75
    sweep = planted.sweep(found)
    assert sweep.edges.is_monotonic_decreasing
    assert sweep.agreement[sweep.is_used].item() == 1


def test_the_parts_of_a_uniform_group_are_joined_again():
    noise = simulated(0, 0.01)
    parts = communities(noise.graph()).to_numpy()
    assert len(set(parts)) > 2
    assert set(rejoined(np.corrcoef(noise.profiles), parts)) == {1}


@pytest.mark.parametrize("noise", [0, 0.2, 1.0])
def test_replicates_are_found_among_single_samples_and_within_groups(noise):
    rng, lines = np.random.default_rng(0), np.repeat(range(12), [3, 3, 3, 2, 4, 6, 3, 3, 3, 1, 1, 1])
    values = rng.normal(size=(12, 2000)) + 0.6 * rng.normal(size=(4, 2000)).repeat(3, axis=0)
    assert adjusted_rand_score(lines, replicate_sets(rng.normal(values[lines], noise), lines < 6)) == 1


def test_lines_that_were_measured_once_stay_apart():
    rng, classes = np.random.default_rng(0), np.arange(15) < 3
    values = rng.normal(size=(15, 1000)) + np.outer(classes, rng.normal(size=1000))
    assert len(set(replicate_sets(values, classes))) == 15


def test_related_lines_are_no_replicates_for_being_most_of_a_few():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5, 1000)) + np.outer(np.arange(5) < 3, rng.normal(size=1000))
    assert len(set(replicate_sets(values, np.zeros(5)))) == 5
