"""A support vector machine on a Gram matrix, for callers that solve many problems that are nearly the same.

The kernels are written as plain loops: array expressions would take numba several times as long to compile.
"""

import numpy as np
from numba import njit

# Weights, and so the ranks of genes, still drift at libsvm's default of 1e-3.
TOLERANCE = 1e-7
_MAX_ITERATIONS = 10_000_000
# The curvature assumed between two identical samples, as in libsvm.
_FLAT = 1e-12


@njit(cache=True, nogil=True, error_model="numpy")
def solve_svm(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray, dual: np.ndarray, tolerance: float = TOLERANCE
) -> float:
    """Solve the soft-margin problem into `dual`, and return the intercept. Scores are `gram @ dual + intercept`.

    Sequential minimal optimisation with second-order pair selection: Fan, Chen and Lin (2005), JMLR 6:1889.

    Args:
        gram: (samples, samples), C-ordered float64.
        signs: (samples,), 1.0 or -1.0.
        costs: (samples,), each sample's C. Zero leaves a sample out. Each class needs one cost above zero.
        dual: (samples,), the signed coefficients, overwritten. Pass zeros, or the solution of a similar problem.
        tolerance: the largest violation of the optimality conditions that is accepted.
    """
    n = len(signs)
    lower, upper, slopes, diagonal = np.empty(n), np.empty(n), np.empty(n), np.empty(n)

    # A start from a problem with other costs is brought into the box, and its heavier class scaled to sum to zero.
    positive, negative = 0.0, 0.0
    for s in range(n):
        lower[s], upper[s] = (0.0, costs[s]) if signs[s] > 0 else (-costs[s], 0.0)
        dual[s] = min(max(dual[s], lower[s]), upper[s])
        positive, negative = positive + max(dual[s], 0.0), negative - min(dual[s], 0.0)
        slopes[s], diagonal[s] = signs[s], gram[s, s]
    unbalanced = abs(positive - negative) > 1e-12 * (positive + negative)
    for s in range(n):
        if dual[s] != 0:
            if unbalanced:
                dual[s] *= min(positive, negative) / (positive if signs[s] > 0 else negative)
            coefficient = dual[s]
            for t in range(n):
                slopes[t] -= coefficient * gram[s, t]

    highest, lowest = 0.0, 0.0
    for _ in range(_MAX_ITERATIONS):
        rising, highest = 0, -np.inf
        for s in range(n):
            if slopes[s] > highest and dual[s] < upper[s]:
                rising, highest = s, slopes[s]
        falling, lowest, best_gain, best_curvature = 0, np.inf, 0.0, 1.0
        for s in range(n):
            if dual[s] > lower[s]:
                lowest = min(lowest, slopes[s])
                gap = highest - slopes[s]
                curvature = max(diagonal[rising] + diagonal[s] - 2 * gram[rising, s], _FLAT)
                if gap * abs(gap) * best_curvature > best_gain * curvature:
                    falling, best_gain, best_curvature = s, gap * gap, curvature
        if highest - lowest < tolerance:
            break
        room_up, room_down = upper[rising] - dual[rising], dual[falling] - lower[falling]
        step = min((highest - slopes[falling]) / best_curvature, min(room_up, room_down))
        dual[rising] = upper[rising] if step == room_up else dual[rising] + step
        dual[falling] = lower[falling] if step == room_down else dual[falling] - step
        for s in range(n):
            slopes[s] -= step * (gram[rising, s] - gram[falling, s])
    return (highest + lowest) / 2
