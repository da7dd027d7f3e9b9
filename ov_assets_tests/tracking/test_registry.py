import hashlib
import shutil
import subprocess
import sys

import pandas as pd

from ov_assets_tests.projects import (
    champion,
    edit,
    environment,
    mlflow_client,
    ov_table,
    query,
    refresh,
    refreshed,
    report,
    value,
    write_cohort,
)

SCORE_THROUGH_MLFLOW = """
import mlflow, pandas
mlflow.set_tracking_uri("sqlite:///.ov/mlflow.db")
model = mlflow.pyfunc.load_model("models:/markers@champion")
matrix = pandas.read_csv("data/other_expression.tsv.gz", sep="\\t", index_col=0)
scored = model.predict(matrix.T)
assert scored.equals(model.predict(matrix)) and scored.equals(model.predict(matrix.reset_index()))
scored.to_csv("scored.csv", index=False)
"""


def refreshes(root):
    client = mlflow_client(root)
    experiment = client.get_experiment_by_name("markers").experiment_id
    return client.search_runs([experiment], "tags.ov.part = 'study'", order_by=["start_time"])


def warnings(root):
    return list(query(root, "FROM findings WHERE severity = 'warning' AND study = 'markers'").kind)


def test_a_run_records_parameters_hashes_metrics_figures_and_children(finished):
    (run,), client = refreshes(finished), mlflow_client(finished)
    matrix = (finished / "data" / "lab_expression.tsv.gz").read_bytes()
    assert run.data.params["sha256.lab.expression"] == hashlib.sha256(matrix).hexdigest()
    assert run.data.params["max_panel"] == "6"
    assert run.data.metrics["external_auc"] == value(finished, "SELECT value FROM study_summary")
    assert len(run.data.tags["dagster.run_id"]) == 36
    assert {"volcano.svg", "panels.csv"} <= {each.path for each in client.list_artifacts(run.info.run_id)}
    children = client.search_runs([run.info.experiment_id], f"tags.mlflow.parentRunId = '{run.info.run_id}'")
    assert {child.info.run_name for child in children} == {"final", "svm_rfe", "hsic_lasso", "mrmr"}


def test_in_a_moved_project_mlflow_scores_as_ov_predict_does(project):
    refresh(project)
    moved = project.rename(project.with_name("ailleurs 100%"))
    expected = ov_table(moved, "predict", "markers", "data/other_expression.tsv.gz")
    own = environment(moved) | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    subprocess.run([sys.executable, "-c", SCORE_THROUGH_MLFLOW], cwd=moved, env=own, check=True)
    pd.testing.assert_frame_equal(pd.read_csv(moved / "scored.csv")[expected.columns], expected)
    assert value(moved, "SELECT count(*) FROM expression") == 56 * 300


def test_new_data_gives_a_new_champion_and_a_copy_leaves_its_original_alone(project, tmp_path):
    refresh(project)
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    copy = shutil.copytree(project, tmp_path / "copy")
    old_scores = ov_table(copy, "predict", "markers", "data/other_expression.tsv.gz")
    write_cohort(copy, "lab", 19, 12, seed=1)
    refreshed(copy)

    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == before
    first, second = refreshes(copy)
    assert (int(champion(copy).version), champion(copy).run_id) == (2, second.info.run_id)
    assert first.data.metrics.keys() == second.data.metrics.keys()
    assert "Samples added: 3." in second.data.tags["ov.what_changed"]
    assert first.data.tags["ov.data_version.lab"] != second.data.tags["ov.data_version.lab"]
    assert "other has validated 2 model versions" in report(copy)
    assert ov_table(copy, "predict", "markers", "data/other_expression.tsv.gz", "--version", 1).equals(old_scores)


def test_a_frozen_model_stays_champion_and_is_only_validated(project):
    panel = query(project, "FROM panel_genes")
    edit(project / "ov.toml", "trees =", "freeze = 1\ntrees =")
    write_cohort(project, "lab", seed=1)
    write_cohort(project, "other", 20, 12)
    refreshed(project)
    assert int(champion(project).version) == 1
    assert query(project, "FROM panel_genes").equals(panel)
    assert value(project, "SELECT n FROM study_summary") == 32
    assert warnings(project) == ["frozen_model"]

    edit(project / "ov.toml", "freeze = 1", "freeze = 5")
    assert "has no version 5" in refresh(project).failed["markers", "model"]


def test_a_frozen_model_is_not_validated_on_what_it_learned_from(project):
    edit(
        project / "ov.toml",
        'train = ["lab"]\nvalidate = ["other"]',
        'train = ["other"]\nvalidate = ["lab"]\nfreeze = 1',
    )
    refreshed(project)
    assert value(project, "SELECT count(*) FROM performance WHERE protocol = 'external'") == 0


def test_a_clear_drop_is_a_finding_and_chooses_nothing(project):
    sheet = project / "data" / "other_samples.csv"
    pd.read_csv(sheet).assign(diagnosis=["tumor", "healthy"] * 14).to_csv(sheet, index=False)
    refreshed(project)
    assert warnings(project) == ["performance_drop"]
    assert "was not confirmed" in report(project)
    assert int(champion(project).version) == 1


def test_a_frozen_model_refuses_swapped_classes(project):
    edit(project / "ov.toml", "trees =", 'freeze = 1\npositive = "healthy"\nnegative = "tumor"\ntrees =')
    assert "puts tumor on the other side" in refresh(project).failed["markers", "external_validation"]


def test_a_deleted_registry_is_made_again_with_every_version_under_its_number(project):
    write_cohort(project, "lab", seed=1)
    refreshed(project)
    digests = {each.version: each.tags for each in mlflow_client(project).search_model_versions()}
    # MLflow keeps its connections to a path open, so the folder without a registry needs a new one.
    project = shutil.copytree(project, project.with_name("bare"), ignore=shutil.ignore_patterns("mlflow.db"))
    assert "markers/mlflow_run" in refreshed(project)
    assert {each.version: each.tags for each in mlflow_client(project).search_model_versions()} == digests
    assert int(champion(project).version) == 2
    assert champion(project).run_id in report(project)


def test_a_version_that_was_deleted_in_mlflow_stays_deleted_and_its_number_unused(project):
    refresh(project)
    mlflow_client(project).delete_model_version("markers", "1")
    write_cohort(project, "lab", seed=1)
    refreshed(project)
    (only,) = mlflow_client(project).search_model_versions()
    assert int(only.version) == int(champion(project).version) > 1


def test_a_cohort_may_have_a_plus_sign_in_its_name(project):
    edit(project / "ov.toml", "[cohorts.other]", '[cohorts."BRCA+"]')
    edit(project / "ov.toml", '["other"]', '["BRCA+"]')
    refreshed(project)
    assert "sha256.BRCA_.expression" in refreshes(project)[-1].data.params
