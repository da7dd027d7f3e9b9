import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.genes.collapsing import to_genes
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.errors import InputError
from ov_assets.sources.formats.hgnc import read_hgnc
from ov_assets_tests.formats import load, log_matrix, messages, write

# Made up, in HGNC's layout. The symbols are those that spreadsheets damage.
GENES = """hgnc_id,symbol,status,prev_symbol,alias_symbol,entrez_id,ensembl_gene_id
HGNC:1,PAX8,Approved,,SHARED|WT1,11,ENSG90000000001
HGNC:2,WT1,Approved,GUD,"SHARED|WAGR",25,ENSG90000000002
HGNC:3,SEPTIN9,Approved,SEPT9|MSF,,38,
HGNC:4,MARCHF7,Approved,MARCH7,GUD,47,
HGNC:5,MARCHF1,Approved,MARCH1,,59,
HGNC:6,MTARC1,Approved,MARC1,,66,
HGNC:7,HLA-A,Approved,,,44448,
HGNC:8,OLD1,Entry Withdrawn,,,80,
"""


@pytest.fixture
def genes(tmp_path):
    return write(tmp_path, "genes.csv", GENES)


@pytest.mark.parametrize(
    "expected",
    [
        {"PAX8": "PAX8", "wt1": "WT1", "SEPT9": "SEPTIN9", "WAGR": "WT1", "HLA.A": "HLA-A", "HGNC:4": "MARCHF7"},
        {"WT1": "WT1", "GUD": "WT1", "SHARED": "SHARED", "NOVEL": "NOVEL", "OLD1": "OLD1", "11": "11"},
        {"11": "PAX8", "25.0": "WT1", "44448": "HLA-A", "80": "80"},
        {"11_at": "PAX8", "25_at": "WT1"},
        {"11_at": "11_at", "25_s_at": "25_s_at"},
        {"ENSG90000000001.12": "PAX8", "ENSG90000000002_WT1": "WT1", "ENSG90000000009.1": "ENSG90000000009"},
        {"MSF (38)": "SEPTIN9", "?|11": "PAX8", "GUD|999": "WT1"},
        {"SEPT9 /// MSF": "SEPTIN9", "PAX8///GUD": "PAX8///WT1"},
        dict.fromkeys(["9-Sep", "Sep-09", "09. Sep", "2021-09-09", "2009-09-01", "09.09.2021", "44448"], "SEPTIN9"),
        {"7-Mar": "MARCHF7", "07. Mrz": "MARCHF7", "3/7/2021": "MARCHF7", "1-Mar": "1-Mar", "5-Jan": "5-Jan"},
    ],
    ids=["symbols", "order", "entrez", "brainarray", "probes", "ensembl", "both", "several", "sept9", "march"],
)
def test_names_become_approved_symbols_only_where_one_gene_fits(tmp_path, genes, expected):
    matches = Nomenclature(read_hgnc(tmp_path, genes)).match_all(list(expected))
    assert dict(zip(expected, (match.gene for match in matches), strict=True)) == expected


def test_a_name_is_read_by_its_own_column_whatever_was_matched_before(tmp_path, genes):
    nomenclature = Nomenclature(read_hgnc(tmp_path, genes))
    for others, gene in [(["11", "25"], "HLA-A"), (["PAX8", "WT1"], "SEPTIN9"), (["7", "8"], "44448")] * 2:
        assert nomenclature.match_all(["44448", *others])[0].gene == gene


def test_row_numbers_are_not_entrez_ids(tmp_path):
    table = "symbol,entrez_id\n" + "".join(f"G{at},{at}\n" for at in range(1, 100))
    matrix = write(tmp_path, "m.tsv", log_matrix([str(at) for at in range(1, 61)], 3))
    cohort = load(tmp_path, write(tmp_path, "genes.csv", table), expression=matrix)
    assert list(cohort.expression) == [str(at) for at in range(1, 61)]
    assert "not taken for human genes, not changed (60)" in messages(cohort, "gene_names", "info")[0]


def test_dates_are_repaired_or_set_aside_and_never_averaged(tmp_path, genes):
    text = "gene,S1,S2\nPAX8,9,4.5\n9-Sep,7.25,7\n7-Mar,6,6.25\n1-Mar,2,3\n1-Mar,8,9\n"
    cohort = load(tmp_path, genes, expression=write(tmp_path, "m.csv", text))
    assert cohort.expression.to_dict("list") == {"PAX8": [9, 4.5], "SEPTIN9": [7.25, 7], "MARCHF7": [6, 6.25]}
    assert "(2): 9-Sep → SEPTIN9, 7-Mar → MARCHF7" in messages(cohort, "date_symbols", "info")[0]
    assert "1-Mar, 1-Mar" in messages(cohort, "date_symbols", "warning")[0]
    assert list(load(tmp_path, False, expression="m.csv").expression) == ["PAX8"]


def test_of_two_names_of_a_gene_the_better_takes_its_symbol_and_the_other_stays(tmp_path):
    text = "gene,S1\nAWT1,12.5\nWT1,5.5\nSEPT9,3\nPNUTL4,4\nPAX8,6\n"
    cohort = load(tmp_path, expression=write(tmp_path, "m.csv", text))
    assert cohort.expression.loc["S1"].to_dict() == {"AWT1": 12.5, "WT1": 5.5, "SEPTIN9": 3, "PNUTL4": 4, "PAX8": 6}
    assert "kept apart under their own names (2): AWT1, PNUTL4." in messages(cohort, "gene_names")[1]
    equals = load(tmp_path, expression=write(tmp_path, "m.csv", text.replace("PNUTL4", "MSF")))
    assert list(equals.expression) == ["AWT1", "WT1", "SEPT9", "MSF", "PAX8"]


def test_a_maps_id_goes_before_its_symbol_and_probes_without_one_are_set_aside(tmp_path, genes):
    probes = "probe,gene,entrez\np1,GUD,47\np2,MSF,\np3,,11\np4,PAX8///WT1,11\np5,,999\n"
    matrix = write(tmp_path, "m.tsv", log_matrix(["p1", "p2", "p3", "p4", "p5"], 2))
    cohort = load(tmp_path, genes, expression=matrix, probes=write(tmp_path, "map.csv", probes))
    assert dict(cohort.probes.to_numpy()) == {"p1": "MARCHF7", "p2": "SEPTIN9", "p3": "PAX8"}
    assert list(cohort.expression) == ["MARCHF7", "SEPTIN9", "PAX8"]


def test_a_gene_takes_its_highest_probe_in_each_sample():
    matrix = pd.DataFrame({"a": [1, 9, np.nan], "B": [5, np.inf, 2], "c": [7, 7, 7], "d": [0, 0, 0], "e": [3, 3, 3]})
    probes = pd.DataFrame({"probe": ["a", "b", "c", "d", "e"], "gene": ["X", "X", "X /// Y", "---", "Y"]})
    genes, findings = to_genes(matrix, probes)
    assert genes.to_dict("list") == {"X": [5, 9, 2], "Y": [3, 3, 3]}
    assert [it.kind for it in findings] == ["unmapped_probes", "multi_gene_rows", "collapsed_probes"]
    assert matrix["B"][1] == np.inf


@pytest.mark.parametrize(
    "probes",
    [
        "probe,gene\np1,PAX8\np2,WT1\n",
        "p1,PAX8\np2,WT1\n",
        "Platform 7;;\r\n\r\nGene Symbol;Title;Probe Set ID\r\n PAX8 ;a;P1\r\nWT1;b;P2\r\n;;\r\n",
        "id\tx\np1\tPAX8\np2\tWT1\n",
    ],
)
def test_a_probe_map_reads_the_same_however_it_was_saved(tmp_path, probes):
    matrix = write(tmp_path, "m.tsv", log_matrix(["p1", "p2"], 2))
    assert sorted(load(tmp_path, expression=matrix, probes=write(tmp_path, "p.csv", probes)).expression) == [
        "PAX8",
        "WT1",
    ]


def test_another_platforms_map_is_refused_or_warned_of(tmp_path):
    matrix = write(tmp_path, "m.tsv", log_matrix(["p1", "p2", "p3"], 2))
    with pytest.raises(InputError, match=r"p\.csv matches no feature of m\.tsv"):
        load(tmp_path, expression=matrix, probes=write(tmp_path, "p.csv", "probe,gene\nq1,A\n"))
    cohort = load(tmp_path, expression=matrix, probes=write(tmp_path, "p.csv", "probe,gene\np1,A\n"))
    assert "only 33%" in messages(cohort, "unmapped_probes", "warning")[0]
