"""Cox models, with a check of proportional hazards. A term that the data cannot bound gets a reason, not a number."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError
from scipy.special import chdtrc

from ov_assets.methods.meta import ratio_columns
from ov_assets.methods.survival.risk_sets import counts, event_terms, members

NO_EVENTS = "there are no events"
NO_CONTRAST = "it does not vary among those at risk, or other terms repeat it"
SEPARATED = "it separates the events completely, so its hazard ratio has no bound"
NOT_CONVERGED = "the model does not converge, as when its terms separate the events completely"

_SETTLED = 1e-4
"""Newton's steps for a standardised term vanish at a maximum, and keep their length where there is none."""


@dataclass(frozen=True)
class CoxFit:
    """A fitted model.

    Attributes:
        terms: By term, `ratio_columns`, ``ph_p_value``, and ``problem``: why it has none of these, if so.
        lost: Patients who were left out for a missing covariate.
    """

    terms: pd.DataFrame
    n: int
    events: int
    lost: int


def cox(days: np.ndarray, events: np.ndarray, covariates: pd.DataFrame, strata: np.ndarray | None = None) -> CoxFit:
    """Fit numeric covariates on the patients who have them all, with Efron's ties, as R's ``coxph`` does."""
    design = covariates.to_numpy(float, na_value=np.nan)
    kept = np.isfinite(design).all(axis=1)
    days, events, design = np.asarray(days, float)[kept], np.asarray(events, bool)[kept], design[kept]
    strata = None if strata is None else np.asarray(strata)[kept]
    estimates = np.full((3, design.shape[1]), np.nan)
    problems = np.full(design.shape[1], NO_CONTRAST if events.any() else NO_EVENTS, dtype=object)
    if events.any():
        spread = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1)
        design = design / spread
        if used := _distinct_terms(event_terms(days, events, design, np.zeros(len(spread)), strata)[2].sum(axis=0)):
            try:
                estimates[:, used] = _fitted(days, events, design[:, used], strata)
                problems[used] = [None if np.isfinite(se) else SEPARATED for se in estimates[1, used]]
            except (ConvergenceError, np.linalg.LinAlgError):
                problems[used] = NOT_CONVERGED
        estimates[:2] /= spread
    estimates[:, pd.notna(problems)] = np.nan
    columns = ratio_columns(*estimates[:2]) | {"ph_p_value": estimates[2], "problem": problems}
    return CoxFit(pd.DataFrame(columns, covariates.columns), len(days), int(events.sum()), int((~kept).sum()))


def _distinct_terms(information: np.ndarray) -> list[int]:
    """Each term that adds information to those before it."""
    used: list[int] = []
    for term in range(len(information)):
        if np.linalg.eigvalsh(information[np.ix_([*used, term], [*used, term])])[0] > 1e-8:
            used.append(term)
    return used


@np.errstate(all="ignore")
def _fitted(days: np.ndarray, events: np.ndarray, design: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """Rows of log hazard ratios, standard errors, and p-values of proportional hazards."""
    table = pd.DataFrame(design).add_prefix("x").assign(days=days, event=events)
    if is_stratified := len(members(strata, len(days))) > 1:
        table["stratum"] = pd.factorize(np.asarray(strata))[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They guess at the separation that the steps below show.
        fitted = CoxPHFitter().fit(table, "days", "event", strata="stratum" if is_stratified else None)
    log_hr = fitted.params_.to_numpy()
    # lifelines stops at about four digits, and also where the likelihood merely flattens.
    for _ in range(3):
        positions, scores, informations = event_terms(days, events, design, log_hr, strata)
        covariance = np.linalg.inv(informations.sum(axis=0))
        log_hr = log_hr + (step := covariance @ scores.sum(axis=0))
    se = np.where(np.abs(step) < _SETTLED, np.sqrt(np.diag(covariance)), np.nan)

    # R's cox.zph: the score test for letting each term change with time, on the Kaplan-Meier scale.
    times = np.unique(days[events])
    at_risk, ended = counts(days, events, times)
    clock = np.cumprod(np.r_[1, 1 - ended / at_risk])[times.searchsorted(days[positions])]
    clock -= clock.mean()
    mixed = np.tensordot(clock, informations, 1)
    variance = np.diag(np.tensordot(clock**2, informations, 1) - mixed @ covariance @ mixed)
    drift = chdtrc(1, (clock @ scores) ** 2 / np.where(variance > 1e-10, variance, np.nan))
    return np.array([log_hr, se, drift])
