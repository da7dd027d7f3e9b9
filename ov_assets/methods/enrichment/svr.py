"""Linear nu-support vector regression of many points on few features, by an interior-point method.

libsvm solves the dual problem, which has two unknowns for each point. The primal has one for each feature, an
intercept and the tube's width, so that a Newton step on it costs one small Cholesky factorisation:

    minimise |w|² / 2 + nu * points * width + sum(excess)
    where    slack = side * (w · x + intercept - y) + width + excess ≥ 0 and excess ≥ 0, for both sides of each point

The steps are Mehrotra's predictor and corrector: SIAM Journal on Optimization 2:575 (1992).
"""

import numpy as np

from ov_assets.methods.classifiers.svm import add_scaled, dot, inner_kernel, kernel

# Of the mean product of a constraint and its multiplier. Weights are then right to about six digits.
_TOLERANCE = 1e-10
_MAX_STEPS = 200
_TO_BOUNDARY = 0.99


def nu_svr(features: np.ndarray, target: np.ndarray, nu: float) -> np.ndarray:
    """The weights that regress `target` (points,) on `features` (features, points), both of about unit variance.

    Schölkopf et al. (2000), Neural Computation 12:1207. Equals scikit-learn's `NuSVR(kernel="linear", C=1).coef_`.
    """
    count, points = features.shape
    rows = np.ones((count + 2, points))
    rows[:count] = features
    # This start meets every equation, and each step keeps them met.
    signed = np.concatenate([target, -target])
    excess = np.maximum(signed, 0) + 0.5
    state = np.array([excess - signed, excess, np.full(2 * points, nu / 2), np.full(2 * points, 1 - nu / 2)])
    unknowns, factor = np.zeros((2, count + 2)), np.empty((count + 2, count + 2))
    if not _solve(rows, nu, state, unknowns, factor, np.empty((9, 2 * points))):
        raise ValueError("The regression did not converge. Standardise the features and the target.")
    return unknowns[0, :count]


@kernel
def _solve(
    rows: np.ndarray, nu: float, state: np.ndarray, unknowns: np.ndarray, factor: np.ndarray, work: np.ndarray
) -> bool:
    """`rows` holds the features, then ones for the intercept and for the width. `unknowns[0]` takes the solution.

    Vectors over the constraints hold the upper side of every point, then the lower side.
    """
    size, points = rows.shape
    slack, excess, alpha, beta = state[0], state[1], state[2], state[3]
    solution, step = unknowns[0], unknowns[1]
    d_slack, d_excess, d_alpha, over_alpha, over_beta = work[0], work[1], work[2], work[3], work[4]
    curvature, pull, sides, scaled = work[5], work[6], work[7], work[8][:points]
    upper, lower = sides[:points], sides[points:]

    for _ in range(_MAX_STEPS):
        gap = dot(slack, alpha) + dot(excess, beta)
        if gap < _TOLERANCE * 4 * points:
            return True
        for i in range(2 * points):
            over_alpha[i], over_beta[i] = 1 / alpha[i], 1 / beta[i]
            curvature[i] = sides[i] = 1 / (slack[i] * over_alpha[i] + excess[i] * over_beta[i])
        for i in range(2 * points):
            d_slack[i], d_excess[i], d_alpha[i] = 0.0, 0.0, 0.0
        _sum_and_difference(upper, lower)
        _factor_normal_equations(rows, upper, lower, scaled, factor)

        centre, length = 0.0, 0.0
        for _ in range(2):
            for i in range(2 * points):
                d_slack[i] = (centre - d_alpha[i] * d_slack[i]) * over_alpha[i] - slack[i]
                d_excess[i] = (centre + d_alpha[i] * d_excess[i]) * over_beta[i] - excess[i]
            for i in range(2 * points):
                pull[i] = curvature[i] * (d_slack[i] - d_excess[i])
                sides[i] = alpha[i] + pull[i]
            _sum_and_difference(upper, lower)
            for j in range(size):
                gradient = solution[j] if j < size - 2 else nu * points if j == size - 1 else 0.0
                right = dot(rows[j], upper if j == size - 1 else lower) - gradient
                step[j] = (right - dot(step[:j], factor[j])) / factor[j, j]
            for j in range(size - 1, -1, -1):
                step[j] /= factor[j, j]
                add_scaled(step[:j], factor[j], -step[j])

            for i in range(points):
                upper[i], lower[i] = step[size - 1], 0.0
            for j in range(size - 1):
                add_scaled(lower, rows[j], step[j])
            _sum_and_difference(upper, lower)
            for i in range(2 * points):
                d_alpha[i] = pull[i] - curvature[i] * sides[i]
            for i in range(2 * points):
                d_excess[i] += excess[i] * over_beta[i] * d_alpha[i]
                d_slack[i] = sides[i] + d_excess[i]
            for i in range(2 * points):
                dual = max(-d_alpha[i] * over_alpha[i], d_alpha[i] * over_beta[i])
                pull[i] = max(dual, max(-d_slack[i] / slack[i], -d_excess[i] / excess[i]))
            steepest = _TO_BOUNDARY
            for i in range(2 * points):
                if pull[i] > steepest:
                    steepest = pull[i]
            length = _TO_BOUNDARY / steepest
            for i in range(2 * points):
                pull[i] = (slack[i] + length * d_slack[i]) * (alpha[i] + length * d_alpha[i])
                pull[i] += (excess[i] + length * d_excess[i]) * (beta[i] - length * d_alpha[i])
            left = (dot(pull[:points], rows[size - 1]) + dot(pull[points:], rows[size - 1])) / gap
            centre = left * left * left * gap / (4 * points)

        add_scaled(solution, step, length)
        add_scaled(slack, d_slack, length)
        add_scaled(excess, d_excess, length)
        add_scaled(alpha, d_alpha, length)
        add_scaled(beta, d_alpha, -length)
    return False


@inner_kernel
def _sum_and_difference(first: np.ndarray, second: np.ndarray) -> None:
    """The two sides of a point share its features but for their sign, so the work on them is done once."""
    for i in range(len(first)):
        first[i], second[i] = first[i] + second[i], first[i] - second[i]


@inner_kernel
def _factor_normal_equations(
    rows: np.ndarray, sums: np.ndarray, differences: np.ndarray, scaled: np.ndarray, factor: np.ndarray
) -> None:
    """The lower Cholesky factor, from the sum and the difference of the curvatures of each point's sides."""
    size = len(rows)
    for j in range(size):
        weights = differences if j == size - 1 else sums
        for i in range(len(scaled)):
            scaled[i] = weights[i] * rows[j, i]
        row = factor[j]
        for k in range(j):
            row[k] = (dot(scaled, rows[k]) - dot(row[:k], factor[k])) / factor[k, k]
        diagonal = dot(sums if j == size - 1 else scaled, rows[j]) + (1.0 if j < size - 2 else 0.0)
        # Near the solution rounding can take all of a pivot. A floor only shortens the step in that direction.
        row[j] = max(diagonal - dot(row[:j], row), 1e-14 * diagonal) ** 0.5
