"""Recursive feature elimination with a linear support vector machine."""

from typing import Literal

import numpy as np
from numba import njit
from sklearn.utils import ClassifierTags, Tags

from ov_assets.methods.selectors.base import OrderedSelector, require_count
from ov_assets.methods.svm import TOLERANCE, solve_svm


class SvmRfe(OrderedSelector):
    """Fit a linear SVM, drop the feature with the smallest weight, and repeat until one is left. For two classes.

    Features are taken as given: standardise them first.

    Guyon et al. (2002), Machine Learning 46:389. Equals scikit-learn's `RFE(SVC(kernel="linear", tol=1e-7))`.

    Parameters:
        n_features: how many to choose.
        C: the cost of a sample on the wrong side of the margin.
        class_weight: `balanced` gives both classes the same total cost, and None every sample the same cost.
        step: how many features are dropped after each fit.
    """

    def __init__(
        self,
        n_features: int = 10,
        C: float = 1.0,
        class_weight: Literal["balanced"] | None = "balanced",
        step: int = 1,
    ) -> None:
        self.n_features = n_features
        self.C = C
        self.class_weight = class_weight
        self.step = step

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        if not 0 < self.C < np.inf:
            raise ValueError(f"C must be above zero and finite, not {self.C!r}.")
        if self.class_weight not in ("balanced", None):
            raise ValueError(f'class_weight must be "balanced" or None, not {self.class_weight!r}.')
        if codes.max() > 1:
            raise ValueError(f"Only binary classification is supported, and there are {codes.max() + 1} classes.")
        weights = len(codes) / (2 * np.bincount(codes)) if self.class_weight else np.ones(2)
        return elimination_order(values, codes == 1, self.C * weights[codes], step=self.step)[:count]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def elimination_order(
    values: np.ndarray, is_positive: np.ndarray, costs: np.ndarray, *, keep: int = 1, step: int = 1
) -> np.ndarray:
    """All columns of finite `values` (samples, features): `keep` survivors unranked, then the rest, last dropped first.

    `costs` (samples,) gives each sample's C. Of two features with the same weight, the later one is dropped.
    """
    require_count("keep", keep)
    require_count("step", step)
    # Centring changes no weight, and keeps large means from costing the Gram matrix its precision.
    features = np.ascontiguousarray((values - values.mean(axis=0)).T, dtype=float)
    order, samples = np.arange(len(features)), len(values)
    signs, costs = np.where(is_positive, 1.0, -1.0), np.array(costs, dtype=float)
    _eliminate(features, signs, costs, int(keep), int(step), order, np.empty((samples, samples)))
    return order


@njit(cache=True, nogil=True, error_model="numpy")
def _eliminate(
    features: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    keep: int,
    step: int,
    order: np.ndarray,
    gram: np.ndarray,
) -> None:
    """Sort `order` in place. Each fit starts from the last, on a Gram matrix less the dropped features' terms."""
    remaining, samples = features.shape
    dual, weights = np.empty(samples), np.empty(remaining)
    for s in range(samples):
        dual[s] = 0.0
    built_size = np.inf
    while remaining > keep:
        size = 0.0
        for s in range(samples):
            size += gram[s, s]
        # Subtraction leaves the rounding error of the larger matrix behind, so a much smaller one is built afresh.
        if built_size == np.inf or size < 1e-4 * built_size:
            for s in range(samples):
                for t in range(samples):
                    gram[s, t] = 0.0
            built_size = 0.0
            for position in range(remaining):
                _add_outer(gram, features[order[position]], 1.0)
            for s in range(samples):
                built_size += gram[s, s]

        solve_svm(gram, signs, costs, dual, TOLERANCE)
        for position in range(remaining):
            weights[order[position]] = abs(_dot(features[order[position]], dual))
        for _ in range(min(step, remaining - keep)):
            weakest, least = 0, np.inf
            for position in range(remaining):
                if weights[order[position]] <= least:
                    weakest, least = position, weights[order[position]]
            dropped, remaining = order[weakest], remaining - 1
            for position in range(weakest, remaining):
                order[position] = order[position + 1]
            order[remaining] = dropped
            _add_outer(gram, features[dropped], -1.0)


@njit(cache=True, nogil=True)
def _add_outer(gram: np.ndarray, feature: np.ndarray, sign: float) -> None:
    for s in range(len(feature)):
        scale = sign * feature[s]
        for t in range(len(feature)):
            gram[s, t] += scale * feature[t]


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for s in range(len(left)):
        total += left[s] * right[s]
    return total
