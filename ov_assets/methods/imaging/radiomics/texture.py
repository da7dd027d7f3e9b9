"""Features of the texture matrices (Zwanenburg et al. 2020, Radiology 295:328), under pyradiomics' names."""

from collections.abc import Sequence

import numpy as np

from ov_assets.methods.imaging.radiomics.intensity import entropy
from ov_assets.methods.imaging.radiomics.matrices import Matrices

_BATCH_CELLS = 50_000
"""Of co-occurrences. Larger arrays leave the processor's cache."""
_FEW_LEVELS = 64
"""Matrices of more are taken alone, and without the levels that do not occur."""
# Runs, zones and dependences share their formulas. Each has its own names for them, and dependences lack two.
_NAMES = {
    "small": ("ShortRunEmphasis", "SmallAreaEmphasis", "SmallDependenceEmphasis"),
    "large": ("LongRunEmphasis", "LargeAreaEmphasis", "LargeDependenceEmphasis"),
    "low": ("LowGrayLevelRunEmphasis", "LowGrayLevelZoneEmphasis", "LowGrayLevelEmphasis"),
    "high": ("HighGrayLevelRunEmphasis", "HighGrayLevelZoneEmphasis", "HighGrayLevelEmphasis"),
    **{
        f"{size} {level.lower()}": tuple(f"{start}{level}GrayLevelEmphasis" for start in starts)
        for size, starts in [
            ("small", ("ShortRun", "SmallArea", "SmallDependence")),
            ("large", ("LongRun", "LargeArea", "LargeDependence")),
        ]
        for level in ("Low", "High")
    },
    "level nonuniformity": ("GrayLevelNonUniformity",) * 3,
    "level uniformity": ("GrayLevelNonUniformityNormalized", "GrayLevelNonUniformityNormalized", None),
    "size nonuniformity": ("RunLengthNonUniformity", "SizeZoneNonUniformity", "DependenceNonUniformity"),
    "size uniformity": tuple(f"{start}NonUniformityNormalized" for start in ("RunLength", "SizeZone", "Dependence")),
    "percentage": ("RunPercentage", "ZonePercentage", None),
    "level variance": ("GrayLevelVariance",) * 3,
    "size variance": ("RunVariance", "ZoneVariance", "DependenceVariance"),
    "entropy": ("RunEntropy", "ZoneEntropy", "DependenceEntropy"),
}


class Textures:
    """Takes matrices one by one, and works on several at once, since NumPy's calls cost more than their sums do.

    No feature's rounding may depend on the rest of its batch. So every sum is of one matrix's terms, has the same
    length in any batch, and is no part of a product of matrices.
    """

    def __init__(self) -> None:
        self._waiting: list[Matrices] = []
        self._found: list[dict[str, float]] = []

    def add(self, matrices: Matrices) -> None:
        if self._waiting and len(self._waiting[0].histogram) != len(matrices.histogram):
            self._finish()
        self._waiting.append(matrices)
        if len(matrices.histogram) > _FEW_LEVELS or sum(each.pairs.size for each in self._waiting) >= _BATCH_CELLS:
            self._finish()

    def features(self) -> list[dict[str, float]]:
        """By `family_Name`, in the order of `add`. Those of pairs and runs are means over directions."""
        if self._waiting:
            self._finish()
        return self._found

    def _finish(self) -> None:
        features = _features(self._waiting)
        self._found += [dict(zip(features, row, strict=True)) for row in np.array(list(features.values())).T.tolist()]
        self._waiting = []


def _features(batch: Sequence[Matrices]) -> dict[str, np.ndarray]:
    """Each feature of each of the batch. A level that does not occur counts for nothing."""
    histograms = np.array([each.histogram for each in batch])
    held = np.flatnonzero(histograms.any(axis=0) | (histograms.shape[1] <= _FEW_LEVELS))
    histograms, levels = histograms.take(held, axis=1), held + 1

    directions = [len(each.pairs) for each in batch]
    pairs = np.concatenate([each.pairs for each in batch]).take(held, axis=1).take(held, axis=2)
    occurring = np.repeat(histograms > 0, directions, axis=0)
    features = _means("glcm", _co_occurrence(pairs + pairs.transpose(0, 2, 1), levels, occurring), directions)

    for column, (family, matrices, sizes) in enumerate(
        [
            ("glrlm", [each.runs for each in batch], None),
            ("glszm", [each.zones[None] for each in batch], [each.zone_sizes[None] for each in batch]),
            ("gldm", [each.dependences[None] for each in batch], None),
        ]
    ):
        counts = _joined(matrices, 0).take(held, axis=1)
        widths = _joined(sizes, 1) if sizes else np.tile(np.arange(1.0, counts.shape[2] + 1), (len(counts), 1))
        found = _level_by_size(counts, levels.astype(float), widths)
        named = {name: found[key] for key, names in _NAMES.items() if (name := names[column])}
        features |= _means(family, named, list(map(len, matrices)))
    tones = _grey_tone_difference(histograms, np.array([each.differences[held] for each in batch]), levels)
    return features | {f"ngtdm_{name}": values for name, values in tones.items()}


def _joined(arrays: Sequence[np.ndarray], filling: float) -> np.ndarray:
    """Along the first axis, with the last filled to the longest."""
    shape = sum(map(len, arrays)), *arrays[0].shape[1:-1], max(each.shape[-1] for each in arrays)
    joined, start = np.full(shape, filling, float), 0
    for each in arrays:
        joined[start : start + len(each), ..., : each.shape[-1]] = each
        start += len(each)
    return joined


def _means(family: str, by_direction: dict[str, np.ndarray], directions: list[int]) -> dict[str, np.ndarray]:
    """Of so many consecutive values each. One without a direction gets NaN."""
    names, counts = sorted(by_direction), np.array(directions)
    means, has = np.full((len(names), len(counts)), np.nan), counts > 0
    values = np.array([by_direction[name] for name in names])
    means[:, has] = np.add.reduceat(values, (counts.cumsum() - counts)[has], axis=1) / counts[has]
    return {f"{family}_{name}": mean for name, mean in zip(names, means, strict=True)}


def _ratio(above: np.ndarray | float, below: np.ndarray, otherwise: float) -> np.ndarray:
    """Where the divisor is zero, `otherwise`."""
    return np.divide(above, below, out=np.full(below.shape, otherwise), where=below != 0)


def _sums_by(key: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each row, the sum of its shares under each value of the columns' key."""
    width = key.max() + 1
    places = np.arange(len(shares))[:, None] * width + key
    return np.bincount(places.ravel(), shares.ravel(), len(shares) * width).reshape(-1, width)


def _variance(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.vecdot(shares, (values - np.vecdot(shares, values)[:, None]) ** 2)


def _co_occurrence(pairs: np.ndarray, levels: np.ndarray, occurring: np.ndarray) -> dict[str, np.ndarray]:
    """`occurring` has, for each matrix, the levels of its region."""
    joint = pairs / pairs.sum(axis=(1, 2), keepdims=True)
    flat = joint.reshape(-1, len(levels) ** 2)
    margin = joint.sum(axis=2)
    mean, variance = np.vecdot(margin, levels), _variance(margin, levels)

    sum_of, gap_of = (levels[:, None] + levels).ravel(), np.abs(levels[:, None] - levels).ravel()
    by_sum, by_gap = _sums_by(sum_of, flat), _sums_by(gap_of, flat)
    gaps = np.arange(by_gap.shape[1], dtype=float)
    relative = gaps / (occurring * levels).max(axis=1, keepdims=True)
    spread = np.arange(by_sum.shape[1]) - 2 * mean[:, None]
    squares = by_sum * spread**2
    tendency, contrast = squares.sum(axis=1), np.vecdot(by_gap, gaps**2)
    covariance = (tendency - contrast) / 4

    joint_entropy, margin_entropy = entropy(flat), entropy(margin)
    information = np.maximum(2 * margin_entropy - joint_entropy, 0)
    varied = np.count_nonzero(margin, axis=1) > 1
    return {
        "Autocorrelation": covariance + mean**2,
        "ClusterProminence": np.vecdot(squares, spread**2),
        "ClusterShade": np.vecdot(squares, spread),
        "ClusterTendency": tendency,
        "Contrast": contrast,
        "Correlation": _ratio(covariance, variance * varied, 1.0),
        "DifferenceAverage": np.vecdot(by_gap, gaps),
        "DifferenceEntropy": entropy(by_gap),
        "DifferenceVariance": _variance(by_gap, gaps),
        "Id": np.vecdot(by_gap, 1 / (1 + gaps)),
        "Idm": np.vecdot(by_gap, 1 / (1 + gaps**2)),
        "Idmn": np.vecdot(by_gap, 1 / (1 + relative**2)),
        "Idn": np.vecdot(by_gap, 1 / (1 + relative)),
        "Imc1": _ratio(-information, margin_entropy * varied, 0.0),
        "Imc2": np.sqrt(-np.expm1(-2 * information)),
        "InverseVariance": np.vecdot(by_gap[:, 1:], gaps[1:] ** -2),
        "JointAverage": mean,
        "JointEnergy": np.vecdot(flat, flat),
        "JointEntropy": joint_entropy,
        "MCC": np.where(occurring.sum(axis=1) > 1, _maximal_correlation(joint, margin), 1.0),
        "MaximumProbability": flat.max(axis=1),
        "SumAverage": 2 * mean,
        "SumEntropy": entropy(by_sum),
        "SumSquares": variance,
    }


def _maximal_correlation(joint: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Haralick's Q is similar to the square of a symmetric matrix, whose eigenvalues are quicker to find."""
    if joint.shape[1] == 1:
        return np.ones(len(joint))
    scale = np.where(margin > 0, margin, 1.0) ** -0.5
    return np.sort(np.abs(np.linalg.eigvalsh(joint * scale[:, :, None] * scale[:, None, :])))[:, -2]


def _level_by_size(counts: np.ndarray, levels: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
    """`sizes` has a row for each matrix. Most cells are empty, so sums go over the others."""
    level_counts = counts.sum(axis=2)
    total = level_counts.sum(axis=1)
    by_level, by_size = level_counts / total[:, None], counts.sum(axis=1) / total[:, None]
    cells = np.flatnonzero(counts > 0)
    matrix, level, column = np.unravel_index(cells, counts.shape)
    shares, size = counts.take(cells) / total[matrix], sizes[matrix, column]
    starts = matrix.searchsorted(np.arange(len(counts)))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(shares * values, starts)

    small, large, low, high = 1 / size**2, size**2, (levels**-2)[level], (levels**2)[level]
    level_uniformity, size_uniformity = np.vecdot(by_level, by_level), mean(by_size[matrix, column])
    mean_size = mean(size)
    return {
        "small": mean(small),
        "large": mean(large),
        "low": mean(low),
        "high": mean(high),
        "small low": mean(small * low),
        "small high": mean(small * high),
        "large low": mean(large * low),
        "large high": mean(large * high),
        "level nonuniformity": level_uniformity * total,
        "level uniformity": level_uniformity,
        "size nonuniformity": size_uniformity * total,
        "size uniformity": size_uniformity,
        "percentage": 1 / mean_size,
        "level variance": _variance(by_level, levels),
        "size variance": mean((size - mean_size[matrix]) ** 2),
        "entropy": 0.0 - mean(np.log2(shares)),
    }


def _grey_tone_difference(histograms: np.ndarray, differences: np.ndarray, levels: np.ndarray) -> dict[str, np.ndarray]:
    voxels, occurs, total = histograms.sum(axis=1), histograms > 0, differences.sum(axis=1)
    shares, count = histograms / voxels[:, None], occurs.sum(axis=1)
    weighted, mass = shares * differences, levels * histograms
    gaps, both = np.abs(levels[:, None] - levels), occurs[:, :, None] & occurs[:, None]
    sums = shares[:, :, None] + shares[:, None]

    def over_pairs(terms: np.ndarray) -> np.ndarray:
        return np.asarray((terms * both).sum(axis=(1, 2)))

    return {
        "Busyness": _ratio(weighted.sum(axis=1), over_pairs(np.abs(mass[:, :, None] - mass[:, None])) / voxels, 0.0),
        "Coarseness": _ratio(1, weighted.sum(axis=1), 1e6),
        "Complexity": over_pairs(gaps * (weighted[:, :, None] + weighted[:, None]) / (sums + ~both)) / voxels,
        "Contrast": np.vecdot(np.vecdot(shares[:, None], gaps**2), shares)
        * total
        / voxels
        / np.maximum(count * (count - 1), 1),
        "Strength": _ratio(over_pairs(sums * gaps**2), total, 0.0),
    }
