"""A fitted random forest as plain numbers, which score samples without scikit-learn and in any later release."""

from dataclasses import dataclass
from typing import Self

import numpy as np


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
    def fit(cls, values: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, trees: int, seed: int) -> Self:
        """Grow scikit-learn's forest on finite ``values`` (samples, features)."""
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(trees, random_state=seed).fit(values, is_positive, weights)
        grown = [each.tree_ for each in forest.estimators_]
        sizes = [tree.node_count for tree in grown]
        roots = np.cumsum(sizes) - sizes
        feature, threshold, left, right, value = (
            np.concatenate([getattr(tree, name) for tree in grown])
            for name in ("feature", "threshold", "children_left", "children_right", "value")
        )
        left, right = (np.where(to < 0, np.arange(len(to)), to + roots.repeat(sizes)) for to in (left, right))
        return cls(*(each.tolist() for each in (roots, feature.clip(0), threshold, left, right, value[:, 0, 1])))

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The share of the votes that is for the positive class, for each row of ``values``."""
        feature, threshold, left, right = map(np.asarray, (self.feature, self.threshold, self.left, self.right))
        values, rows = values.astype(np.float32), np.arange(len(values))[:, None]  # As scikit-learn compares them.
        nodes = np.tile(self.roots, (len(values), 1))
        while (left[nodes] != nodes).any():
            nodes = np.where(values[rows, feature[nodes]] <= threshold[nodes], left[nodes], right[nodes])
        return np.asarray(self.share)[nodes].mean(axis=1).round(12)
