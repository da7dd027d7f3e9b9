import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ov_assets.errors import InputError
from ov_assets.methods.evaluation.folds import Labels, grouped_folds


@given(st.integers(0, 10_000), st.integers(2, 10))
def test_a_patient_lies_in_one_fold_and_every_fold_has_both_classes(seed, n_folds):
    rng = np.random.default_rng(seed)
    labels = Labels.of(rng.random(60) < 0.75, rng.integers(40, size=60), rng.integers(3, size=60))
    folds = grouped_folds(labels, n_folds, seed)
    assert all(len(set(folds[labels.patients == patient])) == 1 for patient in labels.patients)
    assert all(set(labels.is_positive[folds == fold]) == {False, True} for fold in folds)


def test_a_class_of_one_patient_is_refused():
    with pytest.raises(InputError, match="one class has 1"):
        grouped_folds(Labels.of([True, True, False, False], ["a", "b", "c", "c"]), 5, 0)


def test_balanced_weights_make_a_stratum_say_nothing_of_class():
    labels = Labels.of([1, 1, 1, 0, 1, 0, 0, 1, 1], strata=[0, 0, 0, 0, 1, 1, 1, 2, 2])
    signed = labels.balanced_weights * np.where(labels.is_positive, 1, -1)
    assert np.bincount(labels.strata, signed) == pytest.approx(0)
    assert list(labels.balanced_weights > 0) == [True] * 7 + [False] * 2
