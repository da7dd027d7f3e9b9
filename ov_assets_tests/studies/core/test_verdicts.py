"""Repeated splits, many batches, and what a verdict may say. `benchmarks/verdicts.py` measures the rates closely."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.verdicts import (
    BINARY,
    C_INDEX_70,
    INTERVALS,
    SURVIVAL,
    BestGenes,
    patients,
    scanner_passes,
    shifted_log_hr,
    simulated,
    verdict_rates,
    widening,
)
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.studies.core import Folds, Multiclass, evaluate, evaluate_predictions
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.core.verdict import (
    RANDOM_SHARE,
    REPEATED,
    advice_if_unproven,
    against_chance,
    against_splits,
    verdict,
)
from ov_assets.studies.prognostic.learner import screen
from ov_assets.studies.results import Results


def test_a_true_c_index_of_70_is_found_and_noise_is_not():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=20_000)
    truth = SURVIVAL.metrics(patients(rng, C_INDEX_70 * risk).assign(score=risk), 1)["c_index"]
    assert truth.value == pytest.approx(0.7, abs=0.01)
    assert verdict_rates(C_INDEX_70, 10)[0] >= 0.9
    assert verdict_rates(0, 5)[0] == 0


def test_repeats_steady_an_open_result_and_leave_a_row_for_each_sample():
    data = simulated(np.random.default_rng(1), 0.35)
    once, often = ([evaluate(BestGenes(), data, SURVIVAL, Folds(5, it, repeats=n)) for it in range(4)] for n in (1, 20))
    spreads = [np.ptp([it.estimate("c_index", "nested").value for it in each]) for each in (once, often)]
    assert spreads[1] < 0.02 < spreads[0]
    rows = data.samples.merge(often[0].table("predictions")[["sample_id", "score"]], validate="one_to_one")
    assert SURVIVAL.metrics(rows, 2)["c_index"].value == pytest.approx(often[0].estimate("c_index", "nested").value)
    assert often[0].messages(REPEATED)


def test_a_clear_result_is_not_repeated():
    assert not evaluate(BestGenes(), simulated(np.random.default_rng(0), 1.5), SURVIVAL, Folds(5, repeats=20)).findings


@pytest.mark.parametrize("name", INTERVALS)
def test_fifty_harmless_batches_cost_little_and_a_scanner_earns_nothing(name):
    assert widening(INTERVALS[name], 0, 20) < 0.1
    declared, undeclared = scanner_passes(INTERVALS[name], 2, 30)
    assert declared <= 0.1 < 0.5 < undeclared


def test_declared_batches_undo_the_bias_of_a_shifted_scores_hazard_ratio():
    (declared, _), (undeclared, _), (unshifted, _) = shifted_log_hr(20)
    assert abs(declared - unshifted) < 0.04 < unshifted - undeclared


def test_a_screen_over_fifty_batches_keeps_its_precision_and_finds_no_scanner():
    rng, batches = np.random.default_rng(0), np.arange(200) % 50
    genes, idle = pd.DataFrame(rng.normal(size=(200, 200))), patients(rng, np.zeros(200), batches)
    assert (screen(genes, idle).se / screen(genes, idle.assign(stratum=0)).se).mean() < 1.1
    shifted, rows = genes.add(2 * (batches % 2), axis=0), patients(rng, 1.0 * (batches % 2), batches)
    declared, undeclared = (
        screen(shifted, it).eval("log_hr / se > 1.96").mean() for it in (rows, rows.assign(stratum=0))
    )
    assert declared < 0.06 < 0.5 < undeclared


@pytest.mark.parametrize("outcome", [SURVIVAL, BINARY])
def test_pooling_weighs_a_cohort_by_its_patients_whatever_its_batches(outcome):
    rng = np.random.default_rng(0)
    large, small = patients(rng, np.zeros(463), np.arange(463) % 9), patients(rng, np.zeros(128), -1)
    rows = pd.concat([large, small.assign(cohort="b", patient=range(463, 591))], ignore_index=True).assign(event=True)
    right = -rows.days if outcome is SURVIVAL else rows.is_positive * 1.0
    rows["score"] = right.where(rows.cohort == "a", -right)
    assert outcome.metrics(rows, 1)[outcome.metric].value == pytest.approx(463 / 591, abs=0.03)


@pytest.mark.parametrize("batches", [3, 48])
def test_calls_by_batch_alone_have_the_balanced_accuracy_of_chance(batches):
    rng, batch, outcome = np.random.default_rng(0), np.arange(240) % batches, Multiclass("", (("0",), ("1",), ("2",)))
    group = np.where(rng.random(240) < 0.6, batch % 3, rng.integers(3, size=240))
    rows = patients(rng, np.zeros(240), batch).assign(group=group, truth=group.astype(str))
    by_batch, right = (outcome.metrics(rows.assign(call=it.astype(str)), 1) for it in (batch % 3, group))
    assert by_batch["accuracy"].value > 0.6
    assert (by_batch["balanced_accuracy"].value, right["balanced_accuracy"].value) == pytest.approx((1 / 3, 1))


def study(nested, external=None, share=None):
    def rows(value, protocol, metric="c_index"):
        return performance_rows(
            {protocol: {metric: Estimate(value, value - 0.06, value + 0.06, 99)}}, "final", protocol
        )

    given = [(nested, "nested"), (external, "external"), (share, "external", RANDOM_SHARE)]
    results = Results(tables={"performance": pd.concat(rows(*it) for it in given if it[0] is not None)})
    results.findings.extend(against_chance(results, SURVIVAL))
    return results


@pytest.mark.parametrize(
    ("estimates", "opening", "ending", "advice"),
    [
        ((0.52,), "Nothing was found", "0.580).", "Do not use it"),
        ((0.55,), "Borderline", "0.610).", "a candidate"),
        ((0.52, 0.53, 0.01), "Nothing was found", "not clearly above chance either.", "Do not use it"),
        ((0.52, 0.62, 0.3), "Nothing was found", "30% of random signatures do as well there.", "Do not use it"),
        ((0.52, 0.62, 0.01), "The nested and external results disagree", "1.0% of random signatures", "a candidate"),
        ((0.52, 0.62), "The nested and external results disagree", "no random ones were tried.", "a candidate"),
    ],
)
def test_a_verdict_says_what_was_and_was_not_shown(estimates, opening, ending, advice):
    text = verdict(results := study(*estimates), SURVIVAL, "It")
    assert text.startswith(opening)
    assert ending in text
    assert advice in advice_if_unproven(results, SURVIVAL, "score")


@pytest.mark.parametrize(("mean", "opening"), [(0.565, "Borderline"), (0.585, "It predicts")])
def test_a_verdict_that_another_seed_could_overturn_is_borderline(mean, opening):
    splits = [
        Estimate(it, it - 0.06, it + 0.06, 99) for it in mean + np.array([0, -0.027, -0.01, 0, 0, 0.01, 0.01, 0.017])
    ]
    (results := study(mean)).findings.extend(against_splits(splits, splits[0], SURVIVAL))
    text = verdict(results, SURVIVAL, "It")
    assert text.startswith(opening)
    assert ("includes chance in 2 of 8 splits" in text) == (opening == "Borderline")


def test_other_findings_and_lost_cohorts_stand_in_the_verdict():
    (results := study(0.5)).findings.append(Finding("not_validated", "warning", "", "lab"))
    text = verdict(results, SURVIVAL, "It", besides="Genes differ.")
    assert text.startswith("No model was found")
    assert "Genes differ. Validation on lab was not possible" in text


def test_equal_scores_give_no_c_index_and_no_verdict():
    rows = patients(np.random.default_rng(0), np.zeros(40))
    results = evaluate_predictions(rows.drop(columns="call"), {"final": rows.assign(score=1.0)}, SURVIVAL, "nested")
    results.findings.extend(against_chance(results, SURVIVAL))
    assert results.table("performance").empty
    assert verdict(results, SURVIVAL, "It").startswith("There is no verdict")
