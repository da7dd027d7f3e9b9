"""An outcome that is a number."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.gains import spearman_gain
from ov_assets.methods.evaluation.metrics import Estimate, spearman_estimate
from ov_assets.studies.core.outcomes.base import BATCHES, Outcome, Predictions, Protocol, numbers_in
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import across_batches

_QUANTILES = 5


def spearman_of(rows: pd.DataFrame, inflation: float) -> Estimate:
    """Of ``score`` and ``value``."""
    ranks = rows[["score", "value"]].astype(float).rank().to_numpy()
    scores, strata = across_batches(rows, ranks[:, 0], ranks[:, 1])
    return spearman_estimate(np.column_stack([scores, ranks[:, 1]]), strata, rows.patient.nunique(), inflation)


@dataclass(frozen=True)
class Continuous(Outcome):
    """A sample's ``value`` is the number in a field or a column of the sheets. Its score is the predicted number."""

    column: str

    columns: ClassVar[tuple[str, ...]] = ("value",)
    metric: ClassVar[str] = "spearman"
    intervals: ClassVar[str] = (
        f"{BATCHES} The 95% interval of Spearman's correlation is Fisher's, with the variance "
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
        return {"spearman": spearman_of(rows, inflation)}

    def gain(self, rows: pd.DataFrame) -> Estimate:
        ranks = rows[["score", "baseline_score", "value"]].astype(float).rank().to_numpy()
        scores, strata = across_batches(rows, ranks[:, :2], ranks[:, 2])
        return spearman_gain(scores, ranks[:, 2], strata, rows.patient.to_numpy())

    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """Predicted against observed values."""
        from ov_assets.reports.figures.expression.agreement import agreement_plot

        rows = samples.join(predictions["final"].score.dropna(), how="inner")
        points = rows.assign(x=rows.value, y=rows.score, low=np.nan, high=np.nan, kind=rows.cohort, ylabel="Predicted")
        return Results(pictures={f"predicted_{protocol}": agreement_plot({f"n = {len(rows):,}": points}, self.column)})
