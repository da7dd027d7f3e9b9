import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ov_assets.errors import InputError
from ov_assets.methods.differential.least_squares import fit_genes
from ov_assets.methods.differential.linear_models import benjamini_hochberg, moderated_t, two_group_design
from ov_assets_tests.rscript import run_r

LIMMA = """
fit <- limma::eBayes(limma::lmFit(t(expression), model.matrix(%s, sheet)))
p <- fit$p.value[, "class"]
data.frame(log2_fc = fit$coefficients[, "class"], t = fit$t[, "class"], p_value = p, fdr = p.adjust(p, "BH"),
           mean = fit$Amean, prior_df = fit$df.prior)
"""


def sample_sheet():
    """Three unbalanced batches. The first holds six matched pairs, the others unmatched patients."""
    is_positive = np.array([1, 0] * 6 + [1] * 9 + [0] * 3 + [1] * 2 + [0] * 6)
    patients = [f"pair{i // 2}" for i in range(12)] + [f"single{i}" for i in range(20)]
    blocks = patients[:12] + ["unmatched"] * 20
    batches = np.repeat(["a", "b", "c"], [12, 12, 8])
    return pd.DataFrame({"class": is_positive, "batch": batches, "patient": patients, "block": blocks})


def noise(samples, genes, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(samples, genes)) * np.sqrt(5 / rng.chisquare(5, genes)) + rng.uniform(4, 12, genes)
    return pd.DataFrame(values).add_prefix("G")


def assert_equals_limma(folder, expression, sheet, design, formula):
    expected = run_r(folder, LIMMA % formula, expression=expression, sheet=sheet)
    found = moderated_t(expression, design)
    assert list(found.index) == list(expression.columns)
    for column in found:
        atol = 0 if column in ("p_value", "fdr") else 1e-9
        np.testing.assert_allclose(found[column], expected[column], rtol=1e-6, atol=atol, err_msg=column)
    return expected


@pytest.mark.parametrize("matched", [False, True])
def test_equals_limma_with_missing_constant_and_inestimable_genes(tmp_path, matched):
    sheet, expression = sample_sheet(), noise(32, 400)
    positive = sheet["class"] == 1
    expression.loc[positive, :"G30"] += 3
    expression.loc[sheet.batch == "b"] += 2
    holes = np.random.default_rng(1).random((32, 400)) < np.r_[np.zeros(200), np.linspace(0, 0.95, 200)]
    expression = expression.mask(holes)
    expression["G0"], expression["G1"], expression["G2"] = 7.3, 0.0, np.nan
    expression.loc[positive, "G3"] = np.nan
    expression.loc[sheet.batch == "a", "G4"] = np.nan
    expression.loc[positive == (sheet.batch == "b"), "G5"] = np.nan
    expression.loc[2:, "G6"] = np.nan

    patients = sheet.patient.to_numpy() if matched else None
    design = two_group_design(positive.to_numpy(), sheet.batch.to_numpy(), patients)
    formula = "~ block + batch + class" if matched else "~ batch + class"
    expected = assert_equals_limma(tmp_path, expression, sheet, design, formula)
    assert expected.t[["G2", "G3", "G5"]].isna().all()
    assert expected.t[["G0", "G4", "G6"]].notna().all()


def test_equals_limma_when_the_prior_has_infinite_df(tmp_path):
    sheet, expression = sample_sheet(), noise(32, 50)
    expression /= expression.std()
    expected = assert_equals_limma(tmp_path, expression, sheet, two_group_design(sheet["class"]), "~ class")
    assert np.isinf(expected.prior_df).all()


def test_equals_limma_when_most_genes_are_zero(tmp_path):
    sheet, expression = sample_sheet(), noise(32, 50)
    expression.iloc[:, :30] = 0.0
    assert_equals_limma(tmp_path, expression, sheet, two_group_design(sheet["class"]), "~ class")


def test_equals_limma_on_real_log_ratios(tmp_path, reference_data):
    expression = pd.read_csv(reference_data / "cohorts/GSE51088/expression.tsv.gz", sep="\t", index_col=0).T
    expression = expression.iloc[:, ::5].reset_index(drop=True)
    assert expression.isna().any().any()
    rows = np.arange(len(expression))
    sheet = pd.DataFrame({"class": (rows % 4 == 0).astype(int), "batch": [f"b{row // 60}" for row in rows]})
    assert_equals_limma(tmp_path, expression, sheet, two_group_design(sheet["class"], sheet.batch), "~ batch + class")


def test_one_gene_gets_the_ordinary_t_test():
    positive, expression = np.arange(12) < 5, noise(12, 1)
    expected = stats.ttest_ind(expression.G0[positive], expression.G0[~positive])
    found = moderated_t(expression, two_group_design(positive)).loc["G0"]
    assert (found.t, found.p_value) == pytest.approx((expected.statistic, expected.pvalue))


def test_constant_genes_are_not_significant_when_they_are_the_majority():
    expression = noise(20, 100)
    expression.iloc[:, :70] = np.linspace(3.1, 9.7, 70)
    found = moderated_t(expression, two_group_design(np.arange(20) < 7))
    assert (found.p_value.iloc[:70] > 0.999).all()


def test_p_values_are_uniform_on_noise_in_unbalanced_shifted_batches():
    batches, positive = np.repeat([0, 1], 40), np.r_[np.arange(40) < 34, np.arange(40) < 8]
    expression = noise(80, 10_000) + np.random.default_rng(1).normal(0, 2, (2, 10_000))[batches]
    found = moderated_t(expression, two_group_design(positive, batches))
    assert stats.kstest(found.p_value, "uniform").pvalue > 0.01
    assert (found.fdr < 0.05).sum() == 0
    assert (moderated_t(expression, two_group_design(positive)).fdr < 0.05).sum() > 1000


def test_single_precision_input_is_fitted_in_double_precision():
    expression, design = noise(20, 50).astype("float32"), two_group_design(np.arange(20) < 7)
    expression.iloc[3, 4] = np.nan
    pd.testing.assert_frame_equal(
        moderated_t(expression, design), moderated_t(expression.astype(float), design), rtol=1e-10
    )


def test_design_blocks_matched_patients_and_drops_the_batch_that_they_explain():
    sheet = sample_sheet()
    design = two_group_design(sheet["class"], sheet.batch, sheet.patient)
    six_pairs_two_batches_and_class = 9
    assert design.shape[1] == np.linalg.matrix_rank(design) == six_pairs_two_batches_and_class
    np.testing.assert_array_equal(design[:, -1], sheet["class"])


def test_samples_without_a_patient_are_not_matched_with_each_other():
    positive = np.array([True, False] * 3)
    design = two_group_design(positive, patients=np.array([None, None, "a", "b", "c", "d"]))
    np.testing.assert_array_equal(design, two_group_design(positive))


def test_confounded_batches_are_refused_with_their_counts():
    with pytest.raises(InputError, match=r"confounded.*run1 \(3 positive, 0 negative\), run2 \(0 positive, 2 negative"):
        two_group_design(np.arange(5) < 3, np.array(["run1"] * 3 + ["run2"] * 2))


def test_one_class_is_refused():
    with pytest.raises(InputError, match="4 positive, 0 negative"):
        two_group_design(np.ones(4, dtype=bool))


def test_no_residual_degrees_of_freedom_is_refused():
    with pytest.raises(InputError, match="degrees of freedom"):
        moderated_t(noise(2, 5), two_group_design(np.array([True, False])))


def test_a_redundant_design_is_refused():
    with pytest.raises(ValueError, match="redundant"):
        moderated_t(noise(6, 5), np.ones((6, 2)))


def test_false_discovery_rates_skip_missing_tests():
    p_values = np.array([0.04, np.nan, 0.01, 0.04, 0.9, 0.03])
    found = benjamini_hochberg(p_values)
    assert np.isnan(found[1])
    np.testing.assert_allclose(np.delete(found, 1), stats.false_discovery_control(np.delete(p_values, 1)))


def test_importing_loads_no_slow_library():
    slow = {"sklearn", "numba", "scipy.stats"}
    code = f"import sys, ov_assets.methods.preprocessing.batch; print(*{slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(("pairs", "batches"), [(120, 2), (10, 12)])
def test_wide_designs_give_each_genes_own_least_squares(pairs, batches):
    rng, n = np.random.default_rng(0), 300
    patients = np.r_[np.arange(pairs), np.arange(n - pairs)]
    design = two_group_design(np.arange(n) >= pairs, rng.integers(batches, size=n), patients)
    values = rng.normal(size=(n, 6))
    values[pairs + 3, 1] = values[-4:, 2] = np.nan
    fits = fit_genes(values, design)
    for gene, column in enumerate(values.T):
        rows = np.isfinite(column)
        coefficients, squares, *_ = np.linalg.lstsq(design[rows], column[rows])
        np.testing.assert_allclose(fits.coefficients[:, gene], coefficients, atol=1e-9)
        assert fits.residual_squares[gene] == pytest.approx(squares[0])
        assert fits.variances[0, gene] == pytest.approx(np.linalg.inv(design[rows].T @ design[rows])[-1, -1])
        assert fits.residual_df[gene] == rows.sum() - design.shape[1]


def test_equals_limma_in_many_batches_with_few_or_many_values_missing(tmp_path):
    sheet = pd.concat([sample_sheet().assign(cohort=name) for name in "uvwx"], ignore_index=True)
    sheet["batch"], sheet["patient"] = sheet.cohort + sheet.batch, sheet.cohort + sheet.patient
    sheet["block"] = sheet.patient.where(sheet.block != "unmatched", "unmatched")
    expression = noise(128, 300).mask(np.random.default_rng(1).random((128, 300)) < np.linspace(0, 0.6, 300) ** 2)
    expression.loc[sheet.patient == "upair1", "G1"] = np.nan
    expression.loc[sheet.batch == "vc", "G2"] = np.nan
    design = two_group_design(sheet["class"], sheet.batch.to_numpy())
    assert_equals_limma(tmp_path, expression, sheet, design, "~ batch + class")
    sheet["batch"] += np.arange(128).astype(str)[np.arange(128) // 2 % 2]
    design = two_group_design(sheet["class"], sheet.batch.to_numpy(), sheet.patient.to_numpy())
    assert_equals_limma(tmp_path, expression, sheet, design, "~ block + batch + class")
