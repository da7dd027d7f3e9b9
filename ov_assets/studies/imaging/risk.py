"""The last stage of every model: a logistic regression on markers and a radiomics score. A nomogram draws it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.folds import Labels

SCORE = "Radiomics score"
_LEAST_WEIGHT = 0.05
"""Of the radiomics score, for one SD. Where it has learned little, chance must not turn its order round."""


@dataclass(frozen=True)
class Term:
    """What one input adds to the log odds: nothing at the training patients' mean, and nothing if it is missing.

    Attributes:
        low: The least value in training, and ``high`` the greatest.
        floor: If the input counts by its logarithm, what stands in for values below it, such as zero.
        levels: What each value adds, if the input is no number.
    """

    name: str
    weight: float = 0.0
    mean: float = 0.0
    low: float = 0.0
    high: float = 0.0
    floor: float | None = None
    levels: dict[str, float] | None = None

    def effects(self, values: pd.Series) -> pd.Series:
        """NaN where there is no value, or a level that training did not have."""
        if self.levels is not None:
            folded = {level.casefold(): effect for level, effect in self.levels.items()}
            return values.astype("str").str.strip().str.casefold().map(folded).astype(float)
        return self.weight * (_logged(values.astype(float), self.floor) - self.mean)


@dataclass(frozen=True)
class Risk:
    intercept: float
    terms: list[Term]

    @classmethod
    def fit(cls, inputs: pd.DataFrame, labels: Labels) -> Self:
        """A column named `SCORE` must be out of fold, or it would outshine the markers."""
        from ov_assets.methods.evaluation.risks import logistic_fit

        inputs = inputs.loc[:, inputs.nunique() > 1]
        floors = {name: _floor(values) for name, values in inputs.select_dtypes("number").items()}
        blocks = {
            name: _logged(values, floors[name]).to_frame() if name in floors else _indicators(values)
            for name, values in inputs.items()
        }
        design = pd.concat(blocks, axis=1) if blocks else inputs
        sd = design.std(ddof=0).where([name in floors for name, _ in design], 1)
        least = np.array([_LEAST_WEIGHT if name == SCORE else -np.inf for name, _ in design])
        intercept, beta = logistic_fit(((design - design.mean()) / sd).fillna(0).to_numpy(float), labels, least)
        terms = []
        for name, block in blocks.items():
            weights, means = (beta / sd)[name], block.mean()
            if name in floors:
                numbers = weights.iloc[0], means.iloc[0], inputs[name].min(), inputs[name].max()
                weight, mean, low, high = map(float, numbers)
                terms.append(Term(name, weight, mean, low, high, floors[name]))
            else:
                terms.append(Term(name, levels=(weights - weights @ means).to_dict()))
        return cls(intercept, terms)

    def effects(self, inputs: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {term.name: term.effects(inputs[term.name]) for term in self.terms}, inputs.index, dtype=float
        )

    def risks(self, inputs: pd.DataFrame) -> pd.Series:
        """NaN for a patient who has none of the inputs."""
        margins = self.intercept + self.effects(inputs).sum(axis=1, min_count=1)
        return (0.5 + np.tanh(margins / 2) / 2).round(14)


def _floor(values: pd.Series) -> float | None:
    """Serum markers span orders of magnitude. One counts by its logarithm if that makes it much less skewed."""
    if values.name == SCORE or values.min() < 0 or values.nunique() < 5 or not values.skew() > 1:
        return None
    floor = float(f"{values[values > 0].min() / 2:.1g}")  # Rounded, or it would give a patient's value away.
    return floor if abs(_logged(values, floor).skew()) < values.skew() else None


def _logged(values: pd.Series, floor: float | None) -> pd.Series:
    return values if floor is None else np.log2(values.clip(floor))


def _indicators(values: pd.Series) -> pd.DataFrame:
    return pd.get_dummies(values, dtype=float).where(values.notna(), axis=0)
