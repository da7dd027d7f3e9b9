import json

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from ov_assets.methods.classifiers.forest import Forest, gini_importances, tree_of

rng = np.random.default_rng(0)
IS_POSITIVE = np.arange(80) % 4 > 0
VALUES, NEW = rng.normal(size=(80, 9)) + IS_POSITIVE[:, None], rng.normal(0.5, 1.2, size=(300, 9))
WEIGHTS = np.where(IS_POSITIVE, 1.0, 3.0)


def test_it_is_as_near_to_scikit_learns_forest_as_that_is_to_itself():
    first, second = (
        RandomForestClassifier(600, random_state=seed).fit(VALUES, IS_POSITIVE, WEIGHTS).predict_proba(NEW)[:, 1]
        for seed in (1, 2)
    )
    ours = Forest.fit(VALUES, IS_POSITIVE, WEIGHTS, 600, seed=3).scores(NEW)
    assert np.abs(ours - first).mean() < 1.3 * np.abs(second - first).mean()


def _awkward(samples, features, decimals, classes):
    """With tied values, a constant feature, and one that is constant in most nodes."""
    rng = np.random.default_rng(samples)
    codes = np.arange(samples) % classes
    values = (rng.normal(size=(samples, features)) + codes[:, None] / 2).round(decimals)
    values[:, 0], values[:, 1] = 3, np.arange(samples) < 4
    return values, codes


@pytest.mark.parametrize("shape", [(12, 3, 0), (40, 10, 9), (300, 6, 0), (300, 30, 2), (30, 400, 9)])
def test_each_tree_is_scikit_learns(shape):
    values, codes = _awkward(*shape, classes=2)
    rng, count = np.random.RandomState(5), len(values)
    draws = rng.choice(count, (20, count), p=np.full(count, 1 / count))
    shifts = rng.normal(0, 0.3 * values.std(axis=0), (20, values.shape[1]))
    grower = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
    trees = [grower.fit(values[rows] + shift, codes[rows]).tree_ for rows, shift in zip(draws, shifts, strict=True)]
    theirs, ours = Forest.of(list(map(tree_of, trees))), Forest.fit(values, codes == 1, np.ones(count), 20, 5, 0.3)
    assert (ours.feature, ours.left, ours.right) == (theirs.feature, theirs.left, theirs.right)
    assert np.array_equal(ours.scores(values), theirs.scores(values))


@pytest.mark.parametrize("shape", [(12, 3, 0, 2), (90, 8, 0, 3), (200, 50, 9, 4)])
def test_importances_are_scikit_learns(shape):
    """On indicators of the classes, squared error is the Gini index."""
    values, codes = _awkward(*shape)
    weights = 1.0 + codes
    forest = RandomForestRegressor(25, max_features="sqrt", random_state=2)
    theirs = forest.fit(values, np.eye(shape[-1])[codes], weights).feature_importances_
    ours = gini_importances(values, codes, weights, 25, 2)
    assert np.allclose(ours / ours.sum(), theirs, rtol=0, atol=1e-12)


def test_it_scores_alike_after_json_and_one_sample_at_a_time():
    forest = Forest.fit(VALUES, IS_POSITIVE, WEIGHTS, 50, seed=0)
    stored = Forest(**json.loads(json.dumps(vars(forest))))
    assert [stored.scores(row[None])[0] for row in NEW[:20]] == list(forest.scores(NEW)[:20])


def test_blur_orders_samples_that_lie_on_one_side_of_a_gap():
    values, between = IS_POSITIVE[:, None] * 1.0, np.array([[0.1], [0.25], [0.4]])
    sharp, blurred = (Forest.fit(values, IS_POSITIVE, WEIGHTS, 200, 0, blur).scores(between) for blur in (0, 0.5))
    assert (sharp == 0).all()
    assert 0 < blurred[0] < blurred[1] < blurred[2] < 0.5
