"""The part of a fitted model that is particular to a kind of study: from scaled genes to a score and a call."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ov_assets.studies.shared.scoring.flags import Scaled


@dataclass(frozen=True)
class Predictor(ABC):
    """``panel`` has the genes that it reads, and ``most_missing`` is the share of them that a sample may lack."""

    most_missing: ClassVar[float] = 0.5

    panel: list[str]

    @abstractmethod
    def scored(self, scaled: Scaled) -> pd.DataFrame:
        """``score`` and ``call`` of each sample, by itself."""

    def flags(self, scaled: Scaled) -> pd.Series:
        """The scaler's QC flags, and its own."""
        missing = scaled.values[scaled.values.columns.intersection(self.panel)].isna().mean(axis=1)
        return scaled.flags.where(missing <= self.most_missing, "sparse")
