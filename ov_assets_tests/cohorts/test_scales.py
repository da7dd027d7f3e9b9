import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets_tests.formats import load, log_matrix, messages, series_matrix, write

LOGS = log_matrix(300, 8)
RATIOS = LOGS.sub(LOGS.mean(axis=1), axis=0)


@pytest.mark.parametrize("written", [lambda logs: logs, lambda logs: 2**logs], ids=["log2", "linear"])
def test_a_matrix_is_logged_exactly_once(tmp_path, written):
    logs = pd.DataFrame([[13, 13, 9, 9], [5, 5, 3, 3], [6, 6, 6, 6]], LOGS.index[:3], ["T1", "T2", "N1", "N2"])
    values = load(tmp_path, expression=write(tmp_path, "m.tsv", written(logs))).expression
    assert (values[:2].mean() - values[2:].mean()).tolist() == [4, 2, 0]


@pytest.mark.parametrize(
    ("written", "expected", "scale"),
    [
        (2**LOGS, LOGS, "log2"),
        (2 * LOGS - 15, 2 * LOGS - 15, "log2"),
        (RATIOS, RATIOS, "relative"),
        (2**RATIOS, RATIOS, "relative"),
        ((2**LOGS).mask(LOGS < 6, 0), np.log2((2**LOGS).mask(LOGS < 6, 0) + 1), "log2"),
    ],
    ids=["intensities", "log cpm", "log ratios", "plain ratios", "tpm"],
)
def test_the_scale_is_told_from_the_values(tmp_path, written, expected, scale):
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", written))
    np.testing.assert_allclose(cohort.expression.T, expected, atol=1e-9)
    assert (cohort.scale, cohort.from_counts) == (scale, False)


def test_two_channels_make_widely_spread_ratios_ratios(tmp_path):
    text = series_matrix(2 ** (3 * RATIOS), ("channel_count", *[2] * 8))
    cohort = load(tmp_path, expression=write(tmp_path, "s.txt", text))
    np.testing.assert_allclose(cohort.expression.T, 3 * RATIOS, atol=1e-9)
    assert cohort.scale == "relative"


def test_counts_lose_their_depth_and_composition(tmp_path):
    counts = (2 ** log_matrix(300, 1)).round().astype(int).assign(deep=lambda it: 4 * it["S0"], failed=0)
    counts.loc["G0", "deep"] *= 1_000
    counts.loc["__no_feature"] = 10**7
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", counts))
    assert cohort.from_counts
    assert list(cohort.expression.index) == ["S0", "deep"]
    np.testing.assert_allclose(*cohort.expression.iloc[:, 1:].to_numpy(), atol=1e-9)
    assert "__no_feature" not in cohort.expression
    assert "Sample failed has no values" in messages(cohort, "missing_values", "warning")[0]


def test_a_declared_scale_is_followed_and_doubted(tmp_path):
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", 2**LOGS), scale="log2")
    assert cohort.expression.max(axis=None) > 1_000
    assert "too far from zero for logs" in messages(cohort, "scale", "warning")[0]


def test_a_logged_sample_among_linear_ones_is_left_out(tmp_path):
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", (2**LOGS).assign(S3=LOGS["S3"])))
    assert "seem logged already: S3" in messages(cohort, "scale", "warning")[0]
    np.testing.assert_allclose(cohort.expression.T, LOGS.drop(columns="S3"))


def test_a_matrix_of_mostly_logged_samples_and_a_linear_one_is_refused(tmp_path):
    with pytest.raises(InputError, match="7 of the 8 samples are so low"):
        load(tmp_path, expression=write(tmp_path, "m.tsv", LOGS.assign(S3=2 ** LOGS["S3"])))


def test_an_undecidable_scale_is_refused_with_the_line_to_add(tmp_path):
    with pytest.raises(InputError, match=r'(?s)^m\.tsv: .*scale = "linear"'):
        load(tmp_path, expression=write(tmp_path, "m.tsv", 500 * RATIOS))


def test_missing_values_stay_missing_and_are_reported(tmp_path):
    gappy = LOGS.copy()
    gappy.iloc[0], gappy.iloc[1:200, 0] = np.nan, np.nan
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", gappy))
    assert (cohort.expression.shape, cohort.expression.isna().sum(axis=None)) == ((8, 299), 199)
    assert "199 values" in messages(cohort, "missing_values", "warning")[0]


def test_shallow_libraries_are_not_taken_for_logs(tmp_path):
    counts = (2**LOGS).round()
    counts.iloc[:, :5] //= counts.max(axis=None) // 20
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", counts))
    assert (cohort.from_counts, len(cohort.samples), messages(cohort, "scale", "warning")) == (True, 8, [])


def test_shares_of_a_million_are_no_counts_though_one_gene_crowds_out_the_others(tmp_path):
    values = 2**LOGS
    values.iloc[0, :4] = 3 * values.sum().iloc[:4]
    tpm = values / values.sum() * 1e6
    np.testing.assert_allclose(load(tmp_path, expression=write(tmp_path, "m.tsv", tpm)).expression.T, np.log2(tpm))
