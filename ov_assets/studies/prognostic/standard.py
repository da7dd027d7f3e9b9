"""Genes on one scale for all platforms: standard deviations from the mean of a cohort's patients."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

_MOST_DEVIATIONS = 4


@dataclass(frozen=True)
class Standard:
    """A cohort's statistics, of the genes that vary in it and that half of its patients have."""

    means: dict[str, float]
    spreads: dict[str, float]

    @classmethod
    def of(cls, expression: pd.DataFrame) -> Self:
        spreads = expression.std()
        usable = (spreads > 1e-9) & (expression.notna().mean() >= 0.5)
        return cls(expression.mean()[usable].to_dict(), spreads[usable].to_dict())

    def deviations(self, expression: pd.DataFrame) -> pd.DataFrame:
        values = expression.reindex(columns=list(self.means)).astype(float)
        return (values - pd.Series(self.means, dtype=float)) / pd.Series(self.spreads, dtype=float)

    def risks(self, expression: pd.DataFrame, weights: dict[str, float]) -> pd.Series:
        """Weighted sums. A sample needs half of the usable genes."""
        deviations = self.deviations(expression)
        risks = as_terms(deviations) @ pd.Series(weights, dtype=float)[deviations.columns]
        return risks.where(deviations.notna().mean(axis=1) >= 0.5)


def standardised(expression: pd.DataFrame) -> pd.DataFrame:
    return Standard.of(expression).deviations(expression)


def as_terms(deviations: pd.DataFrame) -> pd.DataFrame:
    """A missing value is the mean, and an outlier cannot outweigh the other genes."""
    return deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).fillna(0)
