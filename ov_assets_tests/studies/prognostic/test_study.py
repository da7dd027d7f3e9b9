import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.demo.tumours import simulate_tumours
from ov_assets.errors import InputError
from ov_assets.methods.survival.cox_screen import cox_screen
from ov_assets.model import load_model
from ov_assets.reports.page import render
from ov_assets.studies.core import Survival
from ov_assets.studies.core.evaluation import inflation_of
from ov_assets.studies.prognostic import KIND
from ov_assets.studies.prognostic.board_section import board_page, ranked
from ov_assets.studies.prognostic.comparisons import risk_groups
from ov_assets.studies.prognostic.leaderboard import Board, Entry, panel_entry
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results
from ov_assets_tests.studies.cohorts import step_outputs
from ov_assets_tests.studies.subtypes.running import BIOLOGY, NOISE, read

pytestmark = pytest.mark.slow
PLATFORMS = {"a": "array", "b": "probes", "c": "rnaseq", "d": "two_colour"}
SIMULATED = {name: simulate_tumours(BIOLOGY, name, 150, platform=it, gene_share=0.9) for name, it in PLATFORMS.items()}
PLANTED, IDLE = (BIOLOGY.modules[module][lambda loadings: loadings > 0].rename("weight") for module in (0, 1))
NESTED = {"training_set", "nested_validation"}


def run(train, validation=(), only=None, given=None, **keys):
    names = {"train": [each.name for each in train], "validate": [each.name for each in validation]}
    keys = {"max_genes": 40, "random_signatures": 99, "repeats": 2} | keys
    settings = PrognosticSettings(kind="prognostic", **names, **keys)
    given = {"train": list(train), "validation": list(validation), "settings": settings} | (given or {})
    outputs = step_outputs([step for step in KIND.steps(settings) if only is None or step.name in only], given)
    return outputs if only else outputs | {"page": KIND.page("study", outputs["whole"], settings)}


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    return [read(folder, each) for each in SIMULATED.values()]


@pytest.fixture(scope="module")
def study(cohorts):
    # Each cohort lacks another covariate.
    lacking = [
        replace(it, samples=it.samples.assign(**{field: it.samples[field].where(np.full(150, False))}))
        for it, field in zip(cohorts, ["age", "stage", "debulking", "age"], strict=True)
    ]
    return run(lacking[:3], lacking[3:])


def test_planted_genes_predict_survival_and_add_to_the_covariates(study):
    whole = study["whole"]
    assert np.isin(whole.panel, PLANTED.index).mean() > 0.7
    assert whole.overall("nested").ci_low["c_index"] > 0.5 < whole.overall("external").ci_low["c_index"]
    assert whole.overall("nested", "combined").ci_low["c_index_gain"] > 0
    assert set(whole.table("performance", protocol="nested", cohort="pooled").n) == {450}
    assert len(whole.table("cohort_matrix")) == 6
    screen = whole.table("hazard_ratios", method="screen_random_effects")
    assert screen.term[screen.fdr < 0.05].isin(PLANTED.index).mean() > 0.9
    assert "predicts overall survival with an external C-index" in render(study["page"])


def test_progression_free_survival_is_studied_by_its_own_fields(cohorts):
    names = {"os_days": "pfs_days", "os_event": "pfs_event", "pfs_days": "os_days", "pfs_event": "os_event"}
    first, second = (replace(it, samples=it.samples.rename(columns=names)) for it in cohorts[:2])
    study = run([first], [second], endpoint="pfs", folds=3)
    assert study["whole"].overall("external").ci_low["c_index"] > 0.5
    assert set(study["whole"].table("hazard_ratios").endpoint) == {"pfs"}
    page = render(study["page"])
    assert "progression-free survival" in page
    overall = run(cohorts[:1], only=NESTED, folds=3)["whole"]
    assert study["whole"].table("predictions", protocol="nested").score.tolist() == pytest.approx(
        overall.table("predictions").score.tolist()
    )
    with pytest.raises(InputError, match=r"0 patients .* pfs_days and pfs_event"):
        run(cohorts[:1], endpoint="pfs")
    assert "overall survival" not in page.casefold()


def test_a_held_out_cohorts_outcomes_change_none_of_its_scores(cohorts):
    first = cohorts[0]
    changed = replace(first, samples=first.samples.assign(os_days=first.samples.os_days.array[::-1]))
    before, after = (
        run([it, *cohorts[1:3]], only=NESTED)["whole"].table("predictions", cohort="a") for it in (first, changed)
    )
    assert set(before.model) >= {"final", "ridge", "clinical", "combined"}
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize("count", [1, 3])
def test_noise_is_at_chance_though_batch_predicts_survival(tmp_path, count):
    train = []
    for name in "xyz"[:count]:
        cohort = read(tmp_path, simulate_tumours(NOISE, name, 450 // count, shares=(), n_batches=2))
        days = cohort.samples.os_days * np.where(cohort.samples.batch == "batch1", 1, 4)
        train.append(replace(cohort, samples=cohort.samples.assign(os_days=days)))
    found = run(train)
    assert found["whole"].overall("nested").value["c_index"] == pytest.approx(0.5, abs=0.05)
    assert found["page"].summary[0].startswith("Nothing was found")


def test_a_known_sample_scores_the_same_alone_and_a_few_strangers_are_refused(study):
    model = load_model(study["model"].model)
    for name in "bd":
        expected = study["whole"].table("predictions", model="final", cohort=name).query("protocol != 'nested'")
        for rows in (slice(None), slice(3, 4)):
            scored = model.predict(SIMULATED[name].matrix.T[rows])
            np.testing.assert_allclose(scored.score, expected.score[rows], atol=1e-6)
            assert list(scored.call) == list(expected.call[rows])
    with pytest.raises(InputError, match="has none for 5 of the 5 samples"):
        model.predict(simulate_tumours(BIOLOGY, "new", 5).matrix.T)


def test_a_cohort_without_outcomes_is_left_out_with_a_finding(cohorts):
    blank = replace(cohorts[0], samples=cohorts[0].samples.assign(os_event=False))
    assert (
        "a was left out: it has 150 patients"
        in run([blank, cohorts[1]], only={"training_set"})["whole"].findings[0].message
    )
    with pytest.raises(InputError, match="rfs_days and rfs_event"):
        run(cohorts[:1], endpoint="rfs")


def test_signatures_get_directions_from_other_cohorts_and_skip_their_own(cohorts, tmp_path):
    files = {
        "reversed": -PLANTED,
        "wrong_way": PLANTED,
        "list": PLANTED.index.to_series(),
        "idle": IDLE,
        "absent": PLANTED.add_prefix("X"),
    }
    for name, values in files.items():
        values.to_csv(tmp_path / name, index=name != "list")
    declared = {name: {"path": name} for name in files}
    declared["wrong_way"] |= {"direction": "protective"}
    declared["list"] |= {"trained_on": "A"}
    found = run(
        [], cohorts, given={"signature_files": [StudyFile(tmp_path, name) for name in files]}, signatures=declared
    )
    rows = found["whole"].table("leaderboard")
    best = ranked(rows)
    assert set(best.index[best.beats_chance]) == set(best.index[best.adds]) == {"reversed", "list"}
    assert best.c_index["wrong_way"] == pytest.approx(1 - best.c_index["reversed"])
    assert (best.n["list"], best.independence["list"], best.independence["reversed"]) == (450, "known", "unknown")
    assert set(rows.status[rows.signature == "absent"]) == {"too few genes"}
    page = render(found["page"])
    assert "It is not known whether these patients helped to build “reversed”." in page
    assert re.search(
        "The signatures “(list” and “reversed|reversed” and “list)” predict survival better than random", page
    )


def test_signs_from_other_cohorts_give_noise_no_head_start(tmp_path):
    noise = [read(tmp_path, simulate_tumours(NOISE, name, 80, shares=())) for name in "xy"]
    NOISE.baseline.index[:100].to_series().to_csv(tmp_path / "list", index=False)
    keys = {"given": {"signature_files": [StudyFile(tmp_path, "list")]}, "signatures": {"list": "list"}}
    assert ranked(run([], noise, **keys)["whole"].table("leaderboard")).random_median["list"] == pytest.approx(
        0.5, abs=0.03
    )
    assert list(run([], noise[:1], **keys)["whole"].table("leaderboard").status) == [
        "no other cohort gives its direction"
    ]


def without(cohort, *fields):
    return replace(
        cohort, samples=cohort.samples.assign(**{it: cohort.samples[it].where(np.full(150, False)) for it in fields})
    )


def test_a_cohort_with_none_of_the_models_covariates_tests_no_gain(cohorts):
    found = run([without(it, "debulking") for it in cohorts[:2]], [without(cohorts[2], "age", "stage"), cohorts[3]])
    rows = found["whole"].table("performance", protocol="external")
    assert set(rows.cohort[rows.model == "final"]) == {"c", "d", "pooled"}
    assert set(rows.cohort[rows.model == "combined"]) == {"d"}
    assert 'The covariate "debulking" is not recorded in a, b.' in [it.message for it in found["whole"].findings]
    assert "debulking, where recorded: the external" in found["page"].summary[0]


def test_batches_of_one_are_named_as_the_cause(cohorts):
    alone = replace(cohorts[0], samples=cohorts[0].samples.assign(batch=cohorts[0].samples.index))
    with pytest.raises(InputError, match=r"only 0 of its events .* Check its `batch`"):
        run([alone])
    assert set(run([alone, cohorts[1]], only={"training_set"})["training_set"].samples.cohort) == {"b"}


def test_a_training_cohort_with_other_genes_is_named(cohorts):
    other = replace(cohorts[0], expression=cohorts[0].expression.add_prefix("probe_"))
    findings = run([other, *cohorts[1:3]], only=NESTED, covariates=[])["whole"].findings
    assert [it.cohort for it in findings if it.kind == "few_genes"] == ["a"]


def test_a_frozen_model_keeps_its_horizon_and_is_not_validated_by_its_own_patients(study, cohorts):
    version = replace(study["model"], tables=study["risk_score"].tables)
    keys = {"only": {"patients", "external_validation"}, "given": {"model": version}, "freeze": 1}
    found = run([], [cohorts[0], without(cohorts[3], "age")], years=1, **keys)["external_validation"]
    assert found.findings[0].message == "a validates nothing: none of its patients is new to the model."
    for table in ("performance", "calibration"):
        pd.testing.assert_frame_equal(found.table(table), study["external_validation"].table(table))


def test_the_methods_claim_only_what_ran(cohorts, tmp_path):
    (tmp_path / "one").write_text(f"gene\n{PLANTED.index.intersection(cohorts[0].expression.columns)[0]}\n")
    (tmp_path / "none").write_text("NOT1\nNOT2\n")
    declared = {"one": {"path": "one", "direction": "risk"}, "none": "none"}
    given = {"signature_files": [StudyFile(tmp_path, name) for name in declared]}
    found = run(cohorts[:1], given=given, signatures=declared, covariates=[])
    text = KIND.methods(found["whole"], found["settings"])
    assert text.endswith("1 signature was compared with 99 random ones of the same size.")
    assert "Harrell" not in text
    assert "The study names no" in render(found["page"])


def test_a_horizon_beyond_all_follow_up_gives_no_auc(cohorts):
    censored = cohorts[0].samples.assign(os_event=lambda it: it.os_event & (it.os_days < 1000))
    found = run([replace(cohorts[0], samples=censored.assign(os_days=censored.os_days.clip(upper=1000)))])
    assert "calibration_nested" not in found["whole"].pictures
    assert "An AUC needs an event by 3 years" in render(found["page"])
    assert "by Harrell's C-index. " in KIND.methods(found["whole"], found["settings"])


def test_scores_learned_from_each_others_cohorts_rarely_pass_on_noise():
    """2.5% should, and with a test set's intervals twice as many do."""
    rng, cohort, passed = np.random.default_rng(0), np.repeat(list("abcde"), 40), []
    outcome, protocols = Survival.of("os"), ("nested", "external")
    for _ in range(150):
        days, genes = rng.exponential(size=200), rng.normal(size=(200, 60))
        samples = pd.DataFrame({"cohort": cohort, "stratum": cohort, "sample_id": "", "days": days, "event": True})
        log_hrs = np.array(
            [cox_screen(genes[cohort == it], days[cohort == it], np.full(40, True))[0] for it in "abcde"]
        )
        risks = pd.Series((genes * (log_hrs.sum(axis=0) - log_hrs).repeat(40, axis=0)).sum(axis=1))
        passed.append(
            [outcome.metrics(samples.assign(score=risks), inflation_of(it))["c_index"].ci_low > 0.5 for it in protocols]
        )
    nested, as_test_set = np.mean(passed, axis=0)
    assert nested <= 0.04 < as_test_set


def test_a_list_signed_by_the_other_cohorts_gets_wider_pooled_intervals(study, cohorts):
    board = Board(study["whole"].table("study_patients"), study["patients"].values(cohorts), study["settings"])
    genes = pd.Series(np.nan, PLANTED.nlargest(5).index)
    learned, given = (board.rows(Entry("list", genes, direction, ())).iloc[-1] for direction in (0, 1))
    assert learned.c_index == given.c_index
    assert learned.c_index - learned.ci_low == pytest.approx(2**0.5 * (given.c_index - given.ci_low))
    widths = [np.log(it.adjusted_ci_high / it.adjusted_ci_low) for it in (learned, given)]
    assert widths[0] == pytest.approx(2**0.5 * widths[1])


def test_a_risk_models_panel_needs_no_other_cohort_for_its_direction(study):
    whole = study["whole"]
    entry = panel_entry("risk", whole, study["settings"], whole.table("study_patients"), pd.DataFrame())
    assert (entry.direction, entry.trained_on) == (1, {"a", "b", "c"})


def test_the_leaderboard_of_a_study_that_failed_says_so(study):
    assert "has no results yet" in board_page("risk", Results(), study["settings"]).summary[0]


def test_the_nested_hazard_ratio_has_twice_the_variance():
    rng = np.random.default_rng(0)
    risks = pd.Series(rng.normal(size=80))
    samples = pd.DataFrame(
        {"cohort": "a", "patient": range(80), "days": rng.exponential(np.exp(6 - risks / 2)), "event": True}
    )
    keys = PrognosticSettings(kind="prognostic", train="a")
    nested, external = (
        risk_groups(samples.assign(sample_id=samples.patient.astype(str)), risks, protocol, keys)
        .table("hazard_ratios")
        .iloc[0]
        for protocol in ("nested", "external")
    )
    assert (nested.hr, nested.se**2) == pytest.approx((external.hr, 2 * external.se**2))
    assert nested.log_rank_p == external.log_rank_p


def test_a_validated_score_is_set_among_random_signatures(study):
    assert study["whole"].overall("external").value["random_panels_as_good"] < 0.05


def test_a_lost_validation_cohort_is_named_and_models_are_compared_on_the_same_patients(cohorts):
    aged = replace(cohorts[0], samples=cohorts[0].samples.assign(age=lambda it: it.age.where(np.arange(150) >= 40)))
    blank = replace(cohorts[1], samples=cohorts[1].samples.assign(os_event=False))
    page = run([aged], [blank], folds=3, covariates=["age"])["page"]
    assert "Validation on b was not possible" in page.summary[0]
    assert [fact.label for fact in page.facts if "n = 110" in fact.note] == [
        f"{model}, nested" for model in ("Clinical", "Genes", "Combined")
    ]


def test_covariates_that_rank_nobody_give_no_gain(study, cohorts):
    alike = replace(cohorts[3], samples=without(cohorts[3], "stage", "debulking").samples.assign(age=60.0))
    keys = {"only": {"patients", "external_validation"}, "given": {"model": study["model"]}, "freeze": 1}
    assert set(run([], [alike], **keys)["external_validation"].table("performance").model) == {"final"}
