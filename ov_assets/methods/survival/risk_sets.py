"""Who is still followed at each event."""

from typing import NamedTuple

import numpy as np
import pandas as pd


def members(strata: np.ndarray | None, count: int) -> list[np.ndarray]:
    """The positions of each stratum's patients."""
    if strata is None:
        return [np.arange(count)]
    codes, names = pd.factorize(np.asarray(strata))
    return [np.flatnonzero(codes == code) for code in range(len(names))]


def counts(days: np.ndarray, events: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patients at risk, and the events, at each of the ``times``."""
    ended = np.sort(days[events])
    return len(days) - np.sort(days).searchsorted(times), ended.searchsorted(times, "right") - ended.searchsorted(times)


class EventTerms(NamedTuple):
    """Each event's position, and its part of the score (terms) and of the information (terms by terms)."""

    positions: np.ndarray
    scores: np.ndarray
    informations: np.ndarray
    log_likelihood: float


def event_terms(
    days: np.ndarray, events: np.ndarray, design: np.ndarray, log_hr: np.ndarray, strata: np.ndarray | None
) -> EventTerms:
    """Ties follow Efron: the k-th of d tied events sees the others with k/d of their weight gone."""
    positions, scores, informations, log_likelihood = [], [], [], 0.0
    for rows in members(strata, len(days)):
        rows = rows[np.lexsort((events[rows], -days[rows]))]
        x = np.column_stack([np.ones(len(rows)), design[rows] - design[rows].mean(axis=0)])
        linear = x[:, 1:] @ log_hr
        moments = np.exp(linear - linear.max())[:, None, None] * x[:, :, None] * x[:, None, :]
        totals = np.concatenate([np.zeros_like(moments[:1]), moments.cumsum(axis=0)])
        # In this order a risk set is a prefix, and ends with its tied events.
        at = np.flatnonzero(events[rows])
        first, last = (np.searchsorted(-days[rows][at], -days[rows][at], side) for side in ("left", "right"))
        gone = ((np.arange(len(at)) - first) / (last - first))[:, None, None]
        sums = (1 - gone) * totals[at[last - 1] + 1] + gone * totals[at[first]]
        shares = sums / sums[:, :1, :1]
        mean = shares[:, 0, 1:]
        log_likelihood += (linear[at] - linear.max() - np.log(sums[:, 0, 0])).sum()
        positions.append(rows[at])
        scores.append(x[at, 1:] - mean)
        informations.append(shares[:, 1:, 1:] - mean[:, :, None] * mean[:, None, :])
    return EventTerms(np.concatenate(positions), np.concatenate(scores), np.concatenate(informations), log_likelihood)
