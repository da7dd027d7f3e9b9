"""The whole learning procedure as one estimator. Importing this module imports scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from ov_assets.methods.classifiers.learners import Path
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.outcome.data_steps import Predictors
from ov_assets.studies.outcome.describing import WINNERS
from ov_assets.studies.outcome.predictor import fitted_predictors
from ov_assets.studies.outcome.settings import FINAL, PredictionSettings


class StackedAssays(Procedure):
    """Code the covariates, scale each assay, tune and choose its learner, and calibrate and stack the held-out scores.

    ``X`` has no columns: each fold takes its rows from ``data``, whose assays are too wide to put side by side.
    """

    def __init__(
        self, data: Predictors, settings: PredictionSettings, own_paths: Mapping[str, Path] | None = None
    ) -> None:
        self.data = data
        self.settings = settings
        self.own_paths = own_paths

    def fit(self, X: pd.DataFrame, y: Any, samples: pd.DataFrame) -> Self:
        self.training_, values = X.index, self.data.values(X.index, X.index)
        self.predictors_ = fitted_predictors(values, samples, self.settings, own_paths=self.own_paths)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        if not self.predictors_:
            return {}
        values, final = self.data.values(X.index, self.training_), self.predictors_[FINAL]
        others = {name: it.predict(values)[FINAL] for name, it in self.predictors_.items() if name != FINAL}
        predictions = final.predict(values) | others
        winners = {name: part.learner for name, part in final.parts.items()}
        return predictions | {WINNERS: pd.DataFrame({"learner": winners})}
