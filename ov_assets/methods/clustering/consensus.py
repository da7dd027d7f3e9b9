"""Consensus clustering, and whether its groups are more than any cloud of correlated genes would give.

Resampled k-means cuts a long cloud in the same place every time, so agreement between resamples proves nothing. Groups
count if they are steadier than those of a null with the same correlations, and if few samples lie between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from numba import njit
from scipy.stats import binom

from ov_assets.methods.clustering.kmeans import draws_for, partitions
from ov_assets.methods.evaluation.agreement import best_matching, contingency
from ov_assets.methods.evaluation.metrics import Estimate, proportion
from ov_assets.methods.parallel import in_parallel

SUBSET_SHARE, LARGEST_SUBSET = 0.8, 400
COMPONENTS = 12
"""The centres of k groups span k - 1 dimensions. The later components would only add noise and time."""
_FAR = 1.5
_FLOOR = 0.002
"""Disagreement below this is as good as none, and must not dominate on the log scale."""
_WINDOW = 0.4
"""The width in which samples are counted, as a share of the distance between two centres."""


def components(values: np.ndarray) -> np.ndarray:
    """Samples by their scores on the leading principal components.

    A far outlier is drawn in, or k-means would spend a group on it.
    """
    scores = _principal(values)
    distances = np.linalg.norm(scores, axis=1).clip(min=1e-12)
    return _principal(scores * np.minimum(1, _FAR * np.quantile(distances, 0.95) / distances)[:, None])


def _principal(values: np.ndarray) -> np.ndarray:
    """Rounding would choose each component's sign, so its farthest sample is made positive."""
    left, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(len(sizes))])
    return np.ascontiguousarray((left * sizes * signs)[:, :COMPONENTS])


def rotated(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaussian samples with exactly the covariance of these `components`, and so with the genes' correlations.

    If the real samples are one Gaussian cloud, they and this draw are equally likely, so a test against it is exact.
    """
    noise = rng.standard_normal(scores.shape)
    axes, triangle = np.linalg.qr(noise - noise.mean(axis=0))
    return np.ascontiguousarray(axes * np.sign(triangle.diagonal()) * np.linalg.norm(scores, axis=0))


@dataclass(frozen=True)
class Consensus:
    """Resampled partitions into k groups.

    Attributes:
        labels: Resamples by samples. A sample that a resample left out has the group of the nearest centre.
        subsets: The positions that each resample clustered.
    """

    k: int
    labels: np.ndarray
    subsets: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, k: int, resamples: int = 50, seed: int = 0) -> Self:
        rng, size = np.random.default_rng(seed), min(round(SUBSET_SHARE * len(scores)), LARGEST_SUBSET)
        subsets = np.ascontiguousarray(rng.random((resamples, len(scores))).argsort(axis=1)[:, :size])
        return cls(k, partitions(scores, subsets, k, draws_for(rng, resamples, k)), subsets)

    def matrix(self, samples: np.ndarray) -> np.ndarray:
        """The share of resamples in which each two of the given samples are in one group."""
        return np.asarray(sum(row[:, None] == row for row in self.labels[:, samples]) / len(self.labels))

    def index(self) -> float:
        """The adjusted Rand index between two resamples, with the pairs of samples counted over all of them."""
        together, n = _together(self.labels, self.k), self.labels.shape[1]
        one = together.diagonal().mean()
        both = (together.sum() - together.trace()) / (len(together) * (len(together) - 1))
        chance = one**2 / (n * (n - 1))
        return float((both - chance) / (one - chance)) if one > chance else 0.0

    def groups(self) -> tuple[np.ndarray, Estimate]:
        """Each sample's group by vote, the largest first; and their `stability`."""
        together = _together(self.labels, self.k)
        typical = self.labels[(2 * together.mean(axis=1) - together.diagonal()).argmax()]
        votes = self._matched(typical)
        elected = (votes[..., None] == np.arange(self.k)).sum(axis=0).argmax(axis=1)
        if len(np.unique(elected)) < self.k:
            # A group that is somewhere else in each resample wins no vote. It must stay, to count as unstable.
            elected = typical.astype(int)
        return np.argsort(-np.bincount(elected), kind="stable").argsort()[elected], self.stability(elected)

    def stability(self, groups: np.ndarray) -> Estimate:
        """How often a resample that left a sample out still puts it in its given group, averaged over the groups."""
        is_out = np.ones(self.labels.shape, dtype=bool)
        np.put_along_axis(is_out, self.subsets, False, axis=1)
        is_tested = is_out.any(axis=0)
        hits = ((self._matched(groups) == groups) & is_out).sum(axis=0)[is_tested] / is_out.sum(axis=0)[is_tested]
        _, codes, sizes = np.unique(groups[is_tested], return_inverse=True, return_counts=True)
        # A mean of shares is as certain as one share of their count times their sizes' harmonic mean.
        return proportion(hits, len(sizes) / (1 / sizes).sum() / sizes[codes])

    def _matched(self, groups: np.ndarray) -> np.ndarray:
        """The ``labels``, each resample's renumbered to agree best with the groups."""
        return np.array([best_matching(contingency(row, groups, (self.k, self.k)))[1][row] for row in self.labels])


@njit(cache=True, nogil=True)
def _together(labels: np.ndarray, k: int) -> np.ndarray:
    """For each two resamples, the ordered pairs of samples that share a group in both. No pair is visited."""
    pairs, counts = np.empty((len(labels), len(labels))), np.empty((k, k), np.int64)
    for first in range(len(labels)):
        for second in range(first + 1):
            counts[:] = 0
            for sample in range(labels.shape[1]):
                counts[labels[first, sample], labels[second, sample]] += 1
            pairs[first, second] = pairs[second, first] = (counts * counts).sum() - labels.shape[1]
    return pairs


def against_null(
    scores: np.ndarray, counts: Sequence[int], resamples: int = 50, nulls: int = 99, seed: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """For each number of groups its ``consensus`` index, ``z`` and ``p_value``; and nulls by numbers, their indices.

    The p-value allows for trying several numbers: it is the share of data sets whose best z is as high.
    """
    rng = np.random.default_rng([seed, 1])
    sets = [scores, *(rotated(scores, rng) for _ in range(nulls))]

    def indices(values: np.ndarray) -> list[float]:
        return [Consensus.of(values, k, resamples, seed).index() for k in counts]

    found = np.array(list(in_parallel(indices, sets, "data set")))
    steadiness = -np.log(1 - found + _FLOOR)
    z = (steadiness - steadiness.mean(axis=0)) / steadiness.std(axis=0).clip(min=1e-9)
    p_values = (z.max(axis=1)[:, None] >= z[0]).mean(axis=0)
    return pd.DataFrame({"consensus": found[0], "z": z[0], "p_value": p_values}, list(counts)), found[1:]


def centres_of(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Groups, which are numbered from 0, by their mean of each feature."""
    return np.array([values[groups == group].mean(axis=0) for group in range(groups.max() + 1)])


def positions(values: np.ndarray, centres: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """For each two centres, every sample's place on the line from the first, at 0, to the second, at 1.

    A sample is placed by the features that it has.
    """
    places = {}
    for first, second in combinations(range(len(centres)), 2):
        line = centres[second] - centres[first]
        lengths = ~np.isnan(values) @ line**2
        places[first, second] = np.nan_to_num(values - centres[first]) @ line / lengths.clip(min=1e-12)
    return places


def gap_p_value(values: np.ndarray, groups: np.ndarray, centres: np.ndarray) -> float:
    """Whether each two groups have fewer samples halfway between them than at either centre. The worst pair counts.

    A continuum with one peak, however skewed or flat, has at least as many halfway as at one of the centres.
    """
    p_values = []
    for pair, places in positions(values, centres).items():
        first, halfway, second = (np.abs(places[np.isin(groups, pair)] - [[0], [0.5], [1]]) < _WINDOW / 2).sum(axis=1)
        p_values.append(binom.cdf(halfway, halfway + min(first, second), 0.5))
    return float(max(p_values, default=1.0))


def markers(values: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of ``count`` features, which the groups pick in turn; and groups by features, their t statistics.

    A group's t is of its mean against the other samples', with the variance pooled within all groups.
    """
    centres, sizes, n = centres_of(values, groups), np.bincount(groups)[:, None], len(groups)
    variances = ((values - centres[groups]) ** 2).sum(axis=0) / (n - len(centres))
    t = (centres - values.mean(axis=0)) * np.sqrt(n * sizes / (n - sizes) / variances.clip(min=1e-12))
    return pd.unique(np.argsort(-np.abs(t), axis=1, kind="stable").T.ravel())[:count], t
