"""ISIS: two-way splits of samples that a small set of genes supports clearly.

After von Heydebreck et al. (2001), as Bentink et al. (2012) use it. Importing this module imports numba.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numba import njit
from numba.extending import register_jitable
from scipy.cluster.hierarchy import linkage

MOST_ONE_BY_ONE = 400
"""Up to so many samples, the search is the paper's, step for step."""
_TINY, _HUGE = 1e-9, 1e300


def standardised(values: np.ndarray) -> np.ndarray:
    """Each gene with mean 0 and variance 1. A missing value, and a constant gene, become 0."""
    known = np.isfinite(values)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(min=1), 0)
    sd = np.sqrt((centred**2).sum(axis=0) / (len(values) - 1))
    return np.asarray(centred / np.where(sd > _TINY, sd, np.inf))


@dataclass(frozen=True)
class Discriminant:
    """A split's diagonal linear discriminant.

    Attributes:
        genes: Positions of the genes with the largest t statistics, the largest first.
        weights: Each one's mean difference over its sum of squares within the groups.
        threshold: Midway between the groups' mean projections.
    """

    genes: np.ndarray
    weights: np.ndarray
    threshold: float

    @classmethod
    def of(cls, values: np.ndarray, is_member: np.ndarray, n_genes: int) -> Self:
        inside, outside = values[is_member], values[~is_member]
        difference, middle = (
            inside.mean(axis=0) - outside.mean(axis=0),
            (inside.mean(axis=0) + outside.mean(axis=0)) / 2,
        )
        within = np.maximum(inside.var(axis=0) * len(inside) + outside.var(axis=0) * len(outside), _TINY)
        genes = np.argsort(-(difference**2) / within, kind="stable")[:n_genes]
        weights = difference[genes] / within[genes]
        return cls(genes, weights, float(middle[genes] @ weights))

    def margins(self, values: np.ndarray) -> np.ndarray:
        """Positive for the samples that it calls members."""
        return np.asarray(values[:, self.genes] @ self.weights - self.threshold)


def isis(values: np.ndarray, n_genes: int = 100, starts: int = 150, min_size: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """The distinct local maxima of the score, the best first: a row that marks the smaller group of each; and scores.

    The score is the t statistic of the samples' projections on the split's `Discriminant`. From each start, the sample
    whose change of sides gains most changes sides, until none gains. In a large cohort several change at once.

    Args:
        values: (samples, genes).
        n_genes: How many genes a split's discriminant uses.
        starts: How many gene clusters' mean profiles are cut in two, to start from.
        min_size: The fewest samples in either group.

    Returns:
        The splits (splits, samples), and their scores (splits,).

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> splits, scores = isis(expression.to_numpy(), n_genes=5, starts=10)
        >>> pd.crosstab(splits[0], is_tumour).max().tolist()  # The samples of each class that lie on one side.
        [19, 19]
    """
    values = standardised(values)
    values = np.ascontiguousarray(values[:, values.any(axis=0)])
    return climb(values, starting_splits(values, starts, min_size), min(n_genes, values.shape[1]), min_size)


def starting_splits(values: np.ndarray, count: int, min_size: int) -> np.ndarray:
    """The best cut of the mean profile of each of the highest clusters in Ward's tree of the genes."""
    n, n_genes = values.shape
    squares = 2 * (n - 1) - 2 * (values.T @ values)[np.triu_indices(n_genes, 1)]
    merges = linkage(np.sqrt(squares.clip(min=0)), "ward")[:, :2].astype(int)
    sums = np.concatenate([values.T, np.empty((len(merges), n))])
    for node, (left, right) in enumerate(merges, n_genes):
        sums[node] = sums[left] + sums[right]
    profiles = sums[merges[::-1].ravel()[:count]]
    sizes = np.arange(min_size, n - min_size + 1)
    between = np.sort(profiles).cumsum(axis=1)[:, sizes - 1] ** 2 / (sizes * (n - sizes))
    return np.asarray(profiles.argsort().argsort() < sizes[between.argmax(axis=1), None])


def climb(values: np.ndarray, splits: np.ndarray, n_genes: int, min_size: int) -> tuple[np.ndarray, np.ndarray]:
    """As `isis`, from given starts on `standardised` values without constant genes."""
    scored = partial(flip_scores, np.ascontiguousarray(values.T), n_genes=n_genes, min_size=min_size)
    visited: set[bytes] = set()
    peaks = []
    for start in splits:
        split, scores = start.copy(), None
        # A path that meets an earlier one would end where that did.
        while (key := (split ^ split[0]).tobytes()) not in visited:
            visited.add(key)
            scores = scored(split) if scores is None else scores
            if scores[:-1].max() <= scores[-1] * (1 + _TINY):
                peaks.append((scores[-1], split ^ (2 * split.sum() > len(split))))
                break
            split, scores = _moved(split, scores, scored)
    peaks.sort(key=lambda peak: -peak[0])
    return np.array([split for _, split in peaks]), np.array([score for score, _ in peaks])


def _moved(
    split: np.ndarray, scores: np.ndarray, scored: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The next split on a path, and its scores if they are known.

    One sample a step would make a search quadratic in samples. So in a large cohort all that gain change sides, or the
    better half of them, and so on, as soon as that gains more than the best one alone.
    """
    count = int((scores[:-1] > scores[-1]).sum()) if len(split) > MOST_ONE_BY_ONE else 1
    places = np.argsort(-scores[:-1], kind="stable").argsort()
    while count > 1:
        if (found := scored(moved := split ^ (places < count)))[-1] > scores[:-1].max():
            return moved, found
        count //= 2
    return split ^ (places == 0), None


def flip_scores(by_gene: np.ndarray, split: np.ndarray, n_genes: int, min_size: int) -> np.ndarray:
    """The score after each sample changes sides, or 0 if a group would be too small; and last, the split's own.

    All standardised genes have the same total sum of squares, so a gene's sum over one group decides its t statistic.
    """
    n, members = len(split), split.astype(float)
    signs, sums, size = 1 - 2 * members, by_gene @ members, members.sum()
    sizes = np.append(size + signs, size)
    scales, member_sums = n / np.maximum(sizes * (n - sizes), 1), np.zeros(n + 1)
    weights, used = _discriminants(by_gene, signs, sums, np.argsort(-np.abs(sums)), n_genes, scales, member_sums)
    # The projections' sums of squares, by whichever product is the smaller.
    left, right = ((used @ used.T) @ weights, weights) if n > 2 * len(used) else [used.T @ weights] * 2
    totals, between = np.einsum("ij,ij->j", left, right), scales * member_sums**2
    scores = np.sqrt((n - 2) * between / np.maximum(totals - between, _TINY * between + _TINY**2))
    return np.asarray(scores * ((sizes >= min_size) & (sizes <= n - min_size)))


# Plain loops: numba takes seconds to compile a sort, a product of matrices or an array expression.
@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _discriminants(
    by_gene: np.ndarray,
    signs: np.ndarray,
    sums: np.ndarray,
    leading: np.ndarray,
    n_genes: int,
    scales: np.ndarray,
    member_sums: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For the genes that any changed split chooses, their weights in each, and their values. Fills ``member_sums``."""
    n = len(signs)
    # A row's chosen genes are at least as strong as the weakest of those that lead now. Few others ever are.
    work = np.empty((5, n + 1))
    cuts = work[0]
    for row in range(n + 1):
        cuts[row] = _HUGE
    for at in range(n_genes):
        gene = leading[at]
        for row in range(n):
            cuts[row] = min(cuts[row], abs(sums[gene] + signs[row] * by_gene[gene, row]))
        cuts[n] = abs(sums[gene])
    rivals, count = np.empty(len(sums), np.int64), 0
    for gene in leading:
        reaches = count < n_genes
        for row in range(n):
            reaches |= abs(sums[gene] + signs[row] * by_gene[gene, row]) >= cuts[row]
        rivals[count] = gene
        count += reaches
    changed = np.empty((count, n + 1))
    for at in range(count):
        gene = rivals[at]
        changed[at, n] = sums[gene]
        for row in range(n):
            changed[at, row] = sums[gene] + signs[row] * by_gene[gene, row]

    _raise_to_kth_largest(changed, n_genes, work)
    weights, used, count = np.empty((count, n + 1)), np.empty((count, n)), 0
    for at in range(len(changed)):
        is_used = False
        for row in range(n + 1):
            total = changed[at, row]
            weight = total / max(n - 1 - scales[row] * total * total, _TINY)
            weights[count, row] = weight if abs(total) >= cuts[row] else 0.0
            member_sums[row] += weights[count, row] * total
            is_used |= abs(total) >= cuts[row]
        if is_used:
            for row in range(n):
                used[count, row] = by_gene[rivals[at], row]
            count += 1
    return weights[:count], used[:count]


@register_jitable(fastmath=True, error_model="numpy")
def _raise_to_kth_largest(values: np.ndarray, k: int, work: np.ndarray) -> None:
    """Raise each column's floor, in ``work[0]``, until only its k largest absolute values and their ties reach it."""
    low, width, cuts, counts, reached = work[0], work[1], work[2], work[3], work[4]
    for column in range(len(low)):
        width[column], reached[column] = 0.0, len(values)
    # Some value from the k-th on is at least the k-th largest.
    for at in range(k - 1, len(values)):
        for column in range(len(low)):
            width[column] = max(width[column], (abs(values[at, column]) - low[column]) * (1 + _TINY))
    for _ in range(7):
        for column in range(len(low)):
            width[column] *= 0.5
            cuts[column], counts[column] = low[column] + width[column], 0.0
        for at in range(len(values)):
            for column in range(len(low)):
                counts[column] += abs(values[at, column]) >= cuts[column]
        for column in range(len(low)):
            if counts[column] >= k:
                low[column], reached[column] = cuts[column], counts[column]
    # Bisection, of all columns at once, leaves a few too many in some. The least go, one size at a time.
    for column in range(len(low)):
        while reached[column] > k:
            least, second, above = _HUGE, _HUGE, 0
            for at in range(len(values)):
                size = abs(values[at, column])
                least = min(least, size if size >= low[column] else _HUGE)
            for at in range(len(values)):
                size = abs(values[at, column])
                second = min(second, size if size > least else _HUGE)
                above += size > least
            reached[column] = above
            if above >= k:
                low[column] = second
