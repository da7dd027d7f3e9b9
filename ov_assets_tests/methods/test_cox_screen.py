import numpy as np
import pandas as pd

from ov_assets.methods.survival.cox_screen import cox_screen
from ov_assets.methods.survival.meta import meta_analyses, meta_analysis
from ov_assets_tests.methods.test_survival import in_r, outcome, patients


def test_the_screen_equals_coxph_with_ties_outliers_and_missing_values(tmp_path):
    table, rng = patients(), np.random.default_rng(0)
    genes = rng.normal(8, rng.uniform(0.05, 3, 140), (len(table), 140))
    genes[:, :20] = rng.lognormal(0, 2, (len(table), 20))
    genes[:, 20:40] -= np.outer(np.log1p(table.days), np.linspace(0, 3, 20))
    genes[:, ::3] = np.where(rng.random((len(table), 47)) < 0.3, np.nan, genes[:, ::3])
    code = """t(sapply(d[grep("^g[0-9]", names(d))], function(x) {
        coef(summary(coxph(y ~ x, eps = 1e-11, iter.max = 100)))[c(1, 3)]
    }))"""
    expected = in_r(tmp_path, code, table.join(pd.DataFrame(genes).add_prefix("g")))
    np.testing.assert_allclose(np.transpose(cox_screen(genes, *outcome(table))), expected, rtol=1e-6)


def test_within_strata_it_equals_coxph_and_a_batch_effect_is_no_gene(tmp_path):
    table, rng = patients(), np.random.default_rng(0)
    batch = np.digitize(table.days * rng.lognormal(0, 0.5, len(table)), table.days.quantile([0.3, 0.6]))
    genes = rng.normal(size=(len(table), 40)) + 2 * batch[:, None]
    genes[::7, ::2] = np.nan
    code = 't(sapply(d[grep("^g[0-9]", names(d))], function(x) coef(summary(coxph(y ~ x + strata(d$run))))[c(1, 3)]))'
    expected = in_r(tmp_path, code, table.assign(run=batch).join(pd.DataFrame(genes).add_prefix("g")))
    within = cox_screen(genes, *outcome(table), batch)
    np.testing.assert_allclose(np.transpose(within), expected, rtol=1e-5)
    assert (np.abs(np.divide(*within)) > 3).sum() == 0
    assert (np.abs(np.divide(*cox_screen(genes, *outcome(table)))) > 3).all()
    assert np.isnan(cox_screen(batch[:, None] * 1.0, *outcome(table), batch)).all()


def test_constant_absent_and_separating_genes_get_no_number():
    table = patients().assign(days=np.arange(240.0))
    genes = np.column_stack([np.full(240, 0.1), np.full(240, np.nan), table.days, ~table.event, table.marker])
    assert np.isnan(cox_screen(genes, *outcome(table))).tolist() == [[True] * 4 + [False]] * 2


def test_each_gene_is_combined_over_the_cohorts_that_have_it():
    log_hr, se = np.array([[0.5, 0.1, np.nan], [-0.4, np.nan, np.nan], [np.nan] * 3]), np.full((3, 3), 0.1)
    rows = meta_analyses(log_hr, se + 0 * log_hr)["random_effects"]
    np.testing.assert_allclose(rows.iloc[0], meta_analysis(log_hr[:2, 0], se[:2, 0]).loc["random_effects"])
    np.testing.assert_allclose(rows[["log_hr", "se", "i_squared"]][1:], [[0.1, 0.1, np.nan], [np.nan] * 3])
