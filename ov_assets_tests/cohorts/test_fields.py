import pandas as pd
import pytest
from pydantic import ValidationError

from ov_assets.cohorts.clinical import vocabulary
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.formats import load, log_matrix, messages, write

NA = pd.NA


@pytest.fixture
def sheet(tmp_path):
    return lambda text, **keys: load(tmp_path, samples=write(tmp_path, "s.csv", text), **keys)


def survival(cohort):
    return cohort.samples[["os_days", "os_event"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (vocabulary.stage, {"IIIc": 3, "FIGO IA": 1, "2b": 2, "Stage IV": 4, "IIIA1(ii)": 3, "3.0": 3, "Ⅲ": 3}),
        (vocabulary.stage, dict.fromkeys(["5", "III/IV", "late", "T3"])),
        (vocabulary.grade, {"G3": 3, "grade II": 2, "Well differentiated": 1, "high": None, "2-3": None}),
        (vocabulary.stage, {"III-C": 3, "FIGO stage IVB": 4}),
        (vocabulary.grade, {"3 (poor)": 3, "moderate": 2, "Grade 3 - poorly differentiated": 3}),
        (vocabulary.debulking, {"nil": "optimal", "Residual < 1 cm": "optimal", "R1": None}),
        (vocabulary.duration, {"2 yrs": 730.5, "1,5 weeks": 10.5, "1,500 days": None, "61 M": None}),
        (vocabulary.debulking, {"Optimal": "optimal", "R0": "optimal", "≤ 1 cm": "optimal", "1-10 mm": "optimal"}),
        (vocabulary.debulking, {"sub-optimal": "suboptimal", "not optimal": "suboptimal", ">20 mm": "suboptimal"}),
        (vocabulary.debulking, dict.fromkeys(["0", "1", "110 mm", "<2 cm"])),
        (
            vocabulary.death,
            {
                "1:DECEASED": True,
                "LIVING": False,
                "DOD (dead of disease)": True,
                "WAHR": True,
                "0,0": False,
                "-1": None,
            },
        ),
    ],
)
def test_values_as_people_write_them(read, expected):
    assert {text: read(text) for text in expected} == expected


def test_a_european_sheet_gives_the_clean_ones_result(sheet):
    clean = sheet("sample_id,diagnosis,stage,age,os_months,os_event\n001,tumor,3,61.5,12.5,1\n002,tumor,1,48,1000,0\n")
    european = (
        "Klinische Daten, Köln;;;;;;\r\n;;;;;;\r\n Sample ID ;DIAGNOSIS;Stage;Age;OS (months);OS Event;Größe\r\n"
        "001; tumor ;IIIc;61,5;12,5;WAHR;groß\r\n;;;;;;\r\n002;Tumor;FIGO IA;48;1.000,0;FALSCH;\r\nTotal;;;;;;2\r\n"
    )
    pd.testing.assert_frame_equal(sheet(european.encode("cp1252")).samples, clean.samples)


def test_a_value_that_lost_a_letter_is_refused(sheet):
    with pytest.raises(InputError, match=r'column "histology".*not UTF-8'):
        sheet("id,histology\nA,séreux\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("header", "times"), [("os_days", (730.5, 1095.75)), ("OS_MONTHS", (24, 36)), ("survival years", (2, 3))]
)
def test_times_become_days(sheet, header, times):
    assert survival(sheet(f"patient,{header},dead\nA,{times[0]},1\nB,{times[1]},0\n")) == [
        [730.5, True],
        [1095.75, False],
    ]


def test_a_time_without_a_unit_is_refused_with_the_line_to_add(sheet):
    text = "patient,time,dead\nA,24,1\nB,36,0\n"
    with pytest.raises(InputError, match=r'os_days = \{ column = "time", unit = "months" \}'):
        sheet(text)
    assert survival(sheet(text, fields={"os_time": {"column": "time", "unit": "months"}}))[0] == [730.5, True]


def test_events_coded_1_and_2_are_refused_until_declared(sheet):
    text = "patient,months,status\nA,4,2\nB,8,1\nC,12,2\nD,16,1\nE,20,1\n"
    with pytest.raises(InputError, match=r'(?s)"status": the values are 1 and 2.*values = \{ "1" = false'):
        sheet(text)
    samples = sheet(text, fields={"os_event": {"column": "status", "values": {"1": False, "2": True}}}).samples
    assert samples["os_event"].tolist() == [True, False, True, False, False]
    assert samples["os_days"].iloc[0] == 4 * 30.4375


def test_status_and_times_that_disagree_are_excluded_with_reasons(sheet):
    rows = ["Dead,300,250", "alive,[Not Applicable],800", "1:DECEASED,90,'--", "LIVING ,,1500"]
    rows += ["Dead,,40", "Alive,,-3", "Not Reported,,70", "Alive,55,60"]
    text = "patient,vital_status,days_to_death,days_to_last_follow_up\n"
    cohort = sheet(text + "".join(f"P{at},{row}\n" for at, row in enumerate(rows)))
    usable = cohort.samples[["os_days", "os_event"]].dropna()
    assert usable.to_numpy().tolist() == [[300, True], [800, False], [90, True], [1500, False]]
    assert {it.sample_id for it in cohort.findings} == {None, "P4", "P5", "P6", "P7"}
    assert any('"-3" (P5)' in message for message in messages(cohort, "clinical_values", "warning"))


def test_patterns_take_a_cell_apart(sheet):
    fields = {
        "os_time": {"column": "surv", "unit": "days", "patterns": {r"(\d+) \(A\)": r"\1"}},
        "os_event": {"column": "surv", "patterns": {r"\d+ \(A\)": False, r"\d+": True}},
    }
    assert survival(sheet("id,surv\nA,150 (A)\nB,2\nC,\n", fields=fields)) == [[150, False], [2, True], [NA, NA]]


@pytest.mark.parametrize(
    "dates",
    [
        ("2019-02-03", "2020-02-03", "2019-02-25"),
        ("2019-02-03 00:00:00", "20200203", "2019/2/25"),
        ("03.02.2019", "3.2.20", "25.02.2019"),
        ("03/02/2019", "03/02/2020", "25/02/2019"),
        ("2/3/2019", "2/3/20", "2/25/2019"),
        ("3-Feb-19", '"February 3, 2020"', "25. Feb 2019"),
        ("43499", "43864", "43521"),
    ],
    ids=lambda dates: dates[0],
)
def test_times_come_from_pairs_of_dates(sheet, dates):
    text = "id,Date of diagnosis,Date of death,Last follow-up date\nA,{0},{1},{2}\nB,{0},,{2}\n".format(*dates)
    assert survival(sheet(text)) == [[365, True], [22, False]]


def test_dates_of_unknown_order_are_refused_until_it_is_declared(sheet):
    text = "id,op,seen,status\nA,01/02/2020,01/03/2020,dead\nB,01/03/2020,01/02/2020,alive\n"
    mapping = {"start": "op", "end": "seen"}
    with pytest.raises(InputError, match='date_order = "dmy"'):
        sheet(text, fields={"os_time": mapping})
    for order, days in (("dmy", 29), ("mdy", 1)):
        cohort = sheet(text, fields={"os_time": mapping | {"date_order": order}})
        assert survival(cohort) == [[days, True], [NA, False]]
        assert "before the start for B" in messages(cohort, "clinical_values", "warning")[0]


@pytest.mark.parametrize(
    "fields",
    [{"os_time": {"start": "a"}}, {"age": {"start": "a", "end": "b"}}, {"age": {"column": "a", "patterns": {"(": 1}}}],
)
def test_incomplete_mappings_are_refused(fields):
    with pytest.raises(ValidationError):
        CohortSettings(samples="s.csv", fields=fields)


def test_a_mistyped_column_is_suggested(sheet):
    with pytest.raises(InputError, match='Did you mean "tissue type"'):
        sheet("id,tissue type\nA,x\n", fields={"diagnosis": "tisue type"})


def test_a_repeated_row_counts_once_and_a_conflicting_one_is_refused(sheet):
    assert sheet("id,age\nA,50\nB,60\nA,50\n").samples["age"].to_dict() == {"A": 50, "B": 60}
    with pytest.raises(InputError, match="lines 2, 4: sample A has several rows, which differ in age"):
        sheet("id,age\nA,50\nB,60\nA,51\n")


def test_geoquerys_columns_need_no_mapping(sheet):
    assert sheet("geo_accession,tumor stage:ch1\nGSM1,IIb\n").samples["stage"].tolist() == [2]


def test_rs_row_names_are_the_sample_ids(sheet):
    samples = sheet('"unique_patient_ID","age"\n"GSM1","P",50\n"GSM2",NA,60\n').samples
    assert samples["patient_id"].to_dict() == {"GSM1": "P", "GSM2": "GSM2"}


@pytest.mark.parametrize("header", ["Patient no.", "Pt ID", "participant_id", "Subject number", "Donor code"])
def test_a_patients_samples_are_joined_under_the_usual_headers(sheet, header):
    samples = sheet(f"Sample ID,{header}\nS1,P1\nS2,P1\nS3,P2\n").samples
    assert samples["patient_id"].tolist() == ["P1", "P1", "P2"]


def test_where_keeps_the_samples_that_meet_it(sheet):
    text = "id,histology,stage\nA,Serous,III\nB,serous,I\nC,mucinous,IV\nD,,IV\n"
    assert list(sheet(text, where="histology = 'serous' AND stage >= 3").samples.index) == ["A"]
    for where, cause in {
        "histology = 'ser'": "The values of histology: serous, mucinous",
        "stag > 1": 'Did you mean "stage"',
        "stage": "not one condition",
        "true; SELECT 1": "not a valid condition",
        "(SELECT count(*) FROM 's.csv') > 0": "not a valid condition",
    }.items():
        with pytest.raises(InputError, match=cause):
            sheet(text, where=where)


def test_other_columns_reach_no_result_and_no_error(tmp_path, sheet):
    matrix = write(tmp_path, "m.tsv", log_matrix(3, 2))
    cohort = sheet("surname,code,stage\nPrivate1,S0,odd\nPrivate2,S9,II\n", expression=matrix)
    assert "Private" not in cohort.samples.to_csv() + repr(cohort.findings)
    with pytest.raises(InputError, match="matches no sample") as refusal:
        sheet("surname,code\nPrivate1,X1\nPrivate2,X2\n", expression=matrix)
    assert "Private" not in str(refusal.value)
