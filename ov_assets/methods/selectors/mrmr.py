"""Minimum redundancy, maximum relevance."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import xlogy

from ov_assets.methods.differential.least_squares import indicators
from ov_assets.methods.preprocessing.z_scores import z_scores
from ov_assets.methods.selectors.base import OrderedSelector, first_best

# A feature that happens to be unrelated to a chosen one would otherwise win on a denominator of zero.
_LEAST_CORRELATION = 1e-3
# Most choices are among so many of the most relevant. One product for all of them costs as much as a few single ones.
_LIKELY = 32
# Low, middle and high expression are divided this many standard deviations from the mean.
_STATE_CUT = 0.5

# Every feature's relevance, and a function from one feature to its redundancy with every feature.
_Measures = tuple[np.ndarray, Callable[[int], np.ndarray]]


class Mrmr(OrderedSelector):
    """Add, one at a time, the feature whose relevance most exceeds its mean redundancy with those already chosen.

    Ding and Peng (2005), Journal of Bioinformatics and Computational Biology 3:185, the MID and FCQ schemes.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: how many to choose.
        criterion: `mutual_information` measures both on three states of each feature, cut half a standard deviation
            either side of its mean, and takes their difference. `f_test` divides ANOVA's F by absolute correlation.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> expression.columns[Mrmr(n_features=2).fit(expression, is_tumour).order_].tolist()
        ['G3', 'G1']
    """

    def __init__(
        self, n_features: int = 10, criterion: Literal["mutual_information", "f_test"] = "mutual_information"
    ) -> None:
        self.n_features = n_features
        self.criterion = criterion

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        # A quotient of informations would favour noise, where both are near zero, over markers.
        criteria = {"mutual_information": (_mutual_information, np.subtract), "f_test": (_f_test, np.divide)}
        if self.criterion not in criteria:
            raise ValueError(f"criterion must be {' or '.join(criteria)}, not {self.criterion!r}.")
        measure, compare = criteria[self.criterion]
        relevance, redundancy_with = measure(z_scores(values), indicators(codes))
        order, redundancy = [first_best(relevance)], np.zeros_like(relevance)
        while len(order) < count:
            redundancy += redundancy_with(order[-1])
            scores = compare(relevance, redundancy / len(order))
            scores[order] = -np.inf
            order.append(first_best(scores))
        return np.array(order)


def _f_test(values: np.ndarray, classes: np.ndarray) -> _Measures:
    explained = (1 / classes.sum(axis=0)) @ (classes.T @ values) ** 2 / len(values)
    # F, but for its degrees of freedom, which all features share. The floor keeps a copy of the labels finite.
    relevance = explained / np.maximum(1 - explained, 1e-12)
    likely = np.argsort(-relevance)[:_LIKELY]
    known = dict(zip(likely, values[:, likely].T @ values, strict=True))

    def redundancy_with(feature: int) -> np.ndarray:
        products = known[feature] if feature in known else values[:, feature] @ values
        return np.maximum(np.abs(products) / len(values), _LEAST_CORRELATION)

    return relevance, redundancy_with


def _mutual_information(values: np.ndarray, classes: np.ndarray) -> _Measures:
    # Counts are exact in single precision. The middle state's follow from the totals.
    samples, features = values.shape
    extremes = np.hstack([values < -_STATE_CUT, values > _STATE_CUT]).astype(np.float32)
    possible_counts = np.arange(samples + 1)
    terms = -xlogy(possible_counts / samples, possible_counts / samples)

    def joint_entropy(states: np.ndarray) -> np.ndarray:
        low, high = np.hsplit((states.T.astype(np.float32) @ extremes).astype(np.intp), 2)
        middle = states.sum(axis=0).astype(np.intp)[:, None] - low - high
        return (terms[low] + terms[middle] + terms[high]).sum(axis=0)

    entropy = joint_entropy(np.ones((samples, 1)))

    def information(states: np.ndarray) -> np.ndarray:
        return entropy + terms[states.sum(axis=0).astype(np.intp)].sum() - joint_entropy(states)

    def redundancy_with(feature: int) -> np.ndarray:
        low, high = extremes[:, feature], extremes[:, features + feature]
        return information(np.column_stack([low, 1 - low - high, high]))

    return information(classes), redundancy_with
