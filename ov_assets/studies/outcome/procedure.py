"""The whole learning procedure as one estimator. Importing this module imports scikit-learn."""

from typing import Any, Self

import pandas as pd

from ov_assets.studies.core import Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.outcome.describing import WINNERS
from ov_assets.studies.outcome.predictor import Values, fitted_predictors
from ov_assets.studies.outcome.settings import ALL_FEATURES, FINAL, PredictionSettings


class StackedAssays(Procedure):
    """Scale each assay, tune and choose its learner, and calibrate and stack the held-out scores.

    ``X`` has no columns: each fold takes its rows from ``assays``, which would be too wide to put side by side.
    """

    def __init__(self, assays: Values, settings: PredictionSettings) -> None:
        self.assays = assays
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: Any, samples: pd.DataFrame) -> Self:
        self.predictors_ = fitted_predictors(self._rows(X), samples, self.settings)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        if not self.predictors_:
            return {}
        values, final = self._rows(X), self.predictors_[FINAL]
        predictions = final.predict(values)
        if ALL_FEATURES in self.predictors_:
            predictions[ALL_FEATURES] = self.predictors_[ALL_FEATURES].predict(values)[FINAL]
        winners = {name: part.learner for name, part in final.parts.items()}
        return predictions | {WINNERS: pd.DataFrame({"learner": winners})}

    def _rows(self, X: pd.DataFrame) -> Values:
        return {name: values.loc[X.index] for name, values in self.assays.items()}
