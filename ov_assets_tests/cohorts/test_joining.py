import pytest

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.advice import pasted
from ov_assets_tests.formats import load, log_matrix, messages, write

PATIENTS = "patient,age,os_days,os_event\n1,61,400,1\n2,54,900,0\n3,70,650,0\n"
SPECIMENS = "sample,Patient ID,stage\n1,3,IIIC\n2,3,IIIC\n3,1,IV\n4,2,IA\n"


def sheets(folder, **texts):
    return [write(folder, f"{name}.csv", text) for name, text in texts.items()]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("has_matrix", [True, False])
def test_patients_join_their_specimens_though_both_are_numbered_from_one(tmp_path, order, has_matrix):
    matrix = write(tmp_path, "rna.tsv", log_matrix(40, list("1234"))) if has_matrix else None
    cohort = load(tmp_path, expression=matrix, samples=sheets(tmp_path, a=PATIENTS, b=SPECIMENS)[::order])
    assert cohort.samples.age.to_dict() == {"1": 70, "2": 70, "3": 61, "4": 54}
    assert cohort.samples.patient_id.tolist() == list("3312")
    assert cohort.samples.stage.tolist() == [3, 3, 4, 1]
    assert not [it for it in cohort.findings if it.severity == "warning"]


def test_a_specimen_whose_patient_has_no_row_is_named(tmp_path):
    cohort = load(tmp_path, samples=sheets(tmp_path, a=PATIENTS, b=SPECIMENS + "5,9,II\n6,,II\n"))
    assert cohort.samples.age.isna().tolist() == [False] * 4 + [True] * 2
    assert [it.sample_id for it in cohort.findings if it.severity == "warning"] == ["5", "6"]


def test_sheets_of_the_same_columns_are_parts_of_one(tmp_path):
    cohort = load(tmp_path, samples=sheets(tmp_path, a="id,age\nA,50\nB,\n", b="id,age\nB,60\nC,70\n"))
    assert cohort.samples.age.to_dict() == {"A": 50, "B": 60, "C": 70}
    assert not messages(cohort, "unmatched_samples", "warning")


def test_one_time_in_two_units_is_no_conflict(tmp_path):
    paths = sheets(tmp_path, a="id,os_days,os_event\nA,487,1\nB,100,0\n", b="id,os_months\nA,16\nB,3.3\n")
    assert load(tmp_path, samples=paths).samples.os_days.tolist() == [487, 100]


def test_a_conflict_is_refused_with_its_lines_and_the_choice(tmp_path):
    paths = sheets(tmp_path, a="id,age\nA,50\nB,60\n", b="id,age at diagnosis\nB,48\nA,50\n")
    with pytest.raises(InputError, match=r"a.csv, line 3 and b.csv, line 2: .* B differ in age") as refusal:
        load(tmp_path, samples=paths)
    for choice, age in enumerate([60, 48]):
        keys = pasted(CohortSettings(samples=paths), refusal.value, choice).model_dump(exclude_unset=True)
        assert load(tmp_path, **keys).samples.age["B"] == age


def test_a_sheet_that_shares_no_id_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.csv matches no sample"):
        load(tmp_path, samples=sheets(tmp_path, a="case,age\nX,50\nY,60\n", b=SPECIMENS))


def test_a_cbioportal_patient_file_finds_its_samples_beside_it(tmp_path):
    head = "#Patient\tOther\n#Id\tOther\n#STRING\tSTRING\n#1\t1\n"
    patients = write(tmp_path, "s/data_clinical_patient.txt", head + "PATIENT_ID\tAGE\nP-A\t61\nP-B\t54\n")
    write(tmp_path, "s/data_clinical_sample.txt", head + "PATIENT_ID\tSAMPLE_ID\nP-B\tS0\nP-A\tS1\nP-A\tS2\n")
    cohort = load(tmp_path, expression=write(tmp_path, "rna.tsv", log_matrix(40, 3)), samples=patients)
    assert cohort.samples[["patient_id", "age"]].to_numpy().tolist() == [["P-B", 54], ["P-A", 61], ["P-A", 61]]
