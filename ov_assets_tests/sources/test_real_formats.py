"""Files as their producers wrote them, against pandas' plain reading of each, tximport and edgeR."""

import gzip
import tarfile

import numpy as np
import pandas as pd
import pytest

from ov_assets.sources.matrices import read_assay, read_matrix
from ov_assets_tests.formats import load, write
from ov_assets_tests.rscript import run_r


@pytest.fixture(scope="module")
def root(reference_data):
    return reference_data / "formats"


def tabs(root, path, **options):
    return pd.read_csv(root / path, sep="\t", low_memory=False, **options)


@pytest.mark.slow
def test_geos_archive_of_rcc_files(root):
    expected = []
    with tarfile.open(root / "nanostring/GSE74821_RAW.tar") as archive:
        for member in archive:
            lines = gzip.decompress(archive.extractfile(member).read()).decode().splitlines()
            probes = [line.split(",") for line in lines if line.startswith(("Endogenous", "Housekeeping"))]
            expected.append({name: float(count) for _, name, _, count in probes})
    matrix = read_matrix(root, "nanostring/GSE74821_RAW.tar")
    assert matrix.shape == (1321, 58)
    assert matrix.to_dict("records") == expected


def test_nsolvers_export(root):
    table = tabs(root, path := "nanostring/nsolver_export.txt.gz", index_col=0)
    expected = table[table["Class Name"].isin(["Endogenous", "Housekeeping"])].filter(regex=r"^P\d+_")
    assert read_matrix(root, path).to_dict() == expected.T.to_dict()


def test_maxquants_reporter_intensities(root):
    table = tabs(root, path := "proteomics/proteinGroups.txt.gz")
    is_aside = (table[["Reverse", "Potential contaminant", "Only identified by site"]] == "+").any(axis=1)
    expected = table[~is_aside].filter(regex=r"^Reporter intensity corrected \d")
    np.testing.assert_allclose(read_matrix(root, path), expected.T)


def test_dia_nns_protein_groups(root):
    expected = tabs(root, path := "proteomics/report.pg_matrix.tsv.gz").select_dtypes(float)
    np.testing.assert_allclose(read_matrix(root, path), expected.T)


@pytest.mark.parametrize(
    ("path", "ids", "skipped"),
    [
        ("cbioportal/data_clinical_patient.txt", "PATIENT_ID", 4),
        ("cbioportal/data_clinical_sample.txt", "SAMPLE_ID", 4),
        ("gdc/clinical_2025.tsv.gz", "cases.submitter_id", 0),
        ("gdc/clinical_older.tsv.gz", "(case_)?submitter_id", 0),
        ("sheets/depmap_Model.csv.gz", "ModelID", 0),
    ],
)
def test_sheets_have_their_ids(root, path, ids, skipped):
    table = pd.read_csv(root / path, sep="," if ".csv" in path else "\t", skiprows=skipped, dtype=str)
    assert set(load(root, samples=path).samples.index) == set(table.filter(regex=f"^{ids}$").iloc[:, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "kind"), [("rnaseq/ERR188288.genes.results.gz", "rsem"), ("rnaseq/kallisto_abundance.tsv.gz", "kallisto")]
)
def test_quantifications_equal_tximport(root, tmp_path, path, kind):
    """Every five transcripts are made a gene. R gives the genes' TPM and counts."""
    names = tabs(root, path).iloc[:, 0].str.partition("|")[0]
    genes = pd.DataFrame({"tx": names, "gene": [f"G{at // 5}" for at in range(len(names))]}).set_index("tx")
    summed = "tx2gene = data.frame(rownames(genes), genes$gene), ignoreAfterBar = TRUE, dropInfReps = TRUE"
    options = summed if kind == "kallisto" else "txIn = FALSE"
    code = f"""read <- function(file) read.delim(file, check.names = FALSE)
        it <- tximport::tximport("{root / path}", "{kind}", importer = read, {options})
        data.frame(tpm = it$abundance[, 1], counts = it$counts[, 1])"""
    expected = run_r(tmp_path, code, genes=genes)
    probes = {"probes": write(tmp_path, "map.csv", genes)} if kind == "kallisto" else {}
    found = load(tmp_path, genes=False, expression=str(root / path), **probes).expression.iloc[0]
    assert read_assay(root, path).reads.sum(axis=None) == pytest.approx(expected.counts.sum())
    assert len(found) >= len(expected) - expected.index.str.contains("PAR_Y").sum()
    expected = expected[~expected.index.str.contains("PAR_Y")].rename(lambda it: it.partition(".")[0])
    np.testing.assert_allclose(found.rename(lambda it: it.partition(".")[0])[expected.index], np.log2(expected.tpm + 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "reading"),
    [
        ("rnaseq/gene_count_matrix.csv.gz", "read.csv(file, row.names = 1)"),
        (
            "rnaseq/salmon.merged.gene_counts.rds",
            'attr(attr(attr(readRDS(file), "assays"), "data"), "listData")$counts',
        ),
    ],
)
def test_counts_equal_edgers_log_cpm(root, tmp_path, path, reading):
    code = f"""file <- "{root / path}"
        edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(as.matrix({reading}))), log = TRUE)"""
    expected = run_r(tmp_path, code)
    assert read_matrix(root, path).shape == expected.T.shape
    cohort = load(root, genes=False, expression=path, probes=str(tmp_path / same_names(tmp_path, expected.index)))
    np.testing.assert_allclose(cohort.expression[[f"G{at}" for at in range(len(expected))]], expected.T, atol=1e-6)


def same_names(folder, features):
    """A map that keeps each feature apart, under its row's number."""
    genes = pd.DataFrame({"gene": [f"G{at}" for at in range(len(features))]}, features.rename("probe"))
    return write(folder, "map.csv", genes)
