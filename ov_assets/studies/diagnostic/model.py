"""The registered model: a random forest on the ranks of a panel's genes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.forest import Forest
from ov_assets.methods.classifiers.linear_rule import LinearRule
from ov_assets.studies.core.outcomes.binary import binary_calls
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.predictor import Predictor
from ov_assets.studies.shared.scoring.rank_model import RankModel


@dataclass(frozen=True)
class Panel(Predictor):
    """``midpoints`` lie midway between the ``classes``, the positive one first, and stand for missing values.

    The classes weigh the same in training, so a majority of the trees makes the call.
    """

    forest: Forest
    midpoints: list[float]
    classes: tuple[str, str]

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        values = scaled.values[self.panel].to_numpy()
        scores = self.forest.scores(np.where(np.isnan(values), self.midpoints, values))
        return binary_calls(scores, self.classes, scaled.values.index)


@dataclass(frozen=True, kw_only=True)
class PanelModel(RankModel):
    """Its predictors are ``final`` and each selector's. The ``rule`` over all genes evaluates random panels."""

    kind = "diagnostic"

    predictors: Mapping[str, Panel]
    rule: LinearRule

    @property
    def classes(self) -> tuple[str, str]:
        return self.predictors[self.lead].classes
