"""Which samples are replicates of one cell line, going by their profiles alone.

Replicates lie far closer to each other than to any other sample. So does a small, tight group of lines that were each
measured once: no profile tells the two apart, and taking such a group for one line errs on the cautious side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from ov_assets.methods.preprocessing.z_scores import z_scores

_MOST_REPLICATES = 8
_MOST_GENES = 5000
# The most that a set's mean squared distance may be, as a share of that to the nearest other sample.
_TIGHT = 0.5
_TIGHT_FOR_A_CLASS = 0.25  # A whole class lies close together for being a class.
_TIGHT_IF_COMMON = 0.8
_COMMON = 0.6  # Where this share of the samples falls into sets, the experiment was done in replicate.
_FEWEST_SETS = 3  # Among five or six lines, one or two sets of related ones make up that share by chance.
_MOST_BATCHES = 12
_GAIN = 0.1  # The share of samples that must gain a replicate, for leading components to be taken for batches.


class _Set(NamedTuple):
    ratio: float
    within: float
    rows: list[int]


def replicate_sets(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A code for each row of finite ``values`` (samples, genes), which replicates share. They are of one class."""
    variances = values.var(axis=0)
    count = min(_MOST_GENES, max(len(variances) // 2, 200), (variances > 1e-12).sum())
    if len(values) < 3 or not count:
        return np.arange(len(values))
    varying = values[:, np.argsort(-variances, kind="stable")[:count]]
    profiles = z_scores(varying)
    profiles -= profiles.mean(axis=1, keepdims=True)
    products = profiles @ profiles.T
    codes = _usual_sets(_candidates(products, classes), len(values))
    for rest in _without_leading_components(products):
        if _share(codes) + _GAIN > 1:
            break
        again = _coded([each for each in _candidates(rest, classes) if each.ratio < _TIGHT], len(values))
        if _share(again) >= max(_COMMON, _share(codes) + _GAIN):
            codes = again
    return codes


def _without_leading_components(products: np.ndarray) -> Iterator[np.ndarray]:
    """The samples' correlations without one, two and so on, which are the batches if the sheet names none."""
    sizes, axes = np.linalg.eigh(products)
    for count in range(1, min(len(products) // 4, _MOST_BATCHES) + 1):
        rest = products - (axes[:, -count:] * sizes[-count:]) @ axes[:, -count:].T
        lengths = np.sqrt(rest.diagonal().clip(1e-9))
        yield rest / np.outer(lengths, lengths)


def _candidates(products: np.ndarray, classes: np.ndarray) -> list[_Set]:
    distances = (products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(0)
    members, candidates = [[sample] for sample in range(len(products))], []
    for first, second, *_ in linkage(squareform(distances, checks=False), "average").astype(int)[:-1]:
        members.append(rows := members[first] + members[second])
        if len(rows) <= _MOST_REPLICATES and len(set(classes[rows])) == 1:
            within = distances[np.ix_(members[first], members[second])].mean()
            ratio = within / max(np.delete(distances[rows].mean(axis=0), rows).min(), 1e-12)
            if ratio < _TIGHT_FOR_A_CLASS or (classes == classes[rows[0]]).sum() > len(rows):
                candidates.append(_Set(ratio, within, rows))
    return candidates


def _usual_sets(candidates: list[_Set], count: int) -> np.ndarray:
    tight, fair = ([each for each in candidates if each.ratio < limit] for limit in (_TIGHT, _TIGHT_IF_COMMON))
    # Beside tight replicates, a much looser set is a group of lines.
    usual = np.median([each.within for each in fair] or [0])
    codes = _coded(tight + [each for each in fair if each.ratio >= _TIGHT and each.within < 2 * usual], count)
    is_common = _share(codes) >= _COMMON and (np.bincount(codes) > 1).sum() >= _FEWEST_SETS
    return codes if is_common else _coded(tight, count)


def _share(codes: np.ndarray) -> float:
    """Of the samples, those that have a replicate."""
    return float((np.bincount(codes)[codes] > 1).mean())


def _coded(sets: list[_Set], count: int) -> np.ndarray:
    """The tightest sets first. A later one may add a straggler to a set, but not join two, which are then two lines."""
    codes = np.arange(count)
    for ratio, _, rows in sorted(sets):
        sizes = np.bincount(codes)[np.unique(codes[rows])]
        if (sizes > 1).sum() <= (ratio < _TIGHT):
            codes[rows] = codes[rows].min()
    return codes
