import mlflow.pyfunc
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.exports.export import export_results
from ov_assets_tests.projects import BIOLOGY, champion, edit, query, refresh, refreshed, report, value, write_cohort
from ov_assets_tests.studies.imaging.patients import simulate

pytestmark = pytest.mark.slow
GENE = BIOLOGY.markers.index[0]
STUDY = """[studies.mri]
kind = "imaging"
train = "lab"
positive = "malignant"
negative = "borderline"
classifiers = "svm"
folds = 2
repeats = 1
tuning_folds = 2
"""


def declare(root, name, n, seed):
    """A marker has a gene's name, as AFP has."""
    sheet, rows = simulate(name, n, effect=3, seed=seed, scanners=["GE"])
    sheet = sheet.rename(columns={"HE4": GENE})
    features = rows[rows.region == "tumour"].pivot(index="sample_id", columns="feature", values="value")
    sheet.to_csv(root / f"{name}.csv", index=False)
    features.to_csv(root / f"{name}_features.csv")
    toml = f'[cohorts.{name}]\nsamples = "{name}.csv"\nradiomics = "{name}_features.csv"\n'
    return toml, sheet.join(features, on="sample_id")


def test_a_model_is_frozen_validated_served_and_exported_and_its_panel_is_no_genes(tmp_path):
    (lab, _), (other, patients) = declare(tmp_path, "lab", 40, 0), declare(tmp_path, "other", 20, 1)
    (tmp_path / "ov.toml").write_text(f'{write_cohort(tmp_path, "genes")}\n{lab}{other}{STUDY}markers = "{GENE}"\n')
    refreshed(tmp_path)
    edit(tmp_path / "ov.toml", 'train = "lab"', 'train = "lab"\nvalidate = "other"\nfreeze = 1')
    assert "mri/nested_validation" not in refreshed(tmp_path)
    summary = query(tmp_path, "FROM study_summary").iloc[0]
    assert (summary.protocol, summary.panel.split(", ")[0]) == ("external", GENE)
    assert summary.value > 0.85
    assert 'download="nomogram.svg"' in report(tmp_path, "mri")
    assert "with an external AUC" in report(tmp_path, "index")

    served = mlflow.pyfunc.load_model(champion(tmp_path, "mri").source).predict(patients)
    stored = query(tmp_path, "FROM predictions WHERE model = 'final' AND protocol = 'external' ORDER BY sample_id")
    columns = ["sample_id", "score", "call"]
    pd.testing.assert_frame_equal(served[columns], stored[columns], check_dtype=False, atol=1e-6)

    project = open_project(tmp_path)
    assert project.gene(GENE).panels.empty
    assert value(tmp_path, "SELECT count(*) FROM panel_genes") == 0
    export_results(project.folder, tmp_path / "mri.xlsx", ["mri"])
    with pd.ExcelFile(tmp_path / "mri.xlsx", engine="calamine") as workbook:
        assert {"risk_terms", "markers", "decision_curves"} <= set(workbook.sheet_names)


def test_too_few_patients_are_an_error_and_their_features_are_published(tmp_path):
    (tmp_path / "ov.toml").write_text(declare(tmp_path, "lab", 8, 0)[0] + STUDY)
    assert list(map(str, refresh(tmp_path).failed)) == ["mri/training_patients"]
    assert value(tmp_path, "SELECT count(*) FROM radiomics") == 8 * 30


def test_he4_on_real_patients_and_radiomics_on_real_tumours(tmp_path, reference_data):
    folder = reference_data / "imaging"
    (tmp_path / "ov.toml").write_text(f"""
        [cohorts.lu]
        samples = "{folder}/clinical/lu2020_supplementary_data_1.xlsx"
        fields = {{ diagnosis = "TYPE" }}
        [cohorts.lipo]
        radiomics = "{folder}/features/WORC-Lipo_mri.csv.gz"
        fields = {{ diagnosis = "Target" }}
        [studies]
        he4 = {{ kind = "imaging", train = "lu", positive = 0, negative = 1, markers = "HE4" }}
        mri = {{ kind = "imaging", train = "lipo", positive = 1, negative = 0, classifiers = "logistic_regression" }}
        """)
    refreshed(tmp_path)
    areas = query(tmp_path, "FROM study_summary").set_index("study").value
    assert areas["he4"] == pytest.approx(0.90, abs=0.02)
    assert 0.75 < areas["mri"] < 0.95
