"""Selectors that take their ranking from one fitted model."""

import numpy as np
from sklearn.linear_model import Lasso

from ov_assets.methods.classifiers.forest import gini_importances
from ov_assets.methods.preprocessing.z_scores import z_scores
from ov_assets.methods.selectors.base import OrderedSelector, highest_first


class ForestImportance(OrderedSelector):
    """The features with the largest mean decrease in Gini impurity in scikit-learn's random forest.

    On few samples the trees use few features. The others tie at zero, and keep the order that they came in.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: How many to choose.
        trees: How many trees are grown.
        random_state: The seed of the forest.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> ForestImportance(n_features=5).fit(expression, is_tumour).get_feature_names_out().tolist()
        ['G0', 'G1', 'G2', 'G3', 'G4']
    """

    def __init__(self, n_features: int = 10, trees: int = 200, random_state: int = 0) -> None:
        self.n_features = n_features
        self.trees = trees
        self.random_state = random_state

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        """As ``RandomForestClassifier(class_weight="balanced")``."""
        weights = 1 / np.bincount(codes)[codes]
        return highest_first(gini_importances(values, codes, weights, self.trees, self.random_state))[:count]


class LassoSelector(OrderedSelector):
    """At most `n_features`: those that the LASSO uses, by their coefficients, then those that it nearly uses.

    The LASSO uses fewer features than there are samples, and of several that serve equally well it takes any one.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: How many to choose at most.
        penalty: As a share of the least one at which no feature is used.
        nearness: An unused feature is kept if its covariance with the residual is this share of what would let it in.
            At 1, the choice is that of `SelectFromModel(Lasso())` on standardised features.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> LassoSelector(n_features=3).fit_transform(expression, is_tumour).shape
        (40, 3)
    """

    def __init__(self, n_features: int = 10, penalty: float = 0.3, nearness: float = 0.8) -> None:
        self.n_features = n_features
        self.penalty = penalty
        self.nearness = nearness

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        features, target = z_scores(values), codes - codes.mean()
        alpha = max(self.penalty * np.abs(target @ features).max() / len(target), 1e-9)
        weights = Lasso(alpha, fit_intercept=False, tol=1e-7, max_iter=100_000).fit(features, target).coef_
        gradients = np.abs((target - features @ weights) @ features) / len(target) / alpha
        scores = np.where(weights != 0, 1 + np.abs(weights), np.minimum(gradients, 1))
        return highest_first(scores)[: np.clip((scores >= self.nearness).sum(), 1, count)]
