"""What each design tests, what it refuses, and how often it errs on noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from benchmarks.designs import ASSAYS, DESIGNS, false_positives
from benchmarks.made import cohort, compare, given, noise, rows_of
from ov_assets.errors import InputError
from ov_assets.studies.compare import KIND
from ov_assets.studies.compare.groups import group_survival
from ov_assets.studies.compare.samples import compared_samples
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets_tests.rscript import run_r
from ov_assets_tests.studies.cohorts import step_outputs

PAIRS = {"arm": ["pre", "post"] * 8, "patient_id": np.arange(16) // 2, "response": ["no"] * 6 + ["yes"] * 10}


@pytest.mark.parametrize("assay", ASSAYS)
@pytest.mark.parametrize("name", DESIGNS)
def test_on_noise_at_most_7_in_100_p_values_are_under_5_in_100(name, assay):
    shares = false_positives(name, assay, genes=2500)
    assert shares.between(0.025, 0.07).all(), shares


def test_an_interaction_within_patients_equals_limma(tmp_path):
    values = pd.DataFrame(noise(PAIRS, 50)).round(3)
    results = compare(cohort(PAIRS, values.to_numpy()), interaction="response", paired_by="patient_id")
    code = """
        post <- sheet$arm == "post"
        X <- cbind(model.matrix(~factor(sheet$patient_id)), post, post * (sheet$response == "yes"))
        data.frame(limma::eBayes(limma::lmFit(t(values), X))$t[, ncol(X) - 0:1])"""
    expected = run_r(tmp_path, code, values=values, sheet=pd.DataFrame(PAIRS))
    names = ["post vs pre: yes vs no", "post vs pre in no", "post vs pre in yes"]
    assert results.table("contrasts").contrast.tolist() == names
    np.testing.assert_allclose(np.transpose([rows_of(results, name).t for name in names[:2]]), expected)
    turned = compare(cohort(PAIRS, values.to_numpy()), by="response", interaction="arm")
    assert turned.table("contrasts").contrast.tolist() == ["yes vs no: post vs pre"]
    np.testing.assert_allclose(turned.table("differential_expression").t, expected.iloc[:, 0])


def test_a_trend_between_patients_equals_limma_on_their_means(tmp_path):
    patients = np.repeat(np.arange(9), 2)
    sheet = pd.DataFrame({"patient_id": patients, "dose": patients**2 * 1000, "site": list("abc") * 6})
    values = pd.DataFrame(noise(sheet, 50)).round(3)
    code = """
        X <- rowsum(model.matrix(~site + dose, sheet), sheet$patient_id) / 2
        fit <- limma::eBayes(limma::lmFit(limma::avearrays(t(values), sheet$patient_id), X))
        data.frame(fit$coefficients[, "dose"], fit$p.value[, "dose"])"""
    expected = run_r(tmp_path, code, values=values, sheet=sheet)
    results = compare(cohort(sheet, values.to_numpy()), by="dose", covariates="site")
    np.testing.assert_allclose(rows_of(results, "dose")[["log2_fc", "p_value"]], expected)
    assert len(results.messages("replicates")) == 9


def test_patients_in_both_groups_are_paired_unasked():
    asked, unasked = (compare(cohort(PAIRS), **keys) for keys in ({"paired_by": "Patient_ID"}, {}))
    pd.testing.assert_frame_equal(rows_of(asked, "post vs pre"), rows_of(unasked, "post vs pre"))
    aged = compare(cohort(PAIRS | {"age": 50 + PAIRS["patient_id"]}), covariates="age")
    np.testing.assert_allclose(rows_of(aged, "post vs pre").t, rows_of(asked, "post vs pre").t)
    assert "already allow for age" in aged.messages("design")[0]


def test_groups_are_merged_and_ordered_as_asked_in_any_spelling():
    sheet = {"arm": ["Low", "low", "MID", "mid", "high", "High", "other"], "stage": [1, 1, 2, 3, 3, 4, 4]}
    results = compare(cohort(sheet), groups=["HIGH", ["low", "mid", "absent"]])
    assert results.table("contrasts")[["contrast", "samples"]].to_numpy().tolist() == [["low+mid vs HIGH", 6]]
    assert results.messages("left_out") == ['lab6 was left out: its arm is "other".']
    assert (
        compare(cohort(sheet), by="Stage", groups=[[1, 2], [3, 4]]).table("contrasts").contrast.item() == "3+4 vs 1+2"
    )
    assert compare(cohort(sheet), by="stage").table("contrasts").contrast.item() == "stage"


def test_two_samples_a_group_find_a_planted_change():
    values = noise({"arm": list("aabb")}, 3000)
    values[2:, :100] += 5
    found = rows_of(compare(cohort({"arm": list("aabb")}, values)), "b vs a")
    assert (found.fdr[:100] < 0.05).mean() > 0.9 > 0.01 > (found.fdr[100:] < 0.05).mean()


def test_samples_without_a_covariate_are_counted():
    sheet = {"arm": list("ab") * 6, "age": [None, None, *range(50, 60)], "site": [*"xxyy" * 2, None, *"xyy"]}
    results = compare(cohort(sheet), covariates=["age", "site"])
    assert results.table("contrasts")[["samples", "lost"]].to_numpy().tolist() == [[9, 3]]
    assert results.messages("missing_covariate") == ["lab lost 3 samples to a missing value of age (2), site (1)."]


@pytest.mark.parametrize(
    ("columns", "keys", "problem"),
    [
        (
            {"site": list("xxxxyyyy")},
            {"covariates": ["age", "site"]},
            r'"arm" is confounded with "site", .* a and x',
        ),
        ({"batch": list("11223344")}, {}, r'confounded with "batch".*fields.batch = false'),
        ({"u": [0, 1, 2, 3, 1, 2, 3, 4], "v": [0, 1, 2, 3] * 2}, {"covariates": ["u", "age", "v"]}, 'with "u" and "v"'),
        ({"site": list("xxyyxxxx")}, {"interaction": "site"}, '"arm" is confounded with "site"'),
        ({"patient_id": list("11223344")}, {"paired_by": "patient_id"}, 'confounded with "patient_id"'),
        ({}, {"paired_by": "patient_id"}, "there are no pairs.*fields.patient_id"),
        ({"patient_id": list("11112345")}, {}, r"need two patients each, and they have 1 \(a\), 4 \(b\)"),
        ({"site": list("uvwxuyzt")}, {"covariates": "site"}, "no variance to test against"),
        ({}, {"groups": ["a", "bb"]}, 'no sample has the value "bb" of "arm". Did you mean "b"'),
        ({}, {"covariates": "grade"}, 'No sample of lab has a value of "grade"'),
        ({}, {"where": "age > 100"}, "meets the study's where"),
        ({"arm": ["a"] * 8}, {}, 'takes 2 to 12 groups, and "arm" has 1'),
    ],
)
def test_a_design_that_cannot_be_estimated_is_refused(columns, keys, problem):
    with pytest.raises(InputError, match=problem):
        compare(cohort({"arm": list("aaaabbbb"), "age": [50, 61, 47, 70, 66, 52, 58, 49]} | columns), **keys)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"covariates": ["ARM"]}, "stands twice"),
        ({"groups": ["a", ["b", "A"]]}, "stands twice"),
        ({"groups": ["a"]}, "from 2 to 12"),
        ({"validate": ["other"]}, "Extra inputs"),
    ],
)
def test_contradictory_keys_are_refused(keys, problem):
    with pytest.raises(ValueError, match=problem):
        CompareSettings(kind="compare", cohorts="lab", by="arm", **keys)


def test_a_patient_counts_in_one_cohort_of_a_meta_analysis():
    first, second = cohort(PAIRS), cohort(PAIRS, noise(PAIRS, seed=1), "other")
    second.samples.iloc[:2, second.samples.columns.get_loc("patient_id")] = "lab0"
    results = compare(first, second)
    assert results.table("contrasts").set_index("cohort").patients.to_dict() == {"lab": 8, "other": 7, "pooled": 15}


def test_a_gene_replicates_only_if_the_cohorts_agree():
    cohorts = []
    for at, shifts in enumerate([[3, 3, 9], [3, 3, 0], [3, -3, 0]]):
        values = noise(PAIRS, seed=at)
        values[1::2, :3] += shifts
        cohorts.append(cohort(PAIRS, values, f"lab{'abc'[at]}"))
    pooled = rows_of(compare(*cohorts), "post vs pre", "pooled")
    assert pooled.index[pooled.replicates.astype(bool)].tolist() == ["G0"]
    assert pooled.i_squared["G1"] > 0.9


def test_mutations_get_exact_tests_with_a_patient_once():
    sheet = {"arm": np.repeat(list("abc"), 12), "patient_id": np.arange(36) // 2, "age": np.arange(36)}
    values = (np.random.default_rng(0).random((36, 30)) < np.linspace(0.05, 0.6, 36)[:, None]).astype(float)
    mutations = cohort(sheet, values, type="mutations")
    results, patients = compare(mutations), values.reshape(3, 6, 2, 30).max(axis=2).sum(axis=1)
    expected = [fisher_exact([[a, 6 - a], [c, 6 - c]]).pvalue for a, _, c in patients.T]
    np.testing.assert_allclose(rows_of(results, "c vs a").p_value, expected)
    assert (rows_of(results, "c vs a").log2_fc > 0).mean() > 0.8
    assert results.table("contrasts", contrast="any").tested.item() == 30
    with pytest.raises(InputError, match="no trend, interaction or continuous covariate"):
        compare(mutations, covariates="age")


SURVIVAL = {"os_days": np.arange(1, 17) * 50, "os_event": [True, True, False, True] * 4}


@pytest.mark.parametrize(
    ("sheet", "keys", "more", "expected"),
    [
        (PAIRS | SURVIVAL, {"by": "response"}, {"type": "features"}, {"survival_os", "pca", "volcano", "ma"}),
        (PAIRS | SURVIVAL, {}, {"type": "methylation"}, {"pca", "volcano", "ma"}),
        ({"arm": np.arange(16)}, {"genes": "g3"}, {}, {"pca", "volcano", "ma", "forest_1_G3"}),
        (PAIRS, {}, {"type": "mutations"}, set()),
    ],
)
def test_a_study_that_finds_nothing_says_so_with_the_figures_that_apply(sheet, keys, more, expected):
    values = np.zeros((16, 5)) if more == {"type": "mutations"} else 1 / (1 + np.exp(noise(sheet, 20)))
    parameters = given(cohort(sheet, values, **more), **keys)
    whole = step_outputs(KIND.steps(parameters["settings"]), parameters)["whole"]
    assert set(whole.pictures) == expected
    assert KIND.page("study", whole, parameters["settings"]).summary[0].partition(": ")[2].startswith("No")
    assert KIND.counts(whole)["hits"] == 0


def test_a_trend_in_age_is_tested_between_patients_who_are_older_at_a_second_sample():
    patients = np.r_[np.repeat(np.arange(30), 2), np.arange(30, 40)]
    ages = np.random.default_rng(0).integers(40, 80, 40)[patients] + np.r_[[0, 1] * 30, [0] * 10]
    sheet = pd.DataFrame({"patient_id": patients, "age": ages})
    values = noise(sheet, 4000)
    found = rows_of(compare(cohort(sheet, values), by="age"), "age")
    assert 0.035 < (found.p_value < 0.05).mean() < 0.07
    means = cohort(sheet.groupby("patient_id").mean(), pd.DataFrame(values).groupby(patients).mean().to_numpy())
    np.testing.assert_allclose(found.t, rows_of(compare(means, by="age"), "age").t)
    assert compare(cohort(sheet), by="age", paired_by="patient_id").table("contrasts").is_paired.item()


def test_an_interaction_of_paired_with_unpaired_patients_is_refused():
    patients = np.r_[np.arange(40) // 2, 20:30]
    sheet = {"patient_id": patients, "arm": ["pre", "post"] * 25, "response": ["yes"] * 40 + ["no"] * 10}
    with pytest.raises(InputError, match=r"yes vs no draws on differences between patients.*by a `where`"):
        compare(cohort(sheet), interaction="response")
    sheet["response"] = np.where(patients // 2 % 2, "yes", "no")
    tests = compare(cohort(sheet, noise(sheet, 4000)), interaction="response").table("differential_expression")
    assert (tests.p_value < 0.05).groupby(tests.contrast).mean().max() < 0.07


def test_survival_counts_primary_tumours_unless_the_diagnosis_is_compared():
    def survival(diagnoses, **keys):
        parameters = given(cohort({"arm": list("ab") * 8, "diagnosis": diagnoses} | SURVIVAL), **keys)
        return group_survival(
            compared_samples(*(parameters[it] for it in ("train_assays", "settings", "sheet_columns")))
        )

    mixed = survival(["tumor"] * 11 + ["borderline"] * 2 + ["metastasis"] * 2 + ["tumor margin"])
    assert set(mixed.table("hazard_ratios").n) == {11}
    assert 'without 5 samples: 2 since its diagnosis is "borderline"' in mixed.messages("no_survival")[0]
    assert set(survival(["tumor", "borderline"] * 8, by="diagnosis").table("hazard_ratios").n) == {16}
    assert "not compared" in survival(["tumor", "borderline"] * 8).messages("no_survival")[1]
    assert "not compared" in survival(["unusual"] * 16).messages("no_survival")[1]


def test_an_interaction_with_few_pairs_in_one_group_is_tested_within_patients():
    patients = np.r_[np.arange(84) // 2, 42:52]
    sheet = {"patient_id": patients, "arm": ["pre", "post"] * 47, "response": ["yes"] * 80 + ["no"] * 14}
    lab, name = cohort(sheet, noise(sheet, 4000)), "post vs pre: yes vs no"
    unasked, asked = (compare(lab, interaction="response", **keys) for keys in ({}, {"paired_by": "patient_id"}))
    pd.testing.assert_frame_equal(rows_of(unasked, name), rows_of(asked, name))
    assert 0.035 < (rows_of(unasked, name).p_value < 0.05).mean() < 0.07
    assert "within patients only" in unasked.messages("design")[0]
