import pandas as pd
import pytest

from ov_assets_tests.projects import edit, ov, ov_table, query, refreshed, report
from ov_assets_tests.studies.outcome.patients import declare, simulate, study

pytestmark = pytest.mark.slow

KEYS = """outcome = "status"
classes = ["sensitive", ["resistant", "refractory"]]
assays = ["expression", "copy_number"]
covariates = ["age", "site"]
validate = ["other"]
folds = 3
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("outcome")
    study(root, KEYS, lab=simulate("lab", 70), other=simulate("other", 40, 1), archive=simulate("archive", 40, 2))
    declare(root, "new", *simulate("new", 3, 3))
    refreshed(root)
    return root


def test_results_reach_the_warehouse_and_the_report(root):
    totals = query(root, "SELECT sum(probability) AS p FROM class_probabilities GROUP BY model, protocol, sample_id")
    assert totals.p.round(9).eq(1).all()
    assert query(root, "SELECT metric, protocol FROM study_summary").to_numpy().tolist() == [["auc", "external"]]
    assert len(query(root, "SELECT * FROM gains WHERE baseline = 'clinical' AND protocol = 'external'")) == 3
    assert "What each model adds" in report(root, "study")


def test_ov_predict_takes_any_of_a_patients_files(root):
    others = "--assay", "copy_number=other_copy_number.csv", "--samples", "other.csv"
    scored = ov_table(root, "predict", "study", "other_expression.csv", *others).set_index("sample_id")
    external = query(root, "SELECT * FROM predictions WHERE model = 'final' AND protocol = 'external'")
    pd.testing.assert_series_equal(scored.score[external.sample_id], external.set_index("sample_id").score, atol=1e-4)

    for files in (
        ["new_expression.csv", "--cohort", "archive"],
        ["--assay", "copy_number=new_copy_number.csv", "--report", "pages.html"],
        ["--samples", "new.csv"],
    ):
        assert ov_table(root, "predict", "study", *files).score.nunique() == 3
    assert "no samples to score" in ov(root, "predict", "study", fails=True).stderr
    assert "--assay copy_number=FILE" in ov(root, "predict", "study", "--assay", "new.csv", fails=True).stderr


def test_a_frozen_study_validates_as_before(root):
    sql = "SELECT model, value FROM performance WHERE protocol = 'external' AND metric = 'auc' ORDER BY 1"
    before = query(root, sql)
    edit(root / "ov.toml", "folds = 3", "folds = 3\nfreeze = 1")
    assert "study/nested_validation" not in refreshed(root)
    pd.testing.assert_frame_equal(query(root, sql), before)


def test_ov_predict_gives_the_verdict(root):
    assert "with an external AUC of" in ov(root, "predict", "study", "--samples", "new.csv").stderr
