from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ov_assets.cohorts.assembly import cohort_sheets
from ov_assets.cohorts.clinical.other_columns import read_columns
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.imaging.markers import read_markers
from ov_assets.studies.imaging.new_patients import score_sheet
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets_tests.studies.imaging.patients import run, simulate


def read(folder, text, *names):
    (folder / "serum.csv").write_text(text, encoding="utf-8-sig")
    sheets = cohort_sheets(folder, CohortSettings(samples="serum.csv"), None, None)[0]
    samples = pd.DataFrame({"cohort": "lab", "sample_id": sheets[0].rows.index})
    columns = read_columns({"lab": sheets}, names, "ov.toml")
    return *read_markers(samples, names, columns), columns.of(samples, names[0])


def column(cells):
    return "id;x\n" + "".join(f"P{row};{cell}\n" for row, cell in enumerate(cells))


def test_limits_are_kept_and_nd_is_not_zero(tmp_path):
    text = "patient;CA125 (U/mL);HE4 (pmol/L)\n01;12,5;<20\n02;≥ 4000;88,1\n03;2,5E+02;n.d.\n"
    values, about, _ = read(tmp_path, text, "CA125 (U/mL)", "HE4 (pmol/L)")
    np.testing.assert_array_equal(values, [[12.5, 20], [4000, 88.1], [250, np.nan]])
    limits = about.table("markers").dropna(subset="censoring")
    assert limits[["sample_id", "censoring"]].to_numpy().tolist() == [["02", "above"], ["01", "below"]]
    assert [each.sample_id for each in about.findings if '"n.d."' in each.message] == ["03"]


def test_a_marker_is_found_before_its_unit_and_two_units_are_refused(tmp_path):
    values, about, _ = read(tmp_path, "id;HE4 [pmol/L];CA125 (at relapse)\nP1;20;3\nP2;88,1;4\n", "HE4")
    assert (values.HE4.tolist(), set(about.table("markers").unit)) == ([20, 88.1], {"pmol/L"})
    with pytest.raises(InputError, match='no sample sheet has a column "CA125"'):
        read(tmp_path, "id;CA125 (at relapse)\nP1;20\n", "CA125")
    sheets = {}
    for name, unit in (("a", "pmol/L"), ("b", "ng/mL")):
        (tmp_path / name).write_text(f"id,HE4 ({unit})\nP1,20\n")
        sheets[name] = cohort_sheets(tmp_path, CohortSettings(samples=name), None, None)[0]
    with pytest.raises(InputError, match=r'"HE4" comes in pmol/L.*ng/mL'):
        read_columns(sheets, ["HE4"], "ov.toml")


def test_a_new_patients_marker_is_read_as_the_cohorts_were(tmp_path):
    sheet, rows = simulate(n=30, scanners=["GE"])
    evaluation = ("nested_validation", "scanner_left_out", "as_published")
    outputs = run(tmp_path, (sheet.rename(columns={"HE4": "HE4 (pmol/L)"}), rows[:0]), without=evaluation)
    whole = replace(outputs["model"], tables=outputs["whole"].tables)

    def score(text):
        (tmp_path / "new.csv").write_text(text)
        return score_sheet(whole, tmp_path, str(tmp_path / "new.csv"), CohortSettings(samples="x"), Origin())[0].score[
            0
        ]

    assert score("id;HE4 (pmol/l)\nP1;120,5\n") == score("id,HE4\nP0,120.5\nP2,>9\nP3,n.d.\n")
    assert score("id;HE4\nP1;1,200\n") == score("id,HE4\nP1,1.2\n")
    with pytest.raises(InputError, match="could have decimals or thousands"):
        score("id;HE4\nP1;1.200\n")
    with pytest.raises(InputError, match=r"pmol/L.*ng/mL"):
        score("id,HE4 (ng/mL)\nP1,3\n")


def test_a_limit_alone_can_tell_the_decimal_mark(tmp_path):
    assert read(tmp_path, column(["<0,5", "1,234", "700"]), "x")[0].x.tolist() == [0.5, 1.234, 700]
    with pytest.raises(InputError, match=r'">1,234" \(P0\) could have decimals or thousands'):
        read(tmp_path, column([">1,234", "700"]), "x")


def test_groups_that_look_like_limits_stay_groups(tmp_path):
    values, _, covariate = read(tmp_path, column(["0", "<1", ">1"]), "x")
    assert values.x.tolist() == covariate.tolist() == ["0", "<1", ">1"]


def test_a_covariate_of_amounts_takes_limits_too(tmp_path):
    np.testing.assert_array_equal(read(tmp_path, column([*range(10), ">89", "n.d."]), "x")[2], [*range(10), 89, np.nan])


def test_stray_words_are_refused_and_a_column_of_names_is_not_shown(tmp_path):
    with pytest.raises(InputError, match=r'"haemolysed" \(lab, P20\)'):
        read(tmp_path, column([*range(20), "haemolysed"]), "x")
    with pytest.raises(InputError, match=r"has 12 cells that are no numbers\. A marker"):
        read(tmp_path, column(f"Name {letter}" for letter in "abcdefghijkl"), "x")


def test_one_marker_alone_keeps_its_own_auc(tmp_path):
    sheet, rows = simulate(marker=2, scanners=["GE"])
    whole = run(tmp_path, (sheet, rows[:0]))["whole"]
    expected = roc_auc_score(sheet.diagnosis == "malignant", sheet.HE4)
    assert whole.overall("nested").value["auc"] == pytest.approx(expected, abs=0.02)
    assert set(whole.table("performance").model) == {"final", "markers"}


def test_a_marker_that_only_one_class_has_is_left_out_with_a_warning(tmp_path):
    sheet, rows = simulate(n=30)
    sheet["HE4"] = sheet.HE4.where(sheet.diagnosis == "malignant")
    model = run(tmp_path, (sheet, rows), without=("nested_validation", "scanner_left_out", "as_published"))["model"]
    assert "HE4" not in model.panel
    assert [finding.kind for finding in model.findings] == ["unused_markers"]
