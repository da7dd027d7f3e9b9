"""A diagonal linear discriminant on ranks: quick enough to evaluate every panel size, and a thousand random panels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from ov_assets.methods.arrays import Array
from ov_assets.methods.differential.least_squares import gene_blocks
from ov_assets.methods.evaluation.folds import Labels

PLATFORM_SHIFT = 0.3
"""How far a gene's rank moves on another platform, as a standard deviation. It is what a rank correlation of 0.5
between two platforms amounts to."""


@dataclass(frozen=True)
class LinearRule:
    """Each gene's vote is ``weight * (rank - midpoint)``, and a panel's score is the sum of its genes' votes."""

    midpoint: Array
    weight: Array

    @classmethod
    def fit(cls, ranks: np.ndarray, labels: Labels) -> Self:
        """From ``ranks`` (samples, genes), free of batch shifts. A gene that one class lacks gets no weight."""
        weights = labels.balanced_weights * np.array([~labels.is_positive, labels.is_positive])
        totals, sums, squares = np.empty((3, 2, ranks.shape[1]))
        for genes in gene_blocks(ranks):
            measured = np.isfinite(ranks[:, genes])
            filled = np.where(measured, ranks[:, genes], 0)
            totals[:, genes], sums[:, genes], squares[:, genes] = (weights @ it for it in (measured, filled, filled**2))
        totals[totals == 0] = np.nan
        means = sums / totals
        variance = (squares / totals - means**2).mean(axis=0)
        weight = (means[1] - means[0]) / (variance + PLATFORM_SHIFT**2)
        return cls(np.nan_to_num(means.mean(axis=0), nan=0.5).round(6), np.nan_to_num(weight).round(6))

    def votes(self, ranks: np.ndarray) -> np.ndarray:
        """(samples, genes). A missing value abstains."""
        return np.nan_to_num((ranks - self.midpoint) * self.weight)

    def chances(self, ranks: np.ndarray) -> np.ndarray:
        """(samples, sizes): the chance that the first 1, 2, ... genes call a sample positive on another platform."""
        sd = PLATFORM_SHIFT * np.sqrt(np.cumsum(self.weight**2))
        return ndtr(np.cumsum(self.votes(ranks), axis=1) / np.where(sd > 0, sd, 1))
