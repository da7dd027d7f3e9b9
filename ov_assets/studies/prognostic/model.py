"""The registered model: a risk score from the z-scores of genes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from ov_assets.studies.prognostic.chances import CohortCheck
from ov_assets.studies.prognostic.clinical import RiskModels, calls
from ov_assets.studies.prognostic.outlook import Outlook, source_of
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import series
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.explanation import Explanation
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.statistics import CohortPredictor
from ov_assets.studies.shared.signatures import as_terms
from ov_assets.studies.shared.survival.section import ENDPOINTS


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
    """A study without `train` has no predictor.

    Attributes:
        with_covariates: Scores the samples that come with a sheet, and validates the clinical and the combined model.
        checks: Of its chances of survival, in the cohorts that it left out.
    """

    kind = "prognostic"

    predictors: Mapping[str, RiskScore]
    with_covariates: RiskModels | None = None
    checks: list[CohortCheck] = field(default_factory=list)
    endpoint: str = "os"

    @property
    def covariates(self) -> list[str]:
        return list(map(source_of, self.with_covariates.terms)) if self.with_covariates else []

    def validated(self, results: Callable[[], Results]) -> Self:
        external = CohortCheck.all_of(results().table("cohort_calibration", protocol="external"))
        return replace(self, checks=[*self.checks, *external])

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        by_genes, outlook = super()._predict(matrix, origin), self._outlook(matrix, origin)
        return outlook.scored(by_genes) if outlook else by_genes

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        by_genes, outlook = super().explanations(matrix, origin), self._outlook(matrix, origin)
        if outlook:
            return outlook.explained(by_genes, ENDPOINTS[self.endpoint])
        hint = f"Chances of survival take a sample sheet with {series(self.covariates)}." if self.covariates else ""
        return [replace(it, uncertainty=[*it.uncertainty, hint]) for it in by_genes]

    def _outlook(self, matrix: pd.DataFrame, origin: Origin) -> Outlook | None:
        if not (self.with_covariates and (sheet := origin.covariates(matrix.index, self.covariates))):
            return None
        cohort = origin.cohort or ("" if origin.as_cohort else self.scaler.default)
        return Outlook(self.with_covariates, self.checks, sheet, cohort)
