"""The statistics that put a cohort's genes on one scale for all platforms, and the predictors that need them."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ov_assets.methods.preprocessing.levels import levels
from ov_assets.methods.preprocessing.moments import moments
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.predictor import Predictor

MIN_SAMPLES = 20
"""Fewer give no usable statistics."""


@dataclass(frozen=True)
class Statistics:
    """A scaled gene is ``(value - level - mean) / sd``. Robust estimates may stand for the mean and the sd.

    Attributes:
        means: Of the genes that are of use in the cohort, as are the ``sds``.
        anchors: The medians of other genes, which give a sample's overall level. Without them the level is 0.
        ends: As in `Scaled`.
    """

    means: dict[str, float]
    sds: dict[str, float]
    anchors: dict[str, float] = field(default_factory=dict)
    ends: list[float] = field(default_factory=lambda: [-1.0, 1.0])

    @classmethod
    def of(cls, expression: pd.DataFrame) -> Self:
        """For z-scores of the genes that vary, and that half of the samples have."""
        genes = moments(expression)
        usable = genes[(genes.sd > 1e-9) & (genes.n >= len(expression) / 2)]
        means, sds = (dict(zip(usable.index.tolist(), usable[it].tolist(), strict=True)) for it in ("mean", "sd"))
        return cls(means, sds)

    def scaled(self, expression: pd.DataFrame) -> Scaled:
        values = expression.reindex(columns=list(self.means)).astype(float)
        values = values.sub(levels(expression, self.anchors), axis=0) if self.anchors else values
        values = (values - pd.Series(self.means, dtype=float)) / pd.Series(self.sds, dtype=float)
        return Scaled(values, pd.Series("", expression.index), self.ends)


def standardised(expression: pd.DataFrame) -> pd.DataFrame:
    """The z-scores of a cohort's usable genes."""
    return Statistics.of(expression).scaled(expression).values


class CohortPredictor(Predictor):
    """One that learned from genes scaled within their cohort, where they have an sd of about ``scaled_sd``."""

    scaled_sd: ClassVar[float] = 1.0

    @property
    @abstractmethod
    def contrasts(self) -> pd.DataFrame:
        """Genes by the directions in which they move its calls."""

    def statistics(self, expression: pd.DataFrame) -> Statistics:
        """Of the kind that it learned from."""
        return Statistics.of(expression.reindex(columns=self.panel))

    def typical(self, patients: pd.DataFrame) -> pd.DataFrame:
        """Those of a cohort's patients that its statistics are taken from."""
        return patients

    def objection(self, scaled: Scaled) -> str:
        """Why a cohort, scaled by its own statistics, cannot serve as a reference, if it cannot."""
        return ""

    def axes(self, genes: pd.Index) -> np.ndarray:
        """An orthonormal basis (genes, axes) of the `contrasts` among these genes."""
        vectors, sizes, _ = np.linalg.svd(self.contrasts.loc[genes].to_numpy(), full_matrices=False)
        return np.asarray(vectors[:, sizes >= 1e-9 * sizes.max()])
