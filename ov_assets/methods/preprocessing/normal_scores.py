"""Features of any shape on one scale: z-scores, and normal scores of the ranks where a feature is skewed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from ov_assets.methods.arrays import Array

MOST_SKEW, MOST_DEVIATIONS = 1.0, 4.0
LEVELS = ndtr(np.linspace(-2.5, 2.5, 21))
"""The quantiles of a skewed feature that are stored. Ranks between them are interpolated."""


@dataclass(frozen=True)
class Normaliser:
    """Fitted on training samples, it treats each new sample by itself.

    Attributes:
        skewed: The positions of the features that are ranked. ``knots`` has a row of quantiles for each.
        mean: Of each feature, after ranking. It stands in for a missing value.
        scale: One over the standard deviation, or 0 for a feature that was constant.
    """

    skewed: list[int]
    knots: Array
    mean: Array
    scale: Array

    @classmethod
    def fit(cls, values: np.ndarray, ranks_all: bool = False) -> Self:
        """From ``values`` (samples, features), NaN where missing."""
        mean, scale, skew = _moments(values)
        skewed = np.flatnonzero(ranks_all | (np.abs(skew) > MOST_SKEW))
        knots = _knots(np.sort(values[:, skewed].T, axis=1))
        mean[skewed], scale[skewed], _ = _moments(_ranked(values[:, skewed], knots))
        return cls(skewed.tolist(), knots, mean, scale)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Finite, and cut off at `MOST_DEVIATIONS` so that one wild value cannot outweigh the others."""
        standard = values - self.mean
        if self.skewed:
            standard[:, self.skewed] = _ranked(values[:, self.skewed], self.knots) - self.mean[self.skewed]
        standard *= self.scale
        standard[np.isnan(standard)] = 0
        return np.asarray(standard.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=standard))


def _knots(ordered: np.ndarray) -> np.ndarray:
    """Quantiles of each sorted row that are no single sample's value, since models are shared.

    Each is the mean of a group of three neighbours, or a value that three samples have. The groups lie side by side,
    as means that slide along could be solved for the values.
    """
    count = np.isfinite(ordered).sum(axis=1)[:, None]
    places, last = (count * LEVELS).astype(int), (count - 1).clip(0)

    def three(first: np.ndarray) -> list[np.ndarray]:
        first = np.minimum(first, last - 2).clip(0)
        return [np.take_along_axis(ordered, np.minimum(first + step, last), axis=1) for step in range(3)]

    knots = np.mean(three(places - places % 3), axis=0)
    for back in range(3):
        low, _, high = three(places - back)
        knots = np.where(low == high, low, knots)
    return np.sort(knots, axis=1)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, the inverse of its standard deviation, and its skewness."""
    known = np.isfinite(values)
    count = known.sum(axis=0).clip(1)
    mean = values.sum(axis=0, where=known) / count
    centred = values - mean
    centred[~known] = 0
    sd = np.sqrt(np.einsum("ij,ij->j", centred, centred) / count)
    scale = 1 / np.where(sd > 1e-9 * np.abs(mean) + 1e-100, sd, np.inf)
    return mean, scale, np.einsum("ij,ij,ij->j", centred, centred, centred) / count * scale**3


def _ranked(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Normal scores. Tied knots share their middle rank, as the zeros of a rare feature do."""
    ranked = np.array(values.T, float, order="C")
    if len(ranked):
        from ov_assets.methods.preprocessing.interpolation import interpolate

        interpolate(ranked, np.ascontiguousarray(knots, float), ndtri((LEVELS[:, None] + LEVELS) / 2))
    return ranked.T
