"""Comparisons of public cohorts, from their files, against limma, voom and metafor."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets_tests.projects import refreshed
from ov_assets_tests.rscript import run_r

FOLDERS = {
    "arrays": "outcomes/GSE146963-paired-NACT",
    "panel": "outcomes/GSE201600-paired-NACT",
    "counts": "outcomes/GSE227100-paired-NACT",
    "proteome": "outcomes/PXD010372-proteome",
    "early": "cohorts/GSE8842",
}
PAIRED = {"by": "timepoint", "groups": ["pre", "post"], "paired_by": "patient_id"}
PAIRED_DESIGN = 'X <- model.matrix(~factor(patient) + I(timepoint == "post"), sheet)'
LAST_COLUMN = 'topTable(eBayes(lmFit(y, X)), ncol(X), Inf, sort.by = "none")[c("logFC", "t", "P.Value", "adj.P.Val")]'
COLUMNS = ["log2_fc", "t", "p_value", "fdr"]


def file_of(data, cohort, name):
    return next((data / FOLDERS[cohort]).glob(f"{name}.tsv*"))


@pytest.fixture(scope="module")
def real(reference_data, tmp_path_factory):
    root = tmp_path_factory.mktemp("compared")
    tables = [
        f'[cohorts.{name}]\nexpression = "{file_of(reference_data, name, "expression")}"\n'
        f'samples = "{file_of(reference_data, name, "clinical")}"\n' + 'assay = "protein"\n' * (name == "proteome")
        for name in FOLDERS
    ]
    (root / "ov.toml").write_text("".join(["[reference]\ngenes = false\n", *tables]))
    refreshed(root)
    return open_project(root)


def in_r(folder, data, cohort, code):
    """`y` and `sheet` are read by R from the cohort's own files."""
    reading = f"""
        library(limma); sheet <- read.delim("{file_of(data, cohort, "clinical")}", row.names = 1, quote = "")
        y <- as.matrix(read.delim("{file_of(data, cohort, "expression")}", row.names = 1, check.names = FALSE))
        y <- y[rowSums(!is.na(y)) > 0, rownames(sheet)]\n"""
    return run_r(folder, reading + code)


def assert_equal(tests, expected, columns=COLUMNS):
    assert set(tests.gene) == set(expected.index)
    np.testing.assert_allclose(tests.set_index("gene").loc[expected.index, columns], expected, rtol=1e-6, atol=1e-12)


def test_pairs_equal_limma(real, reference_data, tmp_path):
    expected = in_r(tmp_path, reference_data, "arrays", f"{PAIRED_DESIGN}\n{LAST_COLUMN}")
    assert_equal(real.compare("arrays", **PAIRED), expected)


def test_counts_equal_voom(real, reference_data, tmp_path):
    code = f"""
        library(edgeR); {PAIRED_DESIGN}; y <- DGEList(y)
        y <- voom(calcNormFactors(y[filterByExpr(y, group = sheet$timepoint), , keep.lib.sizes = FALSE]), X)
        {LAST_COLUMN}"""
    assert_equal(real.compare("counts", **PAIRED), in_r(tmp_path, reference_data, "counts", code))


def test_proteins_with_missing_values_equal_limma(real, reference_data, tmp_path):
    code = f'X <- cbind(1, sheet$PlatinumValue == "Resistant")\n{LAST_COLUMN}'
    assert_equal(real.compare("proteome", "platinum_status"), in_r(tmp_path, reference_data, "proteome", code))


def test_four_histotypes_with_age_equal_limma(real, reference_data, tmp_path):
    groups = ["ser", "endo", "clearcell", "mucinous"]
    code = f"""
        types <- c({", ".join(map(repr, groups))}); age <- sheet$age_at_initial_pathologic_diagnosis
        kept <- sheet$histological_type %in% types & sheet$sample_type == "tumor"
        fit <- function(order) {{
            type <- factor(sheet$histological_type, types[order])
            eBayes(lmFit(y[, kept], model.matrix(~age + type)[kept[!is.na(type)], ]))
        }}
        any <- topTable(fit(1:4), 3:5, Inf, sort.by = "none")
        data.frame(any[c("F", "P.Value")], fit(1:4)$t[, 3:5], fit(c(2:4, 1))$t[, 3:4], fit(c(3, 4, 1, 2))$t[, 3])"""
    expected = in_r(tmp_path, reference_data, "early", code)
    tests = real.compare("early", "histology", groups=groups, covariates="age", where="diagnosis = 'tumor'")
    assert_equal(tests[tests.contrast == "any"], expected.iloc[:, :2], ["f", "p_value"])
    assert tests.contrast.nunique() == 7
    for at, contrast in enumerate(tests.contrast.unique()[:6]):
        assert_equal(tests[tests.contrast == contrast], expected.iloc[:, [2 + at]], ["t"])


def test_three_platforms_give_one_meta_analysis_that_equals_metafor(real, tmp_path):
    tests = real.compare(["arrays", "panel", "counts"], **PAIRED).set_index(["gene", "cohort"])
    assert (tests.log2_fc["MKI67"] < 0).tolist() == (tests.log2_fc["DUSP1"] > 0).tolist() == [True] * 4
    pooled = tests.xs("pooled", level="cohort")
    assert pooled.replicates[["MKI67", "DUSP1"]].all()
    genes = pd.Index(["MKI67", "DUSP1"]).union(pooled.index[::10])
    own = tests.drop(index="pooled", level="cohort").loc[genes, ["log2_fc", "se"]].reset_index()
    code = """
        data.frame(t(sapply(split(own, own$gene), function(it) with(
            metafor::rma(it$log2_fc, sei = it$se, test = "knha",
                control = list(threshold = 1e-14, stepadj = 0.5, maxiter = 10000)),
            c(b, ci.lb, ci.ub, pval, tau2, I2 / 100, QEp)))))"""
    columns = ["log2_fc", "ci_low", "ci_high", "p_value", "tau_squared", "i_squared", "heterogeneity_p"]
    expected = run_r(tmp_path, code, own=own)
    np.testing.assert_allclose(pooled.loc[expected.index, columns], expected, rtol=1e-6, atol=1e-9)
