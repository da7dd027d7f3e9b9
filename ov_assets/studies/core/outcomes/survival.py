"""An outcome that is the time to an event."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.studies.core.outcomes.base import BATCHES, Outcome, Predictions, Protocol, numbers_in
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import across_batches
from ov_assets.studies.shared.survival.section import ENDPOINTS

Values = TypeVar("Values", np.ndarray, pd.DataFrame)


@dataclass(frozen=True)
class Survival(Outcome):
    """Samples get ``days`` and ``event``. A higher score means an earlier event.

    Attributes:
        time: A field or a column of the sheets, in days.
        status: One that is 1 for an event, and 0 for a patient who was censored.
        title: What sentences call it.
    """

    time: str
    status: str
    title: str = "survival"

    columns: ClassVar[tuple[str, ...]] = ("days", "event")
    metric: ClassVar[str] = "c_index"
    intervals: ClassVar[str] = (
        f"{BATCHES} C-indices have 95% intervals from the infinitesimal jackknife. "
        "Under cross-validation the variance was doubled."
    )
    by_cohort: ClassVar[bool] = True

    @classmethod
    def of(cls, endpoint: str) -> Self:
        """One of the standard endpoints, such as ``os``."""
        return cls(f"{endpoint}_days", f"{endpoint}_event", ENDPOINTS[endpoint].lower())

    @property
    def sources(self) -> tuple[str, ...]:
        return self.time, self.status

    @property
    def chance(self) -> float:
        return 0.5

    @property
    def task(self) -> tuple[str, str]:
        return "predict", self.title

    def read(self, sheet: pd.DataFrame) -> pd.DataFrame:
        days, events = numbers_in(sheet, self.time), numbers_in(sheet, self.status)
        if not events.dropna().isin([0, 1]).all():
            raise InputError(f'The outcome "{self.status}" must be 1 for an event and 0 for none, and has other codes.')
        if (days < 0).any():
            raise InputError(f'The outcome "{self.time}" has {(days < 0).sum()} times below zero.')
        # Days that differ by the rounding of a unit are ties.
        rows = pd.DataFrame({"days": days.round(6), "event": events}).dropna()
        return rows.astype({"event": bool}).assign(truth=None)

    def strata(self, samples: pd.DataFrame) -> np.ndarray:
        return np.asarray(samples.event, int)

    def metrics(self, rows: pd.DataFrame, inflation: float) -> dict[str, Estimate]:
        from ov_assets.methods.survival import c_index

        def within(strata: pd.Series) -> Estimate:
            estimate = c_index(*compared(rows.assign(stratum=strata), rows.score.to_numpy()))
            return estimate.inflated(inflation, bounds=(0, 1))

        estimates = {"c_index": within(rows.stratum)}
        if rows.stratum.nunique() > rows.cohort.nunique():  # Most papers give this one, which batch can flatter.
            estimates["c_index_across_batches"] = within(rows.cohort)
        return estimates

    def gain(self, rows: pd.DataFrame) -> Estimate:
        from ov_assets.methods.survival.concordance import c_index_gain

        return c_index_gain(*compared(rows, rows[["score", "baseline_score"]].to_numpy()))

    def figures(self, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol) -> Results:
        """Kaplan-Meier curves of the patients above and below their cohort's median score."""
        from ov_assets.methods.survival import kaplan_meier
        from ov_assets.reports.figures import survival_plot

        rows = samples.join(predictions["final"].score.dropna(), how="inner").drop_duplicates("patient")
        halves = rows.groupby(np.where(rows.score > rows.groupby("cohort").score.transform("median"), "high", "low"))
        curves = pd.concat(kaplan_meier(*follow_up(half)).assign(level=level) for level, half in halves)
        picture = survival_plot({f"n = {len(rows):,}": (curves, [])}, self.title.capitalize())
        return Results(pictures={f"survival_{protocol}": picture})


def compared(samples: pd.DataFrame, values: Values) -> tuple[np.ndarray, np.ndarray, Values, np.ndarray]:
    """Days, events, values and strata, for a C-index, Cox model or screen that owes nothing to batch."""
    days, events = follow_up(samples)
    numbers = values.to_numpy(float, na_value=np.nan) if isinstance(values, pd.DataFrame) else values
    adjusted, strata = across_batches(samples, numbers, log_rank_scores(days, events))
    shaped: Any = pd.DataFrame(adjusted, values.index, values.columns) if isinstance(values, pd.DataFrame) else adjusted
    return days, events, shaped, strata


def log_rank_scores(days: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Each patient's events, less those that the time of follow-up leads one to expect."""
    times, at, leaving = np.unique(days, return_inverse=True, return_counts=True)
    return np.asarray(events - (np.bincount(at, events, len(times)) / leaving[::-1].cumsum()[::-1]).cumsum()[at])


def follow_up(samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Days and events, as `ov_assets.methods.survival` takes them."""
    return samples.days.to_numpy(float), samples.event.to_numpy(bool)
