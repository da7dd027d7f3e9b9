"""Each outcome's reading and metrics, against scikit-learn, SciPy and lifelines."""

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from scipy import stats
from sklearn import metrics

from ov_assets.errors import InputError
from ov_assets.studies.core import Binary, Continuous, Multiclass, Ordinal, Survival

SITES = (("ovary",), ("omentum", "peritoneum"), ("liver",))
N = 120


def scored(outcome, rng, **sheet):
    rows = outcome.read(pd.DataFrame(sheet))
    return rows.assign(cohort="a", stratum="a", patient=rows.index, score=rng.normal(size=len(rows)), call=None)


def with_calls(rows, outcome, rng):
    """Right in about two thirds of the samples."""
    calls = rows.truth.where(rng.random(len(rows)) < 0.5, rng.choice(outcome.names, len(rows)))
    return rows.assign(call=calls, score=rows.score + rows.group)


def values(outcome, rows):
    return {name: estimate.value for name, estimate in outcome.metrics(rows, 1).items()}


def test_two_classes_equal_scikit_learn():
    rng, outcome = np.random.default_rng(0), Binary("status", (("sensitive",), ("resistant",)))
    rows = with_calls(scored(outcome, rng, status=rng.choice(outcome.names, N, p=[0.7, 0.3])), outcome, rng)
    truth, calls = rows.is_positive, rows.call == "resistant"
    assert values(outcome, rows) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(truth, rows.score),
            "accuracy": metrics.accuracy_score(truth, calls),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, calls),
            "precision": metrics.precision_score(truth, calls),
            "recall": metrics.recall_score(truth, calls),
            "specificity": metrics.recall_score(~truth, ~calls),
            "f1": metrics.f1_score(truth, calls),
        }
    )


@pytest.mark.parametrize("kind", [Multiclass, Ordinal])
def test_several_classes_equal_scikit_learn_and_scipy(kind):
    rng, outcome = np.random.default_rng(0), kind("site", SITES)
    sites = rng.choice(["Ovary", "omentum", "PERITONEUM", "liver"], N, p=[0.5, 0.2, 0.2, 0.1])
    rows = with_calls(scored(outcome, rng, site=sites), outcome, rng)
    expected = {
        "accuracy": metrics.accuracy_score(rows.truth, rows.call),
        "balanced_accuracy": metrics.balanced_accuracy_score(rows.truth, rows.call),
    } | ({"spearman": stats.spearmanr(rows.score, rows.group).statistic} if kind is Ordinal else {})
    assert values(outcome, rows) == pytest.approx(expected)
    wilson = stats.binomtest((rows.call == rows.truth).sum(), N).proportion_ci(method="wilson")
    assert outcome.metrics(rows, 1)["accuracy"][1:3] == pytest.approx(tuple(wilson))
    assert "balanced_accuracy" not in outcome.metrics(rows[rows.truth != "liver"], 1)


def test_a_number_equals_scipy():
    rng, outcome = np.random.default_rng(0), Continuous("hrd")
    rows = scored(outcome, rng, hrd=rng.integers(0, 30, N)).assign(score=lambda it: it.score + it.value / 10)
    estimate, ranks = outcome.metrics(rows, 1)["spearman"], rows[["score", "value"]].rank()
    assert estimate.value == pytest.approx(stats.spearmanr(rows.score, rows.value).statistic)
    assert estimate[1:3] == pytest.approx(tuple(stats.pearsonr(ranks.score, ranks.value).confidence_interval()))


def test_knowing_the_batch_earns_a_number_no_correlation():
    rng, outcome = np.random.default_rng(0), Continuous("hrd")
    batches = np.r_[np.arange(200), np.repeat([200, 201], 300)]
    shifts = rng.normal(0, 10, 202)[batches]
    rows = scored(outcome, rng, hrd=shifts + rng.normal(size=800))
    estimate = outcome.metrics(rows.assign(stratum=batches, score=rows.score + shifts), 1)["spearman"]
    assert estimate.ci_low < 0 < estimate.ci_high


def test_survival_equals_lifelines():
    rng, outcome = np.random.default_rng(0), Survival("days_free", "relapsed")
    rows = scored(outcome, rng, days_free=rng.integers(1, 60, N), relapsed=rng.integers(0, 2, N))
    rows["score"] -= rows.days / 20
    assert values(outcome, rows) == pytest.approx({"c_index": concordance_index(rows.days, -rows.score, rows.event)})


def test_classes_are_read_from_numbers_and_others_are_left_out():
    sheet = pd.DataFrame({"grade": [1.0, 3.0, None, 4.0, 2.0]})
    outcome = Ordinal("grade", (("1",), ("2",), ("3",)))
    assert outcome.read(sheet).value.to_dict() == {0: 0, 1: 2, 4: 1}
    assert outcome.why_unknown(sheet)[[2, 3]].tolist() == ["its grade is not given", 'its grade is "4"']


@pytest.mark.parametrize(
    ("outcome", "sheet", "cause"),
    [
        (Continuous("hrd"), {"hrd": ["12", "high", None]}, '"hrd" must hold numbers, and 1 of its cells'),
        (Survival("days", "status"), {"days": [5, 6], "status": [1, 2]}, '"status" must be 1 for an event'),
        (Survival("days", "status"), {"days": [5, -6], "status": [1, 0]}, '"days" has 1 times below zero'),
    ],
)
def test_a_column_that_is_no_such_outcome_is_refused(outcome, sheet, cause):
    with pytest.raises(InputError, match=cause):
        outcome.read(pd.DataFrame(sheet))
