"""Tests of contingency tables that are conditional on their margins, so that small counts do no harm."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import gammaln, softmax
from scipy.stats import random_table

DRAWS = 20_000
_MOST_TERMS = 2_000_000
_TIE = 1e-7


def fisher_exact(table: np.ndarray, seed: int = 0) -> float:
    """Fisher's p-value: the chance of a table that is at most as likely. NaN without two filled rows and columns.

    It is exact with two rows or two columns, while enumeration takes under a second. Otherwise it is from `DRAWS`
    random tables.

    Args:
        table: (rows, columns), counts.
        seed: Of the random draws.

    Example:
        >>> print(round(fisher_exact(np.array([[8, 2], [1, 5]])), 3))
        0.035
    """
    table = _filled(np.asarray(table))
    if min(table.shape) < 2:
        return np.nan
    table = table.T if len(table) > 2 else table
    if len(table) == 2:
        table = table[np.argsort(table.sum(axis=1))][:, np.argsort(table.sum(axis=0))]
        sizes, total = table.sum(axis=0), int(table[0].sum())
        halves = sizes[::2], sizes[1::2]
        if max(prod(np.minimum(half, total).astype(float) + 1) for half in halves) <= _MOST_TERMS:
            observed = _log_choose(sizes, table[0]).sum()
            return _enumerated(halves, total, observed, float(_log_choose(sizes.sum(), total)))
    drawn = _drawn(table, np.random.default_rng(seed))
    return _share_as_large(gammaln(drawn + 1).sum(axis=(1, 2)), gammaln(table + 1).sum())


def stratified_exact(tables: Sequence[np.ndarray], seed: int = 0) -> float:
    """The p-value for an association within strata, each with a table of one shape, from `DRAWS` random sets of them.

    The statistic is Pearson's, of the summed table against the sum of each stratum's own expectation.
    """
    tables = [table for table in tables if min(_filled(table).shape) >= 2]
    if not tables:
        return np.nan
    rng = np.random.default_rng(seed)
    expected = np.sum([np.outer(each.sum(axis=1), each.sum(axis=0)) / each.sum() for each in tables], axis=0)
    drawn = np.zeros((DRAWS, *expected.shape))
    for table in tables:
        rows, columns = np.ix_(table.any(axis=1), table.any(axis=0))
        drawn[:, rows, columns] += _drawn(_filled(table), rng)

    def statistic(summed: np.ndarray) -> np.ndarray:
        return np.asarray(((summed - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(-2, -1)))

    return _share_as_large(statistic(drawn), statistic(np.sum(tables, axis=0)))


def odds_ratio_tests(has_event: pd.DataFrame, is_positive: np.ndarray, strata: np.ndarray) -> pd.DataFrame:
    """Exact tests of two groups within strata, for each column of ones, zeros and NaN (samples, features).

    Returns ``log_odds_ratio``, ``se`` and ``p_value`` by feature. The p-value equals that of R's
    ``mantelhaen.test(exact = TRUE)``, which is Fisher's in one stratum and McNemar's in pairs. The ratio maximises the
    conditional likelihood with Firth's penalty, and so is finite where a group has no event.

    Args:
        has_event: (samples, features).
        is_positive: (samples,), true for the positive class.
        strata: (samples,), the name of each one's stratum.

    Example:
        >>> mutated = pd.DataFrame({"BRCA1": [1] * 8 + [0] * 2 + [1] + [0] * 5})
        >>> odds_ratio_tests(mutated, np.arange(16) < 10, np.zeros(16)).p_value.round(3).to_dict()
        {'BRCA1': 0.035}
    """
    members = strata == np.unique(strata)[:, None]
    known, events = has_event.notna().to_numpy(float), (has_event == 1).to_numpy(float)
    sums = [rows @ cells for cells in (known, events) for rows in (members & is_positive, members & ~is_positive)]
    tables, at = np.unique(np.stack(sums).astype(int).T, axis=0, return_inverse=True)
    found = np.reshape([_conditional_test(each) for each in tables], (-1, 3))[at.ravel()]
    return pd.DataFrame(found, has_event.columns, ["log_odds_ratio", "se", "p_value"])


def _conditional_test(strata: np.ndarray) -> tuple[float, float, float]:
    """From each stratum's positives, negatives, and the events of either."""
    logs, observed = np.zeros(1), 0
    for positives, negatives, own, others in strata:
        counts = np.arange(max(0, own + others - negatives), min(positives, own + others) + 1)
        if len(counts) > 1:
            ways = _log_choose(positives, counts) + _log_choose(negatives, own + others - counts)
            shifted = np.full((len(ways), len(logs) + len(ways) - 1), -np.inf)
            for count, way in enumerate(ways):
                shifted[count, count : count + len(logs)] = logs + way
            logs, observed = np.logaddexp.reduce(shifted), observed + own - counts[0]
    if len(logs) == 1:
        return np.nan, np.nan, np.nan
    counts = np.arange(len(logs)) - observed

    def moments(log_ratio: float) -> tuple[float, float]:
        """The penalised score, and the information."""
        chances = softmax(logs + log_ratio * counts)
        deviations = counts - (mean := chances @ counts)
        variance = chances @ deviations**2
        return chances @ deviations**3 / (2 * variance) - mean, variance

    log_ratio = brentq(lambda it: moments(it)[0], -30, 30)
    p_value = softmax(logs)[logs <= logs[observed] + _TIE].sum()
    return log_ratio, moments(log_ratio)[1] ** -0.5, min(p_value, 1.0)


def _filled(table: np.ndarray) -> np.ndarray:
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _drawn(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(random_table.rvs(table.sum(axis=1), table.sum(axis=0), size=DRAWS, random_state=rng))


def _share_as_large(drawn: np.ndarray, observed: np.ndarray) -> float:
    return float((1 + (drawn >= observed - _TIE).sum()) / (1 + len(drawn)))


def _log_choose(size: np.ndarray, chosen: np.ndarray | int) -> np.ndarray:
    return np.asarray(gammaln(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1))


def _enumerated(halves: tuple[np.ndarray, np.ndarray], total: int, observed: float, log_all: float) -> float:
    """Lists the first rows of each half of the columns, and pairs those whose counts add up to ``total``."""
    left, right = (_log_ways(half, total) for half in halves)
    p_value = 0.0
    for count, ways in left.items():
        if (others := right.get(total - count)) is not None:
            up_to = np.r_[-np.inf, np.logaddexp.accumulate(others)]
            p_value += np.exp(ways + up_to[others.searchsorted(observed - ways + _TIE, "right")] - log_all).sum()
    return min(p_value, 1.0)


def _log_ways(sizes: np.ndarray, most: int) -> dict[int, np.ndarray]:
    """For each count in the first row, the log number of ways to reach each table of these columns, in order."""
    counts, ways = np.zeros(1, dtype=int), np.zeros(1)
    for size in sizes:
        chosen = np.arange(min(size, most) + 1)
        counts, ways = np.add.outer(counts, chosen).ravel(), np.add.outer(ways, _log_choose(size, chosen)).ravel()
    order = np.lexsort((ways, counts))
    return dict(enumerate(np.split(ways[order], np.bincount(counts).cumsum()[:-1])))
