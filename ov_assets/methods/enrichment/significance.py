"""From enrichment scores and their null distribution to normalised scores, p-values and false discovery rates."""

import numpy as np

# A permutation that repeats the observed labels must count as a tie, however its sums were rounded.
_TIE = 1e-9
# With 1,000 permutations, a sign that fewer share cannot reach p < 0.05, however extreme the score.
_RAREST_SIGN = 0.02


class Null:
    """The enrichment scores of one collection under permutation. A score is compared with those of its own sign.

    Args:
        scores: (permutations, columns).
        columns: (sets,), the column that holds each set's null. Sets of one size may share one.
    """

    def __init__(self, scores: np.ndarray, columns: np.ndarray) -> None:
        self._columns = columns
        self._sorted = np.sort(np.ascontiguousarray(scores.T), axis=1)
        is_up = self._sorted >= 0
        ups, sums = is_up.sum(axis=1), np.maximum(self._sorted, 0).sum(axis=1)
        # Both by sign, negative first.
        self._counts = np.array([len(scores) - ups, ups])
        totals = np.array([sums - self._sorted.sum(axis=1), sums])
        self._means = np.divide(totals, self._counts, out=np.full(totals.shape, np.nan), where=totals > 0)

        normalized = np.abs(self._sorted) / np.where(is_up, self._means[1, :, None], self._means[0, :, None])
        copies = np.bincount(columns, minlength=scores.shape[1])
        self._pools = {n: np.sort(np.nan_to_num(normalized[copies == n]), axis=None) for n in set(copies) - {0}}

    def test(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The normalised score, p-value and false discovery rate of each set.

        The rate is that of Subramanian et al.: how many normalised scores are as extreme in an average permutation,
        over how many were observed. Both signs are counted together, since a rate for each would let noise through
        twice as often as it says. It is made monotone, and never put below the p-value. A score whose sign under
        2% of the permutations share has no p-value and no rate, much as in fgsea: they would call it unremarkable.
        """
        permutations, signs = self._sorted.shape[1], (scores >= 0).astype(int)
        normalized = scores / self._means[signs, self._columns]
        below = self._count_below(np.where(signs, scores - _TIE, scores + _TIE))
        beyond = np.where(signs, permutations - below, below)
        alike = self._counts[signs, self._columns]
        p_value = np.where(alike < _RAREST_SIGN * permutations, np.nan, np.minimum((beyond + 1) / (alike + 1), 1))

        extremes = np.nan_to_num(np.abs(normalized))
        order, fdr = np.argsort(extremes, kind="stable"), np.empty(len(scores))
        cuts = extremes[order] - _TIE
        by_chance = sum(n * (len(pool) - np.searchsorted(pool, cuts)) for n, pool in self._pools.items())
        fdr[order] = np.minimum.accumulate(by_chance / permutations / np.arange(len(scores), 0, -1))
        return normalized, p_value, np.clip(fdr, p_value, 1)

    def _count_below(self, cuts: np.ndarray) -> np.ndarray:
        """For each set, how many of its null scores lie below its cut: a binary search in all columns at once."""
        permutations = self._sorted.shape[1]
        counts = np.zeros(len(cuts), dtype=int)
        for bit in reversed(range(permutations.bit_length())):
            more = np.minimum(counts + 2**bit, permutations)
            counts = np.where(self._sorted[self._columns, more - 1] < cuts, more, counts)
        return counts
