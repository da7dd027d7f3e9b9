"""Which expression profiles are of one specimen.

No correlation separates repeats from look-alikes: unrelated normals reach 0.98, and a noisy repeat falls below that.
A repeat shows in sharing what sets its original apart from every other sample, even from its closest look-alike.
"""

from dataclasses import dataclass

import numpy as np

MIN_GENES = 30
_MIN_TO_CENTRE = 5
_MAX_REPLICATES = 4
_MAX_NOISE = 10
_CLEAR_OVERLAP = 10


@dataclass(frozen=True)
class _View:
    """All samples of the comparison, seen with or without the differences between their cohorts."""

    distances: np.ndarray
    genes: int


def same_profiles(cohorts: list[np.ndarray], classes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A symmetric matrix over the samples of all cohorts, true where two profiles are of one specimen.

    Args:
        cohorts: One or two matrices of samples by the same genes, without missing values.
        classes: Each sample's diagnosis, as a code. A sample can only be told from look-alikes of its own class.
        known: Pairs known to be of one patient, who must not count as each other's look-alikes.
    """
    pooled = np.vstack(cohorts)
    members = np.split(np.arange(len(pooled)), np.cumsum([len(cohort) for cohort in cohorts[:-1]], dtype=int))
    cohort_of = np.repeat(np.arange(len(cohorts)), [len(cohort) for cohort in cohorts])
    same_cohort = cohort_of[:, None] == cohort_of
    same_class = same_cohort & (classes[:, None] == classes)

    profiles = _standardised(pooled.T).T
    correlations = profiles @ profiles.T / pooled.shape[1]
    raw = _view([pooled])
    same = (correlations > 0.9999) | (same_cohort & _replicates(raw, correlations, same_class))
    for samples in members:
        same |= _margins(raw, samples, samples, same_class, same | known) > 0
    if len(cohorts) == 2:
        related = same_cohort & (same | known)
        views = [raw, _view(cohorts)] if min(map(len, cohorts)) >= _MIN_TO_CENTRE else [raw]
        across = ~same_cohort & (same | _near_identical(raw, correlations))
        margins = np.max(
            [_margins(view, *sides, same_class, related) for view in views for sides in (members, members[::-1])],
            axis=0,
        )
        across |= margins > 0
        if across.sum() >= 2 * _CLEAR_OVERLAP:  # Where many patients recur, a fair likeness is no longer chance.
            across |= margins > -0.25
        # What matches one replicate matches the others.
        replicates = (same & same_cohort).astype(np.float32)
        same |= across | (replicates @ across.astype(np.float32) @ replicates > 0)
    np.fill_diagonal(same, False)
    return same


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-5, spread, np.inf)


def _view(groups: list[np.ndarray]) -> _View:
    """Squared distances, with genes standardised in each group and capped, so that a few markers cannot dominate."""
    scores = np.vstack([_standardised(group - group.mean(axis=1, keepdims=True)) for group in groups]).clip(-3, 3)
    products = scores @ scores.T / scores.shape[1]
    squares = products.diagonal()
    distances = np.maximum(squares[:, None] + squares - 2 * products, 1e-6)
    np.fill_diagonal(distances, np.inf)
    return _View(distances, scores.shape[1])


def _replicates(view: _View, correlations: np.ndarray, same_class: np.ndarray) -> np.ndarray:
    """Up to four samples that lie far closer to each other than to the rest of their class."""
    within = np.where(same_class, view.distances, np.inf)
    nearest = np.sort(within, axis=1)[:, :_MAX_REPLICATES]
    if nearest.shape[1] < 2:
        return np.zeros_like(same_class)
    before_gap = (nearest[:, :-1] < 0.2 * nearest[:, 1:]) & np.isfinite(nearest[:, 1:])
    reach = np.where(before_gap, nearest[:, :-1], 0).max(axis=1)
    close = (within <= reach[:, None]) & (correlations > 0.99)
    return close & close.T


def _near_identical(view: _View, correlations: np.ndarray) -> np.ndarray:
    """Pairs that need no look-alikes to be judged, for cohorts or classes of one or two samples."""
    next_nearest = np.sort(view.distances, axis=1)[:, 1]
    return (correlations > 0.998) & (view.distances < 0.1 * np.minimum(next_nearest[:, None], next_nearest))


def _margins(
    view: _View, originals: np.ndarray, candidates: np.ndarray, same_class: np.ndarray, related: np.ndarray
) -> np.ndarray:
    """How far each candidate's `_share` of its nearest original lies above chance; -1 for all other pairs."""
    distances = view.distances
    margins = np.full_like(distances, -1)
    for candidate in candidates:
        original = originals[distances[candidate, originals].argmin()]
        unrelated = ~(related[original] | related[candidate])
        unrelated[[original, candidate]] = False
        others, mates = originals[unrelated[originals]], candidates[unrelated[candidates]]
        look_alikes = same_class[original, others].sum()
        if look_alikes < 2:
            continue
        share = _share(distances, original, candidate, others)
        noise = distances[original, candidate] / distances[original, others].min()
        if share < 0.3 or noise > _MAX_NOISE or (len(mates) and _share(distances, original, candidate, mates) < 0.3):
            continue
        # Everyone resembles an unusually average sample, so its other neighbours set the baseline.
        neighbours = others[np.argsort(distances[original, others])[:7]]
        usual = np.median([_share(distances, original, one, others[others != one]) for one in neighbours])
        baseline = np.clip(usual, 0, 0.9)
        # Chance likeness grows as genes and look-alikes get few, and as the candidate's own noise grows.
        chance = min(0.6 + 1.5 / np.sqrt(view.genes) + 0.8 / look_alikes, 0.92)
        chance += 2 * max(np.sqrt(noise) - 1, 0) / np.sqrt(view.genes)
        margins[original, candidate] = (min(share, 1) - baseline) / (1 - baseline) - chance
    return np.maximum(margins, margins.T)


def _share(distances: np.ndarray, original: int, candidate: int, others: np.ndarray) -> float:
    """How much of the original's difference from any other sample the candidate has too, at the least.

    It is 1 for a copy and about 0 for a look-alike. Noise in the candidate adds the same to both of its squared
    distances, and cancels.
    """
    return float(((distances[candidate, others] - distances[candidate, original]) / distances[original, others]).min())
