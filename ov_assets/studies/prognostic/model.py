"""The registered model: a risk score from the z-scores of genes."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ov_assets.studies.prognostic.clinical import RiskModels, calls
from ov_assets.studies.prognostic.outlook import WithOutlook
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.explanation import Explanation
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.statistics import CohortPredictor
from ov_assets.studies.shared.signatures import as_terms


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
class RiskModel(WithOutlook, CohortModel):
    """A study without `train` has no predictor. ``with_covariates`` has the clinical and the combined model."""

    kind = "prognostic"
    measured = "gene"

    predictors: Mapping[str, RiskScore]
    with_covariates: RiskModels | None = None

    @property
    def risk_models(self) -> RiskModels | None:
        return self.with_covariates

    @property
    def default_reference(self) -> str:
        return self.scaler.default

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        return self.with_sheet(super()._predict(matrix, origin), matrix.index, origin)

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        return self.explained_with_sheet(super().explanations(matrix, origin), matrix.index, origin)
