from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from ov_assets.demo.tumours import HAZARD_RATIO, simulate_mirna, simulate_tumours
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.reports.page import render
from ov_assets.studies.references import GeneSetCollection
from ov_assets.studies.results import combined
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.survival.patients import LATE_SEROUS, is_late_serous
from ov_assets.studies.subtypes import KIND
from ov_assets.studies.subtypes.answer import lead_of
from ov_assets_tests.studies.cohorts import step_outputs, words_in
from ov_assets_tests.studies.subtypes.running import BIOLOGY, DISCOVERY, NOISE, QUICK, agreement, read, run

pytestmark = pytest.mark.slow
BANK = simulate_tumours(BIOLOGY, "bank", 90, platform="probes")
TRIALS = [
    simulate_tumours(BIOLOGY, "seq", 150, platform="rnaseq", gene_share=0.8),
    simulate_tumours(BIOLOGY, "two", 150, platform="two_colour", missing=0.05),
    simulate_tumours(BIOLOGY, "panel", 40, gene_share=0.1),
    simulate_tumours(BIOLOGY, "pilot", 8),
]
TRUTH = pd.concat(each.sheet for each in [BANK, *TRIALS]).set_index("sample_id")


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tumours")
    simulated = [BANK, *TRIALS, *(simulate_mirna(BANK, f"mir{n}", f"planted_{n}") for n in (1, 2))]
    return {each.name: read(folder, each) for each in simulated}


@pytest.fixture(scope="module")
def study(cohorts):
    validation = [cohorts[each.name] for each in TRIALS]
    return run([cohorts["bank"]], validation, given={"mirna": [cohorts["mir1"]]}, mirna="mir1", **QUICK)


def test_two_overlapping_splits_are_found_and_carry_to_other_platforms(study):
    whole = study["whole"]
    assert list(whole.table("splits").status) == ["stable"] * 2
    for planted in ("planted_1", "planted_2"):
        assert max(agreement(whole, name, TRUTH[planted]) for name in ("split_1", "split_2")) > 0.97
    assert len(whole.table("predictions", model="split_2", protocol="training")) == 90
    assert whole.table("mixture_fits", cohort="pooled", population="all").set_index("groups").bic.idxmin() == 2


def test_late_serous_patients_get_their_own_counts_fits_and_figures(study):
    whole, sheet = study["whole"], TRIALS[0].sheet
    typical = sheet.sample_id[sheet.stage.str.match("III|IV") & (sheet.grade == 3) & (sheet.histology == "serous")]
    assert 20 < len(typical) < 150
    assert whole.table("split_cohorts", is_lead=True, cohort="seq").late_serous.item() == len(typical)
    fits = whole.table("mixture_fits", cohort="pooled", population="late-stage high-grade serous")
    assert fits.set_index("groups").bic.idxmin() == 2
    calls = whole.table("predictions", model="final").set_index("sample_id").call
    assert f"g1 (n = {(calls[typical] == 'g1').sum()})" in words_in(study["page"], "scores_late_serous")
    assert all(f"{name}_late_serous.svg" in render(study["page"]) for name in ("modules", "survival_cohorts"))


def test_gsea_finds_the_module_behind_the_leading_split(study):
    modules = {f"module {n + 1}": loadings.index[loadings > 0] for n, loadings in BIOLOGY.modules.items()}
    members = pd.DataFrame([(name, gene) for name in modules for gene in modules[name]], columns=["gene_set", "gene"])
    given = study | {"gene_sets": [GeneSetCollection("planted", members.astype("category"), [])]}
    steps = [step for step in KIND.steps(study["settings"]) if step.name in ("measured_sets", "enrichment", "gsea")]
    found = step_outputs(steps, given)["whole"]
    rows = found.table("enrichment", method="gsea_preranked", contrast=lead_of(study["whole"])).set_index("gene_set")
    assert rows.score.idxmax() == "module 1"
    assert rows.fdr["module 1"] < 0.01
    html = render(KIND.page("study", combined([study["whole"], found]), study["settings"]))
    assert "gsea_preranked_walks.svg" in html
    assert "which are higher in module 1" in html


def test_the_planted_hazard_is_in_the_pooled_interval_and_opens_the_report(study):
    whole = study["whole"]
    row = whole.table("hazard_ratios", analysis=f"univariate: {lead_of(whole)}", cohort="pooled").iloc[0]
    assert 1 < row.ci_low < HAZARD_RATIO < row.ci_high
    assert row.n == 300
    assert f"survival is worse for g1: the hazard ratio is {row.hr:.2f}" in study["page"].summary[0]
    assert "late-stage high-grade serous" in render(study["page"])


def test_the_exact_tests_cover_the_late_stage_serous_patients_too(study):
    samples = study["calls"].of(lead_of(study["whole"]))
    late = samples[is_late_serous(samples) & (samples.cohort == "seq")]
    keys = {"model": lead_of(study["whole"]), "cohort": "seq", "variable": "debulking", "population": LATE_SEROUS}
    cells, expected = study["whole"].table("cross_tables", **keys), pd.crosstab(late.call, late.debulking)
    assert 0 < len(late) < 150
    assert list(cells.n) == list(expected.stack())
    assert cells.p_value.iloc[0] == pytest.approx(fisher_exact(expected).pvalue)


def test_ct_values_are_refused(study):
    with pytest.raises(InputError, match="resemble Ct values"):
        load_model(study["model"].model).predict(35 - simulate_tumours(BIOLOGY, "new", 30).matrix.T)


def test_cohorts_with_too_few_genes_or_patients_are_left_out_with_a_finding(study):
    whole = study["whole"]
    assert set(whole.table("predictions", model="final").cohort) == {"bank", "seq", "two"}
    said = {finding.cohort: finding.message for finding in whole.findings if finding.kind == "not_scored"}
    assert "of the model's 30 genes" in said["panel"]
    assert "takes 20 patients, and it has 8" in said["pilot"]


@pytest.mark.parametrize("number", [1, 2])
def test_the_second_assay_picks_the_leading_split(cohorts, number):
    steps, assay = DISCOVERY | {"mirna_support", "calls"}, cohorts[f"mir{number}"]
    whole = run([cohorts["bank"]], only=steps, given={"mirna": [assay]}, mirna=assay.name, **QUICK)["whole"]
    assert agreement(whole, "final", TRUTH[f"planted_{number}"]) > 0.97
    consensus = whole.table("panels", method=f"mirna_{lead_of(whole)}").feature
    assert consensus.isin([f"sim-miR-{n}" for n in range(1, 11)]).mean() > 0.5


def test_a_second_assay_of_other_patients_is_refused(cohorts):
    with pytest.raises(InputError, match=r'"seq" measures 0 of the training patients.*same `patient_id`'):
        run([cohorts["bank"]], given={"mirna": [cohorts["seq"]]}, mirna="seq", **QUICK)


def test_survival_and_validation_cohorts_choose_nothing(cohorts, study):
    bank = cohorts["bank"]
    shuffled = replace(bank, samples=bank.samples.assign(os_days=bank.samples.os_days.array[::-1]))
    assert run([shuffled], only=DISCOVERY, **QUICK)["classifiers"].fields == study["classifiers"].fields


def test_the_selection_set_has_no_part_in_the_search(cohorts, study):
    bank, samples = cohorts["bank"], study["training_set"].samples
    expression = bank.expression.copy()
    expression.loc[samples.sample_id[samples.is_selection]] *= np.linspace(0.5, 2, expression.shape[1])
    other = run([replace(bank, expression=expression)], only=DISCOVERY - {"splits"}, **QUICK)
    assert other["candidate_splits"].scores == study["candidate_splits"].scores


def test_noise_has_no_stable_split_and_the_report_says_so(tmp_path):
    noise = simulate_tumours(NOISE, "noise", 70)
    found = run([read(tmp_path, noise)], **QUICK)
    assert list(found["whole"].table("splits").status) == ["unstable"] * 4
    assert found["page"].summary[0].startswith("Nothing was found")
    assert load_model(found["model"].model).predict(noise.matrix.T).note.str.contains("not stable").all()


def test_a_split_that_follows_batch_is_named_and_does_not_lead(tmp_path):
    simulated = simulate_tumours(BIOLOGY, "lab", 90, n_batches=2, batch_shift=0.6)
    found, truth = run([read(tmp_path, simulated)], **QUICK), simulated.sheet.set_index("sample_id")
    splits = found["whole"].table("splits").set_index("model").status
    assert splits[lead_of(found["whole"])] == "stable"
    assert agreement(found["whole"], splits.index[splits == "follows batch"][0], truth.batch) == 1
    assert "merely follows batch" in found["page"].trust


def test_a_hazard_that_batch_explains_is_not_claimed(cohorts):
    trial, rng = cohorts["seq"], np.random.default_rng(0)
    is_late_batch = rng.random(150) < np.where(TRUTH.planted_1[trial.samples.index] == "yes", 0.85, 0.15)
    outcomes = {"os_days": rng.exponential(np.where(is_late_batch, 200, 2000)), "os_event": True}
    trial = replace(trial, samples=trial.samples.assign(batch=is_late_batch.astype(str), **outcomes))
    found = run([cohorts["bank"]], [trial], given={"mirna": [cohorts["mir1"]]}, mirna="mir1", splits=2, **QUICK)
    rows = found["whole"].table("hazard_ratios", variable=lead_of(found["whole"]), cohort="seq", population="all")
    assert rows.set_index("method").ci_low["univariate"] > 1
    assert "not clearly different for g1: the hazard ratio within batches is" in found["page"].summary[0]


def test_a_samples_overall_level_is_no_split_and_moves_no_call(cohorts):
    bank, rng = cohorts["bank"], np.random.default_rng(0)
    shifted = replace(bank, expression=bank.expression.add(rng.choice([-1.5, 1.5], 90), axis=0))
    whole = run([shifted], only=DISCOVERY | {"calls"}, **QUICK)["whole"]
    assert list(whole.table("splits").status) == ["stable"] * 2
    for planted in ("planted_1", "planted_2"):
        assert max(agreement(whole, name, TRUTH[planted]) for name in ("split_1", "split_2")) > 0.97


def test_a_shift_between_training_cohorts_is_no_split(cohorts):
    whole = run([cohorts["bank"], cohorts["seq"]], only=DISCOVERY, **QUICK)["whole"]
    assert list(whole.table("splits").status) == ["stable"] * 2


def test_genes_that_differ_between_duplicate_arrays_are_not_searched(tmp_path):
    simulated = simulate_tumours(BIOLOGY, "twice", 40, replicates=2)
    noisy = BIOLOGY.modules.index[~BIOLOGY.modules.any(axis=1)][:50]
    simulated.matrix.loc[noisy] += np.random.default_rng(0).normal(0, 2, (50, 80))
    searched = run([read(tmp_path, simulated)], only={"training_set", "variable_genes"}, **QUICK)["variable_genes"]
    assert searched.expression.shape == (40, 300)
    assert not searched.expression.columns.isin(noisy).any()


def test_too_few_patients_are_refused(cohorts):
    with pytest.raises(InputError, match=r"needs 20 patients.*8 in pilot"):
        run([cohorts["pilot"]], **QUICK)


@pytest.mark.parametrize("simulated", [BANK, *TRIALS[:2]], ids=lambda each: each.name)
def test_a_known_sample_scores_the_same_alone_as_in_the_study(study, simulated):
    model, matrix = load_model(study["model"].model), simulated.matrix.T
    expected = study["whole"].table("predictions", model="final", cohort=simulated.name)
    for rows in (slice(None), slice(3, 4), slice(0, 25)):
        scored = model.predict(matrix[rows])
        np.testing.assert_allclose(scored.score, expected.score[rows], atol=1e-3)
        assert list(scored.call) == list(expected.call[rows])


def test_new_samples_need_a_named_cohort_or_to_be_declared_one(study):
    model, new = load_model(study["model"].model), simulate_tumours(BIOLOGY, "new", 60)
    with pytest.raises(InputError, match=r"takes 20 samples, and there are 5.*--cohort"):
        model.predict(new.matrix.T[:5], as_cohort=True)
    calls = model.predict(new.matrix.T, as_cohort=True).call
    assert ((calls == "g1") == (new.sheet.planted_1 == "yes")).mean() > 0.95
    rerun = TRIALS[0].matrix.T[:5] * np.random.default_rng(0).lognormal(0, 0.1, (5, len(TRIALS[0].matrix)))
    assert list(model.predict(rerun, Origin(cohort="seq")).call == "g1") == list(TRIALS[0].sheet.planted_1[:5] == "yes")
    with pytest.raises(InputError, match="far from those of two"):
        model.predict(rerun, Origin(cohort="two"))
    with pytest.raises(InputError, match=r"of the model's 30 genes are missing.*SIM"):
        model.predict(new.matrix.T.iloc[:, :40])


def test_correlated_genes_without_groups_are_no_subtypes(tmp_path):
    found = run([read(tmp_path, simulate_tumours(BIOLOGY, "smooth", 90, shares=()))], **QUICK)
    assert set(found["whole"].table("splits").status) == {"continuum"}
    assert "nothing_found" in {finding.kind for finding in found["whole"].findings}
    assert "continuum" in load_model(found["model"].model).caveat
    assert found["page"].summary[0].startswith("No distinct subtypes were found")


def test_the_report_tells_arrays_from_patients_and_says_who_has_no_outcome(tmp_path):
    twice = read(tmp_path, simulate_tumours(BIOLOGY, "twice", 60, replicates=2))
    found = run([twice], endpoint="rfs", splits=1, **QUICK)
    assert "of 120 training samples of 60 patients (g1)" in found["page"].summary[0]
    assert found["page"].summary[0].endswith("No scored patient has rfs_days and rfs_event, to compare survival by.")
    assert [finding.message for finding in found["whole"].findings if finding.kind == "no_outcomes"] == [
        "Survival leaves out 60 of the 60 scored patients of twice, for lack of rfs_days or rfs_event."
    ]


@pytest.mark.parametrize("column", ["split_1", "signature", "stage"])
def test_a_sheets_column_cannot_pass_for_one_of_the_studys_own(cohorts, column):
    with pytest.raises(ValueError, match=f'has a "{column}" of its own. Write "{column.upper()}"'):
        run([cohorts["bank"]], published_subtypes=[column])


def test_a_skewed_continuum_is_no_subtype_in_training_or_in_validation(tmp_path):
    cohorts, rng = [], np.random.default_rng(0)
    for name in ("first", "second"):
        simulated = simulate_tumours(NOISE, name, 120, shares=())
        simulated.matrix.iloc[:40] += np.outer(np.resize([1, -1], 40), rng.exponential(size=120))
        cohorts.append(read(tmp_path, simulated))
    found = run(cohorts[:1], cohorts[1:], **QUICK)
    assert found["whole"].table("splits").status[0] == "continuum"
    fits = found["whole"].table("mixture_fits", cohort="second", population="all")
    assert fits.set_index("groups").bic.idxmin() > 1
    assert found["page"].summary[0].startswith("No distinct subtypes were found")
    assert "form two groups" not in found["page"].summary[0]
