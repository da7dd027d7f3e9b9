"""k-means on many subsets of one small matrix. A library's checks and set-up would cost more than the fits."""

import numpy as np
from numba import njit

STARTS, TRIALS = 3, 3
"""Runs of each fit, of which the best counts; and the candidates for each of a run's first centres."""
_MOST_ROUNDS = 100


def draws_for(rng: np.random.Generator, fits: int, k: int) -> np.ndarray:
    """The random numbers of `partitions`, for up to k groups."""
    return rng.random((fits, STARTS, k, TRIALS))


@njit(cache=True, nogil=True)
def partitions(values: np.ndarray, subsets: np.ndarray, k: int, draws: np.ndarray) -> np.ndarray:
    """Subsets by samples: the group of every sample, in the subset or not, under the k centres of each subset.

    Args:
        values: Samples by features.
        subsets: A row of positions for each fit.
    """
    # With a row for each feature, the inner loops run over samples, and the compiler does several at once.
    everyone = np.ascontiguousarray(values.T)
    labels = np.zeros((len(subsets), len(values)), np.int8)
    for fit in range(len(subsets)):
        points, least = np.ascontiguousarray(values[subsets[fit]].T), np.inf
        for start in draws[fit]:
            centres = _first_centres(points, start[:k])
            inertia = lloyd(points, centres)
            if inertia < least:
                least = inertia
                _assign(everyone, centres, labels[fit])
    return labels


@njit(cache=True, nogil=True)
def lloyd(points: np.ndarray, centres: np.ndarray) -> float:
    """Move the centres until no sample changes group. Gives the sum of squares. ``points`` is features by samples."""
    labels, before = np.zeros(points.shape[1], np.int8), np.full(points.shape[1], -1, np.int8)
    sums, sizes, inertia = np.zeros_like(centres), np.zeros(len(centres)), 0.0
    for _ in range(_MOST_ROUNDS):
        inertia, moved = _assign(points, centres, labels), False
        for sample in range(len(labels)):
            for group, sign in ((before[sample], -1), (labels[sample], 1)):
                if labels[sample] != before[sample] and group >= 0:
                    sizes[group] += sign
                    moved = True
                    for feature in range(len(points)):
                        sums[group, feature] += sign * points[feature, sample]
            before[sample] = labels[sample]
        if not moved:
            break
        for group in range(len(centres)):
            for feature in range(len(points) if sizes[group] else 0):
                centres[group, feature] = sums[group, feature] / sizes[group]
    return inertia


@njit(cache=True, nogil=True)
def _first_centres(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Greedy k-means++: each is the best of a few samples, drawn by their squared distance from the earlier ones."""
    n = points.shape[1]
    centres, nearest, distances = np.empty((len(draws), len(points))), np.full(n, np.inf), np.empty(n)
    odds, best = np.arange(1.0, n + 1), np.empty(n)
    for group in range(len(draws)):
        least, chosen = np.inf, 0
        for trial in range(TRIALS if group else 1):
            candidate, total = min(np.searchsorted(odds, draws[group, trial] * odds[-1]), n - 1), 0.0
            _distances(points, points[:, candidate].copy(), distances)
            for sample in range(n):
                distances[sample] = min(distances[sample], nearest[sample])
                total += distances[sample]
            if total < least:
                least, chosen = total, candidate
                best, distances = distances, best
        for feature in range(len(points)):
            centres[group, feature] = points[feature, chosen]
        nearest, best = best, nearest
        odds = np.cumsum(nearest)
    return centres


@njit(cache=True, nogil=True)
def _assign(points: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    nearest, distances = np.full(len(labels), np.inf), np.empty(len(labels))
    for group in range(len(centres)):
        _distances(points, centres[group], distances)
        for sample in range(len(labels)):
            labels[sample] = group if distances[sample] < nearest[sample] else labels[sample]
            nearest[sample] = min(distances[sample], nearest[sample])
    return float(nearest.sum())


@njit(cache=True, nogil=True)
def _distances(points: np.ndarray, centre: np.ndarray, squares: np.ndarray) -> None:
    squares[:] = 0
    for feature in range(len(points)):
        middle = centre[feature]
        for sample in range(len(squares)):
            squares[sample] += (points[feature, sample] - middle) ** 2
