import pytest

from ov_assets.errors import InputError
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import load, log_matrix, write

PEOPLE = [
    ("Name", "Jane Doe", "Erika Mustermann"),
    ("Patient", "Doe", "Mustermann"),
    ("patient_id", '"DOE, JANE"', '"MUSTERMANN, ERIKA"'),
    ("who", "J. Doe", "E. Mustermann"),
    ("Surname", "doe", "mustermann"),
    ("Patient name", "Jane Doe (1960)", "Erika Mustermann (1961)"),
    ("Patient name", "Doe 4410", "Mustermann 4411"),
    ("Patient ID", "Doe", "Mustermann"),
    ("id", "jane doe", "erika mustermann"),
    ("sample", "Jane_Doe", "Erika_Mustermann"),
    ("ID", "Jane.Doe", "Erika.Mustermann"),
    ("who", "JaneDoe", "ErikaMustermann"),
    ("姓名", "张三", "李四"),
    ("MRN", "7001Doe", "7002Mustermann"),
    ("contact", "doe@example.org", "mustermann@example.org"),
]


def assert_private(shown):
    assert "mustermann" not in str(shown).casefold()


@pytest.mark.parametrize(("header", "one", "other"), PEOPLE)
def test_people_never_become_ids(tmp_path, header, one, other):
    with pytest.raises(InputError, match="identify people") as refusal:
        load(tmp_path, samples=write(tmp_path, "s.csv", f"{header},age\n{one},50\n{other},60\n"))
    assert_private(refusal.value)

    coded = write(tmp_path, "s.csv", f"{header},age,tube\n{one},50,OV01\n{other},60,OV02\n")
    cohort = load(tmp_path, samples=coded)
    assert cohort.samples["age"].to_dict() == {"OV01": 50, "OV02": 60}
    assert_private([cohort.samples.to_csv(), cohort.findings])

    with pytest.raises(InputError, match="matches no sample") as refusal:
        load(tmp_path, samples=coded, expression=write(tmp_path, "m.tsv", log_matrix(3, 2)))
    assert_private(refusal.value)


def test_a_patients_name_still_joins_her_samples(tmp_path):
    text = "sample,patient,os_days,dead\nS1,Erika Mustermann,5,1\nS2,Jane Doe,9,0\nS3,erika mustermann,7,1\n"
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", text))
    first, second, third = cohort.samples["patient_id"]
    assert first == third != second
    assert_private([cohort.samples.to_csv(), cohort.findings])


def test_ids_that_only_look_like_names_can_be_confirmed(tmp_path):
    path = write(tmp_path, "s.csv", "name,age\nKuramochi,50\nOvsaho,60\n")
    with pytest.raises(InputError) as refusal:
        load(tmp_path, samples=path)
    assert load(tmp_path, samples=path, **advised(refusal.value)[0]).samples.index.tolist() == ["Kuramochi", "Ovsaho"]


@pytest.mark.parametrize(
    "text",
    [
        "name\nOV1\nOV2",
        "sample\nTumor A\nNormal B",
        "patient\nA\nB",
        "cell_line\nHEY\nOVISE",
        "sample\nLeft Ovary\nOmentum Met",
        "id\nHEY_CIS\nOVISE_CIS",
        "Patient name\nOV-01\nOV-02",
        "id\nOslo_Study_1\nOslo_Study_2",
        "id\nTCGA-AB-1001\nTCGA-CD-1002",
        "id\nPAT 1 A\nPAT 2 B",
        "id\n1\n2",
    ],
)
def test_ordinary_ids_are_no_names(tmp_path, text):
    sheet = write(
        tmp_path, "s.csv", "".join(f"{row},{age}\n" for row, age in zip(text.split("\n"), ("age", 50, 60), strict=True))
    )
    assert load(tmp_path, samples=sheet).samples.index.tolist() == text.split("\n")[1:]
