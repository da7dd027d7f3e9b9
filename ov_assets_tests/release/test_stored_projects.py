"""What users stored with a release opens, whole, in every later one."""

import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.orchestration.node import Key
from ov_assets_tests.projects import (
    InMemory,
    champion,
    edit,
    mlflow_client,
    ov,
    ov_table,
    refreshed,
    report,
    write_cohort,
)

pytestmark = pytest.mark.slow
STORED = Path(__file__).with_name("stored")


def each_format(archive):
    numbers = sorted(re.findall(r"\d+", it.name)[0] for it in STORED.glob(f"{archive}-*"))
    return pytest.mark.parametrize("number", numbers)


def unpacked(name, folder):
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian's Python 3.11.2 has none.
        archive.extractall(folder)
    return folder / "project"


def assert_holds_what_it_held(root, pooled_by_pairs=False):
    for file in (root / "expected").iterdir():
        then = pd.read_parquet(file)
        if pooled_by_pairs and file.stem == "performance":
            # Cohorts now weigh by their patients in these, where format 1 weighed them by their pairs.
            is_ranked = then.metric.str.fullmatch("auc|c_index.*|random_panels_median")
            then = then[~(is_ranked & (then.protocol == "external") & (then.cohort == "pooled"))]
        now = open_project(root).table(file.stem)[then.columns]
        keys = list(then.select_dtypes(exclude="float").columns)
        now = now.astype(then.dtypes).merge(then[keys].drop_duplicates())
        then, now = (rows.sort_values(keys, ignore_index=True) for rows in (then, now))
        pd.testing.assert_frame_equal(now, then, check_dtype=False, atol=1e-6, obj=file.stem)


@each_format("whole")
def test_a_stored_project_answers_as_it_did_and_runs_on(tmp_path, number):
    root = unpacked(f"whole-{number}", tmp_path)
    assert_holds_what_it_held(root)
    assert open_project(root).expression("lab").shape == (28, 300)
    expected = pd.read_parquet(root / "expected" / "predictions.parquet").query(
        "model == 'final' and cohort == 'other'"
    )
    assert set(expected.study) == set(open_project(root).champions) >= {"markers"}
    for study, then in expected.groupby("study"):
        options = ["--samples", "data/other_samples.csv", "--cohort", "other"] if study == "tissue" else []
        scored = ov_table(root, "predict", study, "data/other_expression.tsv.gz", *options).set_index("sample_id")
        assert scored.score[then.sample_id].tolist() == pytest.approx(then.score.tolist(), abs=1e-6)

    first_run = champion(root).run_id
    ov(root, "run", "--force")
    assert "external_auc" in mlflow_client(root).get_run(first_run).data.metrics
    assert int(mlflow_client(root).get_model_version("markers", "1").version) == 1
    with closing(sqlite3.connect(root / ".ov/dagster/history/runs.db")) as history:
        assert history.execute("SELECT status FROM runs").fetchall() == [("SUCCESS",)] * 2
    # MLflow would silently drop a parameter that the stored version's signature lacks.
    assert all('"as_cohort"' in path.read_text() for path in root.glob(".ov/artifacts/**/MLmodel"))


def test_a_project_of_format_1_that_has_not_moved_answers_before_its_next_run(tmp_path):
    root = unpacked("whole-1", tmp_path)
    (root / ".ov/location").write_text(str(root.resolve()))
    project = open_project(root)
    assert project.table("sample_columns").empty
    assert len(project.gene(project.expression("lab").columns[0]).tumour_normal)


@each_format("versions")
def test_a_stored_model_of_every_kind_can_be_frozen(tmp_path, number):
    root = unpacked(f"versions-{number}", tmp_path)
    config = root / "ov.toml"
    config.write_text(re.sub(r'^(?=kind = (?!"compare"))', "freeze = 1\n", config.read_text(), flags=re.MULTILINE))
    refreshed(root)
    assert_holds_what_it_held(root, pooled_by_pairs=number == "1")
    # The archive has only four of the imaging patients, and no MLflow run to vouch for the cell lines' files.
    assert set(open_project(root).table("findings", kind="frozen_model").study) <= {"mri", "line_groups"}
    for study in open_project(root).champions:
        assert "Save as SVG" in report(root, study)


@each_format("versions")
def test_a_stored_model_scores_files_as_its_study_did(tmp_path, number):
    root = unpacked(f"versions-{number}", tmp_path)
    expected = pd.read_parquet(root / "expected" / "predictions.parquet").query("model == 'final'")
    files = {
        "markers": "sequencing_lab",
        "line_groups": "cultures",
        "prognosis": "tumour_bank",
        "subtypes": "trial_two_colour",
        "chemo_response": "treated_patients",
    }
    if number != "1":
        files["platinum"] = "trial_two_colour"
    for study, cohort in files.items():
        then = expected.query("study == @study and cohort == @cohort and protocol in ('training', 'external')")
        sheet = {"samples": str(root / f"data/{cohort}_samples.csv")} if study == "platinum" else {}
        scored = open_project(root).predict(study, root / f"data/{cohort}_expression.tsv.gz", version=1, **sheet)
        assert len(then) > 10
        assert scored.set_index("sample_id").score[then.sample_id].tolist() == pytest.approx(list(then.score), abs=1e-6)


def test_a_version_of_format_1_tells_changed_files_from_files_that_are_read_otherwise(tmp_path):
    root = unpacked("whole-1", tmp_path)
    edit(root / "ov.toml", "kind = ", "freeze = 1\nkind = ")

    def findings():
        return [
            each.kind for each in InMemory(root).output(Key("markers", "model")).findings if each.severity == "warning"
        ]

    edit(root / "ov.toml", "[cohorts.lab]", "[cohorts.lab]\nfields.batch = false")
    assert findings() == []
    write_cohort(root, "lab", seed=1)
    assert findings() == ["frozen_model"]
