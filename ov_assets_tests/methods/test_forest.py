import json

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ov_assets.methods.classifiers.forest import Forest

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


def test_it_scores_alike_after_json_and_one_sample_at_a_time():
    forest = Forest.fit(VALUES, IS_POSITIVE, WEIGHTS, 50, seed=0)
    stored = Forest(**json.loads(json.dumps(vars(forest))))
    assert [stored.scores(row[None])[0] for row in NEW[:20]] == list(forest.scores(NEW)[:20])


def test_blur_orders_samples_that_lie_on_one_side_of_a_gap():
    values, between = IS_POSITIVE[:, None] * 1.0, np.array([[0.1], [0.25], [0.4]])
    sharp, blurred = (Forest.fit(values, IS_POSITIVE, WEIGHTS, 200, 0, blur).scores(between) for blur in (0, 0.5))
    assert (sharp == 0).all()
    assert 0 < blurred[0] < blurred[1] < blurred[2] < 0.5
