"""Features of the texture matrices (Zwanenburg et al. 2020, Radiology 295:328), under pyradiomics' names."""

import numpy as np

from ov_assets.methods.imaging.radiomics.intensity import entropy
from ov_assets.methods.imaging.radiomics.matrices import Matrices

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


def texture(matrices: Matrices, merge_directions: bool) -> dict[str, float]:
    """Features by `family_Name`. Those of pairs and runs are means over directions, unless the counts are merged."""
    levels, pairs, runs = matrices.levels, matrices.pairs, matrices.runs
    if merge_directions:
        pairs, runs = pairs.sum(axis=0, keepdims=True)[: len(pairs)], runs.sum(axis=0, keepdims=True)
    if len(pairs):
        features = _means("glcm", _co_occurrence(pairs, levels))
    else:
        features = dict.fromkeys(_means("glcm", _co_occurrence(np.ones((1, 1, 1)), levels[:1])), np.nan)
    for column, (family, counts, sizes) in enumerate(
        [
            ("glrlm", runs, np.arange(runs.shape[2]) + 1),
            ("glszm", matrices.zones[None], matrices.zone_sizes),
            ("gldm", matrices.dependences[None], np.arange(matrices.dependences.shape[1]) + 1),
        ]
    ):
        found = _level_by_size(counts, levels.astype(float), sizes.astype(float))
        features |= _means(family, {name: found[key] for key, names in _NAMES.items() if (name := names[column])})
    tones = _grey_tone_difference(matrices.histogram, matrices.differences, levels)
    return features | {f"ngtdm_{name}": value for name, value in tones.items()}


def _means(family: str, by_direction: dict[str, np.ndarray]) -> dict[str, float]:
    names = sorted(by_direction)
    values = np.array([by_direction[name] for name in names])
    means = values.sum(axis=1) / values.shape[1]
    return {f"{family}_{name}": mean for name, mean in zip(names, means.tolist(), strict=True)}


def _variance(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.vecdot(shares, (values - (shares @ values)[:, None]) ** 2)


def _co_occurrence(pairs: np.ndarray, levels: np.ndarray) -> dict[str, np.ndarray]:
    joint = pairs / pairs.sum(axis=(1, 2), keepdims=True)
    flat = joint.reshape(len(joint), -1)
    margin = joint.sum(axis=2)
    mean, variance = margin @ levels, _variance(margin, levels)

    sum_of, gap_of = (levels[:, None] + levels).ravel(), np.abs(levels[:, None] - levels).ravel()
    by_sum, by_gap = (np.array([np.bincount(key, shares) for shares in flat]) for key in (sum_of, gap_of))
    gaps = np.arange(by_gap.shape[1], dtype=float)
    spread = np.arange(by_sum.shape[1]) - 2 * mean[:, None]
    squares = by_sum * spread**2
    tendency, contrast = squares.sum(axis=1), by_gap @ gaps**2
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
        "Correlation": np.divide(covariance, variance, out=np.ones(len(joint)), where=varied),
        "DifferenceAverage": by_gap @ gaps,
        "DifferenceEntropy": entropy(by_gap),
        "DifferenceVariance": _variance(by_gap, gaps),
        "Id": by_gap @ (1 / (1 + gaps)),
        "Idm": by_gap @ (1 / (1 + gaps**2)),
        "Idmn": by_gap @ (1 / (1 + (gaps / levels[-1]) ** 2)),
        "Idn": by_gap @ (1 / (1 + gaps / levels[-1])),
        "Imc1": np.divide(-information, margin_entropy, out=np.zeros(len(joint)), where=varied),
        "Imc2": np.sqrt(-np.expm1(-2 * information)),
        "InverseVariance": by_gap[:, 1:] @ gaps[1:] ** -2,
        "JointAverage": mean,
        "JointEnergy": np.vecdot(flat, flat),
        "JointEntropy": joint_entropy,
        "MCC": _maximal_correlation(joint, margin),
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
    total = counts.sum(axis=(1, 2))
    joint = counts / total[:, None, None]
    by_level, by_size = joint.sum(axis=2), joint.sum(axis=1)
    level_uniformity, size_uniformity = np.vecdot(by_level, by_level), np.vecdot(by_size, by_size)
    small, large, low, high = sizes**-2, sizes**2, levels**-2, levels**2
    of_small, of_large = joint @ small, joint @ large
    return {
        "small": by_size @ small,
        "large": by_size @ large,
        "low": by_level @ low,
        "high": by_level @ high,
        "small low": of_small @ low,
        "small high": of_small @ high,
        "large low": of_large @ low,
        "large high": of_large @ high,
        "level nonuniformity": level_uniformity * total,
        "level uniformity": level_uniformity,
        "size nonuniformity": size_uniformity * total,
        "size uniformity": size_uniformity,
        "percentage": 1 / (by_size @ sizes),
        "level variance": _variance(by_level, levels),
        "size variance": _variance(by_size, sizes),
        "entropy": entropy(joint.reshape(len(joint), -1)),
    }


def _grey_tone_difference(histogram: np.ndarray, differences: np.ndarray, levels: np.ndarray) -> dict[str, float]:
    voxels = histogram.sum()
    shares = histogram / voxels
    weighted = shares * differences
    gaps = np.abs(levels[:, None] - levels)
    both = shares[:, None] + shares
    mass = levels * histogram
    imbalance = np.abs(mass[:, None] - mass).sum() / voxels
    return {
        "Busyness": weighted.sum() / imbalance if imbalance else 0.0,
        "Coarseness": 1 / weighted.sum() if weighted.any() else 1e6,
        "Complexity": np.vdot(gaps, (weighted[:, None] + weighted) / both) / voxels,
        "Contrast": shares @ gaps**2 @ shares * differences.sum() / voxels / max(len(levels) * (len(levels) - 1), 1),
        "Strength": np.vdot(both, gaps**2) / differences.sum() if differences.any() else 0.0,
    }
