"""Selectors that take their ranking from one fitted model."""

import numpy as np
from sklearn import config_context
from sklearn.linear_model import Lasso
from sklearn.tree import DecisionTreeRegressor

from ov_assets.methods.least_squares import indicators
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
        """The trees of ``RandomForestClassifier(class_weight="balanced")``, without the checks and copies for each,
        which take most of its time on few samples. On indicators of the classes, squared error is the Gini index."""
        features, classes, sizes = values.astype(np.float32, "F"), indicators(codes).astype(float), np.bincount(codes)
        rng, importances = np.random.RandomState(self.random_state), np.zeros(values.shape[1])
        grower = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for seed in rng.randint(np.iinfo(np.int32).max, size=self.trees):
                rng.seed(seed)
                rows = rng.choice(len(codes), len(codes), p=1 / sizes[codes] / len(sizes))
                rng.seed(seed)
                draws = np.bincount(rows, minlength=len(codes)).astype(float)
                importances += grower.fit(features, classes, draws, check_input=False).feature_importances_
        return highest_first(importances)[:count]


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
        pulls = np.abs((target - features @ weights) @ features) / len(target) / alpha
        scores = np.where(weights != 0, 1 + np.abs(weights), np.minimum(pulls, 1))
        return highest_first(scores)[: np.clip((scores >= self.nearness).sum(), 1, count)]
