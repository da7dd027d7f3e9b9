"""A cohort's own `where` must not have a selection of patients cut in two by its own scaling."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.demo.tumours import simulate_tumours
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets_tests.studies.prognostic.test_study import run
from ov_assets_tests.studies.subtypes.running import BIOLOGY, local, read

STEPS = {"training_set", "patients", "risk_score", "model"}
LAB = simulate_tumours(BIOLOGY, "lab", 120)
WORST = "planted_1 = 'yes'"


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    train = [read(tmp_path_factory.mktemp("train"), simulate_tumours(BIOLOGY, "train", 200))]
    return run(train, only=STEPS, folds=3)


def scored(learned, cohort, train=None):
    """By the model of a study that it validates, and against it as the reference that a user names."""
    given = {"risk_score": learned["risk_score"]}
    ours = run(train or learned["train"], [cohort], {"patients", "model"}, given)["model"].model
    other = run(train or learned["train"], [], {"patients", "model"}, given)["model"].model
    calls, against = (it.predict(cohort.expression) for it in (load_model(ours), load_model(other).against(cohort)))
    pd.testing.assert_frame_equal(calls, against)
    return calls.set_index("sample_id")


def test_the_worst_patients_keep_the_calls_that_they_have_in_the_whole_cohort(learned, tmp_path):
    files = LAB.write(tmp_path)
    whole, worst = (scored(learned, local(tmp_path, "lab", **files, where=it)) for it in (None, WORST))
    assert (worst.call == "high").mean() > 0.9
    np.testing.assert_allclose(worst.score, whole.score[worst.index], atol=1e-6)


def test_the_references_own_samples_are_still_refused_on_another_scale(learned):
    with pytest.raises(InputError, match="far from those of train"):
        load_model(learned["model"].model).predict(learned["train"][0].expression[:5] + 4)


def test_a_where_that_narrows_training_too_defines_the_population(learned, tmp_path):
    files = simulate_tumours(BIOLOGY, "train", 200).write(tmp_path)
    train = [local(tmp_path, "train", **files, where=WORST.upper())]
    worst = scored(learned, local(tmp_path, "lab", **LAB.write(tmp_path), where=WORST), train)
    assert worst.score.mean() == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(("count", "shift"), [(60, 1.5), (3, 0)], ids=["another platform", "a few exclusions"])
def test_other_samples_that_are_left_out_give_no_scale(learned, tmp_path, count, shift):
    shifts = np.outer(np.random.default_rng(0).normal(0, shift, len(LAB.matrix)), np.arange(120) < count)
    mixed = replace(LAB, matrix=LAB.matrix + shifts, sheet=LAB.sheet.assign(number=range(120)))
    kept = scored(learned, local(tmp_path, "lab", **mixed.write(tmp_path), where=f"number >= {count}"))
    assert kept.score.mean() == pytest.approx(0, abs=0.005)
