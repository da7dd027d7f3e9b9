"""Counts for linear models: which genes have enough reads, their log2 CPM, and the precision of each value.

Law et al. (2014), Genome Biology 15:R29.
"""

import numpy as np

from ov_assets.methods.differential.least_squares import fit_genes, gene_blocks
from ov_assets.methods.preprocessing.counts import tmm_factors

_LEAST_COUNT, _LEAST_TOTAL = 10, 15
_LARGE_GROUP, _SHARE_OF_LARGE = 10, 0.7
_SPAN, _ROBUST_ROUNDS = 0.5, 3


def have_enough_reads(counts: np.ndarray, smallest_group: float) -> np.ndarray:
    """Which genes of `counts` (samples, genes) reach 10 reads, at the median depth, in as many samples as a group has.

    Chen, Lun and Smyth (2016), F1000Research 5:1438. Equals edgeR's `filterByExpr`.

    Args:
        counts: (samples, genes), read counts.
        smallest_group: The number of samples in the smallest group.

    Returns:
        (genes,), true for those to keep.

    Example:
        >>> have_enough_reads(np.array([[500, 2], [450, 0], [520, 1], [480, 3]]), smallest_group=2)
        array([ True, False])
    """
    totals = counts.sum(axis=1)
    needed = min(smallest_group, _LARGE_GROUP + (smallest_group - _LARGE_GROUP) * _SHARE_OF_LARGE)
    is_reached = counts >= (_LEAST_COUNT * (totals / np.median(totals)))[:, None]
    return np.asarray((is_reached.sum(axis=0) >= needed - 1e-9) & (counts.sum(axis=0) >= _LEAST_TOTAL))


def voom_values(counts: np.ndarray, sizes: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The log2 CPM of `counts` (samples, genes), and each sample's log2 millions of reads, which undo the scaling.

    Args:
        counts: (samples, genes), read counts.
        sizes: (samples,), the libraries' sizes. By default they are the totals times their TMM factors.

    Returns:
        The values (samples, genes), and the depths (samples,).

    Example:
        >>> values, depths = voom_values(np.array([[100, 900], [200, 1800]]), sizes=np.array([1e6, 2e6]))
        >>> values.round(1)
        array([[6.7, 9.8],
               [6.6, 9.8]])
    """
    if sizes is None:
        present = np.ascontiguousarray(np.nan_to_num(counts))
        sizes = present.sum(axis=1) * tmm_factors(present)
    depths, values = np.log2((sizes + 1) / 1e6), counts + 0.5
    np.log2(values, out=values)
    values -= depths[:, None]
    return values, depths


def voom_weights(values: np.ndarray, depths: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The precision of each of `voom_values`, from the trend of the genes' variance with their fitted counts.

    The genes are those that `have_enough_reads`. Equals the weights of limma's `voom`.

    Args:
        values: (samples, genes), from `voom_values`.
        depths: (samples,), from `voom_values`.
        design: (samples, columns), of full rank, such as `two_group_design` gives.

    Returns:
        (samples, genes).

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> from ov_assets.methods.differential.voom import voom_values
        >>> expression, is_tumour = tumours()
        >>> values, depths = voom_values(np.round(2 ** expression.to_numpy()))
        >>> voom_weights(values, depths, np.column_stack([np.ones(40), is_tumour])).shape
        (40, 50)
    """
    fits, weights = fit_genes(values, design), np.ones_like(values)
    if (has_sd := fits.residual_df > 0).sum() < 2:
        return weights
    root_sd = (fits.residual_squares[has_sd] / fits.residual_df[has_sd]) ** 0.25
    log_counts, trend = lowess(fits.mean[has_sd] + depths.mean(), root_sd)
    coefficients = np.nan_to_num(fits.coefficients)
    for part in gene_blocks(values):
        # A gene's samples lie side by side, so the search for each starts near its end.
        expected = np.interp(coefficients[:, part].T @ design.T + depths, log_counts, trend)
        weights[:, part] = (1 / np.square(np.square(expected))).T
    return weights


def lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of Cleveland's (1979) robust curve through the nearer half of the points. Equals R's `lowess`."""
    order, origin = np.argsort(x), x.min()
    x, y = x[order] - origin, y[order]
    corners = _corners(x)
    offsets = x - corners[:, None]
    neighbours = max(2, int(_SPAN * len(x) + 1e-7))
    starts, ends = x[: len(x) - neighbours + 1], x[neighbours - 1 :]
    reach = np.maximum(corners[:, None] - starts, ends - corners[:, None]).min(axis=1, keepdims=True)
    nearness, robustness = _tapered(np.abs(offsets), reach, 3), np.ones(len(x))
    for _ in range(_ROBUST_ROUNDS + 1):
        sums = nearness @ (robustness * np.stack([np.ones(len(x)), x, y, x * x, x * y])).T
        is_empty = sums[:, 0] <= 0
        mean_x, mean_y, squares, products = (sums[:, 1:] / np.where(is_empty, 1, sums[:, 0])[:, None]).T
        variance = squares - mean_x**2
        slopes = (products - mean_x * mean_y) / np.where(variance > (1e-3 * x[-1]) ** 2, variance, np.inf)
        fitted = np.where(is_empty, y[np.searchsorted(x, corners)], mean_y + slopes * (corners - mean_x))
        misses = np.abs(y - np.interp(x, corners, fitted))
        if (limit := 6 * np.median(misses)) <= 1e-7 * misses.mean():
            break
        robustness = _tapered(misses, limit, 2)
    return corners + origin, fitted


def _corners(x: np.ndarray) -> np.ndarray:
    """Of sorted points, those at which the curve is fitted: each the last within a hundredth of the range."""
    distinct, at = np.unique(x), [0]
    while at[-1] < len(distinct) - 1:
        at.append(max(at[-1] + 1, int(np.searchsorted(distinct, distinct[at[-1]] + 0.01 * x[-1], "right")) - 1))
    return distinct[at]


def _tapered(distances: np.ndarray, reach: np.ndarray | float, power: int) -> np.ndarray:
    """Bisquare or tricube weights, which are 1 and 0 within a thousandth of either end."""
    shares = distances / np.maximum(reach, 1e-100)
    shares = np.where(shares > 0.999, 1, shares * (shares > 0.001))
    rest = 1 - shares * shares * (shares if power == 3 else 1)
    return np.asarray(rest * rest * (rest if power == 3 else 1))
