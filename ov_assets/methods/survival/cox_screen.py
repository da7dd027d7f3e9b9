"""A Cox model of each gene by itself, for whole genomes. Importing this module imports numba."""

import numpy as np
from numba import njit

_BLOCK_CELLS = 100_000
"""Larger arrays leave the cache, and with smaller ones NumPy's calls cost more than their work."""
_MOST_STEPS, _SETTLED, _LONGEST_STEP = 30, 1e-7, 1.0


def cox_screen(
    values: np.ndarray, days: np.ndarray, events: np.ndarray, strata: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's log hazard ratio for one unit, and its standard error, as R's ``coxph`` gives them.

    ``values`` is patients by genes. A gene's model leaves out the patients who lack it. One that is constant, or
    separates the events completely, gets NaN. Patients are compared within their ``strata``, which are integer codes.

    Args:
        values: (patients, genes).
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.
        strata: (patients,), integer codes.

    Returns:
        The log hazard ratios (genes,), and their standard errors (genes,).

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> days, events, covariates = patients()
        >>> log_hr, se = cox_screen(covariates.to_numpy(), days, events)
        >>> np.exp(log_hr).round(1)
        array([2.2, 1. ])
    """
    strata = np.zeros(len(days), dtype=int) if strata is None else strata
    order = np.lexsort((-days, strata))
    days, events = days[order], np.asarray(events, bool)[order]
    is_last = np.diff(strata[order], append=-1) != 0
    ends = np.flatnonzero((np.diff(days, append=-1) != 0) | is_last) + 1
    size = max(16, _BLOCK_CELLS // max(len(days), 1))
    blocks = [_block(values[:, at : at + size], order, events, ends, is_last) for at in range(0, values.shape[1], size)]
    log_hr, se = np.concatenate([np.empty((2, 0)), *blocks], axis=1)
    return log_hr, se


@np.errstate(all="ignore")
def _block(
    values: np.ndarray, order: np.ndarray, events: np.ndarray, ends: np.ndarray, is_last: np.ndarray
) -> np.ndarray:
    """Newton's method on standardised genes. The score falls with the ratio, so a step out of its bracket bisects."""
    (x, known), work = np.empty((2, *values.shape)), np.zeros((4, values.shape[1]))
    _standardise(np.array(values, float, order="C"), order, x, known, work)
    sd = work[0]
    found, genes = np.full((2, len(sd)), np.nan), np.arange(len(sd))
    beta, (low, high) = np.zeros(len(sd)), np.outer([-np.inf, np.inf], sd > -1)
    is_open = sd > 0
    for turn in range(_MOST_STEPS):
        weights = np.exp(product := x * beta, out=product) if turn else known
        work = np.zeros((9, len(beta)))
        _derivatives(x, weights, known, events, ends, is_last, work)
        score, information = work[:2]
        step = score / information
        settled = is_open & (np.abs(step) < _SETTLED) & (information > 1e-6)
        found[:, genes[settled]] = (beta + step)[settled], information[settled] ** -0.5
        is_open &= ~settled & np.isfinite(step)
        if not is_open.any():
            break
        low, high = np.where(score > 0, beta, low), np.where(score < 0, beta, high)
        beta = beta + step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        beta = np.where((beta < low) | (beta > high), (low + high) / 2, beta)
        if is_open.mean() < 0.5:
            x, known = (np.ascontiguousarray(each[:, is_open]) for each in (x, known))
            beta, low, high, genes = beta[is_open], low[is_open], high[is_open], genes[is_open]
            is_open = is_open[is_open]
    return np.asarray(found / sd)


@njit(cache=True, nogil=True, error_model="numpy")
def _standardise(values: np.ndarray, order: np.ndarray, x: np.ndarray, known: np.ndarray, work: np.ndarray) -> None:
    """Fill ``x`` with the ``order`` of the rows, with a mean of 0 and 0 where missing, and ``known`` with 1 where not.

    ``work`` has four rows of zeros, and the first takes each gene's former sd.
    """
    sd, counts, means, scales = work[0], work[1], work[2], work[3]
    for row in range(len(x)):
        for gene in range(len(means)):
            value = values[order[row], gene]
            known[row, gene] = abs(value) < np.inf
            x[row, gene] = value if abs(value) < np.inf else 0.0
            counts[gene] += known[row, gene]
            means[gene] += x[row, gene]
    for gene in range(len(means)):
        means[gene] /= counts[gene]
    for row in range(len(x)):
        for gene in range(len(means)):
            x[row, gene] = (x[row, gene] - means[gene]) * known[row, gene]
            sd[gene] += x[row, gene] * x[row, gene]
    for gene in range(len(means)):
        found = np.sqrt(sd[gene] / counts[gene])
        sd[gene], scales[gene] = (found, 1 / found) if found > 1e-12 * abs(means[gene]) else (0.0, 0.0)
    for row in range(len(x)):
        for gene in range(len(scales)):
            x[row, gene] *= scales[gene]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp"})
def _derivatives(
    x: np.ndarray,
    weights: np.ndarray,
    known: np.ndarray,
    events: np.ndarray,
    ends: np.ndarray,
    is_last: np.ndarray,
    work: np.ndarray,
) -> None:
    """Each gene's score and information with Efron's ties, into the first two of nine rows of zeros in ``work``.

    A stratum's patients come latest first. ``ends`` closes each time, and ``is_last`` each stratum.
    """
    count, score, information, deaths = x.shape[1], work[0], work[1], work[2]
    s0, s1, s2, d0, d1, d2 = work[3], work[4], work[5], work[6], work[7], work[8]
    start = 0
    for end in ends:
        tied = 0
        for row in range(start, end):
            t0, t1, t2 = (d0, d1, d2) if events[row] else (s0, s1, s2)
            for gene in range(count):
                moment = weights[row, gene] * x[row, gene]
                t0[gene] += weights[row, gene] * known[row, gene]
                t1[gene] += moment
                t2[gene] += moment * x[row, gene]
            if events[row]:
                tied += 1
                for gene in range(count):
                    deaths[gene] += known[row, gene]
                    score[gene] += x[row, gene]
        for turn in range(tied):
            for gene in range(count):
                left = 1 - turn / deaths[gene]
                scale = 1 / (s0[gene] + left * d0[gene])
                mean = (s1[gene] + left * d1[gene]) * scale
                variance = (s2[gene] + left * d2[gene]) * scale - mean * mean
                score[gene] -= mean if turn < deaths[gene] else 0.0
                information[gene] += variance if turn < deaths[gene] else 0.0
        for gene in range(count * (tied > 0)):
            s0[gene], s1[gene], s2[gene] = s0[gene] + d0[gene], s1[gene] + d1[gene], s2[gene] + d2[gene]
            d0[gene] = d1[gene] = d2[gene] = deaths[gene] = 0.0
        for gene in range(count * is_last[end - 1]):
            s0[gene] = s1[gene] = s2[gene] = 0.0
        start = end
