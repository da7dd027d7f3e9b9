"""Logistic regression with a LASSO penalty, as R's glmnet defines it. Importing this imports numba."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ov_assets.methods.classifiers.descent import descent

_MOST_STEPS, _SETTLED = 50, 1e-3


class Path(NamedTuple):
    """A fit for each penalty. ``weights`` is (features, penalties), and is of standardised features."""

    intercepts: np.ndarray
    weights: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    def margins(self, values: np.ndarray) -> np.ndarray:
        """The log odds, (samples, penalties)."""
        return np.asarray((values - self.mean) / self.sd @ self.weights + self.intercepts)


class Lasso:
    """Of finite ``values`` (samples, features), with a positive weight for each sample.

    Friedman, Hastie and Tibshirani (2010), Journal of Statistical Software 33:1.

    `path(penalties)` fits the logistic LASSO. Its `weights` are (features, penalties), of standardised features, and
    its `margins(values)` are the log odds (samples, penalties).

    Args:
        values: (samples, features).
        is_positive: (samples,), true for the positive class.
        weights: (samples,).

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> lasso = Lasso(expression.to_numpy(), is_tumour, np.ones(40))
        >>> path = lasso.path(lasso.penalties(count=5, least=0.3))
        >>> expression.columns[path.weights[:, -1] != 0].tolist()
        ['G0', 'G1', 'G2', 'G3']
    """

    def __init__(self, values: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> None:
        self._shares, self._classes = weights / weights.sum(), is_positive.astype(float)
        self._mean = self._shares @ values
        sd = np.sqrt(self._shares @ (values - self._mean) ** 2)
        self._sd = np.where(sd > 1e-9, sd, np.inf)
        self._features = np.ascontiguousarray(((values - self._mean) / self._sd).T)

    def penalties(self, count: int, least: float) -> np.ndarray:
        """From the weakest that admits no feature, down to the share ``least`` of that."""
        strongest = np.abs(self._features @ (self._shares * self._classes)).max()
        return np.geomspace(1, least, count) * max(strongest, 1e-9)

    def path(self, penalties: np.ndarray) -> Path:
        """Penalties are best given from the strongest. Each fit starts from the last, on the features that it used."""
        intercept, beta = float(logit(self._shares @ self._classes)), np.zeros(len(self._features))
        intercepts, fits, gradients = [], [], self._gradients(intercept, beta)
        for penalty in penalties:
            tried, wanted = np.zeros(len(beta), dtype=bool), (beta != 0) | (gradients > penalty + 1e-9)
            while (wanted & ~tried).any():
                tried |= wanted
                intercept, beta[tried] = self._fit(self._features[tried], intercept, beta[tried], penalty)
                gradients = self._gradients(intercept, beta)
                wanted = gradients > penalty + 1e-9
            intercepts.append(intercept)
            fits.append(beta.copy())
        return Path(np.array(intercepts), np.transpose(fits), self._mean, self._sd)

    def _gradients(self, intercept: float, beta: np.ndarray) -> np.ndarray:
        risks = expit(intercept + beta[beta != 0] @ self._features[beta != 0])
        return np.abs(self._features @ (self._shares * (self._classes - risks)))

    def _fit(self, x: np.ndarray, intercept: float, beta: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        """Newton's steps. Centring by each step's own weights takes the intercept out of its problem."""
        for _ in range(_MOST_STEPS):
            risks = expit(intercept + beta @ x)
            weights = self._shares * (risks * (1 - risks)).clip(1e-5)
            errors, means = self._shares * (self._classes - risks), x @ weights / weights.sum()
            centred = x - means[:, None]
            curvature = (centred * weights) @ centred.T
            step = descent(curvature, centred @ errors, beta.copy(), penalty) - beta
            intercept, beta = intercept + errors.sum() / weights.sum() - means @ step, beta + step
            if np.abs(step).max() < _SETTLED:
                break
        return intercept, beta
