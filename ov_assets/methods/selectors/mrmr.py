"""Minimum redundancy, maximum relevance."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import xlogy

from ov_assets.methods.least_squares import indicators
from ov_assets.methods.selectors.base import OrderedSelector, first_best, standardized

# A feature that happens to be unrelated to a chosen one would otherwise win on a denominator of zero.
_LEAST_REDUNDANCY = 1e-3
# Low, middle and high expression are divided this many standard deviations from the mean.
_STATE_CUT = 0.5

# Every feature's relevance, and a function from one feature to its redundancy with every feature.
_Measures = tuple[np.ndarray, Callable[[int], np.ndarray]]


class Mrmr(OrderedSelector):
    """Add, one at a time, the feature with the highest ratio of relevance to mean redundancy with those chosen.

    Ding and Peng (2005), Journal of Bioinformatics and Computational Biology 3:185, the MIQ and FCQ schemes.

    Parameters:
        n_features: how many to choose.
        criterion: `mutual_information` measures both on three states of each feature, cut half a standard deviation
            either side of its mean. `f_test` measures relevance by ANOVA's F, and redundancy by absolute correlation.
    """

    def __init__(
        self, n_features: int = 10, criterion: Literal["mutual_information", "f_test"] = "mutual_information"
    ) -> None:
        self.n_features = n_features
        self.criterion = criterion

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        criteria = {"mutual_information": _mutual_information, "f_test": _f_test}
        if self.criterion not in criteria:
            raise ValueError(f"criterion must be {' or '.join(criteria)}, not {self.criterion!r}.")
        relevance, redundancy_with = criteria[self.criterion](standardized(values), indicators(codes))
        order, redundancy = [first_best(relevance)], np.zeros_like(relevance)
        while len(order) < count:
            redundancy += np.maximum(redundancy_with(order[-1]), _LEAST_REDUNDANCY)
            scores = relevance / redundancy
            scores[order] = -np.inf
            order.append(first_best(scores))
        return np.array(order)


def _f_test(values: np.ndarray, classes: np.ndarray) -> _Measures:
    explained = (1 / classes.sum(axis=0)) @ (classes.T @ values) ** 2 / len(values)
    # F, but for its degrees of freedom, which all features share. The floor keeps a copy of the labels finite.
    relevance = explained / np.maximum(1 - explained, 1e-12)
    return relevance, lambda feature: np.abs(values[:, feature] @ values) / len(values)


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
        shared = entropy + terms[states.sum(axis=0).astype(np.intp)].sum() - joint_entropy(states)
        return np.where(shared > 1e-12, shared, 0)

    def redundancy_with(feature: int) -> np.ndarray:
        low, high = extremes[:, feature], extremes[:, features + feature]
        return information(np.column_stack([low, 1 - low - high, high]))

    return information(classes), redundancy_with
