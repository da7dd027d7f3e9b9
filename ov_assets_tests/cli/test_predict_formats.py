"""A study trained on harmonised counts, and new samples in every format and system of names."""

import io

import numpy as np
import pandas as pd
import pytest

from ov_assets.cli.predicting import predict_file
from ov_assets.project.folder import Folder
from ov_assets.studies.kind import Origin
from ov_assets_tests import formats
from ov_assets_tests.formats import write
from ov_assets_tests.projects import QUICK, query, refreshed
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.slow
SIZE = 250
GENES = pd.DataFrame(
    {
        "symbol": [f"NEW{at}" for at in range(SIZE)],
        "prev_symbol": [f"OLD{at}" for at in range(SIZE)],
        "entrez_id": [str(100 + 7 * at) for at in range(SIZE)],
        "ensembl_gene_id": [f"ENSG9{at:010}" for at in range(SIZE)],
    }
).set_index("symbol", drop=False)
PROBES = [f"{at}_s_at" for at in range(SIZE)]
CONFIG = f"""
[reference]
genes = "genes.tsv"
[cohorts.lab]
expression = "counts.tsv"
samples = "samples.csv"
scale = "counts"
[cohorts.arrays]
expression = "arrays.tsv"
probes = "probes.tsv"
[studies.lab]
kind = "diagnostic"
train = ["lab"]
{QUICK}"""


def simulated_counts(samples, seed):
    """Every other sample is a tumour, with ten genes raised."""
    means = 2 ** formats.log_matrix(list(GENES.index), samples, seed)
    means.iloc[:10, ::2] *= 6
    return pd.DataFrame(np.random.default_rng(seed).poisson(means), means.index, means.columns)


TRAINING, NEW = simulated_counts(20, 1), simulated_counts([f"GSM{at}" for at in range(4)], 2)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("formats")
    write(root, "genes.tsv", GENES.to_csv(sep="\t", index=False))
    write(root, "counts.tsv", TRAINING.set_axis(GENES["ensembl_gene_id"] + ".3"))
    write(root, "samples.csv", pd.DataFrame({"diagnosis": ["tumor", "healthy"] * 10}, TRAINING.columns))
    write(root, "arrays.tsv", formats.log_matrix(PROBES, 3))
    write(root, "probes.tsv", pd.DataFrame({"gene": GENES["prev_symbol"].array}, pd.Index(PROBES, name="probe")))
    write(root, "ov.toml", CONFIG)
    refreshed(root)
    return root


def write_new(folder, form):
    entrez, ensembl = NEW.set_axis(GENES["entrez_id"]), NEW.set_axis(GENES["ensembl_gene_id"] + ".9")
    match form:
        case "symbols":
            return write(folder, "new.csv", NEW)
        case "previous symbols in Excel":
            NEW.set_axis(GENES["prev_symbol"]).T.to_excel(folder / "new.xlsx")
            return "new.xlsx"
        case "Entrez in GCT":
            return write(folder, "new.gct", formats.gct(entrez))
        case "Ensembl in AnnData":
            formats.write_h5ad(folder / "new.h5ad", ensembl, "csr")
            return "new.h5ad"
        case "another cohort's probes in a series matrix":
            return write(folder, "new.txt", formats.series_matrix(np.log2(NEW.set_axis(PROBES) + 1)))
        case "SOFT":
            table = formats.platform("GPL1", [["ID", "GENE"], *([f"q{it}", it] for it in entrez.index)])
            return write(folder, "new.soft", table + formats.soft_samples(entrez.add_prefix("q", axis=0)))
    for sample, counts in ensembl.items():
        if form == "STAR":
            write(folder, f"new/{sample}.star_gene_counts.tsv", formats.star_counts(counts))
        else:
            parts = pd.concat([counts // 3, counts - counts // 3])
            parts.index = [f"ENST{at}|{gene}|" for at, gene in enumerate(parts.index)]
            write(folder, f"new/{sample}/quant.sf", formats.salmon_quant(0 * parts + 1, parts))
    return "new"


def predicted(root, folder, form, capsys):
    predict_file(Folder.open(root), "lab", str(folder / write_new(folder, form)), None, None, Origin())
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


@pytest.mark.parametrize(
    "form",
    [
        "previous symbols in Excel",
        "Entrez in GCT",
        "Ensembl in AnnData",
        "another cohort's probes in a series matrix",
        "SOFT",
        "STAR",
        "Salmon",
    ],
)
def test_new_samples_score_the_same_in_any_format_and_under_any_names(root, tmp_path, capsys, form):
    expected = predicted(root, tmp_path, "symbols", capsys)
    assert expected["call"].tolist() == ["tumor", "healthy"] * 2
    pd.testing.assert_frame_equal(predicted(root, tmp_path, form, capsys), expected)


def test_counts_are_tested_as_edger_and_limma_trend_would(root, tmp_path):
    code = """values <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)), log = TRUE)
              fit <- limma::eBayes(limma::lmFit(values, cbind(1, rep(1:0, 10))), trend = TRUE)
              data.frame(log2_fc = fit$coefficients[, 2], t = fit$t[, 2], p_value = fit$p.value[, 2])"""
    expected = run_r(tmp_path, code, counts=TRAINING)
    found = query(root, "FROM differential_expression").set_index("gene").loc[expected.index, expected.columns]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_cohort_and_a_study_of_one_name_have_a_page_each(root):
    assert "Repairs and exclusions" in (root / "reports/cohorts/lab.html").read_text()
    assert "What changed" in (root / "reports/lab.html").read_text()
