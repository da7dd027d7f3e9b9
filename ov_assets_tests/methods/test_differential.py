import numpy as np
import pandas as pd
from scipy.stats import kstest

from ov_assets.methods.differential.two_classes import class_test
from ov_assets.methods.evaluation.folds import Labels
from ov_assets_tests.rscript import run_r


def test_replicates_of_noise_give_uniform_p_values():
    rng, patients = np.random.default_rng(0), np.arange(16).repeat(3)
    batches = np.tile([0, 1, 1], 16)
    values = (
        rng.normal(size=(16, 3000))[patients] + rng.normal(0, 0.1, (48, 3000)) + np.outer(batches, rng.random(3000))
    )
    tests = class_test(pd.DataFrame(values), Labels.of(patients < 10, patients, batches))
    assert kstest(tests.p_value, "uniform").pvalue > 0.01


def test_it_equals_limma_on_averaged_replicates_with_matched_patients(tmp_path):
    rng = np.random.default_rng(1)
    sheet = pd.DataFrame(
        {"patient": [0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7], "tumour": [1, 1, 0, 1, 0, 1, 1, 1, 0, 0, 1, 0]}
    )
    values = pd.DataFrame(rng.normal(size=(12, 200)) * rng.lognormal(0, 0.5, 200))
    code = """
        unit <- paste(s$patient, s$tumour); one <- s[!duplicated(unit), ]
        design <- model.matrix(~ factor(pmin(one$patient, 2)) + one$tumour)
        data.frame(t = limma::eBayes(limma::lmFit(limma::avearrays(t(v), unit), design))$t[, 4])"""
    tests = class_test(values, Labels.of(sheet.tumour, sheet.patient))
    np.testing.assert_allclose(tests.t, run_r(tmp_path, code, s=sheet, v=values).t, atol=1e-6)
