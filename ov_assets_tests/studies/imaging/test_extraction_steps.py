from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.scans import Scans, listed_scans, survey
from ov_assets.cohorts.assembly import assemble_cohort, cohort_sheets
from ov_assets.demo.scans import write_patients
from ov_assets.errors import InputError
from ov_assets.methods.evaluation.icc import icc
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.core.samples import labelled_samples
from ov_assets.studies.core.settings import TwoClassSettings
from ov_assets.studies.imaging.extraction_settings import ExtractionSettings
from ov_assets.studies.imaging.extraction_steps import training_features, validation_features
from ov_assets.studies.imaging.same_scans import one_patient_a_scan, without_training_scans
from ov_assets.studies.imaging.scan_section import extraction_text, scan_section
from ov_assets.studies.workspace import Workspace
from ov_assets_tests.advice import advised
from ov_assets_tests.sources.scans.written import SECRET, image, mask, save, save_series


class Settings(ExtractionSettings, TwoClassSettings):
    pass


SETTINGS = Settings(
    kind="imaging", train="lab", positive="malignant", negative="borderline", filters=[], bias_correction=False
)


@dataclass(frozen=True)
class Memory(Workspace):
    kept: dict = field(default_factory=dict)

    def get(self, key):
        return self.kept.get(key)

    def put(self, key, content):
        self.kept[key] = content


def cohort_of(root, sheet, name="lab", **keys):
    sheet.to_csv(root / "data" / f"{name}.csv", index=False)
    settings = CohortSettings(samples=f"data/{name}.csv", **keys)
    files, findings = listed_scans(root, cohort_sheets(root, settings, None, None)[0][0], settings)
    return [assemble_cohort(root, name, settings, None)], [Scans(name, files, findings=findings)]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    return Memory(root), write_patients(root / "data", "lab", 7, read_twice=6)


def test_features_are_kept_if_two_readers_agree_on_the_studys_patients(lab):
    workspace, sheet = lab
    sheet = sheet.assign(diagnosis=sheet.diagnosis.mask(sheet.index == 0, "benign"))
    found = training_features(*cohort_of(workspace.root, sheet), SETTINGS, workspace)
    assert found.radiomics.sample_id.nunique() == len(found.files) == 7
    assert list(found.radiomics.region.unique()) == ["tumour", "habitat_1", "habitat_2"]

    others = sheet[1:6].assign(mask=sheet.second_mask).drop(columns="second_mask")
    second = validation_features(*cohort_of(workspace.root, others), SETTINGS, workspace).radiomics
    wide = [rows.pivot_table("value", "sample_id", ["region", "feature"]) for rows in (found.radiomics, second)]
    expected = wide[1].columns[icc(wide[0].reindex_like(wide[1]), wide[1]) >= 0.75]
    kept = found.table("reader_agreement", is_kept=True)
    assert set(zip(kept.region, kept.feature, strict=True)) == set(expected)
    pd.testing.assert_frame_equal(found.second, second, check_like=True)
    assert 50 < len(expected) < wide[0].shape[1]
    assert f"5 training patients, the {len(expected)} features" in extraction_text(found, SETTINGS)
    assert len(scan_section(found)[0].blocks) == 6

    few = training_features(*cohort_of(workspace.root, sheet[:4]), SETTINGS, workspace)
    assert few.table("reader_agreement").empty
    assert "Only 3 training patients" in few.findings[0].message


def test_a_bad_patient_is_named_and_stops_no_other(lab):
    workspace, sheet = lab
    (folder := workspace.root / SECRET).mkdir()
    save_series(image(), folder / "gap")[3].unlink()
    scan, empty, good = (
        save(image(), folder / "a.nii"),
        save(mask(label=0), folder / "b.nii"),
        save(mask(), folder / "c.nii"),
    )
    rows = [
        ("gap", folder / "gap", good, ""),
        ("lost", f"{SECRET}/lost.nii", good, ""),
        ("blank", scan, "", ""),
        ("empty", scan, empty, ""),
        ("../from the project", f"{SECRET}\\a.nii", f'"{good}"', empty),
    ]
    sheet = pd.concat([pd.DataFrame(rows, columns=["sample_id", "image", "mask", "second_mask"]), sheet[:2]])
    cohorts, scans = cohort_of(workspace.root, sheet)
    found = training_features(cohorts, scans, SETTINGS, workspace)
    assert list(found.radiomics.sample_id.unique()) == ["../from the project", "lab_001", "lab_002"]
    assert "habitats/{study}/lab/..%2Ffrom the project.nii.gz" in found.files
    faults = {it.sample_id: it.message for it in found.findings if it.kind == "unusable_scan"}
    assert sorted(faults) == sorted(row[0] for row in rows)
    assert all(text.startswith(f"{sample}: ") and SECRET not in text for sample, text in faults.items())
    checked = scans[0].findings + survey(workspace.root, scans[0])
    assert {it.sample_id: it.message for it in checked if it.kind == "unusable_scan"} == faults


def test_paths_come_from_any_column_and_a_doubtful_one_is_not_guessed(lab):
    workspace, sheet = lab
    for folder in (workspace.root, workspace.root / "data"):
        save(image(), folder / "twice.nii")
    named = pd.DataFrame({"ID": ["a", "b"], "T1": ["twice.nii", sheet.image[0]], "Mask file": sheet["mask"][:2]})
    scans = cohort_of(workspace.root, named, fields={"image": "T1"})[1][0]
    assert scans.files.image.to_dict() == {"b": "data/lab/lab_001_image.nii.gz"}
    assert "Write it in full" in scans.findings[0].message
    with pytest.raises(InputError, match="none for the image") as refusal:
        cohort_of(workspace.root, named)
    assert advised(refusal.value) == [{"fields": {"image": "T1"}}]
    with pytest.raises(InputError, match="holds paths, and no column has ids"):
        cohort_of(workspace.root, sheet[["image", "mask", "diagnosis"]])
    save(image(), workspace.root / "\u00e9.nii")
    assert list(cohort_of(workspace.root, sheet[:1].assign(image="e\u0301.nii"))[1][0].files.image) == ["\u00e9.nii"]


def test_a_scan_that_is_listed_twice_is_one_patient(lab):
    workspace, sheet = lab
    sheet = sheet.drop(columns="second_mask")
    train, scans = cohort_of(workspace.root, pd.concat([sheet[:4], sheet[1:2].assign(sample_id="again")]))
    training = training_features(train, scans, SETTINGS, workspace)
    assert [it.sample_id for it in training.findings if it.kind == "repeated_scan"] == ["lab_002", "again"]
    assert list(one_patient_a_scan(labelled_samples(train, SETTINGS).samples, training.table("scans")).patient) == [
        0,
        1,
        2,
        3,
        1,
    ]

    others, scans = cohort_of(
        workspace.root, sheet[3:].assign(sample_id=list("wxyz"), patient_id=list("aabc")), "other"
    )
    validation = validation_features(others, scans, SETTINGS, workspace)
    samples = labelled_samples(others, SETTINGS).samples
    rest, findings = without_training_scans(samples, validation.table("scans"), training.table("scans"))
    assert list(rest.sample_id) == ["y", "z"]
    assert [it.message for it in findings] == [
        f"{it} was left out of validation: its patient's scan is in training, as lab_004." for it in "wx"
    ]


def test_a_cohort_may_bring_ready_features_or_markers_alone(lab):
    workspace, sheet = lab
    cohorts, scans = cohort_of(workspace.root, sheet[["sample_id", "diagnosis", "HE4"]])
    found = training_features(cohorts, scans, SETTINGS)
    assert (len(found.radiomics), len(found.second), found.findings, scan_section(found)) == (0, 0, [], [])
    ready = pd.DataFrame(
        np.random.default_rng(0).normal(size=(6, 12))[[0, 1, 2, 3, 4, 5, 0]], sheet.sample_id
    ).add_prefix("f")
    found = training_features(cohorts, [Scans("lab", ready=ready)], SETTINGS)
    assert found.radiomics.set_index(["sample_id", "feature"])["value"].to_dict() == ready.stack().to_dict()
    assert (found.radiomics.feature.nunique(), set(found.radiomics.region)) == (12, {"tumour"})
    assert [it.sample_id for it in found.findings] == ["lab_001", "lab_007"]
