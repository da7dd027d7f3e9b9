"""New patients in a project: their sheet, their pages, and a watched folder."""

import json
import shutil

import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.demo.simulator import SimulatedCohort
from ov_assets.demo.tumours import simulate_tumours
from ov_assets_tests.projects import champion, edit, not_fresh, ov, ov_table, query, refresh, refreshed, report
from ov_assets_tests.studies.subtypes.running import BIOLOGY

pytestmark = pytest.mark.slow
LAB = simulate_tumours(BIOLOGY, "lab", 206)
NEW, SHEET = LAB.matrix.iloc[:, 200:], LAB.sheet[200:]
STUDY = """[studies.risk]
kind = "prognostic"
train = "bank"
validate = "lab"
reference = "lab"
watch = "incoming"
max_genes = 20
folds = 3
repeats = 1
random_signatures = 19
"""
ROWS = "FROM predictions WHERE protocol = 'new' ORDER BY scored_at, sample_id"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("patients")
    cohorts = simulate_tumours(BIOLOGY, "bank", 200), SimulatedCohort("lab", LAB.matrix.iloc[:, :200], LAB.sheet[:200])
    (root / "ov.toml").write_text("".join(it.declare(root) for it in cohorts) + STUDY)
    NEW.to_csv(root / "new.csv")
    SHEET.to_csv(root / "sheet.csv", index=False)
    refreshed(root)
    return root


def test_a_sheet_gives_the_same_chances_by_the_command_python_and_mlflow(root):
    from mlflow.pyfunc import load_model

    plain = ov_table(root, "predict", "risk", "new.csv")
    printed = ov_table(root, "predict", "risk", "new.csv", "--samples", "sheet.csv", "--report", "pages/all.html")
    assert list(plain) == list(printed)[:3] == ["sample_id", "score", "call"]
    assert printed.gene_score.tolist() == pytest.approx(plain.score.tolist())
    assert printed.survival_5y.between(printed.survival_5y_low, printed.survival_3y).all()
    project, sheet = open_project(root), str(root / "sheet.csv")
    for scored in (
        project.predict("risk", root / "new.csv", samples=sheet),
        project.model("risk").predict(NEW.T, samples=SHEET[::-1]),
        load_model(champion(root, "risk").source).predict(NEW, params={"samples": sheet}),
    ):
        pd.testing.assert_frame_equal(scored.drop(columns="note"), printed, atol=1e-5)

    pages = (root / "pages/all.html").read_text().split('<div class="patient">')[1:]
    for page, row in zip(pages, printed.itertuples(), strict=True):
        for text in (
            row.sample_id,
            f">{row.survival_5y:.0%}<",
            "200 patients of lab",
            f"The call is {row.call} risk.",
            "<dt>Call:</dt>",
            "version 1",
            "research use only",
        ):
            assert text in page
    assert ".html" in ov(root, "predict", "risk", "new.csv", "--report", "new.csv", fails=True).stderr


def test_watched_samples_are_scored_once_and_outlive_champions_and_caches(root):
    incoming, ids = root / "incoming", list(NEW)
    assert "is no folder" in report(root, "patients/risk")
    incoming.mkdir()
    NEW[ids[:2]].to_csv(incoming / "run.csv")
    SHEET.to_csv(incoming / "run.samples.csv", index=False)
    NEW[ids[2:3]].set_axis(["../<b>x"], axis=1).to_csv(incoming / "odd.csv")
    (incoming / "notes.txt").write_text("To do\n")
    assert {it for it in refreshed(root) if not it.startswith("warehouse/")} == {"risk/new_samples"}
    first = query(root, ROWS)
    assert (list(first.sample_id), set(first.model_version)) == (["../<b>x", *ids[:2]], {1})
    assert 0 < json.loads(first.outputs[1])["survival_5y"] < 1
    assert "<h1>../&lt;b&gt;x</h1>" in report(root, "patients/risk/_b_x")
    assert "notes.txt was not scored" in report(root, "patients/risk")
    assert 'href="patients/risk.html"' in report(root, "index")
    page = report(root, f"patients/risk/{ids[0]}")

    # The file grows, and one of its samples is measured again, under a new champion.
    edit(root / "ov.toml", "max_genes = 20", "max_genes = 5")
    NEW[[ids[0], ids[4], ids[3]]].set_axis([ids[0], ids[1], ids[3]], axis=1).to_csv(incoming / "run.csv")
    refreshed(root)
    second = query(root, ROWS)
    pd.testing.assert_frame_equal(second[:3], first)
    assert second[["sample_id", "model_version"]][3:].to_numpy().tolist() == [[ids[1], 2], [ids[3], 2]]

    for lost in ("incoming", "reports/patients", ".ov/published/patients"):
        shutil.rmtree(root / lost)
    edit(root / "ov.toml", 'watch = "incoming"', "")
    assert {it for it in refreshed(root) if not it.startswith("warehouse/")} == {"risk/new_samples"}
    pd.testing.assert_frame_equal(query(root, ROWS), second)
    assert report(root, f"patients/risk/{ids[0]}") == page
    assert not not_fresh(root)

    edit(root / "ov.toml", "folds = 3", 'folds = 3\nwatch = "."')
    assert "own results" in next(iter(refresh(root).failed.values()))
    edit(root / "ov.toml", 'watch = "."', "")
