"""Harrell's C-index, with the standard error that R's ``concordance`` gives."""

import numpy as np
from scipy.special import expit, logit

from ov_assets.methods.evaluation.metrics import Estimate, Z
from ov_assets.methods.survival.risk_sets import members


def c_index(days: np.ndarray, events: np.ndarray, risk: np.ndarray, strata: np.ndarray | None = None) -> Estimate:
    """The share of comparable pairs in which the higher risk has the earlier event, ties in risk counting half.

    The interval is from the infinitesimal jackknife, on the logit scale. It has no value where all pairs agree. Risks
    that tie in every pair compare nothing, and have no estimate.

    Args:
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.
        risk: (patients,), higher for an earlier event.
        strata: (patients,), each one's cohort. Patients are compared within one.

    Returns:
        Its `value`, `ci_low`, `ci_high` and `n`.

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> days, events, covariates = patients()
        >>> np.round(c_index(days, events, covariates["marker"].to_numpy())[:3], 2)
        array([0.7 , 0.65, 0.74])
    """
    lead, pairs = leads(days, events, risk[:, None], strata)
    if not any(np.ptp(risk[rows]) > 1e-12 for rows in members(strata, len(days)) if pairs[rows].any()):
        return Estimate(np.nan, np.nan, np.nan, len(days))
    somers, se = _with_error(lead[:, 0], pairs)
    value = (1 + somers) / 2
    half = Z * se / (value * (1 - value)) if se > 1e-12 else np.nan
    return Estimate(value, float(expit(logit(value) - half)), float(expit(logit(value) + half)), len(days))


def c_index_gain(days: np.ndarray, events: np.ndarray, risks: np.ndarray, strata: np.ndarray | None = None) -> Estimate:
    """The C-index of the first column of ``risks`` less that of the second, on the same pairs."""
    lead, pairs = leads(days, events, risks, strata)
    somers, se = _with_error(lead[:, 0] - lead[:, 1], pairs) if pairs.any() else (np.nan, np.nan)
    return Estimate(somers / 2, somers / 2 - Z * se, somers / 2 + Z * se, len(days))


def c_indices(days: np.ndarray, events: np.ndarray, risks: np.ndarray, strata: np.ndarray | None = None) -> np.ndarray:
    """Of each column of ``risks``, without intervals."""
    lead, pairs = leads(days, events, risks, strata)
    return np.asarray((1 + lead.sum(axis=0) / (pairs.sum() or np.nan)) / 2)


def leads(
    days: np.ndarray, events: np.ndarray, risks: np.ndarray, strata: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each patient, by how many its pairs in order lead those out of order under each risk; and its pairs.

    Both are over the size of its stratum, which then counts by its patients, and not by their square.
    """
    from scipy.stats import rankdata

    from ov_assets.methods.survival.sweep import sweep

    lead, pairs = np.zeros(risks.shape), np.zeros(len(days))
    for rows in members(strata, len(days)):
        # A patient who was censored on the day of another's death outlived them.
        end = 2 * np.unique(days[rows], return_inverse=True)[1] + ~events[rows]
        ranks, order = rankdata(risks[rows], "min", axis=0).astype(int) - 1, np.argsort(end)
        sweeps = ((order, events[rows], end >= 0, 1), (order[::-1], end >= 0, events[rows], -1))
        for turns, is_partner, counts, sign in sweeps:
            ends, partner = end[turns], is_partner[turns]
            found = [sweep(ends, rank, partner) for rank in np.ascontiguousarray(ranks[turns].T)]
            lead[rows[turns]] += sign * np.transpose([higher for higher, _ in found]) * counts[turns, None]
            pairs[rows[turns]] += found[0][1] * counts[turns]
        lead[rows] /= len(rows)
        pairs[rows] /= len(rows)
    return lead, pairs


def _with_error(lead: np.ndarray, pairs: np.ndarray) -> tuple[float, float]:
    """Somers' D, and the standard error of half of it."""
    somers = lead.sum() / pairs.sum()
    return float(somers), float(np.linalg.norm(lead - somers * pairs) / pairs.sum())
