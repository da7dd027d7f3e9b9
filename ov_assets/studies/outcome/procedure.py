"""The whole learning procedure as one estimator. Importing this module imports scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from ov_assets.methods.classifiers.learners import Path
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.outcome.describing import WINNERS
from ov_assets.studies.outcome.predictor import Values, fitted_predictors
from ov_assets.studies.outcome.settings import FINAL, PredictionSettings


class StackedAssays(Procedure):
    """Scale each assay, tune and choose its learner, and calibrate and stack the held-out scores.

    ``X`` has no columns: each fold takes its rows from ``assays``, which would be too wide to put side by side.
    """

    def __init__(
        self, assays: Values, settings: PredictionSettings, own_paths: Mapping[str, Path] | None = None
    ) -> None:
        self.assays = assays
        self.settings = settings
        self.own_paths = own_paths

    def fit(self, X: pd.DataFrame, y: Any, samples: pd.DataFrame) -> Self:
        self.predictors_ = fitted_predictors(self._rows(X), samples, self.settings, own_paths=self.own_paths)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        if not self.predictors_:
            return {}
        values, final = self._rows(X), self.predictors_[FINAL]
        others = {name: it.predict(values)[FINAL] for name, it in self.predictors_.items() if name != FINAL}
        predictions = final.predict(values) | others
        winners = {name: part.learner for name, part in final.parts.items()}
        return predictions | {WINNERS: pd.DataFrame({"learner": winners})}

    def _rows(self, X: pd.DataFrame) -> Values:
        return {name: values.loc[X.index] for name, values in self.assays.items()}
