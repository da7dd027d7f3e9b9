import pytest

from ov_assets_tests.formats import load, messages, write

SHEETS = {
    "the GDC's clinical.tsv": (
        "cases.case_id,cases.submitter_id,demographic.submitter_id,demographic.age_at_index,demographic.vital_status,"
        "demographic.days_to_death,diagnoses.days_to_last_follow_up,diagnoses.diagnosis_is_primary_disease,"
        "diagnoses.figo_stage\n"
        "u1,P1,d1,60,Dead,487,400,true,Stage IIIC\nu1,P1,d1,60,Dead,487,'--,false,Stage IV\n"
        "u2,P2,d2,48,Alive,'--,'--,false,'--\nu2,P2,d2,48,Alive,'--,974,true,Stage IA\n"
    ),
    "TCGA's Clinical Data Resource": (
        "bcr_patient_barcode,age,clinical_stage,OS,OS.time,PFI,PFI.time\nP1,60,IIIC,1,487,1,90\nP2,48,IA,0,974,0,974\n"
    ),
    "Xena's clinical matrix": (
        "sampleID,_PATIENT,age,clinical_stage,_OS,_OS_IND,_OS_UNIT\nP1,a1,60,IIIC,487,1,days\nP2,a2,48,IA,974,0,days\n"
    ),
    "cBioPortal's patient file": (
        "PATIENT_ID,AGE,FIGO_GRADE,OS_STATUS,OS_MONTHS\nP1,60,Stage IIIC,1:DECEASED,16\nP2,48,Stage IA,0:LIVING,32\n"
    ),
    "cBioPortal's clinical download": (
        "Study ID,Patient ID,Sample ID,Diagnosis Age,Neoplasm American Joint Committee on Cancer Clinical Group Stage,"
        "Overall Survival (Months),Overall Survival Status\ns,a1,P1,60,IIIC,16,1:DECEASED\ns,a2,P2,48,IA,32,0:LIVING\n"
    ),
    "the Broad's Firehose table": (
        "Hybridization REF,P1,P2\nComposite Element REF,value,value\nyears_to_birth,60,48\nvital_status,1,0\n"
        "days_to_death,487,NA\ndays_to_last_followup,NA,974\npathologic_stage,stage iii,stage i\n"
    ),
    "ICGC's donor table": (
        "project,icgc_donor_id,donor_vital_status,donor_age_at_diagnosis,donor_survival_time,"
        "donor_interval_of_last_followup,stage\nOV,P1,deceased,60,487,400,3\nOV,P2,alive,48,,974,1\n"
    ),
    "a REDCap export": (
        "record_id,redcap_event_name,age,figo_stage,vital_status,os_months\n"
        "P1,baseline,60,3,,\nP1,last,,,1,16\nP2,baseline,48,1,,\nP2,last,,,0,32\n"
    ),
}


@pytest.mark.parametrize("name", SHEETS)
def test_a_producers_sheet_needs_only_its_path(tmp_path, name):
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", SHEETS[name]))
    found = cohort.samples[["age", "stage", "os_days", "os_event"]].T.to_dict("list")
    assert found == {"P1": [60, 3, 487, True], "P2": [48, 1, 974, False]}
    assert cohort.samples["grade"].isna().all()
    assert f"was read as {name}" in messages(cohort, "source")[0]
    assert not messages(cohort, "clinical_values", "warning")


def test_a_footnote_is_no_sample(tmp_path):
    text = "id,age,stage\nA,50,3\nB,,\n,,\nOS is counted from the day of surgery.,,\n*estimated,,\n"
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", text))
    assert cohort.samples.index.tolist() == ["A", "B"]
    assert not messages(cohort, "unmatched_samples", "warning")


def test_a_figo_grade_that_holds_grades_is_no_stage(tmp_path):
    samples = load(tmp_path, samples=write(tmp_path, "s.csv", "id,FIGO_GRADE\nA,3\nB,1\n")).samples
    assert (samples["grade"].tolist(), samples["stage"].count()) == ([3, 1], 0)


@pytest.mark.parametrize(
    ("path", "patients", "deaths"),
    [
        ("formats/sheets/GSE17260_clinical.txt", 110, 46),
        ("clinical/geo/GSE26712_metadata.tsv.gz", 195, 129),
        ("formats/gdc/clinical_2025.tsv.gz", 458, 102),
    ],
)
def test_real_sheets(reference_data, path, patients, deaths):
    samples = load(reference_data, samples=path).samples
    assert (len(samples), samples["os_event"].sum()) == (patients, deaths)
