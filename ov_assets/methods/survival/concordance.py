"""Harrell's C-index, with the standard error that R's ``concordance`` gives."""

import numpy as np
from numba import njit
from scipy.special import expit, logit

from ov_assets.methods.metrics import Estimate, Z
from ov_assets.methods.survival.risk_sets import members


def c_index(days: np.ndarray, events: np.ndarray, risk: np.ndarray, strata: np.ndarray | None = None) -> Estimate:
    """The share of comparable pairs in which the higher risk has the earlier event, ties in risk counting half.

    The interval is from the infinitesimal jackknife, on the logit scale. It has no value where all pairs agree.
    """
    lead, pairs = np.zeros(len(days)), np.zeros(len(days))
    for rows in members(strata, len(days)):
        # A patient who was censored on the day of another's death outlived them.
        end = 2 * np.unique(days[rows], return_inverse=True)[1] + ~events[rows]
        rank, order = np.unique(risk[rows], return_inverse=True)[1], np.argsort(end)
        sweeps = ((order, events[rows], np.full(len(rows), True), 1), (order[::-1], end >= 0, events[rows], -1))
        for turns, is_partner, counts, sign in sweeps:
            higher, partners = _sweep(end[turns], rank[turns], is_partner[turns])
            lead[rows[turns]] += sign * higher * counts[turns]
            pairs[rows[turns]] += partners * counts[turns]
    if not pairs.any():
        return Estimate(np.nan, np.nan, np.nan, len(days))
    somers = lead.sum() / pairs.sum()
    value, se = (1 + somers) / 2, np.linalg.norm(lead - somers * pairs) / pairs.sum()
    half = Z * se / (value * (1 - value)) if se > 0 else np.nan
    return Estimate(float(value), float(expit(logit(value) - half)), float(expit(logit(value) + half)), len(days))


@njit(cache=True)
def _sweep(end: np.ndarray, rank: np.ndarray, is_partner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each patient, the partners before it with another end: how many more rank higher than lower, and all."""
    tree = np.zeros(len(end) + 1)  # Fenwick's, of the partners by rank.
    higher, partners, added, total = np.zeros(len(end)), np.zeros(len(end)), 0, 0
    for patient in range(len(end)):
        while end[added] != end[patient]:
            node = rank[added] + 1
            while is_partner[added] and node < len(tree):
                tree[node] += 1
                node += node & -node
            total += is_partner[added]
            added += 1
        higher[patient] = partners[patient] = total
        for node in (rank[patient], rank[patient] + 1):
            while node:
                higher[patient] -= tree[node]
                node -= node & -node
    return higher, partners
