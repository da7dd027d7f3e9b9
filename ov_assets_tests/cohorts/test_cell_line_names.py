import pandas as pd
import pytest

from ov_assets.cohorts.clinical.cell_line_names import match_lines
from ov_assets.errors import InputError


def matched(names, others):
    return match_lines(names, others, "matrix.tsv", "drugs.csv")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("NIH:OVCAR-3", "NIHOVCAR3_OVARY"),
        ("OVCAR3", "NIH:OVCAR-3"),
        ("ovcar 3", "NIHOVCAR3_OVARY"),
        ("X59M_OVARY", "59M"),
        ("H460", "NCI-H460"),
        ("OPM-2", "OPM2_HAEMATOPOIETIC_AND_LYMPHOID_TISSUE"),
    ],
)
def test_spellings_of_one_line_match(name, other):
    assert matched([name, "A2780"], [other, "ES-2"]) == {name: other}


@pytest.mark.parametrize(
    ("name", "other"),
    [("A2780_CIS", "A2780"), ("HEY", "Hey-A8"), ("TT_THYROID", "TT_OESOPHAGUS"), ("-", "?"), ("OV7", "OV17R")],
)
def test_different_lines_do_not(name, other):
    assert matched([name], [other]) == {}


@pytest.mark.parametrize(
    ("names", "others"),
    [
        (["KMH2"], ["KM-H2", "KMH-2"]),
        (["TT"], ["TT", "T.T"]),
        (["TT"], ["TT_THYROID", "TT_OESOPHAGUS"]),
        (["OVCAR3", "NIH:OVCAR-3"], ["NIHOVCAR3_OVARY"]),
    ],
)
def test_collisions_are_refused(names, others):
    with pytest.raises(InputError, match=r"collide.*matrix\.tsv.*drugs\.csv"):
        matched(names, others)


def test_alike_names_match_when_nothing_is_in_doubt():
    assert matched(["TT", "T.T"], ["T.T", "TT"]) == {"TT": "TT", "T.T": "T.T"}
    assert matched(["TT_THYROID"], ["TT_OESOPHAGUS", "TT_THYROID"]) == {"TT_THYROID": "TT_THYROID"}
    assert matched(["ES2"], ["ES-2", "KM-H2", "KMH-2"]) == {"ES2": "ES-2"}


def test_both_names_of_every_line_in_ccle_match(reference_data):
    lines = pd.read_csv(reference_data / "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz", usecols=[0, 1])
    assert matched(*(lines[column] for column in lines)) == dict(lines.to_numpy())
