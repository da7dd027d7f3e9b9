"""First-order features, and the bins that turn intensities into grey levels."""

import numpy as np

from ov_assets.errors import InputError
from ov_assets.methods.imaging.radiomics import kernels
from ov_assets.methods.imaging.radiomics.limits import MAX_LEVELS

_BUCKETS = 4096


def lower_edges(low: np.floating, high: np.floating, bin_count: int, bin_width: float | None) -> np.ndarray:
    """Where each grey level starts. They are reckoned in the image's own precision, as pyradiomics does."""
    if bin_width is None:
        if low == high:
            return np.where(np.arange(bin_count) <= bin_count // 2, float(low), np.finfo(float).max)
        return np.linspace(low, high, bin_count + 1)[:-1].astype(float)
    start = low - low % bin_width
    if (float(high) - float(start)) / bin_width >= MAX_LEVELS:
        raise InputError(
            f"bin_width = {bin_width:g} cuts intensities from {low:.4g} to {high:.4g} into more than {MAX_LEVELS:,} "
            "grey levels. Use a wider bin, or bin_count, which suits the arbitrary units of MRI."
        )
    edges = np.arange(start, high + 2 * bin_width, bin_width, dtype=float)
    return np.append(start, edges[1:][edges[1:] <= high]).astype(float)


def entropy(shares: np.ndarray) -> np.ndarray:
    """In bits, along the last axis."""
    return 0.0 - np.vecdot(shares, np.log2(shares + (shares == 0)))


def first_order(
    values: np.ndarray, low: float, high: float, histogram: np.ndarray, voxel_volume: float, shift: float
) -> dict[str, float]:
    """Statistics of the intensities, which run from `low` to `high`, and of their counts by grey level."""
    mean = float(values.mean()) if low < high else low
    count, distance, _, second, third, fourth = kernels.deviations(values, low, high, mean)
    variance = second / count
    mean_square = variance + (mean + shift) ** 2
    p10, p25, median, p75, p90 = _quantiles(values, low, high, np.array([0.1, 0.25, 0.5, 0.75, 0.9]))
    middle, _, offset, *_ = kernels.deviations(values, p10, p90, median)
    robust = kernels.deviations(values, p10, p90, median + offset / middle)[1] / middle if middle else np.nan
    shares = histogram / count
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": mean_square * count,
        "Entropy": float(entropy(shares)),
        "InterquartileRange": p75 - p25,
        "Kurtosis": fourth / count / variance**2 if variance**2 else 0.0,
        "Maximum": high,
        "Mean": mean,
        "MeanAbsoluteDeviation": distance / count,
        "Median": median,
        "Minimum": low,
        "Range": high - low,
        "RobustMeanAbsoluteDeviation": robust,
        "RootMeanSquared": np.sqrt(mean_square),
        "Skewness": third / count / variance**1.5 if variance**2 else 0.0,
        "TotalEnergy": mean_square * count * voxel_volume,
        "Uniformity": shares @ shares,
        "Variance": variance,
    }


def _quantiles(values: np.ndarray, low: float, high: float, shares: np.ndarray) -> np.ndarray:
    """As `np.quantile`, but only the buckets of a fine histogram that hold the wanted ranks are sorted."""
    buckets, counts = np.empty(len(values), np.uint16), np.zeros(_BUCKETS, np.int32)
    kernels.fill_buckets(values, low, _BUCKETS / (high - low) if low < high else 0.0, buckets, counts)
    places = shares * (len(values) - 1)
    ranks = np.array([np.floor(places), np.ceil(places)], dtype=int)
    holding = np.cumsum(counts).searchsorted(ranks, side="right")
    wanted = np.zeros(_BUCKETS, bool)
    wanted[holding] = True
    picked = np.empty(counts[wanted].sum())
    kernels.pick_buckets(values, buckets, wanted, picked)
    below, above = np.sort(picked)[ranks - np.cumsum(counts * ~wanted)[holding]]
    return below + (above - below) * (places % 1)
