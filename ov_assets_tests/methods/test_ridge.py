import json

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy import stats
from sklearn import linear_model

from ov_assets.methods.classifiers.ridge import PENALTIES, Ridge, Task, tuned_ridge
from ov_assets.methods.classifiers.stacking import PRIOR_SD, Stack, class_loss, cox_loss, log_probabilities
from ov_assets.methods.evaluation.gains import balanced_accuracy_gain, spearman_gain
from ov_assets.methods.evaluation.metrics import Z
from ov_assets.methods.preprocessing.normal_scores import Normaliser
from ov_assets.methods.survival.penalised_cox import CoxLikelihood


@pytest.mark.parametrize("width", [8, 150])
def test_ridge_equals_scikit_learns_refitted_in_each_fold(width):
    rng = np.random.default_rng(0)
    values, patients, strata = rng.normal(size=(70, width)), rng.integers(0, 55, 70), np.arange(70) % 2
    classes = (values[:, :3] + rng.normal(size=(70, 3))).argmax(axis=1)
    task = Task.of_classes(classes, patients, strata)
    design = np.c_[values, 1e5 * strata]  # So large a column is as good as unpenalised.

    def fitted(rows, penalty):
        learner = linear_model.Ridge(penalty * width * task.weights[rows].sum(), solver="svd")
        return learner.fit(design[rows], task.targets[rows], task.weights[rows])

    errors = [
        sum(
            task.weights[~rows] @ ((fitted(rows, penalty).predict(design[~rows]) - task.targets[~rows]) ** 2).sum(1)
            for rows in task.training_masks
        )
        for penalty in PENALTIES
    ]
    solution = tuned_ridge(values, task)
    assert solution.penalty == PENALTIES[np.argmin(errors)]
    assert task.errors(solution.held_out).sum() == pytest.approx(min(errors))
    np.testing.assert_allclose(solution.weights, fitted(slice(None), solution.penalty).coef_.T[:-1], atol=1e-7)
    assert all(len(set(task.folds[patients == each])) == 1 for each in patients)


def test_skewed_features_become_normal_scores_and_others_z_scores():
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(5, 2, 400), np.exp(2 * rng.normal(size=400)), np.full(400, 0.1), rng.random(400) < 0.1]
    values[0] = np.nan
    standard = Normaliser.fit(values)(values)
    np.testing.assert_allclose(standard[1:, [0, 3]], stats.zscore(values[1:, [0, 3]]), atol=1e-9)
    assert np.corrcoef(standard[1:, 1], stats.norm.ppf(stats.rankdata(values[1:, 1]) / 400))[0, 1] > 0.995
    assert not standard[0].any()
    assert not standard[:, 2].any()


def test_a_ridge_model_survives_json():
    values = np.exp(np.random.default_rng(0).normal(size=(40, 60)))
    ridge, _ = Ridge.fit(values, Task.of_number(np.log(values[:, :9]).sum(axis=1), np.arange(40), np.zeros(40)))
    text = json.dumps(ridge, default=lambda part: part.tolist() if isinstance(part, np.ndarray) else vars(part))
    np.testing.assert_allclose(
        TypeAdapter(Ridge).validate_python(json.loads(text)).scores(values), ridge.scores(values)
    )


def test_a_stack_is_logistic_regression_and_scores_a_patient_by_whatever_she_has():
    rng = np.random.default_rng(0)
    best = rng.normal(size=2000)
    second, classes = best + 0.5 * rng.normal(size=2000), 2 * best + rng.logistic(size=2000) > 1
    scores = np.c_[best, second][..., None]
    loss = class_loss(classes, np.ones(2000))
    alone = Stack.fit(scores[:, 1:], loss).margins(scores[:, 1:])
    peer = linear_model.LogisticRegression(C=PRIOR_SD**2, tol=1e-9).fit(stats.zscore(scores[:, 1]), classes)
    np.testing.assert_allclose(
        np.exp(log_probabilities(alone)), peer.predict_proba(stats.zscore(scores[:, 1])), atol=1e-5
    )
    stack = Stack.fit(scores, loss)
    assert stack.weights[1] < 0.15 * stack.weights[0]
    assert np.abs(stack.margins(scores * [[np.nan], [1]]) - alone).mean() < 0.05
    scores[::2, 0] = np.nan
    assert Stack.fit(scores, loss).weights.sum() == pytest.approx(stack.weights.sum(), rel=0.1)
    assert np.isnan(stack.margins(scores * np.nan)).all()


def test_the_cox_loss_is_the_partial_likelihood():
    rng = np.random.default_rng(0)
    design, beta = rng.normal(size=(60, 2)), np.array([0.5, -1])
    follow_up = rng.integers(1, 20, 60).astype(float), rng.random(60) < 0.7, np.arange(60) % 2
    value, slopes = cox_loss(*follow_up).at((design @ beta)[:, None])
    likelihood = CoxLikelihood(design, *follow_up)
    assert value == pytest.approx(-60 * likelihood.value(beta))
    np.testing.assert_allclose(slopes[:, 0] @ design, -60 * likelihood.derivatives(beta)[0])


def test_the_intervals_of_gains_match_their_spread_over_repeated_studies():
    rng, patients = np.random.default_rng(0), np.arange(160) // 2
    spearman, accuracy = [], []
    for _ in range(250):
        truth = rng.normal(size=80)[patients]
        scores = truth[:, None] + rng.normal(size=(80, 2))[patients] * [1, 2]
        spearman.append(spearman_gain(scores, truth, np.zeros(160), patients))
        accuracy.append(balanced_accuracy_gain((scores > 0) == (truth > 0)[:, None], truth > 0, patients))
    first, second = (stats.spearmanr(column, truth).statistic for column in scores.T)
    assert spearman[-1].value == pytest.approx(first - second)
    for value, low, _, _ in (np.transpose(spearman), np.transpose(accuracy)):
        assert (value - low).mean() / Z == pytest.approx(value.std(), rel=0.15)
