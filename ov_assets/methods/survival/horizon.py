"""How well risks predict who has had an event by a given day."""

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.methods.survival.curves import kaplan_meier
from ov_assets.methods.survival.risk_sets import counts, members

_RESAMPLES = 500


def time_aucs(
    days: np.ndarray, events: np.ndarray, risks: np.ndarray, strata: np.ndarray, horizon: float, seed: int = 0
) -> tuple[list[Estimate], Estimate]:
    """Uno's cumulative AUC of each column of ``risks``, within strata; and that of the first less that of the last.

    Those with an event by the ``horizon`` weigh the inverse of their chance of being followed until then. The intervals
    are from a Bayesian bootstrap of the patients, with those chances held fixed.
    """
    draws = np.vstack([np.ones(len(days)), np.random.default_rng(seed).exponential(size=(_RESAMPLES, len(days)))])
    in_order, pairs = np.zeros((risks.shape[1], len(draws))), np.zeros(len(draws))
    for rows in members(strata, len(days)):
        cases, controls = rows[events[rows] & (days[rows] <= horizon)], rows[days[rows] > horizon]
        times = np.unique(days[rows])
        at_risk, censored = counts(days[rows], ~events[rows], times)
        # On one day, events come before censoring.
        followed = np.cumprod(
            np.r_[1, 1 - censored / np.maximum(at_risk - counts(days[rows], events[rows], times)[1], 1)]
        )
        weights = draws[:, cases] / followed[times.searchsorted(days[cases])] / len(rows)
        pairs += weights.sum(axis=1) * draws[:, controls].sum(axis=1)
        for column, risk in enumerate(risks.T):
            ordered = controls[np.argsort(risk[controls])]
            below = np.column_stack([np.zeros(len(draws)), draws[:, ordered].cumsum(axis=1)])
            left, right = (risk[ordered].searchsorted(risk[cases], side) for side in ("left", "right"))
            in_order[column] += (weights * (below[:, left] + below[:, right])).sum(axis=1) / 2
    areas = in_order / np.where(pairs > 0, pairs, np.nan)

    def estimate(values: np.ndarray) -> Estimate:
        low, high = np.quantile(values[1:], [0.025, 0.975])
        return Estimate(float(values[0]), float(low), float(high), len(days))

    return list(map(estimate, areas)), estimate(areas[0] - areas[-1])


def baseline_hazard(days: np.ndarray, events: np.ndarray, log_risk: np.ndarray, horizon: float) -> float:
    """Breslow's cumulative hazard by the ``horizon``, for a log risk of 0."""
    order = np.argsort(-days, kind="stable")
    totals = np.exp(log_risk[order]).cumsum()[np.searchsorted(-days[order], -days, "right") - 1]
    return float((1 / totals[events & (days <= horizon)]).sum())


def calibration(
    days: np.ndarray, events: np.ndarray, predicted: np.ndarray, horizon: float, bins: int = 5
) -> pd.DataFrame:
    """Patients in bins by ``predicted`` survival at the ``horizon``, beside Kaplan and Meier's ``observed`` one."""
    rows = []
    for chosen in np.array_split(np.argsort(predicted, kind="stable"), bins):
        curve = kaplan_meier(days[chosen], events[chosen])
        last = curve[curve.days <= horizon].iloc[-1]
        if days[chosen].max() >= horizon or last.survival == 0:
            rows.append((len(chosen), predicted[chosen].mean(), last.survival, last.ci_low, last.ci_high))
    return pd.DataFrame(rows, columns=["n", "predicted", "observed", "ci_low", "ci_high"])
