"""The inner loop of `normal_scores`. Importing this imports numba."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def interpolate(rows: np.ndarray, knots: np.ndarray, tied_scores: np.ndarray) -> None:
    """``np.interp`` in place on each row, with its own sorted knots. NaN stays.

    Args:
        tied_scores: The score of a run of equal knots, by its first and its last position.
    """
    count = knots.shape[1]
    scores, slopes = np.empty(count), np.zeros(count)
    for at in range(len(rows)):
        row, own = rows[at], knots[at]
        first = 0
        for last in range(count):
            if last == count - 1 or own[last + 1] > own[last]:
                for knot in range(first, last + 1):
                    scores[knot] = tied_scores[first, last]
                first = last + 1
        for knot in range(count - 1):
            slopes[knot] = (scores[knot + 1] - scores[knot]) / max(own[knot + 1] - own[knot], 1e-300)
        for sample in range(len(row)):
            if not np.isnan(row[sample]):
                value = min(max(row[sample], own[0]), own[-1])
                below = 0
                for knot in range(1, count):
                    below += own[knot] <= value
                row[sample] = scores[below] + slopes[below] * (value - own[below])
