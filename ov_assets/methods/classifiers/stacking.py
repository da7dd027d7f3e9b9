"""One prediction from several models' scores, by weights that are fitted to their held-out scores.

Each model gives one score, however many features it has, so a wide assay cannot drown a narrow one. The stack of a
single model is its calibration. Wolpert (1992), Neural Networks 5:241; Breiman (1996), Machine Learning 24:49.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax

from ov_assets.methods.arrays import Array

PRIOR_SD = 2.5
"""Of a weight, which is for one standard deviation of a score. It keeps the weights finite when classes separate."""
LEAST_WEIGHT = 0.05
"""Models without any merit still order the samples. Ties would leave the order to each fold's intercept."""
_PRIOR_SAMPLES = 10
"""A correlation between two scores is shrunk as if so many more samples had shown none."""


class Loss(NamedTuple):
    """``at`` takes margins (samples, columns), and gives the negative log-likelihood and its gradient in that shape.

    Margins that are uncertain, with a variance v, are divided by the root of 1 + v * ``flattening``. For log odds it is
    pi / 8: MacKay (1992), Neural Computation 4:720.
    """

    at: Callable[[np.ndarray], tuple[float, np.ndarray]]
    flattening: float = 0.0


@dataclass(frozen=True)
class Stack:
    """Scores are always (samples, models, columns), and NaN where a sample lacks a model's assay.

    A missing score is taken as what the sample's other scores lead one to expect. So a patient who has only the
    second-best assay is still scored by it, though the best one took all the weight, and less confidently.

    Attributes:
        means: (models, columns), of the held-out scores. ``sds`` has one for each model.
        correlations: Between the models' scores.
        weights: Of each model's standardised score. None is negative.
    """

    means: Array
    sds: Array
    correlations: Array
    weights: Array
    intercepts: Array
    flattening: float

    @classmethod
    def fit(cls, held_out: np.ndarray, loss: Loss) -> Self:
        """Every model needs some scores. A sample without any adds only to the intercepts."""
        from scipy.optimize import minimize

        _, models, columns = held_out.shape
        means = np.nanmean(held_out, axis=0)
        sds = np.sqrt(np.nanmean((held_out - means) ** 2, axis=(0, 2)))
        sds[sds < 1e-12] = 1
        standard = (held_out - means) / sds[:, None]
        correlations = _correlations(standard)
        filled, uncertainties = _filled(standard, correlations)

        def objective(numbers: np.ndarray) -> tuple[float, np.ndarray]:
            weights, intercepts = numbers[:models], numbers[models:]
            gradients = loss.flattening * uncertainties @ weights
            factors = (1 + gradients @ weights)[:, None] ** -0.5
            value, slopes = loss.at(margins := (weights @ filled + intercepts) * factors)
            slopes = slopes * factors
            by_weight = np.einsum("imc,ic->m", filled, slopes) - (slopes * margins * factors).sum(axis=1) @ gradients
            by_weight += weights / PRIOR_SD**2
            return value + weights @ weights / PRIOR_SD**2 / 2, np.r_[by_weight, slopes.sum(axis=0)]

        bounds = [(LEAST_WEIGHT / np.sqrt(models), np.inf)] * models + [(-np.inf, np.inf)] * columns
        best = minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
        return cls(means, sds, correlations, best[:models], best[models:], loss.flattening)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        """(samples, columns), on the scale of the loss. NaN for a sample without any score."""
        filled, uncertainties = _filled((scores - self.means) / self.sds[:, None], self.correlations)
        factors = (1 + self.flattening * uncertainties @ self.weights @ self.weights)[:, None] ** -0.5
        return np.where(np.isnan(scores).all(axis=1), np.nan, (self.weights @ filled + self.intercepts) * factors)


def _correlations(standard: np.ndarray) -> np.ndarray:
    """Each pair's, from the samples that have both; made consistent, since those samples differ."""
    known, values = np.isfinite(standard[..., 0]).astype(float), np.nan_to_num(standard)
    squares = (values**2).mean(axis=2).T @ known + _PRIOR_SAMPLES
    pairs = np.einsum("iac,ibc->ab", values, values) / values.shape[2] / np.sqrt(squares * squares.T)
    np.fill_diagonal(pairs, 1)
    sizes, axes = np.linalg.eigh(pairs)
    return np.asarray(axes * sizes.clip(0.02) @ axes.T)


def _filled(standard: np.ndarray, correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's expected scores, and their covariance (samples, models, models), given those that it has."""
    known, filled = np.isfinite(standard[..., 0]), np.nan_to_num(standard)
    uncertainties = np.zeros((len(known), *correlations.shape))
    for has in np.unique(known[~known.all(axis=1)], axis=0):
        rows, across = (known == has).all(axis=1), correlations[np.ix_(has, ~has)]
        slopes = np.linalg.solve(correlations[np.ix_(has, has)], across)
        filled[np.ix_(rows, ~has)] = slopes.T @ filled[np.ix_(rows, has)]
        uncertainties[np.ix_(rows, ~has, ~has)] = correlations[np.ix_(~has, ~has)] - slopes.T @ across
    return filled, uncertainties


def log_probabilities(margins: np.ndarray) -> np.ndarray:
    """(samples, classes), from the margins of `class_loss`. One column is the log odds of the second class."""
    return np.asarray(log_softmax(np.c_[0 * margins, margins] if margins.shape[1] == 1 else margins, axis=1))


def class_loss(classes: np.ndarray, weights: np.ndarray) -> Loss:
    """Logistic regression on codes 0, 1, ..., or its multinomial form."""

    def loss(margins: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_probabilities(margins)
        members = np.eye(logs.shape[1])[np.asarray(classes, int)]
        slopes = (np.exp(logs) - members) * weights[:, None]
        return -float(weights @ (members * logs).sum(axis=1)), slopes[:, -margins.shape[1] :]

    return Loss(loss, np.pi / 8)


def squared_loss(standard: np.ndarray, weights: np.ndarray) -> Loss:
    """Least squares on a number with a variance of 1, for which the prior and the least weight are meant."""

    def loss(margins: np.ndarray) -> tuple[float, np.ndarray]:
        residuals = margins[:, 0] - standard
        return float(weights @ residuals**2) / 2, (weights * residuals)[:, None]

    return Loss(loss)


def cox_loss(days: np.ndarray, events: np.ndarray, strata: np.ndarray) -> Loss:
    """Breslow's partial likelihood within strata. Margins are log hazard ratios against the average patient."""
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    times = [np.unique(days[rows], return_inverse=True)[1] for rows in groups]

    def loss(margins: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = 0.0, np.zeros_like(margins)
        for rows, at in zip(groups, times, strict=True):
            logs, ended = margins[rows, 0] - margins[rows, 0].max(), events[rows]
            at_risk, deaths = np.bincount(at, np.exp(logs))[::-1].cumsum()[::-1], np.bincount(at, ended)
            value += deaths @ np.log(at_risk) - logs @ ended
            slopes[rows, 0] = np.exp(logs) * (deaths / at_risk).cumsum()[at] - ended
        return value, slopes

    return Loss(loss)
