import hashlib
import io

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.remote import tcga
from ov_assets_tests.sources.remote import real_records
from ov_assets_tests.sources.remote.projects import Trial
from ov_assets_tests.sources.remote.services import CDR, noise, packed, real_table, serve_cases

CONFIG = '[cohorts.c]\ntcga = "ov"\nplatform = "affymetrix"\n'
ARRAYS = "https://tcga.xenahubs.net/download/TCGA.OV.sampleMap/HT_HG-U133A"
GDC_HUB = "https://gdc.xenahubs.net/download"
GENES = [f"GENE{number}" for number in range(80)]


def case(number, status="Alive", to_death=None, last=None, visits=(), **diagnosis):
    return {
        "submitter_id": f"TCGA-ZZ-{number:04}",
        "demographic": {"vital_status": status, "days_to_death": to_death},
        "diagnoses": [{"days_to_last_follow_up": last, **diagnosis}],
        "follow_ups": [{"days_to_follow_up": days} for days in visits],
    }


@pytest.fixture
def project(mirror, monkeypatch):
    """Serves these cases, each with one array. TCGA-CDR has only patient 9."""
    row = dict.fromkeys(tcga._CDR_COLUMNS, "[Not Available]") | {"bcr_patient_barcode": "TCGA-ZZ-0009", "type": "OV"}
    row |= {"OS": 1, "OS.time": 500, "PFI": 1, "PFI.time": 200, "clinical_stage": "Stage IIIC"}
    pd.DataFrame([row]).to_excel(workbook := io.BytesIO(), sheet_name="TCGA-CDR")
    mirror.serve(CDR, workbook.getvalue())
    monkeypatch.setattr(tcga, "_CDR_MD5", hashlib.md5(workbook.getvalue()).hexdigest())

    def serve(*cases, size=2000):
        serve_cases(mirror, list(cases), size=size)
        values = noise(GENES, dict.fromkeys(f"{each['submitter_id']}-01" for each in cases))
        mirror.serve(ARRAYS, values.rename_axis("sample").to_csv(sep="\t"))

    return serve


def survival(cohort):
    return [(None if pd.isna(days) else days, event) for days, event in cohort.samples[["os_days", "os_event"]].values]


@pytest.mark.parametrize("page_size", [2000, 2])
def test_follow_up_is_found_wherever_the_gdc_keeps_it(project, folder, page_size):
    cases = case(1, visits=[200, 1100, None, 640]), case(2, "Dead", 730, visits=[500]), case(3, last=365)
    project(*cases, size=page_size)
    assert survival(Trial(folder, CONFIG).cohort()) == [(1100, False), (730, True), (365, False)]


def test_curated_survival_comes_first_and_doubtful_records_give_no_time(project, folder):
    project(case(1, "Dead", visits=[300]), case(2, "Alive", 90), case(3, "Not Reported", last=5), case(9, last=900))
    samples = Trial(folder, CONFIG).cohort().samples
    assert samples.os_days.isna().tolist() == [True, True, True, False]
    assert samples.iloc[3][["os_days", "os_event", "rfs_days", "stage"]].tolist() == [500, True, 200, 3]


def test_pages_that_repeat_a_case_are_refused(project, folder):
    project(case(1), case(2), case(2), size=2)
    with pytest.raises(InputError, match="does not list each of the 3 cases"):
        Trial(folder, CONFIG).cohort()


def test_surgery_and_chemotherapy_are_those_of_this_cancer(project, mirror, folder):
    def therapy(kind, given, drug=None):
        return {"treatment_type": kind, "treatment_or_therapy": given, "therapeutic_agents": drug}

    treated = case(1, treatments=[therapy("Chemotherapy", "yes", "Cisplatin"), therapy("Radiation Therapy, NOS", "no")])
    untreated = case(2, treatments=[therapy("Pharmaceutical Therapy, NOS", "no")])
    unknown = case(3, diagnosis_is_primary_disease="true", figo_stage="Stage IV")
    unknown["diagnoses"][0]["pathology_details"] = [{}, {"residual_tumor_measurement": ">20 mm"}]
    earlier = {"classification_of_tumor": "Prior primary", "treatments": [therapy("Chemotherapy", "yes", "Other")]}
    unknown["diagnoses"][:0] = [earlier, {"classification_of_tumor": "recurrence", "figo_stage": "Stage I"}]
    project(treated, untreated, unknown)
    mutations = "sample\tgene\teffect\tAmino_Acid_Change\nTCGA-ZZ-0002-01A\tTP53\tmissense_variant\tp.R175H\n"
    mirror.serve(f"{GDC_HUB}/TCGA-OV.somaticmutation_wxs.tsv.gz", packed(mutations))

    trial = Trial(folder, CONFIG)
    samples = trial.cohort().samples
    assert samples.chemotherapy.tolist() == [True, False, pd.NA]
    assert samples.iloc[2][["stage", "debulking"]].tolist() == [4, "suboptimal"]
    assert trial.table("treatments")[["patient_id", "drug"]].values.tolist() == [["TCGA-ZZ-0001", "Cisplatin"]]
    assert trial.table("mutations")[["patient_id", "protein_change"]].values.tolist() == [["TCGA-ZZ-0002", "p.R175H"]]


def test_one_primary_tumour_stands_for_each_patient(project, mirror, folder):
    project(case(1, last=10), case(2, last=20), case(3, last=30))
    columns = {
        "TCGA-ZZ-0001-01A-01R-0100-01": 5.0,
        "TCGA-ZZ-0001-01A-01R-0200-01": 5.5,
        "TCGA-ZZ-0001-11A-01R-0100-01": 9.0,
        "TCGA.ZZ.0002.01A.01R.0100.01": 6.0,
        "TCGA-ZZ-0002-02A-01R-0100-01": 9.5,
        "TCGA-ZZ-0003-01A-01T-0300-01": 7.5,
        "TCGA-ZZ-0003-01A-01R-0100-01": 7.0,
    }
    values = noise(GENES, columns)
    values.loc["GENE0"] = columns
    mirror.serve(ARRAYS, values.rename_axis("sample").to_csv(sep="\t"))
    cohort = Trial(folder, CONFIG).cohort()
    assert cohort.expression["GENE0"].tolist() == [5.5, 6.0, 7.0]
    assert cohort.samples.os_days.tolist() == [10, 20, 30]
    assert cohort.samples.patient_id.tolist() == ["TCGA-ZZ-0001", "TCGA-ZZ-0002", "TCGA-ZZ-0003"]
    assert set(cohort.samples.diagnosis) == {"tumor"}


def test_xenas_logged_counts_are_corrected_for_depth(project, mirror, folder):
    project(case(1), case(2), case(3))
    ids = [f"ENSG999{number:08}.7" for number in range(len(GENES))]
    counts = (2 ** noise(ids, [f"TCGA-ZZ-000{number}-01A" for number in (1, 2, 3)])).round()
    counts.iloc[:, 1] = counts.iloc[:, 0] * 4
    counts.loc[f"{ids[5]}_PAR_Y"] = 0
    logged = np.log2(counts + 1).rename_axis("Ensembl_ID")
    mirror.serve(f"{GDC_HUB}/TCGA-OV.star_counts.tsv.gz", packed(logged.to_csv(sep="\t")))
    genes = pd.DataFrame({"id": counts.index, "gene": [*GENES, GENES[5]], "chrom": "chrX"})
    mirror.serve(f"{GDC_HUB}/gencode.v36.annotation.gtf.gene.probemap", genes.to_csv(sep="\t", index=False))
    expression = Trial(folder, '[cohorts.c]\ntcga = "TCGA-OV"').cohort().expression
    assert set(expression) == set(GENES)
    np.testing.assert_allclose(expression.iloc[0], expression.iloc[1], atol=0.05)
    assert expression.iloc[0]["GENE5"] > 10


def test_counts_that_are_not_logged_can_be_used_as_they_are(project, mirror, folder):
    project(case(1, last=10), case(2, last=20))
    counts = (2 ** noise(GENES, ["TCGA-ZZ-0001-01A", "TCGA-ZZ-0002-01A"])).round().rename_axis("gene")
    counts.iloc[:, 1] = counts.iloc[:, 0] * 4
    mirror.serve(f"{GDC_HUB}/TCGA-OV.star_counts.tsv.gz", packed(counts.to_csv(sep="\t")))
    trial = Trial(folder, '[cohorts.c]\ntcga = "TCGA-OV"')
    cohort = trial.pasted(trial.refusal("should hold log2")).cohort()
    np.testing.assert_allclose(cohort.expression.iloc[0], cohort.expression.iloc[1], atol=0.05)
    assert cohort.samples.os_days.tolist() == [10, 20]


def test_the_real_records_agree_with_curatedovariandata(mirror, folder, reference_data):
    real_records.serve_tcga(mirror, reference_data, genes=60)
    trial = Trial(folder, CONFIG)
    samples = trial.cohort().samples.set_index("patient_id")
    curated = real_records.curated(reference_data, "TCGA").query("sample_type == 'tumor'")
    curated = curated.set_index("unique_patient_ID").reindex(samples.index).replace("NA", None)
    cdr = pd.read_excel(
        reference_data / "clinical/tcga/TCGA-CDR-SupplementalTableS1.xlsx", index_col=1, engine="calamine"
    )
    cdr = cdr.loc[samples.index]

    assert len(samples) == 511
    cdr["PFI"] = cdr.PFI.mask(cdr.OS == 1, 1)
    for ours, theirs in {"os_days": "OS.time", "os_event": "OS", "rfs_days": "PFI.time", "rfs_event": "PFI"}.items():
        is_known = cdr[theirs.partition(".")[0] + ".time"].notna()
        assert samples[ours][is_known].astype(float).tolist() == cdr[theirs][is_known].tolist()
    for ours, theirs in {"stage": curated.tumorstage.astype(float), "debulking": curated.debulking}.items():
        agrees = (samples[ours] == theirs)[theirs.notna()].dropna()
        assert (len(agrees) > 400, agrees.mean() > 0.99) == (True, True)
    assert samples.chemotherapy[curated.pltx == "y"].fillna(False).mean() > 0.95
    drugs = real_table(reference_data / "clinical/tcga/clinical_drug_ov.txt.gz", encoding="latin-1")
    assert (len(trial.table("treatments")), len(trial.table("mutations"))) == (len(drugs), 53_384)


def test_a_local_sheet_adds_to_the_sources_fields(project, folder):
    project(case(1, last=10, tumor_grade="G2"), case(2, last=20, tumor_grade="G2"))
    (folder.root / "own.csv").write_text("patient,grade\nTCGA.ZZ.0001,3\nTCGA.ZZ.0002,1\n")
    samples = Trial(folder, CONFIG + 'samples = "own.csv"').cohort().samples
    assert (samples.grade.tolist(), samples.os_days.tolist()) == ([3, 1], [10, 20])
