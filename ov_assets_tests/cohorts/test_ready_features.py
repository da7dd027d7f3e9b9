import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.ready_features import ready_features
from ov_assets.cohorts.assembly import assemble_cohort, cohort_sheets
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings

FEATURES = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 2)).round(3), columns=["roughness", "volume"])
IDS = [f"P{number}" for number in range(6)]


def read(root, **keys):
    settings = CohortSettings(**{"radiomics": "features.csv"} | keys)
    sheet = cohort_sheets(root, settings, None, None)[0][-1]
    return assemble_cohort(root, "lab", settings, None), ready_features(sheet, settings)[0]


@pytest.mark.parametrize(
    ("name", "shape", "cases"), [("WORC-Lipo_mri", (114, 1015), 57), ("Lu2019_ovarian_ct_pfs", (75, 657), 55)]
)
def test_a_real_table_holds_its_own_labels(reference_data, name, shape, cases):
    path = f"imaging/features/{name}.csv.gz"
    cohort, features = read(reference_data, radiomics=path, fields={"diagnosis": "Target"})
    written = pd.read_csv(reference_data / path, dtype={"ID": str}).set_index("ID").drop(columns="Target")
    assert features.shape == shape
    pd.testing.assert_frame_equal(features, written, check_names=False)
    assert (cohort.samples.diagnosis == "1").sum() == cases


def test_no_label_outcome_or_id_becomes_a_feature(tmp_path):
    others = {"Target": [0, 1, 2] * 2, "malignant": [0, 1] * 3, "os_days": range(6), "age": range(40, 46), "note": "x"}
    others |= {"tidied_pfs_ct_days": range(100, 106), "CRS": [1, 2, 3] * 2}
    FEATURES.assign(ID=IDS, **others).to_csv(tmp_path / "features.csv")
    pd.DataFrame({"sample_id": IDS[::-1][:5], "diagnosis": list("ababa")}).to_csv(tmp_path / "sheet.csv", index=False)
    cohort, features = read(tmp_path, samples="sheet.csv")
    assert features.to_dict() == FEATURES.set_axis(IDS).iloc[1:].to_dict()
    assert cohort.samples.age["P5"] == 45
    assert any("no sample of the sheet" in finding.message for finding in cohort.findings)


def test_a_table_from_a_german_spreadsheet_gives_the_same(tmp_path):
    FEATURES.assign(ID=IDS).to_csv(tmp_path / "features.csv", sep=";", decimal=",", index=False)
    assert read(tmp_path)[1].to_dict() == FEATURES.set_axis(IDS).to_dict()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FEATURES.assign(ID=["P1", *IDS[1:]]), "several rows for P1"),
        (FEATURES.assign(ID=IDS, volume=[1.5, "failed", 2, 3, 4, 5]), 'line 3, column "volume" holds text'),
        (pd.DataFrame({"ID": IDS, "Target": [0, 1] * 3}), "holds no features"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, table, message):
    table.to_csv(tmp_path / "features.csv", index=False)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_a_feature_does_not_stand_in_for_the_ids(tmp_path):
    FEATURES.add_prefix("original_shape_").to_csv(tmp_path / "features.csv", index=False)
    with pytest.raises(InputError, match="begins with a feature, and no column has ids"):
        read(tmp_path)
