"""An outcome that is a number."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import Estimate, spearman_estimate
from ov_assets.studies.core.outcomes.base import Outcome, Predictions, Protocol, numbers_in
from ov_assets.studies.results import Results

_QUANTILES = 5


@dataclass(frozen=True)
class Continuous(Outcome):
    """A sample's ``value`` is the number in a field or a column of the sheets. Its score is the predicted number."""

    column: str

    columns: ClassVar[tuple[str, ...]] = ("value",)
    metric: ClassVar[str] = "spearman"
    intervals: ClassVar[str] = (
        "Spearman's correlation is of ranks within a cohort and batch. Its 95% interval is Fisher's, with the variance "
        "doubled under cross-validation."
    )

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def chance(self) -> float:
        return 0.0

    @property
    def task(self) -> tuple[str, str]:
        return "predict", self.column

    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        return numbers_in(sheet, self.column).dropna().to_frame("value").assign(truth=None)

    def strata(self, samples: pd.DataFrame) -> np.ndarray:
        return np.ceil(_QUANTILES * samples.value.rank(pct=True).to_numpy())

    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        pairs = rows[["score", "value"]].to_numpy(float)
        return {"spearman": spearman_estimate(pairs, rows.stratum.to_numpy(), rows.patient.nunique(), inflation)}

    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """Predicted against observed values."""
        from ov_assets.reports.figures.expression.agreement import agreement_plot

        rows = samples.join(predictions["final"].score.dropna(), how="inner")
        points = rows.assign(x=rows.value, y=rows.score, low=np.nan, high=np.nan, kind=rows.cohort, ylabel="Predicted")
        return Results(pictures={f"predicted_{protocol}": agreement_plot({f"n = {len(rows):,}": points}, self.column)})
