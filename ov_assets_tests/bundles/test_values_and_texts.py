"""A shared model holds no single patient's value, and texts differ only with good reason."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.bundles.privacy import forgetful, undeclared, without_medians
from ov_assets.bundles.texts import text_difference
from ov_assets.methods.preprocessing.normal_scores import Normaliser
from ov_assets.methods.preprocessing.summaries import blended_quantiles, median_cut, rounded_range
from ov_assets.studies.imaging.risk import Risk, Term
from ov_assets.studies.imaging.scaling import ScannerScaler
from ov_assets.studies.shared.scoring.reference import Depth
from ov_assets.studies.shared.scoring.subtyper import Signature


@pytest.mark.parametrize("count", [3, 8, 40, 273])
def test_no_knot_is_a_single_patients_value(count):
    values = np.random.default_rng(0).lognormal(size=(count, 30))
    values[3::7, ::2] = np.nan
    knots = Normaliser.fit(values, ranks_all=True).knots
    assert (np.diff(knots) >= 0).all()
    assert not np.isclose(knots[:, :, None], values.T[:, None], rtol=1e-9, atol=0).any()


def test_a_knot_is_the_mean_of_three_neighbours_or_a_value_that_three_have():
    values = np.array([[0, 0, 0, 0, 1, 5, 10, 20, 60.0]]).T
    assert set(Normaliser.fit(values, ranks_all=True).knots[0]) == {0, 2, 30}


def test_a_markers_extremes_stay_out():
    risk = Risk(0.1, [Term("ca125", 1.0, 5.0, 7.3, 9120.0, 4.0)])
    assert list(undeclared(risk)) == ["Term.low", "Term.high"]
    assert forgetful(risk) == Risk(0.1, [Term("ca125", 1.0, 5.0, floor=4.0)])
    assert not list(undeclared(forgetful(risk)))


@pytest.mark.parametrize("count", [5, 20, 21, 101])
def test_no_median_of_a_model_is_a_patients_value(count):
    values = pd.DataFrame(np.random.default_rng(count).normal(8, 1, (count, 200))).rename(columns="G{}".format)
    panel = Signature(["G0", "G1"], {"G0": 1.0, "G1": -1.0})
    stored = [
        pd.Series(panel.statistics(values).anchors),
        pd.Series(panel.statistics(values[panel.panel]).means),
        pd.Series(Depth.of(values, 0.5, list(values.index)).anchors),
    ]
    for medians in stored:
        assert (values[medians.index] - medians).abs().min(axis=None) > 1e-6
        assert (values.median() - medians).abs().mean() < 3 / count


def test_a_model_of_image_features_stays_out_for_its_medians():
    values = np.random.default_rng(0).normal(size=(21, 4))
    scaler = ScannerScaler.fit(values, np.repeat("one", 21), np.arange(21) % 2 == 0)
    assert list(undeclared(forgetful(scaler))) == ["ScannerScaler.middle", "ScannerScaler.width"]


def test_blended_quantiles_are_means_of_numpys_at_neighbouring_ranks():
    values = np.random.default_rng(0).normal(size=(12, 3))
    values[:5, 1], values[:, 2] = np.nan, np.nan
    found = blended_quantiles(values, [0, 0.25, 0.5, 1])
    for own, column in zip(found.T[:2], values.T, strict=False):
        last = np.isfinite(column).sum() - 1
        ranks = np.add.outer([1, last / 4, last / 2, last - 1], [-1, 0, 1])
        np.testing.assert_allclose(own, np.nanquantile(column, ranks / last).mean(axis=1))
    assert np.isnan(found[:, 2]).all()
    assert blended_quantiles(np.full((7, 1), 0.1), [0.5]) == 0.1


def test_a_covariates_range_is_rounded_outward():
    ranges = [[2.63, 8.91], [2.0, 4.0], [7.3, 9120.0], [-0.0312, 0.0777]]
    assert [rounded_range(pd.Series(it)) for it in ranges] == [[2, 9], [2, 4], [0, 10000], [-0.04, 0.08]]


def test_subgroups_are_cut_at_a_round_number_between_two_patients():
    columns = [[41, 59, 60], [12.3, 437.21, 512.8, np.nan], [0.011, 0.012, 0.019, 0.4], [1, 5, 5]]
    assert [median_cut(pd.Series(it)) for it in columns] == [59.5, 500, 0.015, 5]


def test_a_table_of_characteristics_keeps_means_and_shares_but_no_median_or_range():
    kept = ["median (range)", "61.0 (10.2)", "12 (40%)"]
    assert list(map(without_medians, kept)) == kept
    assert set(map(without_medians, ["61.0 (26.3–89.1)", "-1 (-3.5–2e+06)"])) == {"(withheld)"}


@pytest.mark.parametrize(
    ("claimed", "is_equal"),
    [
        ("Without P17, the AUC is 0.61 in numpy 2.1.", True),
        ("Without (withheld), the AUC is 0.61 in numpy 2.0.", True),
        ("Without (withheld), the AUC is 0.91 in numpy 2.0.", False),
        ("Without P17, the AUC is 0.61 in numpy 2.1. It is fit for use.", False),
    ],
)
def test_texts_may_differ_in_versions_and_in_what_is_withheld(claimed, is_equal):
    rerun = ["Without P17, the AUC is 0.61 in numpy 2.1."]
    assert (not text_difference([claimed], rerun, {"numpy 2.0": "numpy 2.1"})) == is_equal
