import pandas as pd
import pytest

from ov_assets.cohorts.clinical.new_sheets import read_covariates
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import FieldMapping

NAMES = ["age", "Stage", "debulking", "CA125"]
SHEET = """Sample ID;Age at diagnosis;FIGO stage;Residual disease;ca125 (U/mL);status;OS
s-2;71,5;IV;suboptimal;>5000;1;12
s-1;58;Stage IIIC;optimal;35;2;30
other;60;II;optimal;12;1;4
"""


@pytest.fixture
def read(tmp_path):
    def read(text, ids, names=NAMES, **keys):
        (tmp_path / "sheet.csv").write_text(text)
        return read_covariates(tmp_path / "sheet.csv", ids, names, **keys)

    return read


def test_a_sheet_is_read_as_a_cohorts_in_the_order_of_the_samples(read):
    found = read(SHEET, ["S.1", "s-2", "s-3"], [*NAMES[:3], "site"])
    assert found.values.loc[:1, ["age", "stage", "debulking"]].to_numpy().tolist() == [
        [58, 3, "optimal"],
        [71.5, 4, "suboptimal"],
    ]
    assert found.values.site.isna().all()
    assert found.values.os_days.isna().all()
    assert found.notes.tolist() == ["", "", "The sample sheet has no row for it."]


def test_one_patient_and_a_data_frame_give_the_same(read):
    frame = pd.DataFrame({"age": [58.0], "stage": ["IIIC"], "debulking": ["Optimal"], "CA125": [35]}, ["s-1"])
    expected = read(SHEET, ["s-1"]).values
    assert expected.CA125.item() == 35
    for given in (frame, frame.reset_index(names="id")):
        pd.testing.assert_frame_equal(read_covariates(given, ["s-1"], NAMES).values, expected)


def test_a_cell_that_cannot_be_read_is_named(read):
    found = read("id,age,stage\na,650,III\nb,60,late-ish\nc,,IV\n", list("abc"))
    assert found.notes.tolist() == [
        'In the sample sheet, age "650" cannot be read.',
        'In the sample sheet, Stage "late-ish" cannot be read.',
        "",
    ]


def test_cohorts_lines_apply_and_two_readings_are_refused(read):
    def coded(first, second):
        return {"debulking": FieldMapping(column="resid", values={"0": first, "1": second})}

    mappings, text = {"a": coded("optimal", "suboptimal")}, "id,resid\nx,1\n"
    assert read(text, ["x"], mappings=mappings).values.debulking.item() == "suboptimal"
    mappings["b"] = coded("suboptimal", "optimal")
    with pytest.raises(InputError, match="suboptimal if read as in cohort a and optimal if read as in cohort b"):
        read(text, ["x"], mappings=mappings)
    assert read(text, ["x"], mappings=mappings, reference="b").values.debulking.item() == "optimal"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,height\nx,170\n", "none of the model's covariates"),
        ("id,age\ny,60\n", "matches no sample"),
        ("id,age\nx,60\nx,70\n", "several rows"),
    ],
)
def test_a_sheet_that_gives_nothing_or_two_answers_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ["x"])
