"""Selectors that take their ranking from one fitted model."""

import numpy as np
from sklearn.linear_model import Lasso
from sklearn.tree import DecisionTreeRegressor

from ov_assets.methods.classifiers.forest import grown_trees
from ov_assets.methods.differential.least_squares import indicators
from ov_assets.methods.selectors.base import OrderedSelector, highest_first, standardized


class ForestImportance(OrderedSelector):
    """The features with the largest mean decrease in Gini impurity in scikit-learn's random forest.

    On few samples the trees use few features. The others tie at zero, and keep the order that they came in.
    """

    def __init__(self, n_features: int = 10, trees: int = 200, random_state: int = 0) -> None:
        self.n_features = n_features
        self.trees = trees
        self.random_state = random_state

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        """As ``RandomForestClassifier(class_weight="balanced")``. On indicators, squared error is the Gini index."""
        grower, weights = DecisionTreeRegressor(max_features="sqrt"), 1 / np.bincount(codes)[codes]
        trees = grown_trees(grower, values, indicators(codes), weights, self.trees, self.random_state)
        return highest_first(np.sum([tree.compute_feature_importances() for tree in trees], axis=0))[:count]


class LassoSelector(OrderedSelector):
    """At most `n_features`: those that the LASSO uses, by their coefficients, then those that it nearly uses.

    The LASSO uses fewer features than there are samples, and of several that serve equally well it takes any one.

    Parameters:
        penalty: as a share of the least one at which no feature is used.
        nearness: an unused feature is kept if its covariance with the residual is this share of what would let it in.
            At 1, the choice is that of `SelectFromModel(Lasso())` on standardised features.
    """

    def __init__(self, n_features: int = 10, penalty: float = 0.3, nearness: float = 0.8) -> None:
        self.n_features = n_features
        self.penalty = penalty
        self.nearness = nearness

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        features, target = standardized(values), codes - codes.mean()
        alpha = max(self.penalty * np.abs(target @ features).max() / len(target), 1e-9)
        weights = Lasso(alpha, fit_intercept=False, tol=1e-7, max_iter=100_000).fit(features, target).coef_
        gradients = np.abs((target - features @ weights) @ features) / len(target) / alpha
        scores = np.where(weights != 0, 1 + np.abs(weights), np.minimum(gradients, 1))
        return highest_first(scores)[: np.clip((scores >= self.nearness).sum(), 1, count)]
