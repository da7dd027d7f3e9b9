"""Comparisons that stay within strata, so that a cohort or batch is never mistaken for an effect."""

import numpy as np
import pandas as pd
from scipy import special

from ov_assets.methods.folds import Labels
from ov_assets.methods.linear_models import benjamini_hochberg


def without_replicates(values: pd.DataFrame, labels: Labels) -> tuple[pd.DataFrame, Labels]:
    """One row for each patient and class: the mean of its replicates in the stratum that holds its first sample."""
    _, first, unit = np.unique(labels.units, return_index=True, return_inverse=True)
    if len(first) == len(labels):
        return values, labels
    kept = labels.strata == labels.strata[first][unit]
    leaders = np.sort(first)
    return values[kept].groupby(first[unit][kept]).mean().set_axis(values.index[leaders]), labels[leaders]


def exchangeable_blocks(labels: Labels) -> np.ndarray:
    """Codes of the groups within which classes may be swapped: a matched pair, or else the rest of a stratum.

    `labels` has no replicates. A pair that was split between strata is not one: its difference holds theirs.
    """
    _, pair, sizes = np.unique([labels.strata, labels.patients], axis=1, return_inverse=True, return_counts=True)
    return np.unique([labels.strata, np.where(sizes[pair] > 1, pair, -1)], axis=1, return_inverse=True)[1]


def centred(values: pd.DataFrame, strata: np.ndarray) -> np.ndarray:
    """Each column less its mean in each stratum, and zero where a value is missing."""
    deviations = values.to_numpy(dtype=float, copy=True)
    for stratum in np.unique(strata):
        rows = deviations[strata == stratum]
        known = np.isfinite(rows)
        means = rows.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        deviations[strata == stratum] = np.where(known, rows - means, 0)
    return deviations


def upper_half(values: pd.DataFrame, strata: np.ndarray) -> pd.DataFrame:
    """Whether each value is in the higher half of its stratum. Every column has as many such values in each.

    A missing value stands at the median. Ties are broken at random, the same way each time, and not by the order of
    the samples, which may follow something that matters.
    """
    shuffled = np.random.default_rng(0).permutation(len(values))
    deviations = (values - values.groupby(strata).transform("median")).fillna(0).iloc[shuffled]
    shares = deviations.groupby(strata[shuffled]).rank(method="first", ascending=False, pct=True)
    return (shares <= 0.5).iloc[np.argsort(shuffled)]


def rank_sum_test(values: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """Compare the classes in each column of `values` (samples, features), within strata and matched pairs.

    Returns `difference` (positive less negative, in means within those blocks), `p_value` and `fdr`, by feature.
    Replicates are averaged first. A feature that never varies within a block has no p-value.

    Van Elteren (1960). With one stratum it equals R's `wilcox.test(exact = FALSE, correct = FALSE)`.
    """
    values, labels = without_replicates(values, labels)
    blocks = exchangeable_blocks(labels)
    classes = centred(pd.DataFrame(labels.is_positive.astype(float)), blocks)
    p_value = _p_values(classes, _rank_scores(values, blocks), blocks)[0]
    with np.errstate(invalid="ignore"):
        difference = classes[:, 0] @ centred(values, blocks) / (classes**2).sum()
    columns = {"difference": difference, "p_value": p_value, "fdr": benjamini_hochberg(p_value)}
    return pd.DataFrame(columns, index=values.columns)


def rank_correlations(left: pd.DataFrame, right: pd.DataFrame, strata: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Spearman's correlation within strata of each column of `left` with each of `right`, and its p-value.

    The rows are independent samples. A missing value takes its stratum's middle rank. A constant column gives NaN.
    """
    first, second = _rank_scores(left, strata), _rank_scores(right, strata)
    with np.errstate(invalid="ignore"):
        rho = first.T @ second / np.sqrt(np.outer((first**2).sum(axis=0), (second**2).sum(axis=0)))
    return (
        pd.DataFrame(rho.clip(-1, 1), index=left.columns, columns=right.columns),
        pd.DataFrame(_p_values(first, second, strata), index=left.columns, columns=right.columns),
    )


def _rank_scores(values: pd.DataFrame, strata: np.ndarray) -> np.ndarray:
    """Ranks within each stratum, between -1/2 and 1/2."""
    grouped = values.groupby(strata)
    return (grouped.rank() / (grouped.transform("count") + 1) - 0.5).to_numpy(dtype=float, na_value=0.0)


def _p_values(left: np.ndarray, right: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Of the products of centred columns, by their exact variance under permutation within the strata."""
    squares = [pd.DataFrame(side**2).groupby(strata).sum().to_numpy() for side in (left, right)]
    sizes = np.unique(strata, return_counts=True)[1]
    variance = squares[0].T @ (squares[1] / np.maximum(sizes - 1, 1)[:, None])
    return 2 * special.ndtr(-np.abs(left.T @ right) / np.sqrt(np.where(variance > 0, variance, np.nan)))
