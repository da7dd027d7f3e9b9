"""Cox models, with a check of proportional hazards. A term that the data cannot bound gets a reason, not a number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ov_assets.methods.survival.meta import ratio_columns
from ov_assets.methods.survival.risk_sets import EventTerms, counts, event_terms

NO_EVENTS = "there are no events"
NO_CONTRAST = "it does not vary among those at risk, or other terms repeat it"
SEPARATED = "it separates the events completely, so its hazard ratio has no bound"
NOT_CONVERGED = "the model does not converge, as when its terms separate the events completely"

_SETTLED = 1e-4
"""Newton's steps for a standardised term vanish at a maximum, and keep their length where there is none."""
_UNINFORMED = 100
"""A standardised term with a larger standard error varies only among patients whom other terms set apart."""
_FLAT, _MOST_STEPS = 1e-10, 60


@dataclass(frozen=True)
class CoxFit:
    """A fitted model.

    Attributes:
        terms: By term, `ratio_columns`, ``ph_p_value``, and ``problem``: why it has none of these, if so.
        lost: Patients who were left out for a missing covariate.

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> from ov_assets.methods.survival import cox
        >>> days, events, covariates = patients()
        >>> fit = cox(days, events, covariates)
        >>> fit.n, fit.events, fit.lost
        (200, 154, 0)
        >>> list(fit.terms)
        ['log_hr', 'se', 'hr', 'ci_low', 'ci_high', 'p_value', 'ph_p_value', 'problem']
    """

    terms: pd.DataFrame
    n: int
    events: int
    lost: int


def cox(days: np.ndarray, events: np.ndarray, covariates: pd.DataFrame, strata: np.ndarray | None = None) -> CoxFit:
    """Fit numeric covariates on the patients who have them all, with Efron's ties, as R's ``coxph`` does.

    Args:
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.
        covariates: (patients, terms), NaN where missing.
        strata: (patients,), each one's cohort. Patients are compared within one.

    Returns:
        A `CoxFit`.

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> days, events, covariates = patients()
        >>> cox(days, events, covariates).terms[["hr", "ci_low", "ci_high"]].round(2)
                  hr  ci_low  ci_high
        marker  2.19    1.82     2.63
        noise   1.06    0.90     1.24
    """
    design = covariates.to_numpy(float, na_value=np.nan)
    is_complete = np.isfinite(design).all(axis=1)
    days, events, design = (
        np.asarray(days, float)[is_complete],
        np.asarray(events, bool)[is_complete],
        design[is_complete],
    )
    strata = None if strata is None else np.asarray(strata)[is_complete]
    estimates = np.full((3, design.shape[1]), np.nan)
    problems = np.full(design.shape[1], NO_CONTRAST if events.any() else NO_EVENTS, dtype=object)
    if events.any():
        sd = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1)
        design = design / sd
        at_zero = event_terms(days, events, design, np.zeros(len(sd)), strata)
        if used := _distinct_terms(at_zero.informations.sum(axis=0)):
            try:
                estimates[:, used] = _fitted(days, events, design[:, used], strata)
                problems[used] = [None if np.isfinite(se) else SEPARATED for se in estimates[1, used]]
                problems[estimates[1] > _UNINFORMED] = NO_CONTRAST
            except np.linalg.LinAlgError:
                problems[used] = NOT_CONVERGED
        estimates[:2] /= sd
    estimates[:, pd.notna(problems)] = np.nan
    columns = ratio_columns(*estimates[:2]) | {"ph_p_value": estimates[2], "problem": problems}
    return CoxFit(pd.DataFrame(columns, covariates.columns), len(days), int(events.sum()), int((~is_complete).sum()))


def score_test(days: np.ndarray, events: np.ndarray, covariates: pd.DataFrame, strata: np.ndarray | None) -> float:
    """The p-value of all terms together. For groups without tied times it is the log-rank test's."""
    at_zero = event_terms(days, events, covariates.to_numpy(float), np.zeros(covariates.shape[1]), strata)
    score, information = at_zero.scores.sum(axis=0), at_zero.informations.sum(axis=0)
    if not (used := _distinct_terms(information)):
        return np.nan
    return float(chdtrc(len(used), score[used] @ np.linalg.solve(information[np.ix_(used, used)], score[used])))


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
    terms_at = partial(event_terms, days, events, design, strata=strata)
    log_hr = _climbed(terms_at, np.zeros(design.shape[1]))
    positions, scores, informations, _ = terms_at(log_hr)
    covariance = np.linalg.inv(informations.sum(axis=0))
    se = np.where(np.abs(covariance @ scores.sum(axis=0)) < _SETTLED, np.sqrt(np.diag(covariance)), np.nan)

    # R's cox.zph: the score test for letting each term change with time, on the Kaplan-Meier scale.
    times = np.unique(days[events])
    at_risk, ended = counts(days, events, times)
    clock = np.cumprod(np.r_[1, 1 - ended / at_risk])[times.searchsorted(days[positions])]
    clock -= clock.mean()
    mixed = np.tensordot(clock, informations, 1)
    variance = np.diag(np.tensordot(clock**2, informations, 1) - mixed @ covariance @ mixed)
    drift = chdtrc(1, (clock @ scores) ** 2 / np.where(variance > 1e-10, variance, np.nan))
    return np.array([log_hr, se, drift])


def _climbed(terms_at: Callable[[np.ndarray], EventTerms], log_hr: np.ndarray) -> np.ndarray:
    """Where the likelihood is flat, by Newton's steps. A step that overshoots is halved."""
    best, step = -np.inf, np.zeros(len(log_hr))
    for _ in range(_MOST_STEPS):
        here = terms_at(log_hr + step)
        score, information = here.scores.sum(axis=0), here.informations.sum(axis=0)
        is_sound = np.isfinite(information).all() and np.linalg.eigvalsh(information)[0] > 0
        if is_sound and here.log_likelihood > best - _FLAT:
            log_hr, best, step = log_hr + step, here.log_likelihood, np.linalg.solve(information, score)
            if score @ step < _FLAT:
                return np.asarray(log_hr + step)
        elif step.any():
            step = step / 2
        else:
            break
    raise np.linalg.LinAlgError(NOT_CONVERGED)
