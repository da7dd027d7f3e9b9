"""Which samples each fold of cross-validation holds out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.folds import assign_folds
from ov_assets.studies.core.outcomes.base import Outcome

FEWEST_COHORTS = 3
"""For folds that are whole cohorts."""


@dataclass(frozen=True)
class Folds:
    """Up to ``count`` folds, fewer if the samples do not allow so many.

    Attributes:
        by: What a fold holds out whole: patients, or the values of another column of the samples, such as ``cohort``.
        repeats: The most splits of the patients that nested validation tries.
    """

    count: int
    seed: int = 0
    by: str = "patient"
    repeats: int = 1

    def splits(self) -> list[Self]:
        """Itself, and its repeats. Those of two seeds have none in common, and whole cohorts split in one way only."""
        seeds = np.random.SeedSequence(self.seed).generate_state(self.repeats - 1 if self.by == "patient" else 0)
        return [self, *(replace(self, seed=int(seed)) for seed in seeds)]

    def masks(self, samples: pd.DataFrame, outcome: Outcome) -> list[np.ndarray]:
        """For each fold, the samples that it holds out."""
        if self.by == "patient":
            count = min(self.count, outcome.most_folds(samples))
            patients, strata = samples.patient.to_numpy(), pd.factorize(samples.stratum, sort=True)[0]
            folds = assign_folds(patients, outcome.strata(samples), strata, count, self.seed)
            return [folds == fold for fold in range(count)]
        groups = samples[self.by]
        names = groups[outcome.is_comparable(samples)].unique()
        masks = [groups.isin(names[start :: self.count]).to_numpy() for start in range(min(self.count, len(names)))]
        return [mask for mask in masks if outcome.can_train(samples[training_rows(samples, mask)])]


def training_rows(samples: pd.DataFrame, held_out: np.ndarray) -> np.ndarray:
    """The samples of all the patients who have none among the ``held_out``."""
    return ~np.asarray(samples.patient.isin(samples.patient[held_out]))
