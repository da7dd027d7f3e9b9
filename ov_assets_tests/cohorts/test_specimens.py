import pytest

from ov_assets.cohorts.clinical.specimens import type_of_diagnosis, why_not_primary
from ov_assets.errors import InputError
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import load, write

WORDS = {
    "primary": "Tumor; Primary solid Tumor; HGSOC; high-grade serous carcinoma, stage IIIC; non-metastatic cancer; T; "
    "Primary; primary ovarian; cancer (+); primary tumor cells; surface epithelial carcinoma",
    "normal": "paracancerous tissue; no cancer; non-tumor; NonTumour; adjacentnormal; cancer-free; peritumoral; "
    "tumor-adjacent; no evidence of malignancy; negative for carcinoma; non-malignant; Healthy control; N; "
    "cancer (-); primary ovarian surface epithelial cells; Primary fallopian tube epithelial cells",
    "benign": "benign tumor; serous cystadenoma; endometriosis",
    "borderline": "serous borderline tumour; LMP; tumor of low malignant potential",
    "metastatic": "Metastatic; omental metastasis; ascites",
    "recurrent": "Recurrent Tumor; Ovarian cancer relapse",
    "stroma": "tumor stroma; cancer-associated fibroblasts",
    "precursor": "precancerous lesion; carcinoma in situ",
    None: "tumour margin; suspected cancer; tissue near carcinoma; abnormal; Gewebe; 1; tumor-educated platelets; "
    "tumor -; cancer-; tumor?; malignant: 0; primary cells",
}


@pytest.mark.parametrize("kind", WORDS)
def test_what_words_say(kind):
    words = WORDS[kind].split("; ")
    assert {word: type_of_diagnosis(word) for word in words} == dict.fromkeys(words, kind)


def kept(folder, text, diagnoses=None, **keys):
    reasons = why_not_primary(load(folder, samples=write(folder, "s.csv", text), **keys).samples, "lab", diagnoses)
    return "".join(reasons.index[reasons.isna()])


def test_an_unknown_word_is_refused_with_both_lines(tmp_path):
    text = "id,diagnosis\nA,tumor\nB,tumor margin\nC,normal\n"
    with pytest.raises(InputError, match="tumor margin") as refusal:
        kept(tmp_path, text)
    assert [kept(tmp_path, text, **line) for line in advised(refusal.value)] == ["A", "AB"]
    with pytest.raises(InputError, match="not clear"):
        kept(tmp_path, "id,diagnosis\nA,Gewebe\nB,normal\n")


SHEET = "id,sample_type,arm\nA,tumor,x\nB,borderline,x\nC,metastatic,x\nD,tumor,y\n"


@pytest.mark.parametrize(
    ("fields", "diagnoses", "expected"),
    [
        ({"diagnosis": "arm"}, None, "AD"),
        ({"diagnosis": "arm"}, ["x"], "A"),
        ({"diagnosis": {"column": "arm", "values": {"x": "tumor", "y": "tumor"}}}, None, "AD"),
        ({"diagnosis": {"column": "sample_type", "patterns": {".*": "cancer"}}}, None, "AD"),
        ({}, ["tumor", "borderline"], "ABD"),
        ({"diagnosis": "arm", "specimen_type": False}, ["x"], "ABC"),
    ],
)
def test_remapping_the_diagnosis_lets_no_other_specimen_in(tmp_path, fields, diagnoses, expected):
    assert kept(tmp_path, SHEET, diagnoses, fields=fields) == expected


def test_a_patients_diagnosis_does_not_make_her_normal_tissue_a_tumour(tmp_path):
    assert kept(tmp_path, "id,diagnosis,tissue\nA,HGSOC,ovary\nB,HGSOC,adjacent normal\nC,HGSOC,metastasis\n") == "A"


@pytest.mark.parametrize("header", ["Final diagnosis", "pathology", "Tumor/Normal", "Befund"])
def test_a_column_of_specimen_types_is_known_by_its_values(tmp_path, header):
    text = f"id,{header}\nA,tumor\nB,normal\nC,borderline\nD,metastasis\nE,serous carcinoma\n"
    assert kept(tmp_path, text) == "AE"
    assert kept(tmp_path, text, fields={"specimen_type": False}) == "ABCDE"
    with pytest.raises(InputError, match="tumor margin"):
        kept(tmp_path, text + "F,tumor margin\n")


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("state", "with tumor", "tumor free"),
        ("Cause of death", "cancer", "non-cancer"),
        ("Peritoneal cytology", "malignant", "benign"),
        ("Frozen section", "carcinoma", "borderline"),
        ("new_tumor_event_type", "primary tumor", "metastatic"),
    ],
)
def test_the_same_words_may_be_of_something_else(tmp_path, header, one, other):
    assert kept(tmp_path, f"id,{header}\nA,{one}\nB,{other}\n") == "AB"


def test_a_column_that_is_known_by_its_values_yields_to_another_sheets_diagnosis(tmp_path):
    sheets = [
        write(tmp_path, "a.csv", "id,pathology\nA,tumor\nB,normal\n"),
        write(tmp_path, "b.csv", "id,diagnosis\nA,HGSOC\nB,healthy\n"),
    ]
    assert load(tmp_path, samples=sheets).samples["diagnosis"].tolist() == ["HGSOC", "healthy"]
