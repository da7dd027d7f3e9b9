"""Tests of contingency tables that are conditional on their margins, so that small counts do no harm."""

from collections.abc import Sequence
from math import prod

import numpy as np
from scipy.special import gammaln
from scipy.stats import random_table

DRAWS = 20_000
_MOST_TERMS = 2_000_000
_TIE = 1e-7


def fisher_exact(table: np.ndarray, seed: int = 0) -> float:
    """Fisher's p-value: the chance of a table that is at most as likely. NaN without two filled rows and columns.

    It is exact with two rows or two columns, while enumeration takes under a second. Otherwise it is from `DRAWS`
    random tables.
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
