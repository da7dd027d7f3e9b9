"""ISIS: two-way splits of samples that a small set of genes supports clearly.

After von Heydebreck et al. (2001), as Bentink et al. (2012) use it. Importing this module imports numba.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.cluster.hierarchy import linkage

_TINY = 1e-9


def standardised(values: np.ndarray) -> np.ndarray:
    """Each gene with mean 0 and variance 1. A missing value, and a constant gene, become 0."""
    known = np.isfinite(values)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(min=1), 0)
    spread = np.sqrt((centred**2).sum(axis=0) / (len(values) - 1))
    return np.asarray(centred / np.where(spread > _TINY, spread, np.inf))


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
    whose change of sides gains most changes sides, until none gains.

    Args:
        values: Samples by genes.
        starts: How many gene clusters' mean profiles are cut in two, to start from.
        min_size: Of either group.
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
    by_gene = np.ascontiguousarray(values.T)
    visited: set[bytes] = set()
    peaks = []
    for start in splits:
        split = start.copy()
        # A path that meets an earlier one would end where that did.
        while (key := (split ^ split[0]).tobytes()) not in visited:
            visited.add(key)
            scores = flip_scores(by_gene, split, n_genes, min_size)
            if scores[best := scores[:-1].argmax()] <= scores[-1] * (1 + _TINY):
                peaks.append((scores[-1], split ^ (2 * split.sum() > len(split))))
                break
            split[best] ^= True
    peaks.sort(key=lambda peak: -peak[0])
    return np.array([split for _, split in peaks]), np.array([score for score, _ in peaks])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def flip_scores(by_gene: np.ndarray, split: np.ndarray, n_genes: int, min_size: int) -> np.ndarray:
    """The score after each sample changes sides, or 0 if a group would be too small; and last, the split's own.

    All standardised genes have the same total sum of squares, so a gene's sum over one group decides its t statistic.
    """
    n, size = len(split), split.sum()
    signs, sums = 1.0 - 2.0 * split, by_gene @ split.astype(np.float64)
    leading = np.argsort(-np.abs(sums))

    # A row's chosen genes are at least as strong as the weakest of those that lead now. Few others ever are.
    floors = np.full(n + 1, np.inf)
    for gene in leading[:n_genes]:
        for row in range(n):
            floors[row] = min(floors[row], abs(sums[gene] + signs[row] * by_gene[gene, row]))
    floors[n] = abs(sums[leading[n_genes - 1]])
    rivals, count = np.empty(len(sums), np.int64), 0
    for gene in leading:
        reaches = count < n_genes
        for row in range(n):
            reaches |= abs(sums[gene] + signs[row] * by_gene[gene, row]) >= floors[row]
        rivals[count] = gene
        count += reaches
    changed = np.empty((count, n + 1))
    for at in range(count):
        changed[at, n] = sums[rivals[at]]
        for row in range(n):
            changed[at, row] = sums[rivals[at]] + signs[row] * by_gene[rivals[at], row]

    cuts = _kth_largest(changed, n_genes, floors)
    sizes = np.append(size + signs, size)
    scales = n / np.maximum(sizes * (n - sizes), 1.0)
    weights, used, member_sums, count = np.empty_like(changed), np.empty((len(changed), n)), np.zeros(n + 1), 0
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
    weights, used = weights[:count], used[:count]
    # The projections' sums of squares, by whichever product is the smaller.
    left = (used @ used.T) @ weights if n > 2 * count else used.T @ weights
    right = weights if n > 2 * count else left
    totals, scores = np.zeros(n + 1), np.zeros(n + 1)
    for at in range(len(left)):
        for row in range(n + 1):
            totals[row] += left[at, row] * right[at, row]
    for row in range(n + 1):
        between = scales[row] * member_sums[row] ** 2
        if min_size <= sizes[row] <= n - min_size:
            scores[row] = np.sqrt((n - 2) * between / max(totals[row] - between, _TINY * between))
    return scores


@njit(cache=True, nogil=True, fastmath=True)
def _kth_largest(values: np.ndarray, k: int, floors: np.ndarray) -> np.ndarray:
    """For each column, a cut that only its k largest absolute values and their ties reach. All bisect at once."""
    low, width = floors.copy(), np.zeros(len(floors))
    for at in range(len(values)):
        for column in range(len(low)):
            # Some value from the k-th on is at least the k-th largest.
            width[column] = max(width[column], (abs(values[at, column]) - low[column]) * (at >= k - 1))
    width *= 1 + _TINY
    reached, counts = np.full(len(low), len(values)), np.zeros(len(low), np.int64)
    for _ in range(7):
        width *= 0.5
        cuts = low + width
        counts[:] = 0
        for at in range(len(values)):
            for column in range(len(low)):
                counts[column] += abs(values[at, column]) >= cuts[column]
        for column in range(len(low)):
            if counts[column] >= k:
                low[column], reached[column] = cuts[column], counts[column]
    near = np.empty(len(values))
    for column in range(len(low)):
        if reached[column] > k:
            count, above = 0, 0
            for at in range(len(values)):
                size = abs(values[at, column])
                near[count] = size
                count += (size >= low[column]) & (size < low[column] + 2 * width[column] + _TINY)
                above += size >= low[column]
            low[column] = np.sort(near[:count])[above - k]
    return low
