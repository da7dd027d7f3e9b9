"""A support vector machine on a Gram matrix, for callers that solve many problems that are nearly the same.

Sequential minimal optimisation (SMO) finds which samples lie on the margin, but alone it needs tens of thousands of
steps to settle their coefficients when the classes overlap, as they do under shuffled labels. Newton steps on those
samples settle them at once, so the two take turns.

The kernels are written as plain loops: array expressions would take numba several times as long to compile. Numba
watches only a kernel's own file, so after editing this one, delete the `__pycache__` of those that call into it.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

# Weights, and so the ranks of genes, still drift at libsvm's default of 1e-3.
TOLERANCE = 1e-7
_MAX_STEPS = 1_000_000
_SMO_STEPS_A_TURN = 8
# The curvature assumed between two identical samples, as in libsvm.
_FLAT = 1e-12
# Relative to the Gram matrix. It turns a flat direction into a long step, which ends at a bound.
_RIDGE = 1e-12

kernel = njit(cache=True, nogil=True, error_model="numpy")
# These are cached inside their callers. Reordering their sums lets the loops use vector instructions. They allocate
# nothing, so they do without numba's runtime, which would count the references to every slice.
inner_kernel = register_jitable(error_model="numpy", fastmath={"reassoc", "contract"}, _nrt=False)


@inner_kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product for kernels. Unlike BLAS, it rounds the same way on any number of cores."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inner_kernel
def add_scaled(target: np.ndarray, source: np.ndarray, scale: float) -> None:
    """`target += scale * source` for kernels, without a temporary."""
    for i in range(len(target)):
        target[i] += scale * source[i]


@kernel
def solve_svm(
    gram: np.ndarray, signs: np.ndarray, costs: np.ndarray, dual: np.ndarray, tolerance: float = TOLERANCE
) -> float:
    """Solve the soft-margin problem into `dual`, and return the intercept. Scores are `gram @ dual + intercept`.

    SMO chooses its pairs as libsvm does: Fan, Chen and Lin (2005), JMLR 6:1889.

    Args:
        gram: (samples, samples), C-ordered float64.
        signs: (samples,), 1.0 or -1.0.
        costs: (samples,), each sample's C. Zero leaves a sample out. Each class needs one cost above zero.
        dual: (samples,), the signed coefficients, overwritten. Pass zeros, or the solution of a similar problem.
        tolerance: the largest violation of the optimality conditions that is accepted.
    """
    n = len(signs)
    work = np.empty((n + 7, n))
    lower, upper, slopes, diagonal, scratch, factor = work[0], work[1], work[2], work[3], work[4:7], work[7:]
    # A literal zero would have numba compile its callee twice.
    margin, on_margin = np.empty(n, np.intp), n - n

    # A start from a problem with other costs is brought into the box, and its heavier class scaled to sum to zero.
    positive, negative, scale = 0.0, 0.0, _FLAT
    for s in range(n):
        lower[s], upper[s] = (0.0, costs[s]) if signs[s] > 0 else (-costs[s], 0.0)
        dual[s] = min(max(dual[s], lower[s]), upper[s])
        positive, negative = positive + max(dual[s], 0.0), negative - min(dual[s], 0.0)
        slopes[s], diagonal[s], scale = signs[s], gram[s, s], scale + gram[s, s] / n
    unbalanced = abs(positive - negative) > 1e-12 * (positive + negative)
    for s in range(n):
        if dual[s] != 0:
            if unbalanced:
                dual[s] *= min(positive, negative) / (positive if signs[s] > 0 else negative)
            add_scaled(slopes, gram[s], -dual[s])

    for steps in range(_MAX_STEPS):
        if steps % _SMO_STEPS_A_TURN == 0:
            while True:
                on_margin = _factor_margin(gram, scale, dual, lower, upper, margin, on_margin, factor, scratch[0])
                if not _newton_step(gram, dual, lower, upper, slopes, margin[:on_margin], factor, scratch, tolerance):
                    break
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
            return (highest + lowest) / 2
        room_up, room_down = upper[rising] - dual[rising], dual[falling] - lower[falling]
        step = min((highest - slopes[falling]) / best_curvature, min(room_up, room_down))
        dual[rising] = upper[rising] if step == room_up else dual[rising] + step
        dual[falling] = lower[falling] if step == room_down else dual[falling] - step
        add_scaled(slopes, gram[rising], -step)
        add_scaled(slopes, gram[falling], step)
    raise ValueError("The SVM did not converge. Standardise the features, or lower C.")


@inner_kernel
def _factor_margin(
    gram: np.ndarray,
    scale: float,
    dual: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    margin: np.ndarray,
    size: int,
    factor: np.ndarray,
    is_listed: np.ndarray,
) -> int:
    """Update the list `margin[:size]` of samples between their bounds, and its Cholesky factor. Return the new size.

    The factor is the lower triangle for their Gram matrix plus `scale`. Adding a constant changes no step that sums
    to zero, and makes the matrix definite wherever the step is unique.
    """
    for s in range(len(dual)):
        is_listed[s] = 0.0
    for position in range(size - 1, -1, -1):
        s = margin[position]
        is_listed[s] = 1.0
        if not lower[s] < dual[s] < upper[s]:
            size -= 1
            for i in range(position, size):
                margin[i] = margin[i + 1]
                row, below = factor[i], factor[i + 1]
                for j in range(i + 2):
                    row[j] = below[j]
            # Each row that moved up has one entry past the diagonal, which a Givens rotation removes.
            for i in range(position, size):
                norm = (factor[i, i] * factor[i, i] + factor[i, i + 1] * factor[i, i + 1]) ** 0.5
                cosine, sine = factor[i, i] / norm, factor[i, i + 1] / norm
                for j in range(i, size):
                    left, right = factor[j, i], factor[j, i + 1]
                    factor[j, i], factor[j, i + 1] = cosine * left + sine * right, cosine * right - sine * left
    for s in range(len(dual)):
        if is_listed[s] == 0 and lower[s] < dual[s] < upper[s]:
            row = factor[size]
            for i in range(size):
                row[i] = (gram[s, margin[i]] + scale - dot(row[:i], factor[i])) / factor[i, i]
            row[size] = (max(gram[s, s] + scale - dot(row[:size], row), 0.0) + _RIDGE * scale) ** 0.5
            margin[size] = s
            size += 1
    return size


@inner_kernel
def _newton_step(
    gram: np.ndarray,
    dual: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    slopes: np.ndarray,
    margin: np.ndarray,
    factor: np.ndarray,
    scratch: np.ndarray,
    tolerance: float,
) -> bool:
    """Move the margin's coefficients towards equal slopes, keeping their sum. Return whether a bound stopped them."""
    size = len(margin)
    highest, lowest = -np.inf, np.inf
    for i in range(size):
        highest, lowest = max(highest, slopes[margin[i]]), min(lowest, slopes[margin[i]])
    if highest - lowest < tolerance:
        return False

    direction, ones, change = scratch[0][:size], scratch[1][:size], scratch[2]
    for i in range(size):
        direction[i] = (slopes[margin[i]] - lowest - dot(direction[:i], factor[i])) / factor[i, i]
        ones[i] = (1 - dot(ones[:i], factor[i])) / factor[i, i]
    add_scaled(direction, ones, -dot(direction, ones) / dot(ones, ones))
    drift = 0.0
    for i in range(size - 1, -1, -1):
        direction[i] /= factor[i, i]
        add_scaled(direction[:i], factor[i], -direction[i])
        drift += direction[i] / size

    for s in range(len(change)):
        change[s] = 0.0
    for i in range(size):
        direction[i] -= drift
        add_scaled(change, gram[margin[i]], direction[i])
    # The length comes from the Gram matrix itself, so an inexact factor costs time and never accuracy.
    gain, curvature = 0.0, 0.0
    for i in range(size):
        gain += direction[i] * (slopes[margin[i]] - lowest)
        curvature += direction[i] * change[margin[i]]
    if not gain > 0:
        return False
    length, stopped, stopped_at = gain / curvature if curvature > 0 else np.inf, -1, 0.0
    for i in range(size):
        s = margin[i]
        bound = upper[s] if direction[i] > 0 else lower[s]
        if abs(bound - dual[s]) < length * abs(direction[i]):
            length, stopped, stopped_at = (bound - dual[s]) / direction[i], s, bound
    for i in range(size):
        s = margin[i]
        dual[s] = stopped_at if s == stopped else min(max(dual[s] + length * direction[i], lower[s]), upper[s])
    add_scaled(slopes, change, -length)
    return stopped >= 0
