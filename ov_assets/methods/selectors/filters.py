"""Selectors that evaluate features one or two at a time: by variance, by redundancy, and by the F-test."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ov_assets.methods.selectors.base import OrderedSelector, highest_first

_BLOCK, _TILE = 512, 256
"""A tile of correlations of this size stays in the processor's cache."""
_TOLERANCE = 1e-4
"""Well above the error of a correlation in single precision."""


class _Unsupervised(SelectorMixin, BaseEstimator):
    """``order_`` has the indices of the columns that are kept."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Choose among the columns of `X` (samples, features), which must be finite."""
        self.order_ = self._choose(validate_data(self, X, dtype=np.float64, ensure_min_samples=2))
        return self

    @abstractmethod
    def _choose(self, values: np.ndarray) -> np.ndarray: ...

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)


class VarianceFilter(_Unsupervised):
    """Keep the features that vary most, the most variable first. Equals scikit-learn's `VarianceThreshold`.

    `fit(X)` takes (samples, features). `order_` then has the columns that are kept.

    Args:
        threshold: The variance to exceed.
        share: Without a threshold, the share of the features to keep, which suits any scale.

    Example:
        >>> VarianceFilter(threshold=0.5).fit([[1, 0, 0], [1, 2, 9], [1, 4, 0]]).order_
        array([2, 1])
    """

    def __init__(self, threshold: float | None = None, share: float = 1 / 3) -> None:
        self.threshold = threshold
        self.share = share

    def _choose(self, values: np.ndarray) -> np.ndarray:
        variances = values.var(axis=0) * (values != values[0]).any(axis=0)
        order = highest_first(variances)
        count = max(round(self.share * len(order)), 1) if self.threshold is None else len(order)
        return order[: min(count, (variances > (self.threshold or 0)).sum())]


class CorrelationPruner(_Unsupervised):
    """Go through the features in order, and drop one whose correlation with one that was kept exceeds `threshold`.

    The matrix of correlations is never held, and a feature is compared only until it is dropped.

    `fit(X)` takes (samples, features). `order_` then has the columns that are kept.

    Args:
        threshold: The highest Pearson correlation that two kept features may have.
        either_sign: A negative correlation counts too.

    Example:
        >>> CorrelationPruner(threshold=0.9).fit([[1, 2, 5], [2, 4, 1], [3, 6, 4]]).order_
        array([0, 2])
    """

    def __init__(self, threshold: float = 0.9, either_sign: bool = False) -> None:
        self.threshold = threshold
        self.either_sign = either_sign

    def _correlations(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        products = rows @ columns
        return np.abs(products, out=products) if self.either_sign else products

    def _choose(self, values: np.ndarray) -> np.ndarray:
        exact = np.ascontiguousarray((values - values.mean(axis=0)).T)
        lengths = np.sqrt(np.einsum("fs,fs->f", exact, exact))
        exact /= np.where((values != values[0]).any(axis=0), lengths, np.inf)[:, None]
        single = exact.astype(np.float32)
        selected, pool, count = np.empty(len(exact), dtype=int), np.empty_like(single), 0
        for start in range(0, len(exact), _BLOCK):
            block = np.arange(start, min(start + _BLOCK, len(exact)))
            columns = np.ascontiguousarray(single[block].T)
            for first in range(0, count, _TILE):
                tile = slice(first, min(first + _TILE, count))
                highest = self._correlations(pool[tile], columns).max(axis=0)
                if (is_hit := highest > self.threshold - _TOLERANCE).any():
                    close = np.flatnonzero(is_hit & (highest < self.threshold + _TOLERANCE))
                    if len(close):
                        again = self._correlations(exact[selected[tile]], exact[block[close]].T)
                        is_hit[close] = again.max(axis=0) > self.threshold
                    block, columns = block[~is_hit], columns[:, ~is_hit]
            block = block[_first_of_each(self._correlations(exact[block], exact[block].T) > self.threshold)]
            selected[count : count + len(block)], pool[count : count + len(block)] = block, single[block]
            count += len(block)
        return selected[:count]


def _first_of_each(linked: np.ndarray) -> np.ndarray:
    """Which items stay when each in turn, if it stays, removes the later ones that it is linked with."""
    linked, stays = np.triu(linked, 1), np.ones(len(linked), dtype=bool)
    for item in np.flatnonzero(linked.any(axis=1)):
        if stays[item]:
            stays[linked[item]] = False
    return stays


class FTest(OrderedSelector):
    """The features with the largest one-way F. Equals `SelectKBest(f_classif)`, and needs no degree of freedom.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: How many to choose.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> FTest(n_features=5).fit(expression, is_tumour).get_feature_names_out().tolist()
        ['G0', 'G1', 'G2', 'G3', 'G4']
    """

    def __init__(self, n_features: int = 10) -> None:
        self.n_features = n_features

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        centred = values - values.mean(axis=0)
        sums = (codes == np.arange(codes.max() + 1)[:, None]) @ centred
        return highest_first((1 / np.bincount(codes)) @ sums**2 / (centred**2).sum(axis=0))[:count]
