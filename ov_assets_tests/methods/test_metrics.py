import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics

from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import auc, auc_estimate, call_estimates, proportion, roc_curve
from ov_assets_tests.rscript import run_r


def tied_scores(n=150, seed=0):
    rng = np.random.default_rng(seed)
    is_positive = rng.random(n) < 0.7
    return (rng.normal(size=n) + is_positive).round(1), is_positive, rng.integers(3, size=n)


def test_auc_equals_proc_and_its_interval_is_near_delongs(tmp_path):
    scores, is_positive, _ = tied_scores(600)
    code = 'data.frame(x = as.numeric(pROC::ci.auc(d$y, d$score, direction = "<", quiet = TRUE)))'
    low, value, high = run_r(tmp_path, code, d=pd.DataFrame({"y": is_positive * 1, "score": scores})).x
    estimate = auc_estimate(scores, Labels.of(is_positive))
    assert estimate.value == pytest.approx(value, abs=1e-12)
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx((low, high), abs=0.01)


def test_auc_within_strata_equals_the_stratified_concordance_of_r(tmp_path):
    scores, is_positive, strata = tied_scores()
    table = pd.DataFrame({"y": is_positive * 1, "score": scores + strata, "s": strata})
    code = """library(survival); d$w <- ave(d$y, d$s, FUN = length)^-0.5
    data.frame(x = concordance(Surv(y + 1) ~ score + strata(s), d, weights = w)$concordance)"""
    expected = run_r(tmp_path, code, d=table).x.iloc[0]
    assert auc(table.score.to_numpy(), Labels.of(is_positive, strata=strata)) == pytest.approx(expected, abs=1e-12)


def test_knowing_the_stratum_earns_nothing():
    strata = np.repeat([0, 1], 50)
    is_positive = np.r_[np.arange(50) < 45, np.arange(50) < 5]
    assert metrics.roc_auc_score(is_positive, -strata) == pytest.approx(0.9)
    assert auc(-strata.astype(float), Labels.of(is_positive, strata=strata)) == 0.5


def test_replicates_do_not_narrow_an_interval():
    scores, is_positive, _ = tied_scores(40)
    once = auc_estimate(scores, Labels.of(is_positive))
    thrice = auc_estimate(scores.repeat(3), Labels.of(is_positive.repeat(3), np.arange(40).repeat(3)))
    assert thrice[:3] == pytest.approx(once[:3])


@pytest.mark.parametrize("truth", [0.5, 0.8, 0.97])
def test_the_interval_covers_the_truth_with_few_controls(truth):
    rng, is_positive = np.random.default_rng(0), np.arange(55) < 45
    draws = rng.normal(size=(300, 55)) + is_positive * np.sqrt(2) * norm.ppf(truth)
    estimates = [auc_estimate(scores, Labels.of(is_positive)) for scores in draws]
    assert np.mean([each.ci_low <= truth <= each.ci_high for each in estimates]) >= 0.93


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_proportion_has_wilsons_interval(hits):
    estimate = proportion(np.arange(20) < hits, np.ones(20))
    assert estimate[1:3] == pytest.approx(tuple(binomtest(hits, 20).proportion_ci(method="wilson")))


def test_figures_of_calls_equal_scikit_learns():
    scores, is_positive, _ = tied_scores()
    calls = scores > 0.5
    assert {name: each.value for name, each in call_estimates(calls, Labels.of(is_positive)).items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(is_positive, calls),
            "balanced_accuracy": metrics.balanced_accuracy_score(is_positive, calls),
            "precision": metrics.precision_score(is_positive, calls),
            "f1": metrics.f1_score(is_positive, calls),
            "recall": metrics.recall_score(is_positive, calls),
            "specificity": metrics.recall_score(~is_positive, ~calls),
        }
    )


def test_one_class_gives_no_auc_and_no_precision():
    labels = Labels.of(np.full(5, True))
    figures = call_estimates(np.arange(5) > 0, labels)
    assert np.isnan([auc_estimate(np.arange(5.0), labels).value, figures["precision"].value]).all()
    assert figures["recall"].value == 0.8


def test_the_area_under_the_drawn_curve_is_the_auc():
    scores, is_positive, strata = tied_scores()
    labels = Labels.of(is_positive, strata=strata)
    curve = roc_curve(scores, labels)
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(auc(scores, labels))


def test_replicates_in_several_batches_give_the_interval_of_their_lines():
    is_positive, scores = np.arange(9) < 5, np.array([9, 8, 7, 6, 3, 5, 4, 2, 1.0])
    spread = Labels.of(np.tile(is_positive, 3), np.tile(np.arange(9), 3), np.repeat([0, 1, 2], 9))
    expected = auc_estimate(scores, Labels.of(is_positive))[:3]
    assert auc_estimate(np.tile(scores, 3), spread)[:3] == pytest.approx(expected)
