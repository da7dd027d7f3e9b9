"""``learners = ["defs:NAME"]``."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB

from ov_assets.errors import InputError
from ov_assets.methods.classifiers.estimators import estimator_path
from ov_assets.methods.classifiers.learners import best_learner
from ov_assets.methods.classifiers.ridge import Task
from ov_assets_tests.projects import edit, not_fresh, ov, query, refreshed, report
from ov_assets_tests.studies.outcome.patients import simulate, study

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_assets" / "defs.py"
TWO = 'outcome = "burden"\ncut = 40\nfolds = 3\nassays = ["copy_number"]\n'
HEAD = "from sklearn import dummy, linear_model, neighbors, preprocessing\n"


@pytest.mark.parametrize(
    ("estimator", "count", "method"),
    [(LogisticRegression(), 2, "decision_function"), (GaussianNB(), 3, "predict_proba"), (LinearRegression(), 0, "")],
)
def test_scores_are_the_estimators_own_up_to_a_constant(estimator, count, method):
    values = np.random.default_rng(0).normal(size=(60, 4))
    values -= values.mean(axis=0)
    y, patients = np.arange(60) % count if count else values[:, 0] + np.sin(np.arange(60)), np.arange(60)
    task = Task.of_classes(y, patients, 0 * patients) if count else Task.of_number(y, patients, 0 * patients)
    choice = best_learner(values, task, {"own": lambda *given: estimator_path(estimator, *given)}, None, 0)
    expected = getattr(estimator.fit(values, y), method or "predict")(values).reshape(60, -1)
    np.testing.assert_allclose(choice.rule.scores(values), expected - expected.mean(axis=0), atol=1e-6)


def test_an_estimator_that_remembers_its_samples_stays_at_chance_on_noise(tmp_path):
    (tmp_path / "defs.py").write_text(f"{HEAD}mine = neighbors.KNeighborsClassifier(1)")
    results = study(tmp_path, f'{TWO}learners = "defs:mine"', lab=simulate("lab", 200, effect=0))["nested_validation"]
    assert (estimate := results.estimate("auc", "nested", "defs:mine")).ci_low < 0.5 < estimate.ci_high


@pytest.mark.parametrize(
    ("code", "keys", "message"),
    [
        ("my = linear_model.Ridge", TWO, 'defs.py has no "mine"'),
        ("mine = 3", TWO, "mine gives no scikit-learn estimator"),
        ("mine = preprocessing.StandardScaler()", TWO, "neither a classifier nor a regressor"),
        ("mine = dummy.DummyClassifier", 'outcome = "burden"\n', "burden is a number. Give a regressor"),
        ("mine = linear_model.Ridge(alpha=-1)", TWO, r"mine failed on \d+ samples and 30 features.*alpha"),
    ],
)
def test_what_cannot_learn_is_named(tmp_path, code, keys, message):
    (tmp_path / "defs.py").write_text(HEAD + code)
    with pytest.raises(InputError, match=message):
        study(tmp_path, f'{keys}learners = ["defs:mine"]')["nested_validation"]


@pytest.mark.slow
def test_the_examples_learner_is_validated_beside_the_registered_model_and_never_stored(tmp_path):
    keys = f'{TWO}validate = ["other"]\nlearners = ["defs:pca_svm"]'
    study(tmp_path, keys, lab=simulate("lab"), other=simulate("other", 60, 1))
    code = shutil.copy(EXAMPLE, tmp_path)
    Path(code).write_text(EXAMPLE.read_text().partition("@dg.asset")[0])
    refreshed(tmp_path)
    own = query(tmp_path, "FROM performance WHERE model = 'defs:pca_svm' AND metric = 'auc'")
    assert set(own.protocol[own.ci_low > 0.5]) == {"nested", "external"}
    assert query(tmp_path, "FROM gains WHERE model = 'defs:pca_svm'").baseline.tolist() == ["final"] * 2
    assert "Its model is not stored" in report(tmp_path, "study")
    said = ov(tmp_path, "predict", "study", "other_copy_number.csv").stderr
    assert "defs:pca_svm is not stored" in said
    assert "carries no code" in ov(tmp_path, "bundle", "study", "b.zip", fails=True).stderr
    assert not [it for it in tmp_path.rglob("*") if it.suffix in (".pkl", ".pickle")]

    edit(tmp_path / "defs.py", "PCA(5)", "PCA(4)")
    assert "study/nested_validation" in not_fresh(tmp_path)
    assert "study/model" not in refreshed(tmp_path)
