"""Habitats: the parts of a tumour that differ in brightness, numbered from 1 for the brightest.

In one dimension the clusters of k-means are intervals, so a division is its boundaries, in rising order, and dynamic
programming finds the best without random starts (Wang and Song 2011, R Journal 3:29). A fixed threshold is a
boundary too: `label(values, [threshold])`. Values that are not finite belong to no habitat.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

PUBLISHED_COUNTS = range(2, 21)
_CANDIDATES = 1024
_POLISHING_STEPS = 100


def kmeans_boundaries(values: np.ndarray, count: int = 2) -> np.ndarray:
    """The `count - 1` boundaries with the least sum of squares, or fewer where there are too few distinct values."""
    return _Intensities(values).divisions([count])[0]


def search_boundaries(values: np.ndarray, counts: Sequence[int] = PUBLISHED_COUNTS) -> np.ndarray:
    """The boundaries of k-means for the count with the highest Calinski–Harabasz index."""
    intensities = _Intensities(values)
    return max(intensities.divisions(counts), key=intensities.calinski_harabasz)


def calinski_harabasz(values: np.ndarray, counts: Sequence[int] = PUBLISHED_COUNTS) -> pd.Series:
    """The index of k-means for each count: variance between habitats over that within. 0 for a single habitat."""
    intensities = _Intensities(values)
    return pd.Series([intensities.calinski_harabasz(found) for found in intensities.divisions(counts)], index=counts)


def label(values: np.ndarray, boundaries: Sequence[float] | np.ndarray) -> np.ndarray:
    """Each value's habitat, or 0. A value on a boundary goes to the brighter side."""
    labels = np.ones(np.shape(values), np.min_scalar_type(len(boundaries) + 1))
    for boundary in np.asarray(boundaries, dtype=float):
        labels += values < boundary
    return labels * np.isfinite(values)


def describe(values: np.ndarray, labels: np.ndarray, count: int) -> pd.DataFrame:
    """Habitats 1 to `count` by their `share` of the voxels and their `contrast`.

    Contrast is a habitat's mean less that of the rest of the tumour, in the image's units. It is 0 for a habitat that
    is the whole tumour, and NaN for an empty one.
    """
    sizes = np.bincount(labels.ravel(), minlength=count + 1)[1:]
    sums = np.bincount(labels.ravel(), values.ravel(), minlength=count + 1)[1:]
    rest = sizes.sum() - sizes
    contrast = np.where(rest > 0, sums / np.maximum(sizes, 1) - (sums.sum() - sums) / np.maximum(rest, 1), 0.0)
    return pd.DataFrame(
        {"share": sizes / (sizes.sum() or np.nan), "contrast": np.where(sizes > 0, contrast, np.nan)},
        index=pd.RangeIndex(1, len(sizes) + 1, name="habitat"),
    )


class _Intensities:
    """Sorted values with their running sums. A cut is the number of values below it."""

    def __init__(self, values: np.ndarray) -> None:
        values = np.asarray(values, dtype=float)
        self.ordered = np.sort(values[np.isfinite(values)])
        self.mean = self.ordered.mean() if len(self.ordered) else 0.0
        centred = self.ordered - self.mean
        self.sums = np.append(0.0, np.cumsum(centred))
        self.total_squares = centred @ centred

    def divisions(self, counts: Sequence[int]) -> list[np.ndarray]:
        """The least sum of squares within habitats is the greatest between them, which needs only running sums."""
        ordered = self.ordered
        # Interpolation leaves a constant region uneven in its last digits.
        if not len(ordered) or ordered[-1] - ordered[0] <= 1e-11 * abs(self.mean):
            return [np.empty(0) for _ in counts]
        cuts = self._candidates()
        sizes, sums = cuts[:, None] - cuts, self.sums[cuts, None] - self.sums[cuts]
        between = np.divide(sums**2, sizes, out=np.full(sums.shape, -np.inf), where=sizes > 0)
        best, previous = between[:, 0], []
        for _ in range(min(max(counts), len(cuts) - 1) - 1):
            np.add(between, best, out=sums)
            previous.append(sums.argmax(axis=1))
            best = sums[np.arange(len(cuts)), previous[-1]]
        found = []
        for count in counts:
            path = [len(cuts) - 1]
            for step in reversed(previous[: count - 1]):
                path.append(step[path[-1]])
            found.append(self._polished(cuts[[0, *reversed(path)]]))
        return found

    def calinski_harabasz(self, boundaries: np.ndarray) -> float:
        if not len(boundaries):
            return 0.0
        cuts = self._cuts(boundaries)
        if np.array_equal(self.ordered[cuts[:-1]], self.ordered[cuts[1:] - 1]):
            return np.inf
        between = np.sum(np.diff(self.sums[cuts]) ** 2 / np.diff(cuts))
        within = max(self.total_squares - between, np.finfo(float).eps * between)
        return between / len(boundaries) / (within / (len(self.ordered) - len(boundaries) - 1))

    def _cuts(self, boundaries: np.ndarray) -> np.ndarray:
        return np.concatenate([[0], self.ordered.searchsorted(boundaries), [len(self.ordered)]])

    def _candidates(self) -> np.ndarray:
        """Every cut if there are few. Else even steps of intensity, for the tails, and of rank, for the peaks."""
        ordered = self.ordered
        starts = ordered[np.append(True, ordered[1:] > ordered[:-1])]
        if len(starts) > _CANDIDATES:
            by_rank = ordered[np.linspace(0, len(ordered) - 1, _CANDIDATES // 2).astype(int)]
            starts = np.append(by_rank, np.linspace(ordered[0], ordered[-1], _CANDIDATES // 2))
        return np.unique(self._cuts(starts))

    def _polished(self, cuts: np.ndarray) -> np.ndarray:
        """Lloyd's steps free the cuts from the candidates, and can only lower the sum of squares."""
        boundaries = self.ordered[cuts[1:-1]]
        for _ in range(_POLISHING_STEPS):
            means = np.diff(self.sums[cuts]) / np.diff(cuts) + self.mean
            midpoints = (means[:-1] + means[1:]) / 2
            moved = self._cuts(midpoints)
            if not np.diff(moved).all():
                break
            boundaries = midpoints
            if np.array_equal(moved, cuts):
                break
            cuts = moved
        return boundaries
