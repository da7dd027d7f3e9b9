"""A patient's chance of survival, and whether the cohorts that the model never saw support giving it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

YEARS = (3, 5)
MOST_ERROR = 0.10
"""How far, beyond sampling error, a cohort's survival may typically lie from what was predicted for it."""
FEWEST_PATIENTS = 100
_SLOPES = (0.8, 1.25)
_Z = NormalDist().inv_cdf(0.975)


def column(years: float) -> str:
    return f"survival_{years:g}y"


@dataclass(frozen=True)
class CohortCheck:
    """A row of the warehouse's ``cohort_calibration``."""

    cohort: str
    years: float
    n: int
    predicted: float
    observed: float
    ci_low: float
    ci_high: float
    slope: float
    slope_se: float

    @classmethod
    def all_of(cls, rows: pd.DataFrame) -> list[Self]:
        """Rounded, since a model's JSON holds them, and must not depend on the processor."""
        return [cls(**row) for row in rows[[it.name for it in fields(cls)]].round(6).to_dict("records")]

    @property
    def is_off(self) -> bool:
        return abs(self.observed - self.predicted) > MOST_ERROR and not self.ci_low <= self.predicted <= self.ci_high


@dataclass(frozen=True)
class Support:
    """What left-out cohorts say of the chances at one time.

    Attributes:
        objection: A clause on why they are withheld, if they are.
        error: The root mean square of a cohort's observed less its predicted survival, beyond sampling error.
        variance: The same error's mean square in log cumulative hazards, with what sampling leaves unknown of it.
    """

    objection: str
    error: float = np.nan
    variance: float = np.nan

    @classmethod
    def of(cls, checks: Sequence[CohortCheck], years: float, cohort: str = "") -> Self:
        """For patients of ``cohort``. If it was left out itself and is large enough, it alone sets their level."""
        checks = [it for it in checks if it.years == years]
        if not checks:
            return cls("no left-out cohort has tested them; that takes one in `validate`, or three in `train`")
        if (count := sum(it.n for it in checks)) < FEWEST_PATIENTS:
            return cls(f"only {count} patients of left-out cohorts have tested them, and that takes {FEWEST_PATIENTS}")
        own = [it for it in checks if it.cohort == cohort]
        every = pd.DataFrame(map(vars, checks))
        rows = every[every.cohort == cohort] if own and own[0].n >= FEWEST_PATIENTS else every
        error = _mean_square(rows, rows[["observed", "predicted", "ci_low", "ci_high"]])[0] ** 0.5
        variance = sum(_mean_square(rows, np.log(-np.log(rows[["observed", "predicted", "ci_low", "ci_high"]]))))
        slope, margin = np.average(every.slope, weights=every.slope_se**-2), _Z / (every.slope_se**-2).sum() ** 0.5
        objection = ""
        if own and own[0].is_off:
            objection = f"in {cohort} the model predicted {own[0].predicted:.0%}, and {own[0].observed:.0%} was seen"
        elif error > MOST_ERROR:
            objection = (
                f"in left-out cohorts they were typically off by {100 * error:.1f} percentage points, and the limit "
                f"is {100 * MOST_ERROR:.0f}"
            )
        elif not (0 < slope - margin <= _SLOPES[1] and slope + margin >= _SLOPES[0]):
            objection = (
                f"their calibration slope in left-out cohorts is {slope:.2f} (95% CI {slope - margin:.2f} to "
                f"{slope + margin:.2f}), where 1 is right and 0 is chance"
            )
        return cls(objection, error, variance)

    def chances(self, log_hazards: pd.Series, variances: pd.Series, years: float) -> pd.DataFrame:
        """The chance and its 95% interval, from log cumulative hazards and their variances within a cohort."""
        margins, name = _Z * np.sqrt(variances + self.variance), column(years)
        ends = {name: log_hazards, f"{name}_low": log_hazards + margins, f"{name}_high": log_hazards - margins}
        return np.exp(-np.exp(pd.DataFrame(ends))) * (np.nan if self.objection else 1)


def _mean_square(rows: pd.DataFrame, scaled: pd.DataFrame) -> tuple[float, float]:
    """Of observed less predicted: what exceeds its sampling variance, and the sampling variance of the mean."""
    sampling, weights = ((scaled.ci_high - scaled.ci_low) / (2 * _Z)) ** 2, rows.n / rows.n.sum()
    excess = weights @ ((scaled.observed - scaled.predicted) ** 2 - sampling)
    return max(float(excess), 0.0), float(weights**2 @ sampling)
