"""HSIC Lasso, through low-rank factors of the kernel matrices.

A feature's centred Gaussian kernel is `F.T @ F` for a factor F of about a dozen rows, and the inner product of two
kernels is then the squared norm of `F @ G.T`. No matrix of samples by samples is ever formed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ov_assets.methods.differential.least_squares import indicators
from ov_assets.methods.preprocessing.z_scores import z_scores
from ov_assets.methods.selectors.base import OrderedSelector, first_best

# The largest error in any entry of a kernel matrix.
_KERNEL_ERROR = 1e-6
# Features are factored in blocks of about this many values, which stay in the processor's cache.
_BLOCK_VALUES = 2**14
# The path is traced on this many of the most relevant features first.
_CANDIDATES = 512
_NEGLIGIBLE = 1e-9


class HsicLasso(OrderedSelector):
    """Rank features by when they first enter a non-negative lasso of the class kernel on the features' kernels.

    The kernels are pyHSICLasso's, without its block approximation: Gaussian of width 1 on each standardised feature,
    and the normalised delta kernel on the classes. If the path ends early, the most relevant of the rest follow.

    Yamada et al. (2014), Neural Computation 26:185.

    `fit(X, y)` takes (samples, features) and the classes (samples,). `order_` then has the chosen columns, best first.

    Args:
        n_features: how many to choose.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> sorted(expression.columns[HsicLasso(n_features=5).fit(expression, is_tumour).order_])
        ['G0', 'G1', 'G2', 'G3', 'G4']
    """

    def __init__(self, n_features: int = 10) -> None:
        self.n_features = n_features

    def _rank(self, values: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        features, classes = np.ascontiguousarray(z_scores(values).T), indicators(codes).T
        target = _normalized((classes / np.sqrt(classes.sum(axis=1, keepdims=True)))[None])
        if len(features) <= _CANDIDATES:
            factors = _kernel_factors(features)
            relevance = _alignments(factors, target)[:, 0]
            entered = _trace_path(factors, relevance, count).entered
        else:
            relevance = _streamed_alignments(features, target)[:, 0]
            entered = _screened_path(features, relevance, count)
        rest = _most_relevant_first(relevance)
        return np.concatenate([entered, rest[~np.isin(rest, entered)]])[:count]


class _Path(NamedTuple):
    entered: np.ndarray
    penalties: np.ndarray
    """(knots,), falling."""
    coefficients: np.ndarray
    """(entered, knots)."""


def _most_relevant_first(relevance: np.ndarray) -> np.ndarray:
    return np.argsort(-relevance.round(10), kind="stable")


def _screened_path(features: np.ndarray, relevance: np.ndarray, count: int) -> np.ndarray:
    """The order of entry among all features, while holding the factors of only a few of them."""
    candidates = np.sort(_most_relevant_first(relevance)[:_CANDIDATES])
    while True:
        factors = _kernel_factors(features[candidates])
        path = _trace_path(factors, relevance[candidates], count)
        # Alignments and coefficients are never negative, so a feature less relevant than the penalty cannot enter.
        others = np.setdiff1d(np.flatnonzero(relevance > path.penalties[-1]), candidates)
        explained = _streamed_alignments(features[others], factors[path.entered]) @ path.coefficients
        excess = (relevance[others, None] - explained - path.penalties).max(axis=1)
        missed = np.argsort(-excess, kind="stable")[: min(_CANDIDATES, (excess > _NEGLIGIBLE).sum())]
        if not len(missed):
            return candidates[path.entered]
        candidates = np.union1d(candidates, others[missed])


def _trace_path(factors: np.ndarray, relevance: np.ndarray, count: int) -> _Path:
    """Non-negative least angle regression, until `count` features have entered or the penalty reaches zero."""
    size = len(relevance)
    entered, columns = [first_best(relevance)], np.empty((count, size))
    columns[0] = _alignments(factors, factors[entered])[:, 0]
    active, coefficients = [0], np.zeros(count)  # Both by position in `entered`.
    penalty, barred = relevance[entered[0]], np.zeros(size, dtype=bool)
    penalties, knots = [penalty], [coefficients.copy()]

    while len(entered) < count and penalty > _NEGLIGIBLE:
        members, rows = [entered[position] for position in active], columns[active]
        direction = np.linalg.solve(rows[:, members], np.ones(len(active)))
        slack = np.maximum(penalty - relevance + coefficients[active] @ rows, 0)
        closing = 1 - direction @ rows
        eligible = (closing > _NEGLIGIBLE) & ~barred
        eligible[members] = False
        to_entry = np.divide(slack, closing, out=np.full(size, np.inf), where=eligible)
        to_exit = np.divide(coefficients[active], -direction, out=np.full(len(active), np.inf), where=direction < 0)
        step = min(to_entry.min(), to_exit.min(), penalty)
        coefficients[active] += step * direction
        penalty -= step
        penalties.append(penalty)
        knots.append(coefficients.copy())

        if step == to_exit.min():
            position = active.pop(int(to_exit.argmin()))
            coefficients[position] = 0
            # Barring the leaver while the path stands still keeps ties from cycling.
            barred &= step <= _NEGLIGIBLE
            barred[entered[position]] = True
        elif penalty > _NEGLIGIBLE:
            feature = first_best(penalty + step - to_entry)
            shared = rows[:, feature]
            if 1 - shared @ np.linalg.solve(rows[:, members], shared) < _NEGLIGIBLE:
                barred[feature] = True  # It repeats what is active, and would make the system singular.
                continue
            barred &= step <= _NEGLIGIBLE
            if feature not in entered:
                columns[len(entered)] = _alignments(factors, factors[[feature]])[:, 0]
                entered.append(feature)
            active.append(entered.index(feature))
    return _Path(np.array(entered), np.array(penalties), np.array(knots).T[: len(entered)])


def _alignments(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inner products (left, right) of the kernels of two stacks of factors, each (kernels, rank, samples)."""
    samples = left.shape[2]
    products = (left.reshape(-1, samples) @ right.reshape(-1, samples).T).reshape(*left.shape[:2], *right.shape[:2])
    return np.einsum("aibj,aibj->ab", products, products)


def _streamed_alignments(features: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.vstack([np.empty((0, len(right))), *(_alignments(block, right) for block in _factor_blocks(features))])


def _kernel_factors(features: np.ndarray) -> np.ndarray:
    """The factors (features, rank, samples) of `features` (features, samples), padded with zeros to one rank."""
    blocks = list(_factor_blocks(features))
    factors, start = np.zeros((len(features), max(block.shape[1] for block in blocks), features.shape[1])), 0
    for block in blocks:
        factors[start : start + len(block), : block.shape[1]] = block
        start += len(block)
    return factors


def _factor_blocks(features: np.ndarray) -> Iterator[np.ndarray]:
    size = max(1, _BLOCK_VALUES // features.shape[1])
    for start in range(0, len(features), size):
        yield _normalized(_incomplete_cholesky(features[start : start + size]))


def _incomplete_cholesky(features: np.ndarray) -> np.ndarray:
    """Factor the Gaussian kernels of a block of features together, each pivoting on its worst-explained sample."""
    count, samples = features.shape
    each, unexplained = np.arange(count), np.ones_like(features)
    factors, rank = np.empty((count, 16, samples)), 0
    while True:
        pivots = unexplained.argmax(axis=1)
        worst = unexplained[each, pivots]
        if worst.max() <= _KERNEL_ERROR:
            return factors[:, :rank]
        if rank == factors.shape[1]:
            factors = np.concatenate([factors, np.empty_like(factors)], axis=1)
        row = np.exp(-0.5 * (features - features[each, pivots, None]) ** 2)
        row -= (factors[each, :rank, pivots][:, None] @ factors[:, :rank])[:, 0]
        # Features that are done get zeros, so that a factor does not depend on the rest of its block.
        row *= ((worst > _KERNEL_ERROR) / np.sqrt(np.maximum(worst, _KERNEL_ERROR)))[:, None]
        factors[:, rank] = row
        unexplained -= row**2
        rank += 1


def _normalized(factors: np.ndarray) -> np.ndarray:
    """Factors of the same kernels after centring, scaled so that each kernel has a norm of 1."""
    centred = factors - factors.mean(axis=2, keepdims=True)
    inner = centred @ centred.transpose(0, 2, 1)
    centred *= np.einsum("kij,kij->k", inner, inner)[:, None, None] ** -0.25
    return centred
