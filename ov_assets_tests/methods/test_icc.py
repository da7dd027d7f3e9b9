import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.evaluation.icc import icc
from ov_assets_tests.rscript import run_r


def test_icc_equals_that_from_the_analysis_of_variance_in_r(tmp_path):
    random = np.random.default_rng(0)
    truth = random.normal(size=(15, 4)) + np.array([0, 0, 0, 1e4])
    first, second = (truth + random.normal(size=truth.shape) * [0.1, 0.5, 3, 0.5] + bias for bias in (0, 0.4))
    second[3, 1] = np.nan
    code = """data.frame(icc = mapply(function(a, b) {
        both <- !is.na(a + b); n <- sum(both)
        ms <- anova(lm(c(a[both], b[both]) ~ factor(rep(1:n, 2)) + factor(rep(1:2, each = n))))[["Mean Sq"]]
        (ms[1] - ms[3]) / (ms[1] + ms[3] + 2 * (ms[2] - ms[3]) / n)
    }, first, second))"""
    expected = run_r(tmp_path, code, first=pd.DataFrame(first), second=pd.DataFrame(second))
    assert icc(first, second) == pytest.approx(expected["icc"].to_numpy())


def test_a_readers_bias_lowers_agreement():
    values = np.array([[1.0], [2], [3]])
    assert icc(values, values).item() == 1
    assert icc(values, values + 1).item() == pytest.approx(2 / 3)


def test_a_constant_feature_or_a_single_patient_has_no_icc():
    values = np.array([[0.1, 1, np.nan], [0.1, np.nan, np.nan], [0.1, np.nan, np.nan]])
    assert np.isnan(icc(values, values)).all()
    assert np.isnan(icc(values[:0], values[:0])).all()
