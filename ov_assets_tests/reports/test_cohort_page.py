import re

import pandas as pd

from ov_assets.cohorts.assays.measurements import MEASUREMENT_CHECKS
from ov_assets.cohorts.assembly import SAMPLE_CHECKS
from ov_assets.cohorts.clinical.fields import standard_samples
from ov_assets.reports.characteristics import characteristics
from ov_assets.reports.cohort_page import cohort_page
from ov_assets.reports.page import Table, render
from ov_assets_tests.formats import load, log_matrix, write


def page_of(cohort):
    return render(cohort_page(cohort, Table(pd.DataFrame({"File": ["a"]}), "Files."), SAMPLE_CHECKS))


def results_of(cohort):
    page = cohort_page(cohort, Table(pd.DataFrame({"File": ["a"]}), "Files."), MEASUREMENT_CHECKS | SAMPLE_CHECKS)
    return dict(re.findall(r"(\w+)\s+(passed|\d+ warning)", re.sub("<[^>]+>", " ", render(page))))


def test_the_checks_of_wells_probes_and_fields_are_listed_only_where_there_are_some(tmp_path):
    matrix = write(tmp_path, "m.tsv", log_matrix(3, 3))
    probes = write(tmp_path, "p.csv", "probe,gene\nG0,PAX8\nG1,WT1\nG2,TP53\n")
    wells = write(tmp_path, "ct.csv", "gene,S0,S1\nGAPDH,18.1,18.4\nPAX8,25.2,27.9\n")
    cohorts = [
        load(tmp_path, expression=write(tmp_path, "old.tsv", log_matrix(["SEPT9", "TP53", "MYC"], 3))),
        load(tmp_path, expression=wells, reference_genes=["GAPDH"]),
        load(tmp_path, expression=matrix, probes=probes),
        load(tmp_path, expression=matrix, samples=write(tmp_path, "s.csv", "id,age\nS0,50\nS1,60\nS2,70\n")),
    ]
    kinds = ["qpcr", "unmapped_probes", "unmatched_samples", "clinical_values"]
    passed = [[kind for kind in kinds if results.get(kind) == "passed"] for results in map(results_of, cohorts)]
    assert passed == [[], kinds[:1], kinds[1:2], kinds[2:]]


def test_a_check_that_warns_is_always_listed(tmp_path):
    cohort = load(
        tmp_path,
        expression=write(tmp_path, "m.tsv", log_matrix(3, 3)),
        samples=write(tmp_path, "s.csv", "id,x\nS0,a\nS1,b\n"),
    )
    assert results_of(cohort)["unmatched_samples"] == "1 warning"


def test_a_check_with_nothing_to_look_at_is_not_shown_as_passed(tmp_path):
    sheets = ("id,diagnosis\nA,tumor\nB,normal\n", "id,diagnosis,batch\nA,tumor,1\nB,normal,1\n")
    pages = [page_of(load(tmp_path, samples=write(tmp_path, "s.csv", text))) for text in sheets]
    assert [("batch_confounded" in page, "outliers" in page) for page in pages] == [(False, False), (True, False)]


def test_every_renamed_gene_and_every_sample_left_out_is_on_the_page(tmp_path):
    genes = write(tmp_path, "hgnc.csv", "symbol,prev_symbol\n" + "".join(f"NEW{at},OLD{at}\n" for at in range(9)))
    matrix = write(tmp_path, "m.tsv", log_matrix([f"OLD{at}" for at in range(9)], 9))
    page = page_of(load(tmp_path, genes, expression=matrix, where="sample_id = 'S0'"))
    assert [f"NEW{at}" in page for at in range(9)] == [True] * 9
    assert [f"Sample S{at} does not meet" in page for at in range(9)] == [False] + [True] * 8


def test_a_group_without_any_value_has_no_count_of_zero():
    fields = pd.DataFrame({"diagnosis": ["tumor"] * 2 + ["healthy"], "os_event": [True, True, None]}, list("abc"))
    rows = characteristics(standard_samples(fields.index, fields)).set_index("Characteristic")
    assert rows.loc["Died", ["tumor", "healthy"]].tolist() == ["2 (100%)", "–"]
