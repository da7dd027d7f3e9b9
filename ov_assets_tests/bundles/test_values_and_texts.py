"""A shared model holds no single patient's value, and texts differ only with good reason."""

import numpy as np
import pytest

from ov_assets.bundles.privacy import forgetful, undeclared
from ov_assets.bundles.texts import text_difference
from ov_assets.methods.preprocessing.normal_scores import Normaliser
from ov_assets.studies.imaging.risk import Risk, Term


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
