"""Scans in a project: what a change costs, what is published, and what never leaves."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ov_assets.api import open_project
from ov_assets.demo.scans import Protocol, write_patients
from ov_assets.errors import InputError
from ov_assets.orchestration.check import check_project
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.studies.imaging import patient
from ov_assets_tests.projects import not_fresh, query, refresh, refreshed, report, value
from ov_assets_tests.sources.scans.written import SECRET, image, mask, save, save_series

pytestmark = pytest.mark.slow
TINY = Protocol((8, 20, 20), (3.0, 2.0, 2.0), (12, 15))
CONFIG = """
[cohorts.lab]
samples = "data/lab.csv"

[studies.mri]
kind = "imaging"
repeats = 1
train = "lab"
positive = "malignant"
negative = "borderline"
bias_correction = false
spacing = 2
filters = []
"""
MODEL = 'markers = "HE4"\nclassifiers = "logistic_regression"\nfolds = 2\ntuning_folds = 2\n'


@pytest.fixture
def extractions(monkeypatch):
    calls, measure = [], patient.measure
    monkeypatch.setattr(patient, "measure", lambda *given: calls.append(1) or measure(*given))

    def since_last():
        count = len(calls)
        calls.clear()
        return count

    return since_last


def with_dicom(root, sheet):
    folder = root / "data" / SECRET
    save_series(image(), folder)
    save(mask(), folder.with_suffix(".nii"))
    row = {"sample_id": "dicom", "diagnosis": "malignant", "image": SECRET, "mask": f"{SECRET}.nii"}
    lost = row | {"sample_id": "lost", "image": f"{SECRET}/nothing"}
    return pd.concat([pd.DataFrame([row, lost]).assign(batch="scanner_a"), sheet])


def test_each_patient_is_extracted_once_and_published_without_a_model(tmp_path, extractions):
    sheet = with_dicom(tmp_path, write_patients(tmp_path / "data", "lab", 2, protocol=TINY))
    sheet[:-1].to_csv(tmp_path / "data/lab.csv", index=False)
    (tmp_path / "ov.toml").write_text(CONFIG)
    assert any("lost: " in it.message for it in check_project(open_folder(tmp_path), lambda _: None).warnings)
    assert not (tmp_path / ".ov").exists()

    def cost():
        assert Key("mri", "model") not in refresh(tmp_path).computed
        assert not {"lab/scans", "mri/training_features", "mri/features_published"} & set(not_fresh(tmp_path))
        return extractions()

    def masks():
        return sorted(path.name.partition(".")[0] for path in (tmp_path / "habitats/mri/lab").iterdir())

    assert cost() == 2
    assert value(tmp_path, "SELECT count(DISTINCT sample_id) FROM radiomics WHERE study = 'mri'") == 2
    assert value(tmp_path, "SELECT sample_id FROM findings WHERE kind = 'unusable_scan'") == "lost"
    page = (tmp_path / "reports/features/mri.html").read_text()
    assert "training_overlays.svg" in page
    assert "features of 2 samples. Read the warnings on 1 sample." in page
    assert SECRET not in page
    assert 'href="features/mri.html"' in (tmp_path / "reports/index.html").read_text()

    sheet.to_csv(tmp_path / "data/lab.csv", index=False)
    listed = build_graph(load_project(open_folder(tmp_path)))[Key("lab", "scans")].listed()
    assert tmp_path / "data" / sheet.image.iloc[-1] in listed, "The sensor waits for a new patient's files."
    (tmp_path / "ov.toml").write_text(CONFIG + "seed = 3\n")
    os.utime(tmp_path / "data" / SECRET / "IM0")
    assert cost() == 1
    assert masks() == ["dicom", "lab_001", "lab_002"]

    save_series(image(seed=1), tmp_path / "data" / SECRET)
    assert not_fresh(tmp_path)["lab/scans"].state == "stale"
    sheet[:-1].to_csv(tmp_path / "data/lab.csv", index=False)
    assert cost() == 1
    assert len(list((tmp_path / ".ov/cache").iterdir())) == len(masks()) == 2

    shutil.rmtree(tmp_path / "habitats")
    (tmp_path / "ov.toml").write_text(CONFIG)
    next((tmp_path / ".ov/cache").iterdir()).write_bytes(b"PK")
    assert (cost(), masks()) == (1, ["dicom", "lab_001"])


def test_a_model_of_scans_scores_new_ones_with_its_own_settings(tmp_path, extractions):
    sheet = with_dicom(tmp_path, write_patients(tmp_path / "data", "lab", 12, protocol=TINY))
    sheet.to_csv(tmp_path / "data/lab.csv", index=False)
    (tmp_path / "ov.toml").write_text(CONFIG + MODEL)
    refreshed(tmp_path)
    assert "habitats/STUDY/COHORT" in report(tmp_path, "mri")
    tracked = [path for path in (tmp_path / ".ov/artifacts").rglob("*") if path.is_file()]
    assert tracked
    assert not any("overlays" in path.name for path in tracked)
    for path in [*tracked, tmp_path / ".ov/mlflow.db", *(tmp_path / "reports").rglob("*.html")]:
        assert SECRET.encode() not in path.read_bytes(), path

    new = pd.concat([sheet[:4], sheet[4:5].assign(image="", mask="")]).drop(columns="diagnosis")
    new.to_csv(tmp_path / "data/new.csv", index=False, sep=";")
    write_patients(tmp_path / "data", "other", 4, seed=1, protocol=TINY)
    changed = CONFIG.replace("spacing = 2", "spacing = 3\nfreeze = 1\nvalidate = 'other'")
    (tmp_path / "ov.toml").write_text(changed + MODEL + '[cohorts.other]\nsamples = "data/other.csv"\n')
    project = open_project(tmp_path)
    scored = project.predict("mri", tmp_path / "data/new.csv").set_index("sample_id")
    trained = project.table("predictions", model="final", protocol="training").set_index("sample_id").score
    usable = ["dicom", "lab_001", "lab_002"]
    assert list(scored.score[usable]) == pytest.approx(list(trained[usable]))
    assert list(scored.score.isna()) == [False, True, False, False, False]
    weights, patient = project.table("risk_terms").set_index("term"), scored.loc["lab_001"]
    he4 = float(sheet.HE4[sheet.sample_id == "lab_001"].item())
    terms = [1, np.log2(he4) if "log2" in weights.form["HE4"] else he4, patient.radiomics_score]
    assert expit(weights.coefficient[["(intercept)", "HE4", "Radiomics score"]] @ terms) == pytest.approx(patient.score)
    assert scored.radiomics_score[["lost", "lab_003"]].isna().all()
    assert scored.note["lost"].startswith("lost: ")
    assert "markers alone" in scored.note["lab_003"]

    extractions()
    refreshed(tmp_path)
    assert extractions() == 4
    external = project.table("predictions", model="final", protocol="external").score
    assert list(project.predict("mri", tmp_path / "data/other.csv").score) == pytest.approx(list(external))
    counts = query(tmp_path, "SELECT count(*) AS n FROM radiomics GROUP BY sample_id").n
    assert (len(counts), counts.max()) == (17, 3 * 107 + 4)
    assert len(list((tmp_path / "habitats").rglob("*.nii.gz"))) == 17

    pd.concat([new, new]).to_csv(tmp_path / "data/new.csv", index=False)
    with pytest.raises(InputError, match="several rows"):
        project.predict("mri", tmp_path / "data/new.csv")
