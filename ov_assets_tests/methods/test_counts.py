import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.differential.linear_models import moderated_t, two_group_design
from ov_assets.methods.preprocessing.counts import log_cpm, tmm_factors
from ov_assets_tests.rscript import run_r


def simulated_counts(genes, level, seed=0):
    """Twelve libraries of unequal depth. In the last six a tenth of the genes is eight times as high."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(level, 2, genes) * rng.uniform(0.3, 3, (12, 1))
    means[6:, : genes // 10] *= 8
    return rng.negative_binomial(8, 8 / (8 + means)).astype(float)


@pytest.mark.parametrize(("genes", "level"), [(3_000, 3), (3_000, -4), (12, 5)], ids=["deep", "sparse", "few genes"])
def test_log_cpm_by_tmm_equals_edger(tmp_path, genes, level):
    counts = simulated_counts(genes, level)
    code = "edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(as.matrix(counts))), log = TRUE)"
    expected = run_r(tmp_path, code, counts=pd.DataFrame(counts.T))
    np.testing.assert_allclose(log_cpm(counts, counts.sum(axis=1) * tmm_factors(counts)).T, expected, atol=1e-9)


def test_one_library_or_proportional_ones_need_no_factor():
    counts = simulated_counts(200, 3)[:1]
    assert tmm_factors(counts).tolist() == [1]
    assert tmm_factors(counts * [[1], [2], [5]]).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("genes", "missing"), [(2_000, 0), (2_000, 0.2), (20, 0), (5, 0), (2, 0)])
def test_the_trend_equals_limmas(tmp_path, genes, missing):
    counts = simulated_counts(genes, 3, seed=1)
    values = pd.DataFrame(log_cpm(counts + 1, np.full(12, 1e6)))
    values = values.mask(np.random.default_rng(0).random(values.shape) < missing)
    design = two_group_design(np.arange(12) >= 6, np.arange(12) % 2)
    code = """fit <- limma::eBayes(limma::lmFit(as.matrix(values), as.matrix(design)), trend = TRUE)
              data.frame(t = fit$t[, 3], p_value = fit$p.value[, 3])"""
    expected = run_r(tmp_path, code, values=values.T, design=pd.DataFrame(design))
    np.testing.assert_allclose(
        moderated_t(values, design, trend=True)[["t", "p_value"]], expected, rtol=1e-6, atol=1e-12
    )
