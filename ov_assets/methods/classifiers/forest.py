"""A fitted random forest as plain numbers, which score samples without scikit-learn and in any later release."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np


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

    rng, features, count, grown = np.random.RandomState(seed), values.astype(np.float32, "F"), len(values), []
    grower.set_params(random_state=rng)
    chances = None if weights is None else weights / weights.sum()
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for own_seed in rng.randint(np.iinfo(np.int32).max, size=trees):
            if bootstrap:
                rng.seed(own_seed)
                weights = np.bincount(rng.choice(count, count, p=chances), minlength=count).astype(float)
            rng.seed(own_seed)
            grown.append(grower.fit(features, targets, weights, check_input=False).tree_)
    return grown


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

        This is ``RandomForestClassifier`` without the checks and copies for each tree, which take most of its
        time on a cohort. On classes coded 0 and 1, squared error is the Gini index.

        Args:
            blur: Each tree sees each feature shifted at random, by about this many of its standard deviations.
        """
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        rng = np.random.RandomState(seed)
        grower = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
        draws = rng.choice(len(values), (trees, len(values)), p=weights / weights.sum())
        shifts = rng.normal(0, blur * values.std(axis=0), (trees, values.shape[1]))
        classes = is_positive.astype(float)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            grown = [
                grower.fit((values[rows] + shift).astype(np.float32), classes[rows], check_input=False).tree_
                for rows, shift in zip(draws, shifts, strict=True)
            ]
        return cls.of(list(map(tree_of, grown)))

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
