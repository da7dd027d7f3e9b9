"""rISIS: which of ISIS's splits come out again when the search is repeated on other patients."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ov_assets.methods.clustering.isis import Discriminant, isis, standardised
from ov_assets.methods.evaluation.metrics import Estimate, proportion
from ov_assets.methods.networks.pearson import unit_rows
from ov_assets.methods.parallel import in_parallel

SUBSET_SHARE, LARGEST_SUBSET = 0.8, 150
MOST_ALIKE = 0.5
"""Splits whose discriminant scores correlate more than this are variants of one."""
_LEAST_CALLED = 3


@dataclass(frozen=True)
class Search:
    """How ISIS is run. ``min_share`` is of the smaller group."""

    n_genes: int = 100
    starts: int = 150
    min_share: float = 0.1

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return isis(values, self.n_genes, self.starts, max(_LEAST_CALLED, round(self.min_share * len(values))))


class Repeats(NamedTuple):
    """For each split, what the repeated searches made of it.

    Attributes:
        gene_shares: Splits by genes, the share of resamples whose discriminant has the gene too.
        held_out_scores: The samples' scores, each a mean over the resamples whose search did not see that sample. A
            search parts its own samples even in noise. A sample that every search saw has no score.
    """

    stabilities: list[Estimate]
    gene_shares: np.ndarray
    held_out_scores: np.ndarray


def stabilities(
    training: np.ndarray, selection: np.ndarray, splits: np.ndarray, search: Search, resamples: int = 30, seed: int = 0
) -> Repeats:
    """How each split fares when the search is repeated.

    A resample searches a subset of the training samples from scratch. Its split that is nearest on that subset calls
    the selection samples. Stability is how often that call is the split's own, averaged over the split's two groups,
    since calling everybody the larger group would otherwise pass. It is 0.5, as by chance, where the selection samples
    hardly hold one of the groups.

    Args:
        training: Samples by genes, on one scale with ``selection``.
        splits: A row of the training samples' groups for each.
    """
    rng, size = np.random.default_rng(seed), min(round(SUBSET_SHARE * len(training)), LARGEST_SUBSET)
    subsets = [np.sort(rng.choice(len(training), size, replace=False)) for _ in range(resamples)]
    calls = np.array([Discriminant.of(training, split, search.n_genes).margins(selection) > 0 for split in splits])

    everyone = np.vstack([training, selection])

    def repeated(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = training[rows]
        found = search(values)[0]
        likeness = unit_rows(splits[:, rows]) @ unit_rows(found).T
        nearest = np.abs(likeness).argmax(axis=1)
        rules = {at: Discriminant.of(values, found[at], search.n_genes) for at in np.unique(nearest)}
        margins, has_gene = (
            np.empty((len(splits), len(everyone))),
            np.zeros((len(splits), training.shape[1]), dtype=bool),
        )
        for split, at in enumerate(nearest):
            margins[split] = rules[at].margins(everyone) * np.sign(likeness[split, at])
            has_gene[split, rules[at].genes] = True
        scores = standardised(margins.T).T
        scores[:, rows] = 0
        return (margins[:, len(training) :] > 0) == calls, has_gene, scores

    results = zip(*in_parallel(repeated, subsets, "resample"), strict=True)
    agreement, genes, scores = (np.mean(each, axis=0) for each in results)
    unseen = 1 - np.bincount(np.concatenate(subsets), minlength=len(everyone)) / resamples
    return Repeats(list(map(_balanced, agreement, calls)), genes, scores[:, unseen > 0] / unseen[unseen > 0])


def _balanced(agreement: np.ndarray, calls: np.ndarray) -> Estimate:
    sizes = np.bincount(calls, minlength=2)
    if sizes.min() < _LEAST_CALLED:
        return Estimate(0.5, np.nan, np.nan, len(calls))
    # A mean of two shares is as certain as one share of twice their sizes' harmonic mean.
    return proportion(agreement, 2 / (1 / sizes).sum() / sizes[calls.astype(int)])


def independent(margins: np.ndarray) -> list[int]:
    """The rows, each a split's scores of the same samples, that are no variant of an earlier one that is kept."""
    alike = np.abs(unit_rows(margins) @ unit_rows(margins).T) > MOST_ALIKE
    selected: list[int] = []
    for split in range(len(margins)):
        selected += [] if alike[split, selected].any() else [split]
    return selected


def explained_share(scores: np.ndarray, groups: np.ndarray) -> float:
    """The share of the scores' variance that lies between groups, beyond what so many groups explain by chance."""
    codes = np.unique(groups, return_inverse=True)[1]
    within = scores - (np.bincount(codes, scores) / np.bincount(codes))[codes]
    freedom = len(scores) - codes.max() - 1
    return max(0.0, float(1 - within @ within / freedom / scores.var(ddof=1))) if freedom >= 10 else 0.0
