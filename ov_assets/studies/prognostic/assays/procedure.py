"""The whole learning procedure as one estimator. Importing this module imports scikit-learn."""

from typing import Self

import pandas as pd

from ov_assets.studies.core import Predictions
from ov_assets.studies.core.assays import Values
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.prognostic.assays.predictor import AssayRisks
from ov_assets.studies.prognostic.settings import PrognosticSettings


class StackedRisks(Procedure):
    """``X`` is the covariates that count. Each fold takes its rows from ``assays``, which are too wide to be joined."""

    def __init__(self, assays: Values, settings: PrognosticSettings) -> None:
        self.assays = assays
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: pd.DataFrame, samples: pd.DataFrame) -> Self:
        self.risks_ = AssayRisks.fit(self._rows(X), samples, X.dropna(how="all"), self.settings)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        return self.risks_.predict(self._rows(X), X) if self.risks_ else {}

    def _rows(self, X: pd.DataFrame) -> Values:
        return {name: values.loc[X.index] for name, values in self.assays.items()}
