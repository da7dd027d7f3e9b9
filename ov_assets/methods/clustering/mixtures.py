"""Scores as a mixture of Gaussians with one variance, as R's mclust fits its model "E"."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_GROUPS = 4


@dataclass(frozen=True)
class Mixture:
    proportions: list[float]
    means: list[float]
    variance: float

    @classmethod
    def fit(cls, scores: np.ndarray, groups: np.ndarray) -> Self:
        """By expectation-maximisation from a first guess at each score's group, numbered from 0."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        sizes = np.bincount(groups)
        means = np.bincount(groups, scores) / sizes
        variance = np.mean((scores - means[groups]) ** 2) + 1e-6
        start = {"weights_init": sizes / len(scores), "means_init": means[:, None], "precisions_init": [[1 / variance]]}
        model = GaussianMixture(
            len(sizes), covariance_type="tied", tol=1e-5, init_params="random_from_data", random_state=0, **start
        )
        with warnings.catch_warnings():
            # Surplus components drift for ever, and gain next to nothing by it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(scores[:, None])
        return cls(model.weights_.tolist(), model.means_[:, 0].tolist(), model.covariances_.item())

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
