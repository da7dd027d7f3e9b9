"""Grow all of a forest's classification trees in one call. Importing this imports numba.

On a small cohort scikit-learn takes longer to prepare a tree than to grow it, and holds the interpreter's lock
meanwhile. These trees are its ``DecisionTreeRegressor(max_features="sqrt")`` on indicators of the classes, node for
node: a seed draws the same features, and sums of whole numbers are exact in any order.
"""

import numpy as np
from numba import njit

_Pair = tuple[float, float]
_SAME = np.float32(1e-7)
"""Values so near each other are never parted."""


@njit(cache=True, nogil=True, error_model="numpy")
def grow(
    columns: np.ndarray,
    orders: np.ndarray,
    codes: np.ndarray,
    first: int,
    counts: np.ndarray,
    shifts: np.ndarray,
    seeds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each tree until its leaves are pure, with nodes numbered depth first and all trees end to end.

    Args:
        columns: Finite values, features by samples.
        orders: For each feature, the samples from its lowest value to its highest.
        codes: Each sample's class, from 0.
        first: The first class that has an indicator. Of two classes the second is enough, and only ties round apart.
        counts: Trees by samples: how often the tree drew the sample.
        shifts: Trees by features: what the tree sees added to the feature.

    Returns:
        Each tree's first node. For each node its feature, left child and right child, where a leaf is its own child.
        For each node its threshold, the share of the last class, and the squared error that its split removes.
    """
    width, classes, most = len(columns), 1, 0
    for code in codes:
        classes = max(classes, code + 1)
    for count in counts.flat:
        most += 2 * (count > 0)
    roots, links, numbers = np.zeros(len(seeds), np.int64), np.zeros((most, 3), np.int64), np.zeros((most, 3))
    rows, waiting = np.zeros(len(codes), np.int64), np.zeros((len(codes) + 1, 5), np.int64)
    features, constants, seen = np.zeros(width, np.int64), np.zeros(width, np.int64), np.zeros(len(codes), np.float32)
    totals, below, node, owners = np.zeros(classes), np.zeros(classes), 0, np.full(len(codes), -1)
    for tree in range(len(seeds)):
        state, drawn, size, roots[tree] = seeds[tree], counts[tree], 0, node
        for row in range(len(codes)):
            rows[size] = row
            size += drawn[row] > 0
        for feature in range(width):
            features[feature] = feature
        # A node's rows are a range. It inherits its parent's constant features, which stand first in `features`.
        depth = _pushed(waiting, 0, 0, size, 0, node, 1)
        while depth:
            depth -= 1
            start, end, inherited, parent, side = waiting[depth]
            links[parent, side] = links[node, 1] = links[node, 2] = node
            own = rows[start:end]
            weight, squares = _counted(totals, codes, drawn, own, first)
            is_pure = totals[codes[own[0]]] == weight
            for row in own:
                owners[row] = node
            numbers[node, 1] = totals[-1] / weight
            best, cut, tries, passed, known, untried = -1.0, start, 0, 0, inherited, width
            while not is_pure and untried > known:
                if tries >= max(int(width**0.5), 1) and untried < width:
                    break
                state, tries, found = _next(state), tries + 1, known - inherited
                at = passed + (state & 0x7FFFFFFF) % (untried - found - passed)
                if at < inherited:
                    features[passed], features[at] = features[at], features[passed]
                    passed += 1
                    continue
                feature = features[at + found]
                _sort(own, seen, columns[feature], shifts[tree, feature], orders[feature], owners)
                if seen[end - start - 1] <= seen[0] + _SAME:
                    place, known = known, known + 1
                else:
                    place = untried = untried - 1
                    purity, left = _best_cut(own, seen, codes, drawn, totals, below, first, weight, squares)
                    if purity > best:
                        best, cut, links[node, 0] = purity, start + left, feature
                        numbers[node, 0] = seen[left - 1] / 2.0 + seen[left] / 2.0
                features[at + found], features[place] = features[place], feature
            for at in range(known):
                features[at] = constants[at] = constants[at] if at < inherited else features[at]
            if cut > start:
                numbers[node, 2], feature = best - squares / weight, links[node, 0]
                _sort(own, seen, columns[feature], shifts[tree, feature], orders[feature], owners)
                depth = _pushed(waiting, _pushed(waiting, depth, cut, end, known, node, 2), start, cut, known, node, 1)
            node += 1
    return roots, links[:node], numbers[:node]


@njit(inline="always")
def _pushed(waiting: np.ndarray, depth: int, start: int, end: int, constants: int, parent: int, side: int) -> int:
    waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = start, end, constants
    waiting[depth, 3], waiting[depth, 4] = parent, side
    return depth + 1


@njit(inline="always")
def _next(state: int) -> int:
    """Marsaglia's xorshift generator, of 32 bits."""
    state = max(state, 1)
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF


@njit(inline="always")
def _counted(totals: np.ndarray, codes: np.ndarray, drawn: np.ndarray, rows: np.ndarray, first: int) -> _Pair:
    """Fill in the size of each class. Returns their sum, and the sum of their squares from the ``first`` on."""
    weight = squares = 0.0
    for code in range(len(totals)):
        totals[code] = 0
    for row in rows:
        totals[codes[row]] += drawn[row]
    for code in range(len(totals)):
        weight, squares = weight + totals[code], squares + (code >= first) * totals[code] * totals[code]
    return weight, squares


@njit(error_model="numpy")
def _sort(
    rows: np.ndarray, seen: np.ndarray, column: np.ndarray, shift: float, order: np.ndarray, owners: np.ndarray
) -> None:
    """Order a node's rows by their values, which go into ``seen``. Many are picked from the whole cohort's order."""
    if len(rows) * len(rows) > 2 * len(order):
        node, at, found = owners[rows[0]], 0, 0
        while found < len(rows):
            rows[found] = order[at]
            at, found = at + 1, found + (owners[order[at]] == node)
    for at in range(len(rows)):
        value, row = np.float32(column[rows[at]] + shift), rows[at]
        while at and seen[at - 1] > value:
            seen[at], rows[at] = seen[at - 1], rows[at - 1]
            at -= 1
        seen[at], rows[at] = value, row


@njit(error_model="numpy")
def _best_cut(
    rows: np.ndarray,
    seen: np.ndarray,
    codes: np.ndarray,
    drawn: np.ndarray,
    totals: np.ndarray,
    below: np.ndarray,
    first: int,
    right: float,
    right_squares: float,
) -> tuple[float, int]:
    """The largest sum, over both sides, of the squared class sizes over the side's size; and the rows to its left."""
    best, cut, left, left_squares = -1.0, 0, 0.0, 0.0
    for code in range(len(below)):
        below[code] = 0
    for at in range(1, len(rows)):
        code, count = codes[rows[at - 1]], drawn[rows[at - 1]]
        left_squares += (code >= first) * count * (2 * below[code] + count)
        right_squares -= (code >= first) * count * (2 * (totals[code] - below[code]) - count)
        below[code], left, right = below[code] + count, left + count, right - count
        purity = left_squares / left + right_squares / right
        if purity > best and seen[at] > seen[at - 1] + _SAME:
            best, cut = purity, at
    return best, cut
