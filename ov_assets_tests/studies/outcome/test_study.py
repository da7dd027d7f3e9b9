import json

import numpy as np
import pandas as pd
import pytest

from ov_assets.advice import offered
from ov_assets.errors import InputError
from ov_assets.studies.core import evaluate
from ov_assets.studies.core.gains import overall_gains
from ov_assets.studies.core.opening import model_opening, weak_calls
from ov_assets.studies.core.verdict import is_found
from ov_assets.studies.kind import kinds
from ov_assets.studies.outcome.data_steps import Predictors
from ov_assets.studies.outcome.model import UNPROVEN
from ov_assets.studies.outcome.model_steps import without_assays
from ov_assets.studies.outcome.procedure import StackedAssays
from ov_assets.studies.outcome.settings import PredictionSettings
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.reporting.gains import which_matters
from ov_assets.studies.shared.scoring.flags import NOTES
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.versions import load_model
from ov_assets_tests.projects import InMemory
from ov_assets_tests.studies.outcome.patients import GENES, simulate, study

pytestmark = pytest.mark.slow
STATUS = 'outcome = "Status"\nclasses = ["sensitive", ["resistant", "refractory"]]\n'
BOTH = 'assays = ["expression", "copy_number"]\n'


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    sheet, assays = simulate("lab", 150)
    assays = {"expression": assays["expression"][:120], "copy_number": assays["copy_number"][20:]}
    other, narrow = simulate("other", 60, seed=1), simulate("narrow", 30, seed=2)
    other[1]["expression"] = other[1]["expression"] * 0.7 + 2
    narrow = narrow[0], {"expression": narrow[1]["expression"][GENES[:20]]}
    keys = f'{STATUS}{BOTH}covariates = ["age", "site"]\nvalidate = ["other", "narrow"]'
    made = study(tmp_path_factory.mktemp("outcome"), keys, lab=(sheet, assays), other=other, narrow=narrow)
    made.settings, made.sheet, made.other = made.project.studies["study"], sheet, other
    made.results = combined(made[step.name] for step in kinds()["outcome"].steps(made.settings))
    return made


def test_each_assay_has_a_model_and_the_one_that_carries_the_outcome_is_named(whole):
    rows = whole.results.table("performance", protocol="nested", metric="auc").set_index("model")
    assert set(rows.index) == {"clinical", "expression", "copy_number", "combined", "final"}
    assert rows.n["combined"] == (whole.sheet.status != "n/e").sum() > rows.n["copy_number"]
    assert rows.value["copy_number"] > 0.8 > rows.value["clinical"]
    assert overall_gains(whole.results, "nested").ci_low["combined", "without copy_number"] > 0
    page = kinds()["outcome"].page("study", whole.results, whole.settings)
    assert "beats the clinical model" in page.summary[1]
    assert "Leaving out copy_number makes the combined model worse: its AUC falls by 0." in page.summary[1]
    assert "narrow validates nothing: in expression, it shares too few features" in page.trust
    shown = {block.name for section in page.sections for block in section.blocks if hasattr(block, "picture")}
    usual = {f"{it}_external" for it in ("roc", "precision_recall", "calibration", "decision", "confusion")}
    assert usual | {"gains", "subgroups", "learning_curve"} <= shown
    assert set(whole.results.table("panels", method="copy_number").feature) <= set(GENES[:6])


def test_merged_classes_take_the_first_name_and_the_others_are_counted(whole):
    truths = whole.results.table("predictions", model="final", protocol="training").truth.value_counts()
    assert truths.to_dict() == {
        "sensitive": (whole.sheet.status == "SENSITIVE").sum(),
        "resistant": whole.sheet.status.isin(["resistant", "Refractory"]).sum(),
    }
    assert f'{(whole.sheet.status == "n/e").sum()} "n/e"' in whole.results.messages("outside_classes")[0]


def test_probabilities_are_calibrated_and_a_clear_call_is_the_likeliest_class(whole):
    rows = whole.results.table("class_probabilities", model="final", protocol="nested")
    probabilities = rows.pivot(index="sample_id", columns="class", values="probability")
    calls = whole.results.table("predictions", model="final", protocol="nested").set_index("sample_id")
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.resistant.mean() == pytest.approx((calls.truth == "resistant").mean(), abs=0.04)
    is_clear = calls.call != "unclear"
    assert 0.02 < (~is_clear).mean() < 0.4
    assert (calls.call[is_clear] == probabilities.idxmax(axis=1)[calls.index][is_clear]).all()


def test_new_patients_score_as_in_validation_with_whatever_they_have(whole):
    model, (sheet, assays) = load_model(whole["model"].model), whole.other
    external = whole.results.table("predictions", protocol="external", model="final").set_index("sample_id")
    scored = model.predict(assays["expression"], assays={"Copy_Number": assays["copy_number"]}, samples=sheet)
    np.testing.assert_allclose(scored.set_index("sample_id").score[external.index], external.score)

    expression, copies = assays["expression"][:2], assays["copy_number"][1:4].copy()
    copies.iloc[-1] = 3
    some = model.predict(expression, assays={"copy_number": copies}, cohort="other")
    assert list(some.sample_id) == list(sheet.index[:4])
    assert some.score.notna().all()
    assert "without the covariates, copy_number" in some.note[0]
    assert some.call[3] == "unclear"
    assert "unlike" in some.note[3]
    origin = Origin(cohort="other", samples=sheet, assays={"copy_number": copies})
    effects = model.explanations(expression, origin)[1].effects
    assert {"age", "site"} < set(effects.index)
    assert model.explanations(expression, origin)[1].score_name.endswith(f"“{list(model.predictor.shares)[1]}”")
    blanked = model.predict(expression, origin, assays={"copy_number": copies.assign(G002X=np.nan)})
    change = model.predict(expression, origin).score[1] - blanked.score[1]
    assert effects.effect["G002X (copy_number)"] == pytest.approx(change)
    with pytest.raises(InputError, match='no assay "rppa"'):
        model.predict(expression, assays={"rppa": copies})
    with pytest.raises(InputError, match="reference cohort"):
        model.predict(simulate("new", 3, seed=5)[1]["expression"])


def test_validation_outcomes_choose_nothing(whole, tmp_path):
    sheet, assays = whole.other
    keys, lab = f'{STATUS}validate = ["other"]', simulate("lab", 60)
    first = study(tmp_path, keys, lab=lab, other=(sheet, assays))["model"].model
    shuffled = sheet.assign(status=sheet.status.to_numpy()[::-1])
    assert study(tmp_path, keys, lab=lab, other=(shuffled, assays))["model"].model == first


def test_validation_cohorts_may_all_lack_an_assay(tmp_path):
    sheet, assays = simulate("other", 60, 1)
    other = sheet, {"copy_number": assays["copy_number"]}
    made = study(tmp_path, f'{STATUS}{BOTH}validate = ["other"]', lab=simulate("lab", 60), other=other)
    assert made["external_validation"].estimate("auc", "external").ci_low > 0.5


def test_log_ratios_in_training_do_not_make_abundances_look_inverted(tmp_path, reference_data):
    folders = {"lab": "cohorts/GSE8842", "other": "outcomes/GSE6822"}
    tables = "".join(
        f'[cohorts.{name}]\nexpression = "{reference_data / at}/expression.tsv.gz"\n'
        f'samples = "{next((reference_data / at).glob("clinical*"))}"\n'
        for name, at in folders.items()
    )
    keys = 'outcome = "histotype"\nclasses = ["serous", "Clear_Cell"]\ntrain = "lab"\nvalidate = "other"'
    (tmp_path / "ov.toml").write_text(f'{tables}[studies.study]\nkind = "outcome"\n{keys}')
    estimate = InMemory(tmp_path)["external_validation"].estimate("auc", "external")
    assert (estimate.n, estimate.value > 0.5) == (52, True)


def test_covariates_alone_are_a_study(tmp_path):
    sheet = simulate("lab")[0]
    sheet["CA125"] = np.exp(sheet.burden / 8 + np.random.default_rng(7).normal(size=120)).round(1)
    made = study(tmp_path, 'outcome = "burden"\ncovariates = ["CA125", "site"]', lab=(sheet, {}))
    assert made["nested_validation"].estimate("spearman", "nested", "clinical").value > 0.7
    new = pd.DataFrame({"CA125": [20, 3000, None], "site": ["OVARY", "liver", None]}, ["a", "b", "c"])
    scored = load_model(made["model"].model).predict(new)
    assert scored.score[0] < sheet.burden.mean() < scored.score[1]
    assert "site" in scored.note[1]
    assert np.isnan(scored.score[2])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('outcome = "kind"', r'classes = \["a", "b", "c"\]'),
        ('outcome = "kind"\ncut = 3', "must hold numbers"),
        ('outcome = "kind"\nclasses = ["a", "b", "z"]', 'each class.*values of kind are .*"c"'),
        ('outcome = "kind"\nclasses = ["a", ["b", "A"]]', "stands in two"),
        (f'{STATUS}assays = ["rppa"]', 'has an assay "rppa"'),
        (f'{STATUS}learners = ["forrest"]', "random_forest"),
        (f'{STATUS}covariates = ["stage"]', 'has the covariate "stage"'),
    ],
)
def test_mistakes_are_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        study(tmp_path, keys, lab=simulate("lab", 40))["training_set"]


def test_predictors_that_give_the_outcome_away_stop_the_study_until_the_advice_is_taken(tmp_path):
    (sheet, assays), rng = simulate("lab", 80), np.random.default_rng(0)
    sheet["later"] = sheet.burden + rng.normal(0, 1, 80).round(1)
    sheet["label"], sheet["accession"] = np.where(sheet.burden >= 42, "yes", "no"), [f"x{it}" for it in range(80)]
    assays["expression"]["COPY"] = 5 + 4 * (sheet.burden >= 42)
    before = rng.uniform(1, 50, 80)
    columns = {"volume_1": before, "volume_2": before * sheet.burden, "tidied_crs": rng.uniform(1, 900, 80)}
    columns["omental_burden"] = sheet.burden.to_numpy() + rng.normal(0, 12, 80)
    assays["features"] = pd.DataFrame(columns | {"id": rng.permutation(800)[:80], "texture": rng.normal(size=80)})
    keys = 'outcome = "burden"\ncut = 42\nassays = ["expression", "features"]\n'
    keys += 'covariates = ["age", "later", "label", "accession"]\n'
    with pytest.raises(InputError) as refusal:
        study(tmp_path, keys, lab=(sheet, assays))["training_set"]
    leaking = {"later", "label", "accession", "COPY", "volume_2", "tidied_crs", "id", "omental_burden"}
    assert {line.split()[0] for line in str(refusal.value).splitlines() if line[2] != " " and line[0] == " "} == leaking
    excluding, allowing = offered(str(refusal.value))[1].values()
    left = study(tmp_path, keys + excluding, lab=(sheet, assays))["training_set"]
    assert not leaking & {name for values in left.assays.values() for name in values}
    allowed = study(tmp_path, keys + allowing, lab=(sheet, assays))["training_set"]
    assert len(allowed.messages("allowed_predictor")) == len(leaking)


def test_genes_that_separate_the_classes_together_are_no_leak(tmp_path):
    sheet, assays = simulate("lab", 60)
    assays["expression"].loc[sheet.burden >= 42, GENES[:12]] += 10
    assert not study(tmp_path, 'outcome = "burden"\ncut = 42', lab=(sheet, assays))["training_set"].messages(
        "allowed_predictor"
    )


def test_a_panel_has_its_size_and_its_cost(tmp_path):
    made = study(tmp_path, f'outcome = "kind"\nclasses = ["a", "b", "c"]\n{BOTH}max_features = 4\nfolds = 3')
    model = load_model(made["model"].model)
    assert sum(len(it.panel) for it in model.inputs.values()) == len(made["stable_features"].panel) == 4
    assert set(model.inputs["copy_number"].panel) <= set(GENES[:6])
    assert ("final", "all_features") in overall_gains(made["nested_validation"], "nested").index


def test_a_model_that_was_stored_with_centres_still_loads(tmp_path):
    text = study(tmp_path, 'outcome = "burden"', lab=simulate("lab", 30))["model"].model
    fields = json.loads(text)
    part = fields["predictor"]["parts"]["expression"]
    part["centre"] = part.pop("means")
    assert load_model(json.dumps(fields)).to_json() == text


def test_three_cohorts_are_left_out_in_turn(tmp_path):
    cohorts = {name: simulate(name, 40, seed) for seed, name in enumerate(["one", "two", "three"])}
    made = study(tmp_path, f'{STATUS}assays = ["copy_number"]\ntrain = ["one", "two", "three"]', **cohorts)
    assert made["nested_validation"].messages("cohort_folds")
    assert set(made["nested_validation"].table("performance").cohort) == {*cohorts, "pooled"}


def test_held_out_patients_change_nothing_that_a_fold_learns(tmp_path):
    """Neither by a value that only they make common, nor by the cohort's z-scores, nor by a gene's variance."""
    sheet, assays = simulate("lab", 80)
    sheet.loc[sheet.index[:2], "site"] = "tube"
    assays["expression"].iloc[:, -5:] = 7.0
    others = sheet.assign(site=sheet.site.mask(np.arange(80) > 70, "tube"))
    moved = assays["expression"].add(np.random.default_rng(0).uniform(1, 2, 80) * (np.arange(80) > 70), axis=0)
    scores = []
    for cohort in ((sheet, assays), (others, assays | {"expression": moved})):
        made = study(tmp_path, 'outcome = "burden"\ncovariates = ["age", "site"]', lab=cohort)
        data, settings = made["training_set"], made.project.studies["study"]
        rows = data.samples[[]]
        fitted = StackedAssays(data, settings).fit(rows[:60], None, data.samples[:60])
        scores.append({name: it.score for name, it in fitted.predict(rows[60:70], None).items() if "score" in it})
    for name in ("clinical", "expression", "final"):
        np.testing.assert_allclose(scores[0][name], scores[1][name], atol=1e-4, err_msg=name)


def nested(assays, sheet, seed=0, **keys):
    """The final model's results in memory, from a sheet with ``y``, ``patient`` and ``stratum``."""
    settings = PredictionSettings(kind="outcome", train=["lab"], outcome="y", repeats=1, seed=seed, **keys)
    outcome = settings.target
    samples = sheet.assign(cohort="lab", sample_id=sheet.index.astype(str)).join(outcome.read(sheet))
    values = {name: pd.DataFrame(it).add_prefix("f") for name, it in assays.items()}
    data = Predictors(samples=samples, assays=values, covariates=pd.DataFrame(), sources={})
    results = evaluate(StackedAssays(data, settings), without_assays(data), outcome, settings.patient_folds)
    return results.estimate(outcome.metric, "nested").value - outcome.chance, is_found(results)


@pytest.mark.parametrize("keys", [{"cut": 0.0}, {"classes": [0, 1, 2]}, {}])
def test_noise_gives_chance_though_batches_and_repeated_patients_go_with_the_outcome(keys):
    draws = []
    for seed in range(8):
        rng, patient = np.random.default_rng(seed), np.arange(160) // 2
        batch = np.arange(80) % 3
        y = (rng.normal(size=80) + 0.7 * (batch - 1))[patient]
        values = (rng.normal(size=(80, 200)) + rng.normal(size=(3, 200))[batch])[patient]
        sheet = pd.DataFrame({"patient": patient, "stratum": batch[patient].astype(str)})
        sheet["y"] = np.digitize(y, [-0.5, 0.5]) if "classes" in keys else y
        draws.append(nested({"a": values + rng.normal(0, 0.2, values.shape)}, sheet, seed, **keys))
    leads, found = np.transpose(draws)
    assert abs(leads.mean()) < (0.1 if not keys else 0.06)
    assert found.sum() <= 1


def test_a_wide_noise_assay_does_not_drown_a_narrow_one():
    costs = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        narrow = rng.normal(size=(150, 3))
        sheet = pd.DataFrame({"y": narrow[:, 0] + rng.normal(size=150), "patient": range(150), "stratum": "lab"})
        both = {"narrow": narrow, "noise": rng.normal(size=(150, 20_000))}
        costs.append(nested({"narrow": narrow}, sheet, cut=0)[0] - nested(both, sheet, cut=0)[0])
    assert np.mean(costs) < 0.02


@pytest.mark.parametrize("outcome", [STATUS, 'outcome = "burden"\n', 'outcome = "burden"\ncut = 43\n'])
def test_a_finer_copy_in_words_and_times_of_follow_up_stop_the_study(tmp_path, outcome):
    sheet, _ = simulate("lab", 240)
    sheet["nodule"] = "size " + ((sheet.burden - 43) // 4.5).astype(int).astype(str)
    sheet.loc[sheet.burden == 43, "burden"] = 43.1
    # Each ward has the same outcomes, so that the mean of the others there is a mirror of a sample's own.
    sheet["ward"] = np.where(sheet.burden.rank(method="first") % 2, "east", "west")
    sheet["progression_days"], sheet["debulked_by"] = sheet.age * 7, sheet.site
    keys = f'{outcome}covariates = ["age", "site", "ward", "debulked_by", "nodule", "progression_days"]\n'
    with pytest.raises(InputError, match=r"nodule \(clinical\) gives the outcome by its values taken together") as stop:
        study(tmp_path, keys, lab=(sheet, {}))["training_set"]
    assert 'allow_predictors = ["progression_days", "nodule"]' in str(stop.value)
    allowed = study(tmp_path, f'{keys}allow_predictors = ["progression_days", "nodule"]', lab=(sheet, {}))
    assert len(allowed["training_set"].messages("allowed_predictor")) == 2


def test_a_patient_whose_inputs_did_not_beat_chance_is_unclear(whole):
    model = load_model(whole["model"].model).validated(lambda: whole.results)
    assert "clinical" in model.unproven
    sheet, assays = whole.other
    alone = model.predict(pd.DataFrame(index=sheet.index), samples=sheet)
    assert set(alone.call) == {"unclear"}
    assert alone.note.str.startswith(UNPROVEN).all()
    both = model.predict(pd.DataFrame(index=sheet.index), samples=sheet, assays={"copy_number": assays["copy_number"]})
    assert {"sensitive", "resistant"} <= set(both.call)
    assert not both.note.str.contains(UNPROVEN).any()


def test_a_sample_that_would_be_refused_alone_gets_no_score_among_sound_ones(whole):
    model, values = load_model(whole["model"].model), simulate("new", 30, seed=5)[1]["expression"]
    sound = model.against("lab", []).predict(values)
    values.iloc[0] += 8
    with pytest.raises(InputError, match="lie far from those of lab"):
        model.against("lab", []).predict(values[:1])
    scored = model.against("lab", []).predict(values)
    assert scored.loc[0, ["score", "call"]].isna().all()
    assert NOTES["shifted"] in scored.note[0]
    pd.testing.assert_frame_equal(scored[1:], sound[1:])


def test_the_opening_counts_wrong_and_unclear_calls_apart():
    calls = ["low"] * 50 + ["high"] * 17 + ["unclear"] * 10
    rows = pd.DataFrame(
        {"model": "final", "protocol": "nested", "cohort": "a", "score": 0.5, "truth": "low", "call": calls}
    )
    said = weak_calls(Results(tables={"predictions": rows}), "final", "nested", "There")
    assert said.endswith("it gave a wrong call to 17 of the 77 low samples of a, and left 10 unclear.")


def test_the_opening_names_every_class_and_cohort_that_is_called_badly():
    wrong = {("a", "low"): 8, ("a", "high"): 5, ("b", "low"): 3, ("b", "high"): 1}
    called = [(*key, "other" if at < count else key[1]) for key, count in wrong.items() for at in range(10)]
    rows = pd.DataFrame(called, columns=["cohort", "truth", "call"]).assign(model="final", protocol="nested", score=0.5)
    assert weak_calls(Results(tables={"predictions": rows}), "final", "nested", "There").endswith(
        "it gave a wrong call to 8 of the 10 low samples of a. It gave a wrong call to 5 of the 10 high samples of a. "
        "It also often missed the low samples of b."
    )


def test_an_opening_cuts_a_long_list_of_genes_short(whole):
    limits = [f"It lacks: {', '.join(f'G{at}' for at in range(count))}." for count in (6, 90)]
    trust = model_opening(whole.results, whole.settings.target, "", [], [], limits).trust
    assert trust.endswith("It lacks: G0, G1, G2, G3, G4, G5. It lacks: G0, G1, G2, G3, G4 and others.")


def test_of_two_parts_neither_beats_chance(whole):
    tables = whole.results.tables | {"performance": whole.results.table("performance").assign(ci_low=0.4)}
    said = which_matters(Results(tables=tables), whole.settings.target, ["clinical", "expression"])
    assert said == "Taken alone, neither the covariates nor expression clearly beats chance."
