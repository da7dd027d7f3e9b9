"""The whole learning procedure as one estimator. Importing this module imports scikit-learn and numba."""

from typing import Self

import pandas as pd

from ov_assets.methods.names import among
from ov_assets.studies.core import Folds, Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.prognostic.clinical import WITH_COVARIATES, RiskModels, can_fit, recorded, with_calls
from ov_assets.studies.prognostic.comparisons import GENE_COUNTS
from ov_assets.studies.prognostic.learner import Learner
from ov_assets.studies.prognostic.settings import PrognosticSettings


class RiskProcedure(Procedure):
    """Screen the genes, fit each family of scores, choose among them, and combine the choice with the covariates.

    ``X`` is the covariates. The genes come through the ``learner``, which the folds share because each of its fits
    serves two of them. It gives a fold only the fits that saw none of the fold's held-out patients.

    Attributes:
        choices_: Each family's best score, and ``final``.
        with_covariates_: The clinical and combined models, if enough patients have covariates.
    """

    python_bound = False

    def __init__(self, learner: Learner, settings: PrognosticSettings) -> None:
        self.learner = learner
        self.settings = settings

    def for_folds(self, folds: Folds) -> Self:
        return type(self)(self.learner.for_folds(folds), self.settings)

    def fit(self, X: pd.DataFrame, y: pd.DataFrame, samples: pd.DataFrame) -> Self:
        self.choices_ = self.learner.choices(without=frozenset(self.learner.folds.drop(samples.index)))
        covariates, self.with_covariates_ = recorded(samples, X), None
        if can_fit(samples, covariates):
            genes = self.choices_["final"].held_out
            self.with_covariates_ = RiskModels.fit(samples, covariates, genes, self.settings.horizon)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        predictions = {name: with_calls(self.learner.risks(it.weights, X.index)) for name, it in self.choices_.items()}
        genes, cohorts = self.choices_["final"].weights.index, samples.cohort.unique()
        measured = [among(genes, self.learner.values[cohort].columns).sum() for cohort in cohorts]
        predictions[GENE_COUNTS] = pd.DataFrame({"measured": measured, "chosen": len(genes)}, cohorts)
        if self.with_covariates_:
            complete = self.learner.recorded[self.learner.recorded.index.isin(X.index)]
            predictions[WITH_COVARIATES] = self.with_covariates_.predict(complete, predictions["final"].score)
        return predictions
