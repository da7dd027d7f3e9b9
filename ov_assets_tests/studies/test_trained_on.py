"""A score that was fitted to the outcomes of ``pilot``, whose first ten patients are in ``later`` too. All is noise."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.bundles.settings import study_document
from ov_assets.errors import InputError
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.studies.shared.published.training import TrainedOn
from ov_assets_tests.projects import InMemory, refreshed
from ov_assets_tests.studies.outcome.patients import declare, simulate

SCORES = 'scores = ["mine=weights.csv"]\n'
ON_COHORT = 'trained_on.mine = "PILOT"\n'
ON_SIGNATURE = """[studies.board]
kind = "prognostic"
validate = "later"
signatures.mine = { path = "./weights.csv", trained_on = "pilot" }
"""
OUTCOME = 'kind = "outcome"\noutcome = "burden"\ntrain = "{}"\n'
USES = {
    "covariate": OUTCOME + 'covariates = "mine"',
    "where": OUTCOME + 'where = "mine > 0"',
    "by": 'kind = "compare"\ncohorts = "{}"\nby = "mine"',
    "prognostic": 'kind = "prognostic"\ntrain = "{}"\ncovariates = "mine.mine"',
}


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    root, tables = tmp_path_factory.mktemp("trained_on"), []
    for seed, name in enumerate(("pilot", "later")):
        sheet, assays = simulate(name, 50, seed, effect=0)
        sheet = sheet.assign(os_days=(20 * sheet.burden).round(), os_event=1, diagnosis="tumor")
        sheet["patient_id"] = [f"HOSPITAL-{number + 40 * seed}" for number in range(50)]
        tables.append(declare(root, name, sheet, {"expression": assays["expression"]}))
        if name == "pilot":
            weights = assays["expression"].corrwith(sheet.burden)
            weights.rename_axis("gene").rename("weight").to_csv(root / "weights.csv")

    def configure(rest="", scores=SCORES):
        (root / "ov.toml").write_text(tables[0] + scores + tables[1] + scores + rest)
        return root

    refreshed(configure())
    return configure


def output(root, step):
    return InMemory(root).output(Key("s", step))


@pytest.mark.parametrize("declared", [ON_COHORT, ON_SIGNATURE])
def test_no_command_uses_the_training_patients_of_a_score(configure, declared):
    project = open_project(root := configure(declared))
    held_out = {f"later{number:03}" for number in range(10, 50)}
    for name, options in [("mine", {}), (root / "weights.csv", {}), ("G001X", {"where": "mine > -99"})]:
        found = project.km(name, **options)
        assert set(found.patients.sample_id) == held_out
        assert any("trained on: 50 of pilot, 10 of later" in note for note in found.notes)
    with pytest.raises(InputError, match="trained on"):
        project.km("G001X", cohort="pilot", adjust="mine")
    assert set(project.gene("G001X", where="mine > -99").samples.dropna(subset="tissue").sample_id) == held_out


@pytest.mark.parametrize("declared", [ON_COHORT, ON_SIGNATURE])
@pytest.mark.parametrize("use", USES)
def test_no_study_uses_them(configure, declared, use):
    step, study = "train_columns" if use == "where" else "sheet_columns", f"{declared}[studies.s]\n{USES[use]}"
    with pytest.raises(InputError, match="mine was trained on the patients of pilot"):
        output(configure(study.replace("{}", "pilot")), step)
    values = output(configure(study.replace("{}", "later")), step).values
    known = values["later"].dropna().index if use == "where" else values.sample_id[values["column"] != "burden"]
    assert sorted(known) == [f"later{number:03}" for number in range(10, 50)]


def test_a_predictor_must_say_whom_it_was_trained_on(configure):
    study = "[studies.s]\n" + USES["covariate"].format("later")
    with pytest.raises(InputError, match=r"trained_on.mine = \[\]"):
        output(configure(study), "sheet_columns")
    assert (output(configure("trained_on.mine = []\n" + study), "sheet_columns").values["column"] == "mine").sum() == 50
    found = output(configure("[studies.s]\n" + USES["by"].format("later")), "training_patients").findings
    assert ["is not known" in it.message for it in found] == [True]


def test_a_study_publishes_whom_it_left_out(configure):
    root = configure(f"{ON_COHORT}[studies.s]\n" + USES["by"].format("later"))
    refreshed(root)
    found = open_project(root).sql("SELECT message FROM findings WHERE study = 's' AND kind = 'trained_on'")
    assert found.message.str.endswith("10 of later.").tolist() == [True]


def test_a_leaderboard_and_a_bundle_know_what_another_table_declares(configure):
    root = configure(ON_COHORT + ON_SIGNATURE.replace(', trained_on = "pilot"', ""))
    assert load_project(open_folder(root)).studies["board"].signatures["mine"].trained_on == ("PILOT",)
    root = configure(f"{ON_SIGNATURE}[studies.s]\n" + USES["by"].replace('"{}"', '["pilot", "later"]'))
    assert study_document(load_project(open_folder(root)), "s", {})["cohorts"]["later"]["trained_on"] == {
        "mine": ["pilot"]
    }


@pytest.mark.parametrize(("key", "hint"), [('mine = "pilott"', '"pilot"'), ("mien = []", '"mine"')])
def test_a_misspelt_name_is_refused(configure, key, hint):
    with pytest.raises(InputError, match=f"Did you mean {hint}"):
        load_project(open_folder(configure(f"trained_on.{key}\n")))


def test_a_published_risk_score_knows_its_public_cohorts(configure):
    others = '[cohorts.bonome]\ngeo = "GSE26712"\n[cohorts.unrelated]\ngeo = "GSE267120"\n'
    root = configure(others + '[cohorts.e_mtab_386]\nsamples = "pilot.csv"\n', 'scores = ["riester=weights.csv"]\n')
    training = TrainedOn.of_score(load_project(open_folder(root)), "riester")
    assert training.cohorts == ("bonome", "e_mtab_386")
    samples = pd.DataFrame({"cohort": ["bonome", *["lab"] * 3], "sample_id": ["a", "TCGA-04-1331", "b", "c"]})
    np.testing.assert_array_equal(training.is_seen(samples.assign(patient=[0, 1, 0, 2])), [True, True, True, False])
