"""Which expression profiles are of one specimen.

No correlation separates repeats from look-alikes: unrelated normals reach 0.98, and a noisy repeat falls below that.
A repeat shows in sharing what sets its original apart from every other sample, even from its closest look-alike.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from ov_assets.methods.preprocessing.z_scores import z_scores

MIN_GENES = 30
_MIN_TO_CENTRE = 5
_z_scores = partial(z_scores, least_sd=1e-5)
_MAX_REPLICATES = 4
_MAX_NOISE = 10
_LEAST_SHARE = 0.3
_CLEAR_OVERLAP = 10
_ROWS_AT_ONCE = 256

Pair = tuple[int, int]


class _View:
    """Squared distances between standardised samples, with each group's genes standardised too, and capped.

    The cap keeps a few markers from dominating. This matrix is the only thing here that grows with the square of the
    samples, and one is held at a time.
    """

    def __init__(self, groups: list[np.ndarray]) -> None:
        scores = np.vstack([_z_scores(group) for group in groups]).clip(-3, 3)
        self.genes = scores.shape[1]
        self.distances = distances = scores @ scores.T
        squares = distances.diagonal() / self.genes
        distances *= -2 / self.genes
        distances += squares
        distances += squares[:, None]
        np.maximum(distances, 1e-6, out=distances)
        np.fill_diagonal(distances, np.inf)


def same_profiles(cohorts: list[np.ndarray], classes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Two rows of positions among the samples of all cohorts, the lower first: profiles that are of one specimen.

    Args:
        cohorts: One or two matrices of samples by the same genes, without missing values.
        classes: Each sample's diagnosis, as a code. A sample can only be told from look-alikes of its own class.
        known: Likewise, samples of one patient within a cohort, who must not count as each other's look-alikes.
    """
    pooled = _z_scores(np.vstack(cohorts).T).T
    cohort_of = np.repeat(np.arange(len(cohorts)), [len(cohort) for cohort in cohorts])
    members = [np.flatnonzero(cohort_of == at) for at in range(len(cohorts))]
    kinds = classes * len(cohorts) + cohort_of
    of_one_patient = list(map(tuple, known.T.tolist()))

    view = _View([pooled])
    same = set(_plain_repeats(pooled, view, kinds, cohort_of))
    across = {(one, other) for one, other in same if cohort_of[one] != cohort_of[other]}
    same -= across
    related = _partners([*same, *of_one_patient])
    for samples in members:
        same |= {pair for pair, margin in _margins(view, samples, samples, kinds, related) if margin > 0}
    if len(cohorts) == 2:
        related, sides = _partners([*same, *of_one_patient]), (members, members[::-1])
        margins = [found for one, other in sides for found in _margins(view, one, other, kinds, related)]
        if min(map(len, cohorts)) >= _MIN_TO_CENTRE:
            del view
            view = _View(np.split(pooled, [len(cohorts[0])]))
            margins += [found for one, other in sides for found in _margins(view, one, other, kinds, related)]
        across |= {pair for pair, margin in margins if margin > 0}
        if len(across) >= _CLEAR_OVERLAP:  # Where many patients recur, a fair likeness is no longer chance.
            across |= {pair for pair, margin in margins if margin > -0.25}
        # What matches one replicate matches the others.
        copies = _partners(same)
        same |= {(a, b) for one, other in across for a in (one, *copies[one]) for b in (other, *copies[other])}
    return np.array(sorted(same), dtype=int).reshape(-1, 2).T


def _partners(pairs: Iterable[Pair]) -> dict[int, list[int]]:
    partners = defaultdict(list)
    for one, other in pairs:
        partners[one].append(other)
        partners[other].append(one)
    return partners


def _plain_repeats(pooled: np.ndarray, view: _View, kinds: np.ndarray, cohort_of: np.ndarray) -> Iterator[Pair]:
    """Pairs that need no look-alikes to be recognised: copies, tight replicates, and twins in very small cohorts."""
    reach, next_nearest = np.full((2, len(pooled)), np.nan)
    for start in range(0, len(pooled), _ROWS_AT_ONCE):
        correlations = pooled[start : start + _ROWS_AT_ONCE] @ pooled[start:].T / pooled.shape[1]
        rows, columns = np.nonzero(np.triu(correlations > 0.99, k=1))
        correlation, rows, columns = correlations[rows, columns], rows + start, columns + start
        for sample in np.unique([rows, columns]):
            if np.isnan(reach[sample]):
                row = view.distances[sample]
                reach[sample] = _reach(row[kinds == kinds[sample]])
                next_nearest[sample] = np.partition(row, 1)[1]
        distance = view.distances[rows, columns]
        are_replicates = (kinds[rows] == kinds[columns]) & (distance <= np.minimum(reach[rows], reach[columns]))
        are_twins = (correlation > 0.998) & (distance < 0.1 * np.minimum(next_nearest[rows], next_nearest[columns]))
        same = (correlation > 0.9999) | are_replicates | (are_twins & (cohort_of[rows] != cohort_of[columns]))
        yield from zip(rows[same].tolist(), columns[same].tolist(), strict=True)


def _reach(distances: np.ndarray) -> float:
    """The distance within which up to three samples lie far closer than the rest of their class, or else 0."""
    nearest = np.sort(distances)[:_MAX_REPLICATES]
    before_gap = (nearest[:-1] < 0.2 * nearest[1:]) & np.isfinite(nearest[1:])
    return float(nearest[:-1][before_gap].max(initial=0))


def _margins(
    view: _View, originals: np.ndarray, candidates: np.ndarray, kinds: np.ndarray, related: dict[int, list[int]]
) -> Iterator[tuple[Pair, float]]:
    """How far each candidate's `_share` of its nearest original lies above chance, where it comes near."""
    distances = view.distances
    for candidate, original, runner_up, share in _two_nearest(distances, originals, candidates):
        # Nearly every candidate is no nearer to its original than to the next sample, which settles it.
        if share < _LEAST_SHARE and runner_up not in (original, candidate, *related[original], *related[candidate]):
            continue
        unrelated = np.ones(len(distances), dtype=bool)
        unrelated[[original, candidate, *related[original], *related[candidate]]] = False
        others, mates = originals[unrelated[originals]], candidates[unrelated[candidates]]
        look_alikes = (kinds[others] == kinds[original]).sum()
        if look_alikes < 2:
            continue
        share = _share(distances, original, candidate, others)
        noise = distances[original, candidate] / distances[original, others].min()
        among_mates = _share(distances, original, candidate, mates) if len(mates) else share
        if min(share, among_mates) < _LEAST_SHARE or noise > _MAX_NOISE:
            continue
        # Everyone resembles an unusually average sample, so its other neighbours set the baseline.
        neighbours = others[np.argsort(distances[original, others])[:7]]
        usual = np.median([_share(distances, original, one, others[others != one]) for one in neighbours])
        baseline = np.clip(usual, 0, 0.9)
        # Chance likeness grows as genes and look-alikes get few, and as the candidate's own noise grows.
        chance = min(0.6 + 1.5 / np.sqrt(view.genes) + 0.8 / look_alikes, 0.92)
        chance += 2 * max(np.sqrt(noise) - 1, 0) / np.sqrt(view.genes)
        pair = min(original, candidate), max(original, candidate)
        yield pair, (min(share, 1) - baseline) / (1 - baseline) - chance


def _two_nearest(
    distances: np.ndarray, originals: np.ndarray, candidates: np.ndarray
) -> Iterator[tuple[int, int, int, float]]:
    """Each candidate, its nearest original, the next nearest, and what its `_share` cannot exceed, given that one."""
    for start in range(0, len(candidates) * (len(originals) > 2), _ROWS_AT_ONCE):
        some = candidates[start : start + _ROWS_AT_ONCE]
        block = distances[np.ix_(some, originals)]
        nearest = block.argmin(axis=1)
        block[np.arange(len(some)), nearest] = np.inf
        first, second = originals[nearest], originals[block.argmin(axis=1)]
        shares = (distances[some, second] - distances[some, first]) / distances[first, second]
        yield from zip(some.tolist(), first.tolist(), second.tolist(), shares.tolist(), strict=True)


def _share(distances: np.ndarray, original: int, candidate: int, others: np.ndarray) -> float:
    """How much of the original's difference from any other sample the candidate has too, at the least.

    It is 1 for a copy and about 0 for a look-alike. Noise in the candidate adds the same to both of its squared
    distances, and cancels. A more extreme tumour of the same kind overshoots 1, which counts as falling short does.
    """
    shares = (distances[candidate, others] - distances[candidate, original]) / distances[original, others]
    return float(min(shares.min(), 2 - shares.mean()))
