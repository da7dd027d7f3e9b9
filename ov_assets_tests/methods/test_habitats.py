from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import calinski_harabasz_score

from ov_assets.methods.imaging import habitats


def tumour(voxels=6000):
    random = np.random.default_rng(0)
    return random.normal(np.where(random.random(voxels) < 0.3, 100, 400), 40)


def squares_within(values, boundaries):
    labels = habitats.label(values, boundaries)
    return sum(values[labels == each].var() * np.sum(labels == each) for each in np.unique(labels))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [2, 3, 5])
def test_no_division_is_better(seed, count):
    values = np.round(np.random.default_rng(seed).exponential(3, 25))
    best = min(squares_within(values, cuts) for cuts in combinations(np.unique(values)[1:], count - 1))
    assert squares_within(values, habitats.kmeans_boundaries(values, count)) == pytest.approx(best)


@pytest.mark.parametrize("outlier", [400, 1e6])
@pytest.mark.parametrize("count", [2, 3, 8, 20])
def test_many_values_are_divided_as_well_as_by_scikit_learn(count, outlier):
    values = np.append(tumour(), outlier)
    theirs = KMeans(count, n_init=3, random_state=0).fit(values[:, None]).inertia_
    assert squares_within(values, habitats.kmeans_boundaries(values, count)) <= theirs * (1 + 1e-6)


def test_the_index_is_that_of_scikit_learn_and_the_search_takes_the_highest():
    values, counts = tumour(), [2, 3, 7, 20]
    expected = [
        calinski_harabasz_score(values[:, None], habitats.label(values, habitats.kmeans_boundaries(values, count)))
        for count in counts
    ]
    assert habitats.calinski_harabasz(values, counts).tolist() == pytest.approx(expected)
    assert len(habitats.search_boundaries(values, counts)) + 1 == counts[np.argmax(expected)]


def test_habitat_one_is_the_brightest():
    values = np.array([1.0, 2, 3, 10, 12, np.nan])
    labels = habitats.label(values, habitats.kmeans_boundaries(values))
    assert labels.tolist() == [2, 2, 2, 1, 1, 0]
    assert habitats.describe(values, labels, 2).to_dict("list") == {"share": [0.4, 0.6], "contrast": [9, -9]}
    assert habitats.label(values, [3]).tolist() == [2, 2, 1, 1, 1, 0]


def test_a_threshold_may_leave_a_habitat_empty():
    values = np.array([1.0, 2, 3])
    described = habitats.describe(values, habitats.label(values, [5]), 2)
    assert described["share"].tolist() == [0, 1]
    assert described["contrast"].tolist() == pytest.approx([np.nan, 0], nan_ok=True)


@pytest.mark.parametrize(
    ("values", "count"),
    [([], 1), ([np.nan], 1), ([7], 1), ([0.1] * 9, 1), ([0.3, 0.1 + 0.2], 1), ([1, 2], 2), ([1, 1, 5, 5, 9], 3)],
)
def test_there_are_no_more_habitats_than_distinct_values(values, count):
    assert len(habitats.kmeans_boundaries(np.array(values), 4)) + 1 == count
    assert len(habitats.search_boundaries(np.array(values))) + 1 == count
