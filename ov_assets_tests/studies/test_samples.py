from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.studies.core.samples import training_samples, validation_set
from ov_assets.studies.shared.samples import class_counts
from ov_assets_tests.studies.cohorts import cohort, settings


def with_fields(base, **fields):
    return replace(base, samples=base.samples.assign(**fields))


def with_copies(base, donor, rows):
    """`base`, and some of the donor's specimens measured again under new ids."""
    ids = pd.Index([f"again{row}" for row in rows], name="sample_id")
    values = donor.expression.iloc[rows].set_axis(ids)
    values += np.random.default_rng(0).normal(0, 0.1, values.shape)
    samples = donor.samples.iloc[rows].set_axis(ids).assign(patient_id=ids)
    return replace(base, expression=pd.concat([base.expression, values]), samples=pd.concat([base.samples, samples]))


def test_other_diagnoses_are_left_out_and_listed_and_case_does_not_matter(tmp_path):
    lab = with_fields(cohort(tmp_path, "lab", 6, 6), diagnosis=["Tumor"] * 4 + ["benign", None] + ["HEALTHY"] * 6)
    data = training_samples([lab], settings())
    samples, findings = data.samples, data.findings
    assert samples.truth.value_counts().to_dict() == {"healthy": 6, "tumor": 4}
    assert [(each.sample_id, each.message.partition(": ")[2]) for each in findings] == [
        ("lab_S005", 'its diagnosis is "benign".'),
        ("lab_S006", "its diagnosis is not given."),
    ]


def test_matched_samples_and_replicates_share_a_patient(tmp_path):
    samples = training_samples([cohort(tmp_path, "lab", 8, 6, n_matched=4, replicates=2)], settings()).samples
    assert (len(samples), samples.patient.nunique()) == (28, 10)


def test_a_training_patient_under_a_new_id_does_not_validate(tmp_path):
    lab = cohort(tmp_path, "lab")
    data = validation_set([lab], [with_copies(cohort(tmp_path, "other"), lab, [0, 20])], settings())
    samples, findings = data.samples, data.findings
    assert len(samples) == 28
    assert {each.sample_id for each in findings if each.kind == "training_patient"} == {"again0", "again20"}


def test_a_patient_in_two_training_cohorts_counts_once(tmp_path):
    lab = cohort(tmp_path, "lab")
    data = training_samples([lab, with_copies(cohort(tmp_path, "other"), lab, [3])], settings())
    samples, findings = data.samples, data.findings
    assert len(samples) == 56
    assert [(each.kind, each.sample_id) for each in findings] == [("repeated_patient", "again3")]


def test_a_cohort_of_one_class_is_flagged(tmp_path):
    findings = training_samples([cohort(tmp_path, "lab"), cohort(tmp_path, "tumours", 9, 0)], settings()).findings
    assert [(each.kind, each.cohort) for each in findings] == [("one_class_batch", "tumours")]


@pytest.mark.parametrize(
    ("sizes", "keys", "cause"),
    [
        ([(9, 0)], {}, 'one class only: 9 are "tumor" and none is "healthy"'),
        ([(9, 9)], {"negative": "normal"}, 'none is "normal". The values of diagnosis in `train` are tumor, healthy'),
        ([(9, 9)], {"where": "stage >= 1"}, 'that meet where = "stage >= 1" are of one class'),
        (
            [(9, 9)],
            {"positive": "case", "negative": "control"},
            'Its values of diagnosis are "tumor" .9., "healthy" .9.',
        ),
        ([(9, 0), (0, 8)], {}, r"confounded with class: c0, batch batch1 \(9 tumor\), c1, batch batch1 \(8 healthy\)"),
        ([(9, 2)], {}, "needs 3 patients of each class"),
    ],
)
def test_samples_that_cannot_train_are_refused_with_the_cause(tmp_path, sizes, keys, cause):
    with pytest.raises(InputError, match=cause):
        training_samples([cohort(tmp_path, f"c{i}", *size) for i, size in enumerate(sizes)], settings(**keys))


def test_many_batches_are_summed_by_the_classes_that_they_hold():
    samples = pd.DataFrame({"stratum": [*range(20), 0], "truth": ["tumor"] * 15 + ["healthy"] * 6})
    assert class_counts(samples) == (
        "1 batch with both classes (1 tumor, 1 healthy), 14 batches with only tumor (14 tumor), "
        "5 batches with only healthy (5 healthy)"
    )
