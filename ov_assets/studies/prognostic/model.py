"""The registered model: a risk score from the z-scores of genes."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ov_assets.studies.prognostic.clinical import RiskModels
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.statistics import CohortPredictor

GROUPS = ("low", "high")
_MOST_DEVIATIONS = 4


@dataclass(frozen=True)
class RiskScore(CohortPredictor):
    """The log hazard ratio against the reference's average patient. The ``weights`` are for one sd of each gene."""

    weights: list[float]

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame(self.weights, self.panel)

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        scores = as_terms(scaled.values) @ pd.Series(self.weights, self.panel)[scaled.values.columns]
        return pd.DataFrame({"score": scores, "call": calls(scores)})


@dataclass(frozen=True, kw_only=True)
class RiskModel(CohortModel):
    """A study without `train` has no predictor. ``with_covariates`` validates the clinical and the combined model."""

    kind = "prognostic"

    predictors: Mapping[str, RiskScore]
    with_covariates: RiskModels | None = None


def as_terms(z_scores: pd.DataFrame) -> pd.DataFrame:
    """A missing value is the mean, and an outlier cannot outweigh the other genes."""
    return z_scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).fillna(0)


def calls(scores: pd.Series) -> pd.Series:
    return (scores > 0).map({False: GROUPS[0], True: GROUPS[1]}).where(scores.notna()).astype("str")
