"""Scores as a mixture of Gaussians with one variance, as R's mclust fits its model "E"."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_GROUPS = 4
_MOST_ROUNDS, _TOLERANCE, _LEAST_VARIANCE = 100, 1e-5, 1e-6


@dataclass(frozen=True)
class Mixture:
    proportions: list[float]
    means: list[float]
    variance: float

    @classmethod
    def fit(cls, scores: np.ndarray, groups: np.ndarray) -> Self:
        """By expectation-maximisation from a first guess at each score's group, numbered from 0."""
        sizes = np.bincount(groups)
        means = np.bincount(groups, scores) / sizes
        variance, last = np.mean((scores - means[groups]) ** 2) + _LEAST_VARIANCE, -np.inf
        mixture = cls((sizes / len(scores)).tolist(), means.tolist(), float(variance))
        # Surplus components drift for ever, and gain next to nothing by it.
        for _ in range(_MOST_ROUNDS):
            logs = mixture.log_densities(scores)
            totals = np.logaddexp.reduce(logs, axis=1)
            shares = np.exp(logs - totals[:, None])
            weights = shares.sum(axis=0) + 1e-15
            means = scores @ shares / weights
            variance = np.vdot(shares, (scores[:, None] - means) ** 2) / len(scores) + _LEAST_VARIANCE
            mixture = cls((weights / weights.sum()).tolist(), means.tolist(), float(variance))
            if abs(totals.mean() - last) < _TOLERANCE:
                break
            last = totals.mean()
        return mixture

    def log_densities(self, scores: np.ndarray) -> np.ndarray:
        """Scores by components, each weighted by its proportion."""
        distances = (scores[:, None] - self.means) ** 2 / self.variance
        return np.asarray(np.log(self.proportions) - (distances + np.log(2 * np.pi * self.variance)) / 2)

    def bic(self, scores: np.ndarray) -> float:
        """Lower is better."""
        likelihood = np.logaddexp.reduce(self.log_densities(scores), axis=1).sum()
        return float(2 * len(self.means) * np.log(len(scores)) - 2 * likelihood)


def bics(scores: np.ndarray, most: int = MOST_GROUPS, least_share: float = 0) -> dict[int, float]:
    """For each number of groups, the BIC of the better fit: from groups of equal size, or of equal width.

    A fit with a group below ``least_share`` does not count. Without any fit, the BIC is infinite.

    Args:
        scores: (samples,).
        most: The largest number of groups to try.
        least_share: The least share of the samples that a group may have.

    Example:
        >>> found = bics(np.random.RandomState(0).normal(np.repeat([0, 6], 50)))
        >>> min(found, key=found.get)
        2
    """
    ranks, spread = scores.argsort().argsort() / len(scores), (scores - scores.min()) / (np.ptp(scores) + 1e-9)
    found = {}
    for count in range(1, min(most, len(scores)) + 1):
        starts = [(position * count).astype(int) for position in (ranks, spread)[:count]]
        fits = [Mixture.fit(scores, groups) for groups in starts if len(np.unique(groups)) == count]
        found[count] = min((fit.bic(scores) for fit in fits if min(fit.proportions) >= least_share), default=np.inf)
    return found
