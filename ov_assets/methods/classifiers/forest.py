"""A fitted random forest as plain numbers, which score samples without scikit-learn and in any later release."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

_SEEDS = np.iinfo(np.int32).max


class Tree(NamedTuple):
    """One entry a node. A sample goes left at or below the threshold, and a leaf's children are negative."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def tree_of(grown: Any) -> Tree:
    """From the ``tree_`` of scikit-learn's regressor, or of its classifier of two classes."""
    return Tree(grown.feature, grown.threshold, grown.children_left, grown.children_right, grown.value[:, 0, -1])


def tree_draws(count: int, weights: np.ndarray | None, trees: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """As scikit-learn's forests draw them: each tree's seed, and how often it has each of the ``count`` samples."""
    rng = np.random.RandomState(seed)
    seeds, chances = rng.randint(_SEEDS, size=trees), None if weights is None else weights / weights.sum()
    counts = np.zeros((trees, count), np.int64)
    for tree, own_seed in enumerate(seeds):
        rng.seed(own_seed)
        counts[tree] = np.bincount(rng.choice(count, count, p=chances), minlength=count)
    return seeds, counts


def grown_trees(
    grower: Any,
    values: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
    trees: int,
    seed: int,
    bootstrap: bool = True,
) -> list[Any]:
    """The ``tree_`` of each tree in scikit-learn's forest of such ``grower``s.

    That forest clones, seeds and checks each tree anew, which on a small cohort takes longer than growing it.
    """
    from sklearn import config_context

    rng, features, grown = np.random.RandomState(seed), values.astype(np.float32, "F"), []
    grower.set_params(random_state=rng)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for own_seed, drawn in zip(*tree_draws(len(values), weights, trees, seed), strict=True):
            rng.seed(own_seed)
            grown.append(grower.fit(features, targets, drawn * 1.0 if bootstrap else weights, check_input=False).tree_)
    return grown


def gini_importances(values: np.ndarray, codes: np.ndarray, weights: np.ndarray, trees: int, seed: int) -> np.ndarray:
    """Each feature's share of the impurity that a tree removes, summed over the trees of scikit-learn's forest."""
    (seeds, counts), rng, width = tree_draws(len(values), weights, trees, seed), np.random.RandomState(0), len(values.T)
    for tree, own_seed in enumerate(seeds):
        rng.seed(own_seed)
        seeds[tree] = rng.randint(_SEEDS)
    roots, links, numbers = _grown(values, codes, 0, counts, np.zeros((trees, width)), seeds)
    sizes, removed = np.diff(roots, append=len(links)), numbers[:, 2]
    totals = np.add.reduceat(removed, roots)
    return np.bincount(links[:, 0], removed / np.where(totals > 0, totals, 1).repeat(sizes), width)


def _grown(values: np.ndarray, codes: np.ndarray, first: int, *by_tree: np.ndarray) -> tuple[np.ndarray, ...]:
    """The arrays always have the same types, since each type would be compiled anew."""
    from ov_assets.methods.classifiers.tree_growth import grow

    columns = np.array(values.T, float, order="C")
    return grow(columns, columns.argsort(axis=1), codes.astype(np.int64), first, *by_tree)


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child.

    Attributes:
        roots: Each tree's first node.
        share: Of the positive class among a node's training samples.
    """

    roots: list[int]
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    share: list[float]

    @classmethod
    def fit(
        cls, values: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, trees: int, seed: int, blur: float = 0
    ) -> Self:
        """Grow scikit-learn's trees on finite ``values`` (samples, features), each on a draw of samples by weight.

        Args:
            blur: Each tree sees each feature shifted at random, by about this many of its standard deviations.
        """
        rng, (count, width) = np.random.RandomState(seed), values.shape
        draws = rng.choice(count, (trees, count), p=weights / weights.sum()) + count * np.arange(trees)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        shifts, seeds = rng.normal(0, blur * values.std(axis=0), (trees, width)), rng.randint(_SEEDS, size=trees)
        roots, links, numbers = _grown(values, is_positive, 1, counts, shifts, seeds)
        (feature, left, right), (threshold, share, _) = links.T.tolist(), numbers.T.tolist()
        return cls(roots.tolist(), feature, threshold, left, right, share)

    @classmethod
    def of(cls, trees: list[Tree]) -> Self:
        sizes = [len(tree.value) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
        left, right = (np.where(to < 0, np.arange(len(to)), to + roots.repeat(sizes)) for to in (left, right))
        return cls(*(each.tolist() for each in (roots, feature.clip(0), threshold, left, right, value)))

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The share of the votes that is for the positive class, for each row of ``values``."""
        feature, threshold, left, right = map(np.asarray, (self.feature, self.threshold, self.left, self.right))
        values, rows = values.astype(np.float32), np.arange(len(values))[:, None]  # As scikit-learn compares them.
        nodes = np.tile(self.roots, (len(values), 1))
        while (left[nodes] != nodes).any():
            nodes = np.where(values[rows, feature[nodes]] <= threshold[nodes], left[nodes], right[nodes])
        return np.asarray(self.share)[nodes].mean(axis=1).round(12)
