import tracemalloc

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold, f_classif
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from ov_assets.methods.selectors import CorrelationPruner, ForestImportance, FTest, LassoSelector, VarianceFilter


def simulated(genes=1500, samples=24):
    rng = np.random.default_rng(3)
    classes = np.arange(samples) % 3 > 0
    values = rng.normal(size=(samples, 40))[:, rng.integers(40, size=genes)] + 8
    values += rng.normal(size=(samples, genes)) * rng.uniform(0.1, 0.8, genes)
    return values + np.outer(classes, rng.normal(0, 0.4, genes)), classes


@pytest.mark.parametrize(
    "selector", [VarianceFilter(), CorrelationPruner(), FTest(2), ForestImportance(2, trees=3), LassoSelector(2)]
)
def test_each_is_a_scikit_learn_estimator(selector):
    results = check_estimator(selector, on_skip=None, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_the_variance_filter_equals_scikit_learns_and_follows_the_scale():
    values, _ = simulated()
    assert (VarianceFilter(1.2).fit(values).get_support() == VarianceThreshold(1.2).fit(values).get_support()).all()
    kept = VarianceFilter().fit(values).order_
    assert kept.tolist() == np.argsort(-values.var(axis=0))[:500].tolist()
    assert kept.tolist() == VarianceFilter().fit(values * 1e-6).order_.tolist()


def pruned_by_numpy(values, threshold):
    correlations, kept = np.corrcoef(values.T), []
    for gene in range(values.shape[1]):
        if not (correlations[gene, kept] > threshold).any():
            kept.append(gene)
    return kept


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_pruning_equals_the_plain_rule(threshold):
    values, _ = simulated()
    kept = CorrelationPruner(threshold).fit(values).order_.tolist()
    assert kept == pruned_by_numpy(values, threshold)
    assert len(kept) < 1400


def test_pruning_decides_close_calls_in_double_precision():
    values = np.random.default_rng(0).normal(size=(35, 700))
    values[:, 650] = values[:, 3] + 0.4 * values[:, 650]
    correlation = np.corrcoef(values[:, 3], values[:, 650])[0, 1]
    assert CorrelationPruner(correlation + 1e-11).fit(values).get_support()[650]
    assert not CorrelationPruner(correlation - 1e-11).fit(values).get_support()[650]


def test_pruning_never_holds_the_matrix_of_correlations():
    values = np.random.default_rng(0).normal(size=(35, 8000))
    tracemalloc.start()
    CorrelationPruner().fit(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 30


def test_the_f_test_equals_select_k_best():
    values, classes = simulated()
    expected = np.argsort(-SelectKBest(f_classif).fit(values, classes).scores_)[:200]
    assert FTest(200).fit(values, classes).order_.tolist() == expected.tolist()


def test_forest_importance_equals_select_from_model_and_ties_keep_their_order():
    values, classes = simulated(300)
    forest = RandomForestClassifier(30, class_weight="balanced", random_state=4)
    used = SelectFromModel(forest, threshold=1e-12).fit(values, classes).get_support()
    order = ForestImportance(200, trees=30, random_state=4).fit(values, classes).order_
    assert sorted(order[: used.sum()]) == np.flatnonzero(used).tolist()
    assert order[used.sum() :].tolist() == np.flatnonzero(~used)[: 200 - used.sum()].tolist()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_forest_ranks_as_scikit_learns_does(n_classes):
    values, classes = simulated(100, 40)[0], np.arange(40) % 4 % n_classes
    expected = RandomForestClassifier(20, class_weight="balanced", random_state=1).fit(values, classes)
    order = ForestImportance(100, trees=20, random_state=1).fit(values, classes).order_
    np.testing.assert_allclose(expected.feature_importances_[order], np.sort(expected.feature_importances_)[::-1])


def test_the_lasso_equals_select_from_model_and_then_adds_near_misses():
    values, classes = simulated(300)
    features = scale(values)
    alpha = 0.3 * np.abs(features.T @ classes).max() / len(classes)
    lasso = SelectFromModel(Lasso(alpha, tol=1e-10, max_iter=10**6), threshold=1e-12).fit(features, classes)
    assert (LassoSelector(300, nearness=1).fit(values, classes).get_support() == lasso.get_support()).all()
    gradients = np.abs(features.T @ (classes - lasso.estimator_.predict(features))) / len(classes)
    near = LassoSelector(300, nearness=0.8).fit(values, classes).get_support()
    assert (near == (gradients >= 0.8 * alpha)).all()
    assert near.sum() > lasso.get_support().sum()
