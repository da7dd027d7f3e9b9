import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.clinical.fields import standard_samples
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.quality import check_cohort
from ov_assets.cohorts.qc.repeats import same_patients
from ov_assets_tests.formats import log_matrix


def cohort(values, **fields):
    """From genes by samples."""
    samples = standard_samples(values.columns, pd.DataFrame(fields, values.columns))
    return Cohort("lab", values.T.set_axis(samples.index), samples, "log2", pd.DataFrame(), [])


def named(prefix, count, genes=500, seed=0):
    return log_matrix(genes, [f"{prefix}{at}" for at in range(count)], seed)


def noisy(profile, spread):
    return profile + np.random.default_rng(9).normal(0, spread, len(profile))


def pairs(first, second):
    return same_patients(first, second).to_numpy().tolist()


def warned(cohort, kind):
    return [it for it in check_cohort(cohort) if it.kind == kind and it.severity == "warning"]


@pytest.mark.parametrize(("count", "genes", "noise"), [(6, 80, 0.1), (40, 500, 0.3), (40, 3_000, 0.6)])
def test_a_repeat_is_found_under_a_new_id_with_noise_on_another_platform(count, genes, noise):
    first, second = named("A", count, genes, 1), named("B", count, genes, 2)
    second["B3"] = noisy(first["A1"], noise)
    platform = np.random.default_rng(3).normal(1, 0.7, (genes, 1)) * (count > 6)
    assert pairs(cohort(first), cohort(1.1 * second + platform)) == [["A1", "B3", "expression profile"]]


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_patients_and_look_alike_normals_are_no_repeats(seed):
    everyone = named("S", 60, seed=seed + 1)
    normal = everyone.pop("S0")
    everyone.iloc[:, ::3] = normal.to_numpy()[:, None] + np.random.default_rng(seed).normal(0, 0.1, (500, 20))
    diagnosis = np.where(np.arange(59) % 3, "tumor", "healthy")
    first, second = (cohort(everyone.iloc[:, it], diagnosis=diagnosis[it]) for it in (slice(30), slice(30, None)))
    assert pairs(first, second) == pairs(first, first) == []


def test_cohorts_that_were_compared_before_are_compared_again_after_any_change():
    first, second = named("A", 12, seed=1), named("B", 12, seed=2)
    assert pairs(cohort(first), cohort(second)) == []
    shared = (
        cohort(first, patient_id=["Ada", *first.columns[1:]]),
        cohort(second, patient_id=["Ada", *second.columns[1:]]),
    )
    assert pairs(*shared) == [["A0", "B0", "patient_id"]]
    second["B3"] = first["A1"]
    assert pairs(cohort(first), cohort(second)) == [["A1", "B3", "expression profile"]]


def test_replicates_are_repeats_and_a_tumour_with_its_normal_is_not():
    values = named("S", 12, seed=1)
    values["S11"] = noisy(values["S2"], 0.1)
    lab = cohort(values, patient_id=["P", "P", "Q", "R", "R", *"abcdefg"], diagnosis=["normal"] + ["tumor"] * 11)
    assert pairs(lab, lab) == [["S2", "S11", "expression profile"], ["S3", "S4", "patient_id"]]
    assert [it.sample_id for it in warned(lab, "repeated_patient")] == ["S11"]
    assert any(it.message.endswith("sites or time points do (1): S4.") for it in check_cohort(lab))


def test_across_cohorts_only_telling_ids_match():
    first = cohort(log_matrix(3, ["S1", "S2", "GSM5", "TCGA-ZZ-0001-01"]), patient_id=[None, "donor 7", None, None])
    second = cohort(log_matrix(3, ["S1", "N", "GSE1_GSM5", "TCGA.ZZ.0001.11"]), patient_id=[None, "Donor 7", "x", None])
    assert [pair[1] for pair in pairs(first, second)] == ["N", "GSE1_GSM5", "TCGA.ZZ.0001.11"]


@pytest.mark.parametrize(
    ("ids", "shared"),
    [
        (["OVCAR8_OVARY", "KURAMOCHI_OVARY", "A2780_OVARY"], 3),
        (["OV-2017-0412", "OV-2017-0977", "OV-2019-0031"], 3),
        (["OV-009", "OV-010", "OV-011"], 0),
        (["tumour_a", "tumour_b", "control"], 0),
    ],
)
def test_one_sample_id_in_two_cohorts_is_one_patient_if_it_is_a_name(ids, shared):
    assert len(pairs(cohort(log_matrix(3, ids, 1)), cohort(log_matrix(3, ids, 2)))) == shared


@pytest.mark.parametrize(("repeated", "shared"), [(1, 1), (8, 20)])
def test_numbered_samples_are_the_same_throughout_where_many_profiles_agree(repeated, shared):
    first, second = named("S", 20, seed=1), named("S", 20, seed=2)
    second.iloc[:, :repeated] = first.iloc[:, :repeated]
    assert [pair[0] == pair[1] for pair in pairs(cohort(first), cohort(second))] == [True] * shared


def test_two_labs_that_both_count_from_one_share_no_patients():
    first, other = named("A", 20, seed=1), named("B", 20, seed=2)

    def numbered(values, start):
        return cohort(values, patient_id=[f"P{at:02}" for at in range(start, start + 20)])

    assert pairs(numbered(first, 1), numbered(other, 1)) == []
    assert len(pairs(numbered(first, 1), numbered(other, 18))) == 3
    assert {pair[2] for pair in pairs(numbered(first, 1), numbered(first.add_prefix("again"), 1))} == {"patient_id"}


def test_the_search_holds_little_more_than_one_matrix_of_distances():
    lab = cohort(named("S", 3_000, genes=40))
    tracemalloc.start()
    same_patients(lab, lab)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * 4 * 3_000**2


@pytest.mark.parametrize(
    "damage",
    [lambda it: noisy(it, 1.5), lambda it: it + 3, lambda it: it.sample(frac=1, random_state=0).to_numpy()],
    ids=["noisy", "shifted", "shuffled"],
)
def test_a_failed_array_is_an_outlier_and_a_distinct_class_is_not(damage):
    values = named("S", 30, seed=1)
    values.iloc[:, 22:] += np.random.default_rng(2).normal(0, 2, (500, 1))
    diagnosis = ["tumor"] * 22 + ["healthy"] * 8
    assert warned(cohort(values, diagnosis=diagnosis), "outliers") == []
    values["S4"] = damage(values["S4"])
    assert [it.sample_id for it in warned(cohort(values, diagnosis=diagnosis), "outliers")] == ["S4"]


def test_batch_confounded_with_class_is_reported_with_its_table():
    values, diagnosis = named("S", 6, genes=3), ["tumour"] * 3 + ["normal"] * 3
    (finding,) = warned(cohort(values, diagnosis=diagnosis, batch=["a"] * 3 + ["b"] * 3), "batch_confounded")
    assert "a = 0 normal / 3 tumour, b = 3 normal / 0 tumour" in finding.message
    assert warned(cohort(values, diagnosis=diagnosis, batch=[*"aabbcc"]), "batch_confounded") == []
    assert warned(cohort(values, diagnosis=[*"xyyzzz"], batch=[*"aabbcc"]), "batch_confounded") == []
