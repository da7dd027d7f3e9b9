import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import ElasticNet
from sklearn.metrics import average_precision_score

from ov_assets.methods.classifiers.centroids import ShrunkenCentroids
from ov_assets.methods.classifiers.learners import LEARNERS, best_learner
from ov_assets.methods.classifiers.ridge import Task
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.risks import precision_recall


def task_of(numbers):
    return Task.of_number(numbers, np.arange(len(numbers)), np.zeros(len(numbers)))


def winner(values, numbers, *names):
    return best_learner(values, task_of(numbers), {it: LEARNERS[it] for it in ("ridge", *names)}, None, 0).learner


def test_the_learner_that_suits_the_signal_wins_and_ridge_wins_a_tie():
    rng = np.random.default_rng(0)
    values, noise = rng.normal(size=(120, 400)), 0.5 * rng.normal(size=120)
    assert winner(values, values[:, 0] + noise, "elastic_net") == "elastic_net"
    assert winner(values, values[:, 0] + noise, "shrunken_centroids", "elastic_net") == "shrunken_centroids"
    assert winner(values[:, :4], values[:, 0] ** 2 + noise, "random_forest") == "random_forest"
    assert winner(values[:, :10], values[:, :10].sum(axis=1) + noise, "elastic_net", "boosting") == "ridge"


def test_a_panel_is_chosen_in_each_inner_fold_so_its_scores_on_noise_say_nothing():
    rng, held_out = np.random.default_rng(0), []
    for _ in range(8):
        values, numbers = rng.normal(size=(100, 300)), rng.normal(size=100)
        choice = best_learner(values, task_of(numbers), {"ridge": LEARNERS["ridge"]}, 10, 0)
        assert len(choice.features) == 10
        assert np.corrcoef(choice.rule.scores(values[:, choice.features])[:, 0], numbers)[0, 1] > 0.5
        held_out.append(np.corrcoef(choice.held_out[:, 0], numbers)[0, 1])
    assert abs(np.mean(held_out)) < 0.1


def test_the_rules_are_those_of_their_peers():
    rng = np.random.default_rng(0)
    values, shares = rng.normal(size=(80, 30)), np.full(80, 1 / 80)
    values -= values.mean(axis=0)
    is_case = values[:, :3].sum(axis=1) + rng.normal(size=80) > 0
    targets = (is_case - is_case.mean())[:, None]

    penalty = 0.03 * np.abs(values.T @ targets / 80 / targets.std()).max() / 0.5
    net = ElasticNet(penalty, tol=1e-9).fit(values, targets / targets.std()).coef_ * targets.std()
    np.testing.assert_allclose(LEARNERS["elastic_net"](values, targets, shares, 0)[-1].weights[:, 0], net, atol=2e-3)

    centroids = ShrunkenCentroids(values, is_case)
    peer = centroids.log_odds(values, np.array([0.45 * np.abs(centroids.statistics).max()]))[:, 0]
    ours = LEARNERS["shrunken_centroids"](values, targets, shares, 0)[7].scores(values)[:, 0]
    assert np.corrcoef(ours, peer)[0, 1] == pytest.approx(1)

    keys = {"learning_rate": 0.08, "init": "zero", "subsample": 0.7, "max_features": "sqrt", "min_samples_leaf": 3}
    booster = GradientBoostingRegressor(**keys, random_state=0).fit(values, targets[:, 0], shares)
    ours = LEARNERS["boosting"](values, targets, shares, 0)[0].scores(values)[:, 0]
    np.testing.assert_allclose(ours, booster.predict(values), atol=1e-9)


def test_average_precision_is_scikit_learns():
    rng = np.random.default_rng(0)
    risks, is_case = rng.random(90).round(1), rng.random(90) < 0.3
    assert precision_recall(risks, Labels.of(is_case))[1] == pytest.approx(average_precision_score(is_case, risks))
