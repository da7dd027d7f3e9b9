import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ov_assets.methods.differential.strata import rank_correlations, rank_sum_test, upper_half
from ov_assets.methods.evaluation.folds import Labels
from ov_assets_tests.rscript import run_r

COHORTS = np.arange(60) // 30
UNEVEN = np.arange(60) % 30 < np.array([25, 6])[COHORTS]


def noise(columns, seed=0, rows=60):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns)))


def test_one_stratum_gives_wilcoxons_test_with_ties(tmp_path):
    values = noise(5).add(UNEVEN * 0.5, axis=0).clip(lower=0)
    code = """data.frame(p = sapply(x, function(v) wilcox.test(v ~ d$class, exact = FALSE, correct = FALSE)$p.value))"""
    expected = run_r(tmp_path, code, x=values, d=pd.DataFrame({"class": UNEVEN * 1}))
    found = rank_sum_test(values, Labels.of(UNEVEN))
    np.testing.assert_allclose(found.p_value, expected.p)
    np.testing.assert_allclose(found.difference, values[UNEVEN].mean() - values[~UNEVEN].mean())


def test_a_cohort_is_mistaken_neither_for_a_class_nor_for_a_correlation():
    first, second = (noise(size, seed).add(5 * COHORTS, axis=0) for seed, size in enumerate([2000, 1]))
    assert rank_sum_test(first, Labels.of(UNEVEN)).p_value.max() < 0.01
    tests = rank_sum_test(first, Labels.of(UNEVEN, strata=COHORTS))
    rho, p_values = rank_correlations(first, second, COHORTS)
    assert abs(tests.difference.mean()) < 0.03
    assert abs(rho[0].mean()) < 0.02
    for each in (tests.p_value, p_values[0]):
        assert stats.kstest(each, "uniform").statistic < 0.05


def test_replicates_add_no_evidence():
    values, rows = noise(3), np.repeat(np.arange(60), 3)
    repeated = rank_sum_test(values.iloc[rows], Labels.of(UNEVEN[rows], rows, COHORTS[rows]))
    pd.testing.assert_frame_equal(repeated, rank_sum_test(values, Labels.of(UNEVEN, strata=COHORTS)))


def test_matched_patients_are_compared_with_themselves():
    patients, is_positive = np.arange(24) // 2, np.arange(24) % 2 == 0
    found = rank_sum_test(pd.DataFrame({"x": 100.0 * patients + is_positive}), Labels.of(is_positive, patients))
    assert (found.difference.x, found.p_value.x) == pytest.approx((1, 2 * stats.norm.sf(12**0.5)))


def test_one_stratum_gives_spearmans_correlation_and_a_constant_gives_none():
    values = noise(3).clip(lower=0)
    rho, p_values = rank_correlations(values, values.assign(flat=0.0), np.zeros(60))
    np.testing.assert_allclose(rho.iloc[:, :3], values.corr("spearman"))
    assert rho.flat.isna().all()
    assert p_values.flat.isna().all()


def test_upper_halves_are_equal_in_size_whatever_is_tied_or_missing():
    values = noise(1).add(5 * COHORTS, axis=0).assign(tied=1.0, gaps=lambda frame: frame[0].where(frame.index % 4 > 0))
    is_high = upper_half(values, COHORTS)
    assert (is_high.groupby(COHORTS).sum() == 15).all(axis=None)
    assert is_high[0].equals(values[0] > values[0].groupby(COHORTS).transform("median"))
    assert 0 < is_high.tied[:15].sum() < 15


def test_a_feature_found_in_one_sample_is_as_likely_as_that_sample():
    # The second stratum has no such sample, and must not dilute the first's chance.
    strata, is_positive = np.repeat([7, 2], [63, 20]), ~np.isin(np.arange(83), [0, 1, 2, 70, 71])
    values = pd.DataFrame({"rare": np.arange(83) == 0, "never": False, "common": np.arange(83)}, dtype=float)
    found = rank_sum_test(values, Labels.of(is_positive, None, strata)).p_value
    assert found["rare"] == pytest.approx(3 / 63, abs=0.005)
    assert np.isnan(found["never"])
    alone = rank_sum_test(values[["common"]], Labels.of(is_positive, None, strata)).p_value.item()
    assert found["common"] == pytest.approx(alone, rel=1e-12, abs=0)
    p_values = rank_correlations(values, values[["rare"]], strata)[1].rare
    assert p_values[["rare", "common"]].tolist() == pytest.approx([1 / 63, 2 / 63], abs=0.004)


def test_rare_features_are_not_found_on_noise_with_few_controls():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.random((64, 1000)) * (rng.random((64, 1000)) < 0.04))
    found = rank_sum_test(values, Labels.of(np.arange(64) >= 4, None, None))
    assert (found.p_value < 0.01).mean() < 0.015
    assert found.fdr.min() > 0.05


@pytest.mark.parametrize("rows", [12, 27, 200])
def test_spearmans_p_value_is_scipys_also_far_in_the_tail(rows):
    first = noise(1, rows=rows)
    others = (noise(4, 1, rows) * [0.4, 1, 3, 50]).add(first[0], axis=0).round(1)
    expected = [stats.spearmanr(first[0], others[column]).pvalue for column in others]
    np.testing.assert_allclose(rank_correlations(first, others, np.zeros(rows))[1].iloc[0], expected, rtol=1e-8)


def test_a_perfect_correlation_is_as_likely_as_its_order():
    values = noise(1, rows=8)
    assert rank_correlations(values, -values, np.zeros(8))[1].iloc[0, 0] == pytest.approx(2 / 40_320)


def test_correlations_in_small_unequal_strata_hold_their_level():
    strata = np.repeat(np.arange(6), [1, 2, 3, 4, 6, 14])
    p_values = rank_correlations(noise(300, 0, 30), noise(300, 1, 30), strata)[1].to_numpy()
    assert (p_values < 0.05).mean() == pytest.approx(0.05, abs=0.005)
    assert (p_values < 0.001).mean() < 0.0015
