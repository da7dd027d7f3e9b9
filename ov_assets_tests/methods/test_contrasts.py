"""Several contrasts, voom, exact odds ratios and the meta-analysis of many genes, against R."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.differential.exact import odds_ratio_tests
from ov_assets.methods.differential.least_squares import are_estimable, indicators
from ov_assets.methods.differential.linear_models import moderated_fit
from ov_assets.methods.differential.voom import have_enough_reads, lowess, voom_values, voom_weights
from ov_assets.methods.survival.meta import hartung_knapp, replication_p
from ov_assets_tests.rscript import run_r

GROUPS = np.repeat([0, 1, 2], [5, 7, 12])
PAIRS = np.array([[1, 0], [0, 1], [-1, 1]])
THREE_TESTS = """
    fit <- eBayes(lmFit(y, X)); last <- ncol(X) - 1:0
    X[, last[1]] <- X[, last[1]] + X[, last[2]]
    other <- topTable(eBayes(lmFit(y, X)), ncol(X), Inf, sort.by = "none", confint = TRUE)
    any <- topTable(fit, last, Inf, sort.by = "none")
    data.frame(fit$t[, last], other[c("logFC", "t", "P.Value", "CI.L")], any[c("F", "P.Value")])
"""


def three_tests(values, design, weights=None):
    fit = moderated_fit(values, design, np.pad(PAIRS, [(0, 0), (design.shape[1] - 2, 0)]), weights)
    third = fit.t_test(2, intervals=True)[["log2_fc", "t", "p_value", "ci_low"]]
    return np.column_stack([fit.t_test(0).t, fit.t_test(1).t, third, fit.f_test([0, 1])[["f", "p_value"]]])


@pytest.mark.parametrize(("missing", "batches"), [(0, 1), (0.08, 1), (0.02, 10)])
def test_contrasts_and_f_equal_limma(tmp_path, missing, batches):
    rng = np.random.default_rng(0)
    groups = np.tile(GROUPS, 2)
    values = pd.DataFrame(rng.normal(size=(48, 60)) * rng.lognormal(0, 0.4, 60)).round(3)
    values = values.mask(rng.random(values.shape) < missing)
    nuisance = indicators(np.arange(48) % batches)[:, 1:] if batches > 1 else rng.normal(60, 9, 48).round()
    design = np.column_stack([np.ones(48), nuisance, indicators(groups)[:, 1:]])
    code = f"library(limma); y <- t(values); X <- as.matrix(design)\n{THREE_TESTS}"
    expected = run_r(tmp_path, code, values=values, design=pd.DataFrame(design))
    np.testing.assert_allclose(three_tests(values, design), expected, rtol=1e-8, atol=1e-12)


def test_a_gene_without_the_reference_group_keeps_only_the_contrast_of_the_others():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 20)))
    values.loc[GROUPS == 0, 0] = np.nan
    design = np.column_stack([np.ones(24), indicators(GROUPS)[:, 1:]])
    fit = moderated_fit(values, design, np.pad(PAIRS, [(0, 0), (1, 0)]))
    assert np.isnan(fit.estimates[:2, 0]).all()
    assert fit.estimates[2, 0] == pytest.approx(values[0][GROUPS == 2].mean() - values[0][GROUPS == 1].mean())
    confounded = np.column_stack([GROUPS == 0, design])
    assert are_estimable(confounded, np.pad(PAIRS, [(0, 0), (2, 0)])).tolist() == [False, False, True]


def test_voom_equals_edger_and_limma(tmp_path):
    rng = np.random.default_rng(1)
    means = rng.lognormal(3, 2, 300) * rng.uniform(0.3, 3, (24, 1)) * np.exp(np.outer(GROUPS, rng.normal(0, 0.3, 300)))
    counts = pd.DataFrame(rng.negative_binomial(5, 5 / (5 + means)))
    design = np.column_stack([indicators(np.arange(24) % 2), indicators(GROUPS)[:, 1:]])
    code = f"""
        library(edgeR); X <- as.matrix(design); y <- DGEList(t(counts))
        y <- y[filterByExpr(y, group = X[, 3] + 2 * X[, 4]), , keep.lib.sizes = FALSE]
        y <- voom(calcNormFactors(y), X)\n{THREE_TESTS}"""
    expected = run_r(tmp_path, code, counts=counts, design=pd.DataFrame(design))
    kept = have_enough_reads(counts.to_numpy(), 5)
    assert np.flatnonzero(kept).tolist() == expected.index.tolist()
    values, depths = voom_values(counts.to_numpy()[:, kept])
    found = three_tests(pd.DataFrame(values), design, voom_weights(values, depths, design))
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize("count", [3, 9, 400])
def test_lowess_equals_r_with_ties_and_outliers(tmp_path, count):
    rng = np.random.default_rng(count)
    points = pd.DataFrame({"x": rng.normal(5, 2, count).round(2), "y": rng.standard_t(2, count).round(3)})
    expected = run_r(tmp_path, "data.frame(lowess(points$x, points$y, f = 0.5))", points=points)
    curve = lowess(points.x.to_numpy(), points.y.to_numpy())
    np.testing.assert_allclose(np.interp(expected.x, *curve), expected.y, atol=1e-8)


def test_meta_analyses_equal_metafor(tmp_path):
    rng = np.random.default_rng(2)
    se = rng.uniform(0.1, 0.5, (5, 40)).round(3)
    estimates = rng.normal(0.3, np.hypot(se, np.linspace(0, 0.6, 40))).round(3)
    estimates[2:, ::4] = estimates[4:, 1::4] = np.nan
    code = """
        as.data.frame(t(sapply(seq_along(y), function(i) with(
            suppressWarnings(metafor::rma(y[[i]], sei = se[[i]], method = "REML", test = "knha",
                control = list(threshold = 1e-13, stepadj = 0.5, maxiter = 10000))),
            c(b, se, ci.lb, ci.ub, zval, pval, tau2, I2 / 100, QEp, k)))))"""
    expected = run_r(tmp_path, code, y=pd.DataFrame(estimates), se=pd.DataFrame(se))
    np.testing.assert_allclose(hartung_knapp(estimates, se), expected, rtol=1e-7, atol=1e-9)
    assert hartung_knapp(np.array([[1.0], [np.nan]]), np.ones((2, 1))).p_value.isna().all()


def test_replication_needs_two_cohorts_that_agree():
    estimates = np.array([[1, 1, 1, 1], [1, -1, 1, np.nan]])
    p_values = np.array([[1e-9, 1e-9, 1e-30, 1e-9], [1e-4, 1e-9, 0.6, np.nan]])
    np.testing.assert_allclose(replication_p(estimates, p_values), [1e-4, 1, 0.6, np.nan])


@pytest.mark.parametrize("strata", [1, 3, 20])
def test_exact_tests_equal_r(tmp_path, strata):
    rng = np.random.default_rng(3)
    sheet = pd.DataFrame({"group": np.arange(40) // 20, "stratum": np.arange(40) % strata})
    events = pd.DataFrame(rng.random((40, 12)) < 0.15 + np.outer(sheet.group, np.linspace(0, 0.8, 12))).astype(int)
    test = "fisher.test(x, sheet$group)" if strata == 1 else "mantelhaen.test(x, sheet$group, sheet$stratum, exact = T)"
    expected = run_r(
        tmp_path, f"data.frame(p = sapply(events, function(x) {test}$p.value))", events=events, sheet=sheet
    )
    found = odds_ratio_tests(events, sheet.group.to_numpy() == 1, sheet.stratum.to_numpy())
    np.testing.assert_allclose(found.p_value, expected.p, rtol=1e-8)
    if strata == 20:  # In pairs, Firth's penalty adds a half to either count of discordant ones.
        change = events[20:].to_numpy() - events[:20].to_numpy()
        ratios = ((change > 0).sum(axis=0) + 0.5) / ((change < 0).sum(axis=0) + 0.5)
        np.testing.assert_allclose(np.exp(found.log_odds_ratio), ratios)
