import json

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.special import expit
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler

from ov_assets.methods.classifiers.fitted import TITLES, Classifier, estimator
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import call_estimates


@pytest.mark.parametrize("name", TITLES)
def test_the_stored_numbers_score_as_the_librarys_pipeline_does(name):
    rng, classes = np.random.default_rng(1), np.arange(60) % 3 > 0
    values, new = rng.normal(5, 2, (60, 6)) + 0.9 * classes[:, None], rng.normal(5.5, 2, (200, 6))
    pipeline = make_pipeline(StandardScaler(), SMOTE(random_state=2), estimator(name, 2, 20)).fit(values, classes * 1)
    expected = expit(pipeline.decision_function(new)) if name == "svm" else pipeline.predict_proba(new)[:, 1]
    stored = Classifier(**json.loads(json.dumps(vars(Classifier.fit(name, values, classes, 2, 20)))))
    np.testing.assert_allclose(stored.scores(new), expected, atol=1e-5)
    assert stored.scores(new[:1]) == stored.scores(new)[0]


@pytest.mark.parametrize("name", TITLES)
def test_a_lone_control_and_a_constant_feature_are_no_obstacle(name):
    values = np.column_stack([[0, *range(10, 19)], np.ones(10)]).astype(float)
    scores = Classifier.fit(name, values, np.arange(10) > 0, trees=10).scores(np.array([[0, 1], [14, np.nan]]))
    assert scores[0] < 0.5 < scores[1]


def test_f1_equals_scikit_learns_and_its_interval_covers_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        classes = rng.random(60) < 0.5
        calls = classes ^ (rng.random(60) < 0.2)
        f1 = call_estimates(calls, Labels.of(classes))["f1"]
        covered.append(f1.ci_low <= 0.8 <= f1.ci_high)
    assert f1.value == pytest.approx(f1_score(classes, calls))
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("name", ["random_forest", "extra_trees"])
def test_weighted_forests_with_parameters_are_the_librarys(name):
    rng, classes = np.random.default_rng(1), np.arange(45) % 3 > 0
    values, weights = rng.normal(size=(45, 6)) + classes[:, None], np.where(classes, 0.75, 1.5)
    found = Classifier.fit(name, values, classes, 3, 30, weights, {"min_samples_leaf": 2})
    standard = (values - found.mean) / found.sd
    expected = estimator(name, 3, 30).set_params(min_samples_leaf=2).fit(standard, classes, sample_weight=weights)
    np.testing.assert_allclose(found.scores(values), expected.predict_proba(standard)[:, 1], atol=1e-9)
