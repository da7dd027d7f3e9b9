"""Whether scores form two groups, or one of any shape.

Two Gaussians fit every skewed, heavy-tailed or flat distribution better than one does, so beating one Gaussian shows no
groups. They must beat the best of several distributions with a single peak.
"""

import numpy as np
from scipy.special import betaln

from ov_assets.methods.clustering.mixtures import bics

TWO_GROUPS = 4
"""The bimodality that shows two groups. The highest in 120 simulated studies of one group was 3.4."""
_PARAMETERS = 4
"""Of each shape with one peak, and of two Gaussians with one variance."""


def bimodality(scores: np.ndarray, least_share: float = 0.05) -> float:
    """The BIC of the best distribution with one peak, less that of two Gaussians. Above 0 favours two groups.

    A Gaussian with less than ``least_share`` of the scores holds the outliers of a heavy tail, and is no group.

    Args:
        scores: (samples,).
        least_share: The least share of the samples that a group may have.

    Example:
        >>> noise = np.random.RandomState(0).normal(size=100)
        >>> bimodality(noise) > 0, bimodality(noise + np.repeat([0, 6], 50)) > 0
        (False, True)
    """
    if len(np.unique(scores)) <= _PARAMETERS:
        return 0.0
    scores = (scores - np.median(scores)) / scores.std()
    one, two = bics(scores, 2, least_share).values()
    two = min(two, one + 2 * np.log(len(scores)))  # Two Gaussians can always coincide.
    shaped = _PARAMETERS * np.log(len(scores)) - 2 * max(sinh_arcsinh_likelihood(scores), beta_likelihood(scores))
    return float(min(one, shaped) - two)


def sinh_arcsinh_likelihood(scores: np.ndarray) -> float:
    """The highest log-likelihood of Jones and Pewsey's (2009) family, with any skew and weight of tails.

    The scores should have a median near 0 and a standard deviation near 1.
    """
    from scipy.optimize import minimize

    def loss(parameters: np.ndarray) -> float:
        location, log_scale, skew, log_tail = parameters
        z = (scores - location) / np.exp(log_scale)
        normal = np.sinh(np.exp(log_tail) * np.arcsinh(z) - skew)
        log_slopes = log_tail - log_scale + (np.log1p(normal**2) - np.log1p(z**2)) / 2
        return float(np.mean((normal**2 + np.log(2 * np.pi)) / 2 - log_slopes))

    return -len(scores) * float(minimize(loss, np.zeros(4), bounds=[(-5, 5), (-4, 3), (-5, 5), (-2, 2)]).fun)


def beta_likelihood(scores: np.ndarray) -> float:
    """The same of the beta distributions without a trough, which are flat or end abruptly.

    Their range is that of the scores, and the mean gap between two scores further at each end.
    """
    from scipy.optimize import minimize

    gap = np.ptp(scores) / (len(scores) - 1)
    width = np.ptp(scores) + 2 * gap
    shares = (scores - scores.min() + gap) / width
    logs = np.array([np.log(shares).mean(), np.log1p(-shares).mean()])
    fit = minimize(lambda shapes: betaln(*shapes) - (shapes - 1) @ logs, [2.0, 2.0], bounds=[(1, None)] * 2)
    return -len(scores) * float(fit.fun + np.log(width))
