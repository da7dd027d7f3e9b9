"""How well two classifications of the same samples agree, whatever they call their groups."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def contingency(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Counts of samples by their two groups, which are numbered from 0."""
    return np.bincount(np.ravel_multi_index((first, second), shape), minlength=np.prod(shape)).reshape(shape)


def best_matching(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the one-to-one matching of groups that holds the most samples."""
    rows, columns = linear_sum_assignment(counts, maximize=True)
    return rows, columns


def adjusted_rand(counts: np.ndarray) -> float:
    """1 for the same groups, and about 0 for unrelated ones. It is NaN where chance alone gives full agreement."""
    both, first, second, every = (
        float(np.sum(sizes * (sizes - 1.0))) for sizes in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    chance = first * second / max(every, 1)
    return (both - chance) / ((first + second) / 2 - chance or np.nan)
