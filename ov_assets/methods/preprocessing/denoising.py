"""Denoising by a truncated singular value decomposition."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data


class SvdDenoiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Keep the part of each sample that lies in the training samples' leading principal components.

    Alter, Brown and Botstein (2000), PNAS 97:10101.

    Parameters:
        variance: the fewest components that hold this share of the training variance are kept.

    Attributes:
        mean_: (features,).
        components_: (components, features), orthonormal.
    """

    def __init__(self, variance: float = 0.9) -> None:
        self.variance = variance

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the components of `X` (samples, features), which must be finite."""
        if not 0 < self.variance <= 1:
            raise ValueError(f"variance must be above 0 and at most 1, not {self.variance!r}.")
        values = validate_data(self, X, dtype=np.float64)
        self.mean_ = values.mean(axis=0)
        centred = values - self.mean_
        wide = centred.shape[1] > len(centred)
        squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
        # Directions of the size of rounding error have no meaningful component.
        real = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
        held = np.cumsum(squares[real])
        selected = real[: np.searchsorted(held, self.variance * held[-1]) + 1] if len(real) else real
        self.components_ = (
            (vectors[:, selected] / np.sqrt(squares[selected])).T @ centred if wide else vectors[:, selected].T
        )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project each sample of `X` (samples, features) onto the components and back."""
        check_is_fitted(self)
        centred = validate_data(self, X, dtype=np.float64, reset=False) - self.mean_
        return centred @ self.components_.T @ self.components_ + self.mean_
