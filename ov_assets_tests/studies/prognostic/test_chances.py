"""Chances of survival: their arithmetic, and when they are withheld."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.clinical.fields import standard_samples
from ov_assets.cohorts.clinical.new_sheets import Covariates
from ov_assets.studies.prognostic.chances import CohortCheck, Support
from ov_assets.studies.prognostic.clinical import RiskModels
from ov_assets.studies.prognostic.outlook import Outlook
from ov_assets.studies.shared.survival.terms import clinical_covariates
from ov_assets_tests.rscript import run_r
from ov_assets_tests.studies.prognostic.test_study import NESTED, run
from ov_assets_tests.studies.subtypes.running import local


def check(cohort, observed=0.4, n=200, years=5, slope=1.0, slope_se=0.2):
    margin = 1 / n**0.5
    return CohortCheck(cohort, years, n, 0.4, observed, observed - margin, observed + margin, slope, slope_se)


GOOD = [check("a", years=3), check("a")]


def sheet(**fields):
    values = pd.DataFrame(fields).rename(index=str)
    return standard_samples(values.index, values).reset_index(drop=True)


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    rows = sheet(age=rng.uniform(40, 80, 300).round(), debulking=rng.choice(["optimal", "suboptimal"], 300))
    genes = pd.Series(rng.normal(size=300) / 2)
    risks = genes + (rows.age.astype(float) - 60) / 30 + (rows.debulking == "suboptimal").astype(float) / 2
    death, last = rng.exponential(1800 * np.exp(-risks)), rng.uniform(300, 4000, 300)
    rows = rows.assign(cohort="a", stratum="a", days=np.minimum(death, last), event=death < last, genes=genes)
    return rows, RiskModels.fit(rows, clinical_covariates(rows, ["age", "debulking"]), genes, 1000)


def scored(models, checks=GOOD, genes=0.3, **fields):
    values = sheet(**fields)
    by_genes = pd.DataFrame({"score": genes, "call": "high", "note": None}, values.index)
    return Outlook(models, checks, Covariates(values, pd.Series("", values.index)), "").scored(by_genes)


def test_chances_and_the_variance_of_their_weights_equal_rs(trained, tmp_path):
    rows, models = trained
    code = """fit <- survival::coxph(survival::Surv(days, event) ~ age + debulking + genes, rows, ties = "breslow")
    new <- data.frame(age = c(45, 75), debulking = c("optimal", "suboptimal"), genes = 0.3)
    chances <- summary(survival::survfit(fit, new), times = c(3, 5) * 365.25)$surv
    centred <- sweep(cbind(new$age, 0:1, 0.3), 2, colMeans(model.matrix(fit)))
    data.frame(three = chances[1, ], five = chances[2, ], variance = rowSums(centred %*% vcov(fit) * centred))"""
    expected = run_r(tmp_path, code, rows=rows[["days", "event", "age", "debulking", "genes"]].astype({"event": int}))
    found = scored(models, age=[45, 75], debulking=["optimal", "suboptimal"])
    np.testing.assert_allclose(found[["survival_3y", "survival_5y"]], expected[["three", "five"]], atol=1e-3)
    margins = np.log(np.log(found.survival_5y_low) / np.log(found.survival_5y))
    np.testing.assert_allclose((margins / 1.96) ** 2 - Support.of(GOOD, 5).variance, expected.variance, rtol=0.01)


def test_a_missing_or_unheard_of_covariate_is_noted(trained):
    found = scored(trained[1], age=[60, None, 19, None], debulking=["optimal", "optimal", "optimal", None])
    assert found.survival_5y.notna().tolist() == [True, True, False, False]
    assert pd.isna(found.note[0])
    assert "age counted as the training mean" in found.note[1]
    assert "no training patient had such age" in found.note[2]
    assert found.score[3] == found.gene_score[3] != found.score[0]


def test_one_time_is_withheld_without_the_other_and_an_older_version_gives_none(trained):
    found = scored(trained[1], GOOD[:1], age=[60]).iloc[0]
    assert found.filter(like="survival_").notna().tolist() == [True] * 3 + [False] * 3
    assert "Chances at 5 years are withheld: no left-out cohort" in found.note
    older = scored(replace(trained[1], hazards={}, covariance=[], ranges={}), age=[60]).iloc[0]
    assert older.score == found.score
    assert older.filter(like="survival_").isna().all()


@pytest.mark.parametrize(
    ("checks", "cohort", "objection"),
    [
        ([check("a", n=60)], "", "only 60 patients"),
        ([check("a", 0.6), check("b", 0.2)], "", "typically off by 19.7"),
        ([check("a", 0.6), check("b")], "b", ""),
        ([check("a", 0.7, n=50), check("b", n=900)], "", ""),
        ([check("a", 0.7, n=50), check("b", n=900)], "a", "in a the model predicted 40%, and 70% was seen"),
        ([check("a", slope=0.3, slope_se=0.1)], "", "slope"),
        ([check("a", slope_se=0.6)], "", "slope"),
    ],
)
def test_chances_need_left_out_cohorts_that_bear_them_out(checks, cohort, objection):
    found = Support.of(checks, 5, cohort).objection
    assert objection in found
    assert bool(found) == bool(objection)


@pytest.mark.slow
def test_five_year_survival_in_left_out_public_cohorts(reference_data):
    """With -s, it prints the manual's table."""
    folders = sorted((reference_data / "subtype-cohorts").iterdir())
    cohorts = [local(it, it.name, expression="expression.tsv.gz", samples="clinical.tsv.gz") for it in folders]
    rows = run(cohorts, only=NESTED, max_genes=200)["whole"].table("cohort_calibration")
    checks = CohortCheck.all_of(rows)
    five = [it for it in checks if it.years == 5]
    inside = 0
    for it in five:
        others = Support.of([other for other in five if other is not it], 5)
        ends = others.chances(pd.Series([np.log(-np.log(it.predicted))]), pd.Series([0.0]), 5).iloc[0]
        inside += ends.survival_5y_low <= it.observed <= ends.survival_5y_high
    print(rows[rows.years == 5].round(3), Support.of(checks, 3), Support.of(checks, 5), inside, sep="\n")
    assert len(five) == 10
    assert not Support.of(checks, 5).objection
    assert [it.cohort for it in five if it.is_off] == ["GSE18520", "GSE26712", "PMID17290060", "TCGA"]
