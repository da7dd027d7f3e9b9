"""What all selectors share: input checks, the scikit-learn interface, and the treatment of constants and ties."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ov_assets.errors import InputError


class OrderedSelector(SelectorMixin, BaseEstimator):
    """A selector whose first k choices are what it would choose if asked for k.

    Attributes:
        order_: (min(n_features, columns),), the indices of the chosen columns, best first. Constant columns come last.
    """

    n_features: int

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose among the columns of `X` (samples, features), which must be finite, by the classes `y` (samples,)."""
        require_count("n_features", self.n_features)
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"Selecting features needs two classes, but all samples are of one class, {classes[0]}.")
        varies = (values != values[0]).any(axis=0)
        order = np.flatnonzero(varies)
        if len(order):
            varying = values if varies.all() else values[:, order]
            order = order[self._rank(varying, codes, min(self.n_features, len(order)))]
        self.order_ = np.concatenate([order, np.flatnonzero(~varies)])[: self.n_features]
        return self

    @abstractmethod
    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        """The best `count` columns of `values`, none of which is constant. `codes` number the classes from zero."""

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def require_count(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def first_best(scores: np.ndarray) -> int:
    """The first of the highest scores. Rounding differs between cores and columns, and must not settle a tie."""
    best = scores.max()
    return int(np.argmax(scores >= best - 1e-10 * max(abs(best), 1)))


def highest_first(scores: np.ndarray) -> np.ndarray:
    """The positions of scores, none negative, from the highest. Those that differ by rounding keep their order."""
    return np.argsort(-(scores / (scores.max() or 1)).round(10), kind="stable")
