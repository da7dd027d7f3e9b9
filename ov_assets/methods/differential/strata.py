"""Comparisons that stay within strata, so that a cohort or batch is never mistaken for an effect."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.methods.evaluation.folds import Labels

_PERMUTATIONS, _VALUES_AT_ONCE = 19_999, 2_000_000
_Tails = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Two-sided p-values, from absolute z and the degrees of freedom of the strata in which both columns vary."""


def without_replicates(values: pd.DataFrame, labels: Labels) -> tuple[pd.DataFrame, Labels]:
    """One row for each patient and class: the mean of its replicates in the stratum that holds its first sample."""
    _, first, unit = np.unique(labels.units, return_index=True, return_inverse=True)
    if len(first) == len(labels):
        return values, labels
    selected = labels.strata == labels.strata[first][unit]
    leaders = np.sort(first)
    return values[selected].groupby(first[unit][selected]).mean().set_axis(values.index[leaders]), labels[leaders]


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

    Van Elteren (1960). With one stratum it equals R's `wilcox.test(exact = FALSE, correct = FALSE)`, but a feature
    that is mostly one value, as a rare cell type is mostly zero, gets its p-value by permutation.

    Args:
        values: (samples, features).
        labels: The `Labels` of the samples: their classes, patients and strata.

    Example:
        >>> from ov_assets.methods.evaluation.folds import Labels
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> tests = rank_sum_test(expression, Labels.of(is_tumour))
        >>> tests.index[tests.fdr < 0.01].tolist()
        ['G0', 'G1', 'G2', 'G3', 'G4']
    """
    values, labels = without_replicates(values, labels)
    blocks = exchangeable_blocks(labels)
    classes = centred(pd.DataFrame(labels.is_positive.astype(float)), blocks)
    p_value = _p_values(classes, _rank_scores(values, blocks), blocks, _mostly_tied(values)[None], _normal)[0]
    with np.errstate(invalid="ignore"):
        difference = classes[:, 0] @ centred(values, blocks) / (classes**2).sum()
    columns = {"difference": difference, "p_value": p_value, "fdr": benjamini_hochberg(p_value)}
    return pd.DataFrame(columns, index=values.columns)


def rank_correlations(left: pd.DataFrame, right: pd.DataFrame, strata: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Spearman's correlation within strata of each column of `left` with each of `right`, and its p-value.

    The rows are independent samples. A missing value takes its stratum's middle rank. A constant column gives NaN.
    The p-value is by Student's t, as SciPy's `spearmanr` is in one stratum, but at least the chance of a perfect order.
    If either column is mostly one value, it is by permutation.

    Args:
        left: (samples, features).
        right: (samples, other features), in the same order of samples.
        strata: (samples,), integer codes.

    Returns:
        The correlations and their p-values, each (features, other features).

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> rho, p_value = rank_correlations(expression[["G0"]], expression[["G1", "G9"]], np.zeros(40, int))
        >>> rho.round(2)
              G1    G9
        G0  0.61 -0.06
    """
    first, second = _rank_scores(left, strata), _rank_scores(right, strata)
    with np.errstate(invalid="ignore"):
        rho = first.T @ second / np.sqrt(np.outer((first**2).sum(axis=0), (second**2).sum(axis=0)))
    is_tied = _mostly_tied(left)[:, None] | _mostly_tied(right)
    return (
        pd.DataFrame(rho.clip(-1, 1), index=left.columns, columns=right.columns),
        pd.DataFrame(_p_values(first, second, strata, is_tied, _student), left.columns, right.columns),
    )


def kruskal_test(values: pd.Series, groups: pd.Series, strata: np.ndarray) -> float:
    """The p-value for any difference between groups of independent samples, ranked within their strata.

    With one stratum it equals R's `kruskal.test`. It is NaN if no stratum has two groups and two values.
    """
    scores, members = _rank_scores(values.to_frame(), strata)[:, 0], pd.get_dummies(groups, dtype=float)
    deviations, own = centred(members, strata), pd.Series(scores**2).groupby(strata)
    variance = (own.transform("sum") / (own.transform("size") - 1).clip(lower=1)).to_numpy()
    sizes, directions = np.linalg.eigh(deviations.T @ (deviations * variance[:, None]))
    is_real = sizes > 1e-9
    statistic = ((scores @ deviations @ directions[:, is_real]) ** 2 / sizes[is_real]).sum()
    return float(special.chdtrc(is_real.sum(), statistic)) if is_real.any() else np.nan


def _rank_scores(values: pd.DataFrame, strata: np.ndarray) -> np.ndarray:
    """Ranks within each stratum, between -1/2 and 1/2."""
    grouped = values.groupby(strata)
    return (grouped.rank() / (grouped.transform("count") + 1) - 0.5).to_numpy(dtype=float, na_value=0.0)


def _mostly_tied(values: pd.DataFrame) -> np.ndarray:
    """Whether over two thirds of a column's values are the same. That value is then its median."""
    return ((values == values.median()).sum() > values.count() * 2 / 3).to_numpy(dtype=bool)


def _normal(z: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return np.asarray(2 * special.ndtr(-z))


def _student(z: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """z² is at most the degrees of freedom, and its share of them is a squared correlation."""
    unexplained = (1 - z**2 / freedom).clip(0, 1)
    p_values = np.where(freedom > 1, special.betainc((freedom - 1) / 2, 0.5, unexplained), np.where(z >= 0, 1, np.nan))
    return np.asarray(np.maximum(p_values, 2 / special.factorial(freedom + 1)))


def _p_values(
    left: np.ndarray, right: np.ndarray, strata: np.ndarray, is_tied: np.ndarray, tails: _Tails
) -> np.ndarray:
    """Of the products of centred columns, by their exact variance under permutation within the strata.

    Where `is_tied`, a few samples make up the product, so it is far from normal: one sample with a rare cell type,
    among 3 of 63, would get p = 0.00001 for a chance of 1 in 21. Those pairs are permuted.
    """
    squares = [pd.DataFrame(side**2).groupby(strata).sum().to_numpy() for side in (left, right)]
    sizes = np.unique(strata, return_counts=True)[1]
    variance = squares[0].T @ (squares[1] / np.maximum(sizes - 1, 1)[:, None])
    freedom = (squares[0] > 0).T @ ((squares[1] > 0) * (sizes - 1.0)[:, None])
    p_values = tails(np.abs(left.T @ right) / np.sqrt(np.where(variance > 0, variance, np.nan)), freedom)
    if (is_tied := is_tied & (variance > 0)).any():
        rows, columns = is_tied.any(axis=1), is_tied.any(axis=0)
        p_values[is_tied] = _permuted(left[:, rows], right[:, columns], strata)[is_tied[rows][:, columns]]
    return p_values


def _permuted(left: np.ndarray, right: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The share of permutations within the strata whose product of two columns is as far from zero."""
    if left.shape[1] > right.shape[1]:
        return _permuted(right, left, strata).T
    codes = np.unique(strata, return_inverse=True)[1]
    order, rng = np.argsort(codes, kind="stable"), np.random.default_rng(0)
    left, right, codes = left[order].T, right[order], codes[order]
    # A permutation that repeats the observed product must count, however its sum was rounded.
    observed = np.abs(left @ right)[:, None] - 1e-9
    counts, at_once = np.ones((len(left), right.shape[1])), 1 + _VALUES_AT_ONCE // (len(left) * max(right.shape))
    for start in range(0, _PERMUTATIONS, at_once):
        places = np.argsort(codes + rng.random((min(at_once, _PERMUTATIONS - start), len(codes))), axis=1)
        counts += (np.abs(left.take(places, axis=1) @ right) >= observed).sum(axis=1)
    return counts / (_PERMUTATIONS + 1)
