"""Kaplan-Meier curves, and the log-rank test of their difference."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from ov_assets.methods.survival.risk_sets import counts, members


def kaplan_meier(days: np.ndarray, events: np.ndarray) -> pd.DataFrame:
    """``days, survival, ci_low, ci_high, at_risk, events`` from day 0. The interval is R's ``conf.type="log-log"``.

    Args:
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.

    Returns:
        A row for day 0, and for each distinct time.

    Example:
        >>> curve = kaplan_meier(np.array([100, 200, 300, 400]), np.array([True, False, True, False]))
        >>> curve[["days", "survival", "at_risk"]]
            days  survival  at_risk
        0    0.0     1.000        4
        1  100.0     0.750        4
        2  200.0     0.750        3
        3  300.0     0.375        2
        4  400.0     0.375        1
    """
    times = np.union1d([0.0], days)
    at_risk, ended = counts(days, events, times)
    survival = np.cumprod(1 - ended / at_risk)
    # Greenwood's variance is that of the log of survival. It has no value once nobody is left.
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.cumsum(ended / at_risk / (at_risk - ended))) / -np.log(survival)
    low, high = (survival ** np.exp(ndtri(level) * error) for level in (0.975, 0.025))
    columns = {"survival": survival, "ci_low": low, "ci_high": high, "at_risk": at_risk, "events": ended}
    return pd.DataFrame({"days": times} | columns)


def log_rank(days: np.ndarray, events: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> float:
    """The p-value for any difference between the groups, or NaN if no event has two of them at risk.

    Args:
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.
        groups: (patients,), the name of each one's group.
        strata: (patients,), each one's cohort. Patients are compared within one.

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> days, events, covariates = patients()
        >>> log_rank(days, events, covariates["marker"] > 0) < 0.001
        True
    """
    codes, names = pd.factorize(np.asarray(groups))
    excess, variance = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for rows in members(strata, len(days)):
        times = np.unique(days[rows][events[rows]])
        each = [rows[codes[rows] == code] for code in range(len(names))]
        at_risk, ended = np.stack([counts(days[group], events[group], times) for group in each], axis=1)
        total, deaths = at_risk.sum(axis=0), ended.sum(axis=0)
        shares = at_risk / total
        weights = deaths * (total - deaths) / np.maximum(total - 1, 1)
        excess += ended.sum(axis=1) - shares @ deaths
        variance += np.diag(shares @ weights) - (shares * weights) @ shares.T
    sizes, directions = np.linalg.eigh(variance)
    is_real = sizes > 1e-9
    return (
        float(chdtrc(is_real.sum(), ((excess @ directions[:, is_real]) ** 2 / sizes[is_real]).sum()))
        if is_real.any()
        else np.nan
    )
