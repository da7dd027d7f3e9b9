"""The inner loop of fits with a LASSO penalty. Importing this imports numba."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def descent(curvature: np.ndarray, residual: np.ndarray, beta: np.ndarray, l1: float) -> np.ndarray:
    """Minimises a quadratic with an absolute penalty, one term at a time, from its downward slopes at ``beta``."""
    for _ in range(1000):
        largest = 0.0
        for term in range(len(beta)):
            gradient = residual[term] + curvature[term, term] * beta[term]
            change = np.sign(gradient) * max(abs(gradient) - l1, 0.0) / curvature[term, term] - beta[term]
            if change:
                beta[term] += change
                for other in range(len(beta)):
                    residual[other] -= change * curvature[term, other]
                largest = max(largest, abs(change))
        if largest < 1e-8:
            break
    return beta
