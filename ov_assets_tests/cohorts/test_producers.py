"""Made-up files in the layouts of other programs and portals."""

import numpy as np
import pytest
from pydantic import ValidationError

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.formats import load, log_matrix, messages, series_matrix, write

ROWS = ("PAX8,9.5,8.5", "WT1,3.5,4.5", "TP53,7.5,6.5")
VALUES = {"S1": {"PAX8": 9.5, "WT1": 3.5, "TP53": 7.5}, "S2": {"PAX8": 8.5, "WT1": 4.5, "TP53": 6.5}}


def table(head, layout="{0},{1},{2}"):
    return head + "\n" + "".join(layout.format(*row.split(",")) + "\n" for row in ROWS)


MATRICES = {
    "firehose": (table("Hybridization REF,S1,S2\ngene_id,normalized_count,normalized_count"), "gene_id"),
    "groups below": (table("gene,S1,S2\ngroup,tumor,normal"), "group"),
    "groups above": (table(",Tumor,Tumor\ngene,S1,S2"), None),
    "limma": (
        table("ID,S1,S2,logFC,AveExpr,P.Value,adj.P.Val", "{0},{1},{2},1.5,5.5,0.01,0.2"),
        "logFC, AveExpr, P.Value, adj.P.Val",
    ),
    "illumina": (table("ID_REF,S1,Detection Pval,S2,Detection Pval", "{0},{1},0.01,{2},0.2"), "Detection Pval"),
    "biomart": (
        table("gene,chromosome_name,start_position,S1,S2", "{0},2,113215997,{1},{2}"),
        "chromosome_name, start_position",
    ),
    "gistic": (table("Gene Symbol,Locus ID,Cytoband,S1,S2", "{0},7849,2q14,{1},{2}"), "Locus ID, Cytoband"),
    "depmap": (
        ",SequencingID,ModelID,PAX8,WT1,TP53\n0,CDS-a,S1,9.5,3.5,7.5\n1,CDS-b,S2,8.5,4.5,6.5\n",
        "SequencingID",
    ),
    "with fields": (
        "sample_id,age,PAX8,WT1,TP53,OS.time,OS\nS1,61,9.5,3.5,7.5,1200,1\nS2,48,8.5,4.5,6.5,300,0\n",
        "age, OS.time, OS",
    ),
}


@pytest.mark.parametrize("name", MATRICES)
def test_what_stands_beside_the_values_is_set_aside_and_listed(tmp_path, name):
    content, others = MATRICES[name]
    cohort = load(tmp_path, expression=write(tmp_path, "m.csv", content))
    assert cohort.expression.to_dict("index") == VALUES
    listed = [
        name for it in messages(cohort, "source") if "Set aside" in it for name in it[:-1].split(": ")[1].split(", ")
    ]
    assert set(listed) == set(others.split(", ") if others else [])


def test_an_outcome_in_the_matrixs_own_table_is_no_gene(tmp_path):
    path = write(tmp_path, "m.csv", "sample_id,PAX8,WT1,TP53,fu,died\nS1,9.5,3.5,7.5,1200,1\nS2,8.5,4.5,6.5,300,0\n")
    fields = {"os_time": {"column": "FU", "unit": "days"}, "os_event": "died"}
    cohort = load(tmp_path, expression=path, samples=path, fields=fields)
    assert (cohort.expression.to_dict("index"), cohort.samples["os_days"].tolist()) == (VALUES, [1200, 300])


def test_counts_without_a_header_do_not_lose_their_first_gene(tmp_path):
    with pytest.raises(InputError, match="starts with numbers"):
        load(tmp_path, expression=write(tmp_path, "m.csv", "A1BG,3,5\nA2M,10,16\nNAT1,17,27\n"))
    numbered = load(tmp_path, expression=write(tmp_path, "m.csv", table("gene,3,5")))
    assert numbered.samples.index.tolist() == ["3", "5"]


def test_a_code_for_a_missing_value_is_missing(tmp_path):
    cohort = load(tmp_path, expression=write(tmp_path, "m.csv", table("gene,S1,S2").replace("4.5", "-999")))
    assert "The value -999" in " ".join(messages(cohort, "source"))
    assert cohort.expression.isna().sum(axis=1).to_dict() == {"S1": 0, "S2": 1}


A, B = "TCGA-ZZ-0001", "TCGA-ZZ-0002"
SHEETS = {
    "cbioportal": (
        "#Patient Identifier,Age,Overall Survival Status,Overall Survival (Months)\n#Id,Age,Status,Months\n"
        f"#STRING,NUMBER,STRING,NUMBER\n#1,1,1,1\nPATIENT_ID,AGE,OS_STATUS,OS_MONTHS\n{A},61,1:DECEASED,16\n"
        f"{B},48,0:LIVING,32\n"
    ),
    "biotab": (
        "bcr_patient_barcode,age,vital_status,last_contact_days_to,death_days_to\n"
        "bcr_patient_barcode,age,vital_status,days_to_last_followup,days_to_death\n"
        f"CDE_ID:1,CDE_ID:2,CDE_ID:3,CDE_ID:4,CDE_ID:5\n{A},61,Dead,400,487\n{B},48,Alive,974,[Not Applicable]\n"
    ),
    "gdc": (
        "cases.case_id,cases.submitter_id,demographic.age_at_index,demographic.days_to_death,demographic.vital_status,"
        f"diagnoses.age_at_diagnosis,diagnoses.days_to_last_follow_up\nu1,{A},61,487,Dead,22300,400\n"
        f"u2,{B},48,'--,Alive,17600,974\n"
    ),
    "grouped columns": f"Patient,Demography,Outcome,\nid,age,OS (mo),dead\n{A},61,16,1\n{B},48,32,0\n",
    "commented header": f"#SampleID,age (yrs),os_days,dead,site\n{A},61,487,1,ovary\n{B},48,974,0,ovary\n",
    "title as wide as the table": f"Export,of,the,clinic\n,,,\nid,age,os_days,dead\n{A},61,487,1\n{B},48,974,0\n",
    "units in cells": f"id,age,survival time,status\n{A},61 years,16 months,DOC\n{B},48y,974 d,NED\n",
    "two columns": f"id,age,months to death,months to last contact,dead\n{A},61,16,12,1\n{B},48,,32,0\n",
}


@pytest.mark.parametrize("name", SHEETS)
def test_other_producers_sheets_need_no_mapping(tmp_path, name):
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", SHEETS[name]))
    found = cohort.samples[["age", "os_days", "os_event"]]
    assert found.index.tolist() == [A, B]
    np.testing.assert_allclose(found.to_numpy(dtype=float), [[61, 487, 1], [48, 974, 0]])
    assert not messages(cohort, "clinical_values", "warning")


@pytest.mark.parametrize("header", ["Status (0=alive; 1=dead)", "Event: 1 = death / 0 = censored"])
def test_a_header_may_spell_out_its_codes(tmp_path, header):
    path = write(tmp_path, "s.csv", f"id,os_days,Grading,{header}\nA,10,G3,1\nB,20,G1,0\n")
    assert load(tmp_path, samples=path).samples[["grade", "os_event"]].to_numpy().tolist() == [[3, True], [1, False]]


def test_the_relapse_free_take_their_last_contact(tmp_path):
    text = "id,days_to_recurrence,days_to_last_follow_up,recurrence\nA,100,700,yes\nB,,900,no\n"
    assert load(tmp_path, samples=write(tmp_path, "s.csv", text)).samples["rfs_days"].tolist() == [100, 900]


@pytest.mark.parametrize(
    ("text", "severity", "message"),
    [
        ("id,days_to_death,dead\nA,10,1\nB,,0\n", "warning", "Only patients with a death have an os_days"),
        ("id,patient,os_days,dead\nA,P,10,1\nB,P,500,0\nC,Q,5,1\n", "warning", "differ in os_days or os_event: P."),
    ],
)
def test_outcomes_that_cannot_bear_an_analysis_are_reported(tmp_path, text, severity, message):
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", text))
    assert message in " ".join(messages(cohort, "clinical_values", severity))


@pytest.mark.parametrize(("codes", "values"), [("12", {"2": True}), ("01", {"0": True}), ("12", {"1": False})])
def test_half_a_translation_cannot_make_every_patient_an_event(tmp_path, codes, values):
    path = write(tmp_path, "s.csv", f"id,os_days,x\nA,10,{codes[0]}\nB,20,{codes[1]}\n")
    with pytest.raises(InputError, match=f"the values are {codes[0]} and {codes[1]}, and either"):
        load(tmp_path, samples=path, fields={"os_event": {"column": "x", "values": values}})


def test_the_unit_offered_fits_the_times(tmp_path):
    with pytest.raises(InputError, match='unit = "days"'):
        load(tmp_path, samples=write(tmp_path, "s.csv", "sample,OS,OS.time\nA,1,1336\nB,0,47\n"))


@pytest.mark.parametrize("fields", [{"stage": {"unit": "days"}}, {"sample_id": {"unit": "days"}}])
def test_a_key_that_would_do_nothing_is_refused(fields):
    with pytest.raises(ValidationError, match=f"{next(iter(fields))} takes"):
        CohortSettings(samples="s.csv", fields={field: keys | {"column": "c"} for field, keys in fields.items()})


def test_xenas_probe_map_keeps_its_header(tmp_path):
    probes = write(tmp_path, "p.tsv", "#id\tgene\tchrom\n1_at\tPAX8\tchr2\n2_at\tWT1\tchr11\n")
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", log_matrix(["1_at", "2_at"], 2)), probes=probes)
    assert cohort.expression.columns.tolist() == ["PAX8", "WT1"]


def test_several_characteristics_in_one_cell(tmp_path):
    cells = ("stage: III; histology: serous", "Stage=I;histology=mucinous;", "histology: serous; ratio 1")
    path = write(tmp_path, "m.txt", series_matrix(log_matrix(3, 3), ("characteristics_ch1", *cells)))
    samples = load(tmp_path, expression=path).samples
    assert samples["stage"].fillna(0).tolist() == [3, 1, 0]
    assert samples["histology"].tolist() == ["serous", "mucinous", "serous; ratio 1"]


def test_mirnas_keep_their_names_without_a_warning(tmp_path):
    genes, names = write(tmp_path, "g.csv", "symbol,alias_symbol\nMIR21,hsa-mir-21\n"), ["hsa-miR-21", "hsa-let-7a-5p"]
    cohort = load(tmp_path, genes, expression=write(tmp_path, "m.tsv", log_matrix(names, 2)))
    assert (cohort.expression.columns.tolist(), messages(cohort, "gene_names", "warning")) == (names, [])


@pytest.mark.parametrize("header", ["DX_STAGE", "donor_tumour_stage_at_diagnosis"])
def test_a_stage_under_a_longer_header_is_read(tmp_path, header):
    path = write(tmp_path, "s.csv", f"id,{header},T stage\nA,III,1\nB,IV,2\n")
    assert load(tmp_path, samples=path).samples["stage"].tolist() == [3, 4]


def test_a_sheet_without_ids_is_refused_as_such(tmp_path):
    rows = "".join(f"5{at % 2}-59 years,{at}\n" for at in range(30))
    with pytest.raises(InputError, match="has no column of sample ids"):
        load(tmp_path, samples=write(tmp_path, "s.csv", "Age group,os_days\n" + rows))


def test_each_sheet_is_named_beside_its_respelled_ids(tmp_path):
    sheets = [
        write(tmp_path, "ages.csv", "id,age\ns1,61\nS2,48\n"),
        write(tmp_path, "stages.csv", "id,stage\ns1,3\ns2,4\n"),
    ]
    lab = load(tmp_path, expression=write(tmp_path, "lab.csv", table("gene,S1,S2")), samples=sheets)
    assert messages(lab, "unmatched_samples") == [
        "ages.csv matches the matrix by 1 id in another spelling or length: s1 = S1.",
        "stages.csv matches the matrix by 2 ids in another spelling or length: s1 = S1, s2 = S2.",
    ]
