"""The study in a project: its assets, MLflow, `ov predict` and `freeze`."""

import subprocess
import sys

import pytest

from ov_assets.demo.cell_lines import simulate_ddpcr, simulate_lines, simulate_maf
from ov_assets.studies.cell_lines.settings import CLASSIFIERS, STAGES
from ov_assets_tests.projects import champion, edit, mlflow_client, ov_table, refresh, refreshed, report, value
from ov_assets_tests.studies.cell_lines.lines import BIOLOGY

pytestmark = pytest.mark.slow
STUDY = """
[studies.groups]
kind = "cell_lines"
train = "lines"
positive = "cancer"
negative = "control"
alterations = "lines.maf"
ddpcr = "plate.csv"
classifier = "xgboost"
trees = 10
folds = 2
repeats = 1
resamples = 3
"""


def test_the_kind_imports_nothing_heavy():
    code = "import sys, ov_assets.studies.cell_lines; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "imblearn", "xgboost", "networkx", "matplotlib", "numba"} & set(loaded)


def test_a_study_is_run_tracked_refreshed_frozen_and_used(tmp_path):
    lines, new = simulate_lines(BIOLOGY), simulate_lines(BIOLOGY, "new", replicates=1, seed=1)
    (tmp_path / "ov.toml").write_text(lines.cohort.declare(tmp_path) + new.cohort.declare(tmp_path) + STUDY)
    simulate_maf(lines).to_csv(tmp_path / "lines.maf", sep="\t", index=False)
    simulate_ddpcr(lines, BIOLOGY.markers.index[:2]).to_csv(tmp_path / "plate.csv", index=False)
    assert {f"groups/{stage}" for stage in STAGES} <= refreshed(tmp_path)
    client = mlflow_client(tmp_path)
    runs = client.search_runs([client.get_experiment_by_name("groups").experiment_id], "tags.ov.part = 'model'")
    assert {run.info.run_name for run in runs if "nested_f1" in run.data.metrics} - {"final"} == set(CLASSIFIERS)
    assert value(tmp_path, "SELECT min(r) FROM ddpcr_agreement") > 0.9

    simulate_maf(lines, seed=1).to_csv(tmp_path / "lines.maf", sep="\t", index=False)
    computed = refreshed(tmp_path)
    assert "groups/oncoprint" in computed
    assert not {"groups/model", "groups/sample_network", "groups/nested_validation"} & computed

    edit(tmp_path / "ov.toml", "trees = 10", 'trees = 10\nfreeze = 1\nvalidate = "new"')
    refreshed(tmp_path)
    assert champion(tmp_path, "groups").version == 1
    assert all(text in report(tmp_path, "groups") for text in ("external AUC", "samples.graphml", "oncoprint.svg"))
    scores = ov_table(tmp_path, "predict", "groups", "data/new_expression.tsv.gz", own_process=True).score
    stored = "SELECT list(score ORDER BY sample_id) FROM predictions WHERE protocol = 'external' AND model = 'final'"
    assert sorted(scores.round(4)) == sorted(value(tmp_path, stored).round(4))

    edit(tmp_path / "ov.toml", 'positive = "cancer"\nnegative = "control"', 'positive = "control"\nnegative = "cancer"')
    assert "puts cancer on the other side" in refresh(tmp_path).failed["groups", "external_validation"]
