"""A subtype study in a project: its warehouse, its registered model, and a published signature."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ov_assets.demo.tumours import simulate_tumours
from ov_assets_tests.projects import champion, edit, ov, ov_table, query, refresh, refreshed, report, value
from ov_assets_tests.studies.subtypes.running import BIOLOGY, QUICK

pytestmark = pytest.mark.slow
BANK, TRIAL = simulate_tumours(BIOLOGY, "bank", 70), simulate_tumours(BIOLOGY, "trial", 60, platform="rnaseq")
KEYS = "".join(f"{key} = {size}\n" for key, size in QUICK.items())
FOUND = f'[studies.found]\nkind = "subtypes"\ntrain = ["bank"]\nvalidate = ["trial"]\n{KEYS}'
GIVEN = '[studies.given]\nkind = "subtypes"\ntrain = ["bank"]\nsignature = "weights.csv"\ncovariates = ["Age"]\n'


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("subtypes")
    (root / "ov.toml").write_text(BANK.declare(root) + TRIAL.declare(root) + FOUND + GIVEN)
    module = BIOLOGY.modules[0][lambda loadings: loadings > 0]
    module.rename(str.lower).rename_axis("Gene Symbol").rename("Weight").to_csv(
        root / "weights.csv", sep=";", decimal=","
    )
    refreshed(root)
    return root


@pytest.fixture
def project(made, tmp_path):
    return shutil.copytree(made, tmp_path / "project")


def test_a_signature_without_a_mixture_gets_one_from_training(made):
    calls = query(made, "FROM predictions WHERE study = 'given' AND model = 'signature' ORDER BY sample_id").call
    assert list(calls == "g1") == list(BANK.sheet.planted_1 == "yes")
    assert value(made, "SELECT metric FROM study_summary WHERE study = 'found' AND NOT nothing_found") == "stability"


def test_the_command_and_mlflow_score_as_the_study_does(made, tmp_path):
    from mlflow.pyfunc import load_model

    expected = query(
        made, "FROM predictions WHERE study = 'found' AND model = 'final' AND cohort = 'trial' ORDER BY sample_id"
    )
    TRIAL.matrix.iloc[:, :3].to_csv(tmp_path / "three.csv")
    by_mlflow = load_model(champion(made, "found").source).predict(TRIAL.matrix.iloc[:, :3])
    for scored in (ov_table(made, "predict", "found", tmp_path / "three.csv", own_process=True), by_mlflow):
        np.testing.assert_allclose(scored.score, expected.score[:3], atol=1e-3)
        assert list(scored.call) == list(expected.call[:3])
    assert (
        "Did you mean" in ov(made, "predict", "found", tmp_path / "three.csv", "--cohort", "trail", fails=True).stderr
    )


def test_naming_a_column_compares_it_and_leaves_other_studies_alone(project):
    edit(project / "ov.toml", 'covariates = ["Age"]', 'covariates = ["Planted 2"]\npublished_subtypes = ["PLANTED_1"]')
    of_others = {step for step in refreshed(project) if not step.startswith(("given/", "warehouse/"))}
    assert of_others == {"bank/sample_columns", "bank/published"}
    cells = query(project, """SELECT "call", level FROM cross_tables WHERE variable = 'PLANTED_1' AND n > 0""")
    assert set(map(tuple, cells.to_numpy())) == {("g0", "no"), ("g1", "yes")}
    assert "Planted 2: yes vs no" in report(project, "given")
    edit(project / "ov.toml", "PLANTED_1", "planted_one")
    assert 'no sample sheet has a column "planted_one". Did you mean' in " ".join(refresh(project).failed.values())


def test_a_frozen_model_is_only_validated_by_a_new_cohort(project):
    table = simulate_tumours(BIOLOGY, "later", 40).declare(project)
    edit(project / "ov.toml", FOUND, table + FOUND.replace('["trial"]', '["trial", "later"]') + "freeze = 1\n")
    before = query(project, "FROM panels WHERE study = 'found' ORDER BY ALL")
    assert "found/candidate_splits" not in refreshed(project)
    pd.testing.assert_frame_equal(query(project, "FROM panels WHERE study = 'found' ORDER BY ALL"), before)
    assert value(project, "SELECT max(n) FROM hazard_ratios WHERE study = 'found' AND cohort = 'pooled'") == 100
    assert int(champion(project, "found").version) == 1


def test_the_patients_of_a_frozen_model_never_validate_it(project):
    moved = FOUND.replace('["trial"]', '["trial", "bank"]').replace('train = ["bank"]', 'train = ["later"]')
    table = simulate_tumours(BIOLOGY, "later", 40).declare(project)
    edit(project / "ov.toml", FOUND, table + moved + "freeze = 1\n")
    refreshed(project)
    external = query(project, "FROM predictions WHERE study = 'found' AND protocol = 'external'")
    assert set(external.cohort) == {"trial"}
    assert value(project, "SELECT max(n) FROM hazard_ratios WHERE study = 'found'") == 60
    assert "bank validates nothing: the frozen model learned from it." in report(project, "found")
