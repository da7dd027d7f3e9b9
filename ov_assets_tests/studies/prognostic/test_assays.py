"""Survival from several assays, of which only the copy number carries any risk."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.orchestration.arrivals import arrivals
from ov_assets.reports.page import render
from ov_assets.studies.core.gains import overall_gains
from ov_assets.studies.prognostic import KIND
from ov_assets.studies.prognostic.assays.procedure import StackedRisks
from ov_assets.studies.results import combined
from ov_assets.studies.shared.scoring.explanation import results_of
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.versions import load_model
from ov_assets_tests.projects import InMemory

STUDY = """[studies.study]
kind = "prognostic"
train = "bank"
validate = "lab"
assays = ["Protein", "copy_number"]
covariates = ["age"]
folds = 3
repeats = 1
"""


def write(root, name, seed, count=200):
    """A fifth of the patients lack each assay, and ten their age."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"{name}{it:03}" for it in range(count)], name="sample_id")
    risk, age = rng.normal(size=count), rng.uniform(45, 80, count).round()
    death, last = rng.exponential(1500 * np.exp(-0.8 * risk - (age - 62) / 25)), rng.uniform(900, 4000, count)
    sheet = pd.DataFrame({"age": age, "os_days": np.ceil(np.minimum(death, last)), "os_event": death < last}, ids)
    sheet.assign(age=sheet.age[10:]).to_csv(root / f"{name}.csv")
    copies = pd.DataFrame(rng.normal(0, 0.3, (count, 30)) + 0.2 * risk[:, None] * (np.arange(30) < 8), ids)
    proteins = pd.DataFrame(rng.normal(size=(count, 300)), ids)
    copies[: -count // 5].add_prefix("SEG").round(3).T.to_csv(root / f"{name}_copies.csv")
    proteins[count // 5 :].add_prefix("AB").round(3).T.to_csv(root / f"{name}_proteins.csv")
    return (
        f'[cohorts.{name}]\nsamples = "{name}.csv"\nassays.copy_number = "{name}_copies.csv"\n'
        f'assays.protein = "{name}_proteins.csv"\n'
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("assays")
    (root / "ov.toml").write_text(write(root, "bank", 0) + write(root, "lab", 1) + STUDY)
    study = InMemory(root)
    study.root, study.settings = root, study.project.studies["study"]
    study.whole = combined(study[step.name] for step in KIND.steps(study.settings))
    return study


def test_the_assay_that_carries_the_risk_is_found_and_gains_are_paired(study):
    for protocol in ("nested", "external"):
        rows = study.whole.table("performance", protocol=protocol, metric="c_index").set_index("model")
        expected = {"final": 200, "combined": 200, "assays": 200, "clinical": 190, "Protein": 160, "copy_number": 160}
        assert rows.n.to_dict() == expected
        assert rows.ci_low["copy_number"] > 0.5 > rows.ci_low["Protein"]
        gains = overall_gains(study.whole, protocol).loc["combined"]
        assert gains.ci_low["clinical"] > 0 < gains.ci_low["without copy_number"]
        assert abs(gains.value["without Protein"]) < 0.02
        assert gains.n["clinical"] == 190
    assert "the combined model beats the clinical model" in render(KIND.page("study", study.whole, study.settings))
    assert "ridge regression" in KIND.methods(study.whole, study.settings)


def test_new_patients_score_as_in_validation_with_the_assays_that_they_have(study):
    model = load_model(study["model"].model)
    assert model.to_json() == study["model"].model
    proteins, copies = (pd.read_csv(study.root / f"lab_{it}.csv", index_col=0).T for it in ("proteins", "copies"))
    origin = Origin(cohort="lab", scale="relative", samples=study.root / "lab.csv", assays={"copy_number": copies})
    scored = model.validated(lambda: study.whole).predict(proteins, origin).set_index("sample_id")
    expected = study.whole.table("predictions", model="final", protocol="external").set_index("sample_id").score
    np.testing.assert_allclose(scored.score[expected.index], expected, atol=1e-6)
    assert "Scored without Protein" in scored.note["lab020"]
    assert scored.survival_5y.notna().sum() > 180

    origin = Origin(
        cohort="lab", scale="relative", samples=study.root / "lab.csv", assays={"copy_number": copies[40:42]}
    )
    explanations = model.explanations(proteins[:2], origin)
    pd.testing.assert_frame_equal(results_of(explanations), model.predict(proteins[:2], origin))
    assert {"age", "copy_number", "SEG0 (copy_number)"} <= set(explanations[0].effects.index)


def test_a_watched_folders_files_are_grouped_by_their_names(study, tmp_path):
    for name in ("a.tsv.gz", "A.Copy_Number.tsv.gz", "a.samples.xlsx", "b.copy_number.csv", "c.v2.csv", "~$a.xlsx"):
        (tmp_path / name).touch()
    found = arrivals(tmp_path, load_model(study["model"].model))
    assert [(it.matrix and it.matrix.name, list(it.origin.assays), it.origin.has_sheet) for it in found] == [
        ("a.tsv.gz", ["copy_number"], True),
        ("c.v2.csv", [], False),
        (None, ["copy_number"], False),
    ]


def test_held_out_patients_values_change_no_other_score(study):
    data = study["training_set"]
    samples, assays = data.samples, {name: data.assays[name] for name in study.settings.assays}
    shifted = {name: it.add(5 * (it.index > 150), axis=0) for name, it in assays.items()}
    before, after = (
        StackedRisks(it, study.settings)
        .fit(data.covariates[:150], data.y[:150], samples[:150])
        .predict(data.covariates[150:151], samples[150:151])["final"]
        for it in (assays, shifted)
    )
    pd.testing.assert_frame_equal(before, after)


def test_a_validation_cohorts_shorter_list_narrows_the_features_as_in_an_outcome_study(tmp_path):
    (tmp_path / "ov.toml").write_text(write(tmp_path, "bank", 0, 60) + write(tmp_path, "lab", 1, 60) + STUDY)
    pd.read_csv(tmp_path / "lab_proteins.csv")[:160].to_csv(tmp_path / "lab_proteins.csv", index=False)
    made = InMemory(tmp_path)
    assert set(made["training_set"].assays["Protein"]) == {f"AB{number}" for number in range(160)}
    assert not made["external_validation"].messages("assay_left_out", "not_validated")


def test_an_assay_that_no_cohort_has_is_named(study, tmp_path):
    (tmp_path / "ov.toml").write_text(
        write(tmp_path, "bank", 0) + STUDY.replace('validate = "lab"\n', "").replace("Protein", "rppa")
    )
    with pytest.raises(InputError, match='has an assay "rppa"'):
        InMemory(tmp_path)["training_set"]
