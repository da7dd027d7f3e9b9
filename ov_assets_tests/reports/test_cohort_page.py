import pandas as pd

from ov_assets.cohorts.assembly import SAMPLE_CHECKS
from ov_assets.reports.cohort_page import cohort_page
from ov_assets.reports.page import Table, render
from ov_assets_tests.formats import load, log_matrix, write


def page_of(cohort):
    return render(cohort_page(cohort, Table(pd.DataFrame({"File": ["a"]}), "Files."), SAMPLE_CHECKS))


def test_a_check_with_nothing_to_look_at_is_not_shown_as_passed(tmp_path):
    sheets = ("id,diagnosis\nA,tumor\nB,normal\n", "id,diagnosis,batch\nA,tumor,1\nB,normal,1\n")
    pages = [page_of(load(tmp_path, samples=write(tmp_path, "s.csv", text))) for text in sheets]
    assert [("batch_confounded" in page, "outliers" in page) for page in pages] == [(False, False), (True, False)]


def test_every_renamed_gene_and_every_sample_left_out_is_on_the_page(tmp_path):
    genes = write(tmp_path, "hgnc.csv", "symbol,prev_symbol\n" + "".join(f"NEW{at},G{at}\n" for at in range(9)))
    matrix = write(tmp_path, "m.tsv", log_matrix(9, 9))
    page = page_of(load(tmp_path, genes, expression=matrix, where="sample_id = 'S0'"))
    assert [f"NEW{at}" in page for at in range(9)] == [True] * 9
    assert [f"Sample S{at} does not meet" in page for at in range(9)] == [False] + [True] * 8
