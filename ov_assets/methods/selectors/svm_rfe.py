"""Recursive feature elimination with a linear support vector machine."""

from typing import Literal

import numpy as np
from sklearn.utils import ClassifierTags, Tags

from ov_assets.methods.classifiers.svm import TOLERANCE, add_scaled, dot, kernel, solve_svm
from ov_assets.methods.selectors.base import OrderedSelector, require_count

_FEWEST_IN_PLAY = 400
"""Only samples near the margin shape an SVM, so those of a large cohort that lie far from it are just watched."""


class SvmRfe(OrderedSelector):
    """Fit a linear SVM, drop the feature with the smallest weight, and repeat until one is left. For two classes.

    Features are taken as given: standardise them first.

    Guyon et al. (2002), Machine Learning 46:389. Equals scikit-learn's `RFE(SVC(kernel="linear", tol=1e-7))`.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: how many to choose.
        C: The cost of a sample on the wrong side of the margin.
        class_weight: `balanced` gives both classes the same total cost, and None every sample the same cost.
        step: How many features are dropped after each fit.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> standardised = (expression - expression.mean()) / expression.std()
        >>> sorted(expression.columns[SvmRfe(n_features=3).fit(standardised, is_tumour).order_])
        ['G1', 'G20', 'G3']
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
    signs, costs = np.where(is_positive, 1.0, -1.0), np.array(costs, dtype=float)
    order, dual, remaining = np.arange(len(features)), np.zeros(len(values)), len(features)
    # At first, the samples that are most like the other class.
    margins = signs * ((features @ (signs * costs)) @ features)
    while remaining > keep:
        playing, watched = _in_play(margins, signs, dual)
        own = dual[playing]
        shown = (features.take(playing, axis=1), signs[playing], costs[playing], own)
        left = _eliminate(
            *shown, features.take(watched, axis=1), signs[watched], order[:remaining], int(keep), int(step)
        )
        dual[playing], remaining = own, left
        margins = signs * ((features[order[:remaining]] @ dual) @ features[order[:remaining]])
    return order


def _in_play(margins: np.ndarray, signs: np.ndarray, dual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The support vectors and, of each class, as many others that are nearest to the other class; and the rest."""
    is_playing = (dual != 0) | (len(dual) <= _FEWEST_IN_PLAY)
    more = max(is_playing.sum(), _FEWEST_IN_PLAY) // 2
    for sign in (-1, 1):
        others = np.flatnonzero((dual == 0) & (signs == sign))
        is_playing[others[np.argsort(margins[others], kind="stable")[:more]]] = True
    return np.flatnonzero(is_playing), np.flatnonzero(~is_playing)


@kernel
def _eliminate(
    features: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    dual: np.ndarray,
    watched: np.ndarray,
    watched_signs: np.ndarray,
    order: np.ndarray,
    keep: int,
    step: int,
) -> int:
    """Move dropped features to the end of `order`, and return how many remain.

    Each fit starts from the last, on a Gram matrix less the dropped features' terms. Subtraction leaves the rounding
    error of the larger matrix behind, so this returns early, to be called afresh, once the matrix has shrunk a lot. It
    also does when one of the `watched` samples comes within the margin, since the fit is then not that of all.
    """
    remaining, samples = len(order), len(signs)
    gram, weights, size = np.empty((samples, samples)), np.empty(len(features)), 0.0
    scores = np.empty(len(watched_signs))
    for s in range(samples):
        for t in range(samples):
            gram[s, t] = 0.0
        for feature in order:
            add_scaled(gram[s], features[feature], features[feature, s])
        size += gram[s, s]
    smallest_size = 1e-4 * size

    while remaining > keep and size >= smallest_size:
        intercept = solve_svm(gram, signs, costs, dual, TOLERANCE)
        for s in range(len(scores)):
            scores[s] = intercept
        for position in range(remaining):
            weight = dot(features[order[position]], dual)
            for s in range(len(scores)):
                scores[s] += weight * watched[order[position], s]
            weights[order[position]] = abs(weight)
        for s in range(len(scores)):
            if watched_signs[s] * scores[s] < 1 - TOLERANCE:
                return remaining
        for _ in range(min(step, remaining - keep)):
            weakest, least = 0, np.inf
            for position in range(remaining):
                if weights[order[position]] <= least:
                    weakest, least = position, weights[order[position]]
            dropped, remaining = order[weakest], remaining - 1
            for position in range(weakest, remaining):
                order[position] = order[position + 1]
            order[remaining] = dropped
            for s in range(samples):
                add_scaled(gram[s], features[dropped], -features[dropped, s])
            size -= dot(features[dropped], features[dropped])
    return remaining
