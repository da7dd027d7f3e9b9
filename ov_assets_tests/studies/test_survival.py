from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.clinical.fields import standard_samples
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.studies.shared.patients import without_training_patients
from ov_assets.studies.shared.survival.comparison import Comparison
from ov_assets.studies.shared.survival.patients import is_late_serous, late_serous_count, primary_tumours
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.studies.shared.survival.terms import clinical_covariates
from ov_assets_tests.methods.test_survival import in_r, patients


def sheet(name, **fields):
    fields = pd.DataFrame(fields).rename(lambda row: f"{name}{row:03}")
    samples = standard_samples(fields.index, fields)
    return Cohort(name, samples[[]], samples, "log2", pd.DataFrame(), [])


def tumours(*cohorts, **keys):
    return primary_tumours(cohorts, TumourSettings(kind="any", train="any", **keys))


@pytest.mark.parametrize(
    ("kept", "others"),
    [
        (["tumor"], ["healthy", "benign", "borderline", "metastatic", "adjacentnormal", "cell line", None]),
        (["Primary Tumor"], ["Recurrent Tumor", "Solid Tissue Normal", "non-tumour", "tumor-adjacent"]),
        (["Serous cystadenocarcinoma", "HGSOC", "non-metastatic cancer"], ["serous cystadenoma", "LMP tumour"]),
        (["T"], ["N"]),
        (["patient"], ["control"]),
        ([None], []),
    ],
)
def test_only_primary_malignant_samples_count(kept, others):
    samples, findings = tumours(sheet("a", diagnosis=kept + others))
    assert list(samples.sample_id) == [f"a{row:03}" for row in range(len(kept))]
    assert len(findings) == len(others)


def test_unclear_diagnoses_must_be_named():
    cohort = sheet("a", diagnosis=["1", "0", "1"])
    with pytest.raises(InputError, match=r"(?s)not clear whether the diagnoses '1', '0'.*diagnoses = \["):
        tumours(cohort)
    assert len(tumours(cohort, diagnoses=1)[0]) == 2


def test_the_histology_names_only_a_stage_that_is_not_given():
    histology = ["late-stage high-grade serous", "advanced stage HGSOC", "late-stage high-grade serous", "HGSOC"]
    fields = {"histology": histology, "stage": [None, None, 2, None]}
    assert list(is_late_serous(tumours(sheet("a", **fields))[0])) == [True, True, False, False]


@pytest.mark.parametrize(
    ("stage", "grade", "count"),
    [([3, 4], [None, None], None), ([1, 2], [None, None], 0), ([3, 3], [3, None], 1), ([3, 3], [2, 1], 0)],
)
def test_a_count_of_late_serous_patients_is_zero_only_if_that_is_known(stage, grade, count):
    samples = pd.DataFrame({"stage": stage, "grade": grade}, dtype="Int64").assign(histology="serous")
    assert late_serous_count(samples) == count


def test_late_serous_needs_all_three():
    histology = ["ser", "Papillary Serous", "HGSOC", "serous", "serous", "non-serous", "endo", None]
    fields = {"histology": histology, "stage": [3, 4, 3, 2, 3, 3, 3, 3], "grade": [3, 3, None, 3, 2, 3, 3, 3]}
    assert list(is_late_serous(tumours(sheet("a", **fields))[0])) == [True] * 3 + [False] * 5


def test_a_patient_counts_once_and_never_in_both_roles():
    outcome = {"os_days": [100, 100, 300, 400], "os_event": [True] * 4}
    first = sheet("a", patient_id=["Ann", "Ann", "Bea", "Cat"], **outcome)
    second = sheet("b", patient_id=["Dot", "Eve", "Fay", "Cat"], **outcome)
    samples, _ = tumours(first, second)
    groups = pd.Series(list("xxyyxyxy"), name="call")
    parts = Comparison.of(samples, groups, "os", ["a", "b"]).parts
    assert {name: len(part) for name, part in parts.items()} == {"a": 3, "b": 3, "pooled": 6}
    validation, findings = without_training_patients(samples, ["a"])
    assert list(validation.patient_id) == ["Dot", "Eve", "Fay"]
    assert [finding.sample_id for finding in findings] == ["b003"]


@pytest.fixture(scope="module")
def compared():
    table = patients().sort_values("cohort", kind="stable", ignore_index=True)
    cohorts = [
        sheet(name, os_days=rows.days.array, os_event=rows.event.array, age=rows.age.array)
        for name, rows in table.groupby("cohort")
    ]
    samples = tumours(*cohorts)[0]
    groups = table.group.map({0: "low", 1: "high"}).astype(pd.CategoricalDtype(["low", "high"])).rename("risk")
    return table, samples, Comparison.of(samples, groups, "os", ["a", "b", "c"])


def test_a_pooled_model_is_stratified_and_says_whom_it_lost(compared, tmp_path):
    table, samples, comparison = compared
    results = comparison.multivariate(clinical_covariates(samples, ["age", "debulking"]))
    rows = results.table("hazard_ratios", cohort="pooled")
    expected = in_r(tmp_path, "data.frame(hr = exp(coef(coxph(y ~ group + I(age / 10) + strata(cohort), d))))", table)
    assert list(rows.term) == ["risk: high vs low", "age, per 10 years"]
    np.testing.assert_allclose(rows.hr, expected.hr, rtol=1e-6)
    said = " ".join(finding.message for finding in results.findings if finding.cohort is None)
    assert f"lost {table.age.isna().sum()} of 240 patients" in said
    assert "cannot adjust for debulking" in said


def test_a_cohort_without_events_is_a_finding_and_no_part_of_the_meta_analysis(compared):
    table, samples, _ = compared
    samples = samples.assign(os_event=samples.os_event & (samples.cohort != "c"))
    results = Comparison.of(samples, table.group.astype(str), "os", ["a", "b", "c"]).univariate()
    assert results.table("hazard_ratios", cohort="c").hr.isna().all()
    assert [finding.cohort for finding in results.findings if finding.kind == "no_estimate"] == ["c"]
    assert results.table("hazard_ratios", method="random_effects").n.item() == (table.cohort != "c").sum()


def test_one_profile_is_one_patient_unless_the_sheet_gives_it_two_outcomes():
    cohort = sheet("a", os_days=[100, 100, 300, 400, *range(500, 536)], os_event=[True] * 40)
    values = np.random.default_rng(0).normal(size=(40, 300))
    values[1], values[3] = values[0], values[2]
    samples, findings = tumours(replace(cohort, expression=pd.DataFrame(values, cohort.samples.index).add_prefix("G")))
    assert samples.patient.nunique() == 38
    assert len(Comparison.of(samples, samples.cohort, "os", []).parts["a"]) == 39
    assert [(finding.kind, finding.sample_id) for finding in findings] == [("mislabelled", "a002")]


def test_a_few_batches_are_strata_of_their_own_cohort(compared, tmp_path):
    table, samples, _ = compared
    table = table.assign(batch=np.arange(240) % 7)
    samples = samples.assign(batch=table.batch.astype("str"))
    comparison = Comparison.of(samples, table.group.astype("category"), "os", ["a", "b", "c"])
    code = """d$w <- ave(d$days, d$cohort, d$batch, FUN = length)^-0.5
    data.frame(
        hr = exp(coef(coxph(y ~ group + strata(cohort, batch), d))),
        c = concordance(y ~ marker + strata(cohort, batch), d, weights = w, reverse = TRUE)$concordance
    )"""
    expected = in_r(tmp_path, code, table)
    results = comparison.multivariate(clinical_covariates(samples, ["batch"]).assign(surgeon=samples.sample_id))
    assert results.table("hazard_ratios", cohort="pooled").hr.item() == pytest.approx(expected.hr.item(), rel=1e-6)
    assert "cannot adjust for surgeon" in results.findings[0].message
    assert comparison.concordance(table.marker)["pooled"]["c_index"].value == pytest.approx(expected.c.item())
