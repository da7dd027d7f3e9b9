"""Least squares of many genes on one design, each gene on the samples in which it was measured."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

_BLOCK_VALUES = 2**16
# The normal equations of genes with missing values are held for this many entries at a time.
_BLOCK_EQUATIONS = 2**21
# With more levels in the first factor, as matched patients give, one dense factorisation is the slower way.
_MOST_DENSE_LEVELS = 100
_MOST_DENSE_ROWS = 30
# A gene's own equations grow with the cube of the columns besides that factor, of which many cohorts give many.
_MOST_COLUMNS_BY_GENE = 8
# A column is redundant when the columns before it leave less than this share of its sum of squares.
_REDUNDANT = 1e-10
_LEAST_DETERMINANT = 1e-6
_ESTIMABLE = 1e-6


class GeneFits(NamedTuple):
    """One linear model a gene. Every array has the genes on its last axis."""

    coefficients: np.ndarray
    """(columns, genes). NaN where the columns before it explain a column, as in R's `lm.fit`."""
    variances: np.ndarray
    """(contrasts, genes), in units of the residual variance. NaN where the gene's samples cannot estimate one."""
    residual_squares: np.ndarray
    residual_df: np.ndarray
    mean: np.ndarray


def indicators(codes: np.ndarray) -> np.ndarray:
    """One 0/1 column for each distinct code, in sorted order: (samples, codes)."""
    return (codes[:, None] == np.unique(codes)).astype(float)


def gene_blocks(values: np.ndarray) -> list[slice]:
    """Runs of the columns of `values` (samples, genes), short enough for temporaries to stay in the cache."""
    size = max(64, _BLOCK_VALUES // len(values))
    return [slice(start, start + size) for start in range(0, values.shape[1], size)]


def independent_columns(design: np.ndarray) -> np.ndarray:
    """Whether each column of `design` adds something to the columns before it."""
    return ~np.isnan(_fit_of_design(design, _last_column(design)).coefficients[:, 0])


def are_estimable(design: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Whether a design of any rank determines each row of `contrasts` (contrasts, columns)."""
    return ~np.isnan(_fit_of_design(design, contrasts).variances[:, 0])


def _fit_of_design(design: np.ndarray, contrasts: np.ndarray) -> GeneFits:
    return _fit_incomplete(np.zeros((len(design), 1)), _Products.of(design), contrasts)


def _last_column(design: np.ndarray) -> np.ndarray:
    return np.eye(1, design.shape[1], design.shape[1] - 1)


def fit_genes(
    values: np.ndarray, design: np.ndarray, contrasts: np.ndarray | None = None, weights: np.ndarray | None = None
) -> GeneFits:
    """Regress each column of `values` (samples, genes) on a full-rank `design` (samples, columns).

    Values that are not finite count as missing. It is fastest when the design starts with its largest factor, one
    indicator a level.

    Args:
        contrasts: (contrasts, columns), whose variances are wanted. By default it is the last column alone.
        weights: The precision of each value, in the shape of `values`.
    """
    contrasts = _last_column(design) if contrasts is None else contrasts
    columns, disjoint, genes = design.shape[1], _disjoint_columns(design), values.shape[1]
    variances = np.empty((len(contrasts), genes))
    fits = GeneFits(np.empty((columns, genes)), variances, np.empty(genes), np.empty(genes, int), np.empty(genes))

    def keep(some: np.ndarray | slice, found: GeneFits) -> None:
        for whole, part in zip(fits, found, strict=True):
            whole[..., some] = part

    if weights is not None:
        products = _Products.of(design)
        for part in gene_blocks(values):
            keep(part, _fit_incomplete(values[:, part], products, contrasts, weights[:, part]))
        return fits
    with np.errstate(invalid="ignore"):
        is_plain = np.isfinite(values.sum(axis=0)) & (disjoint <= _MOST_DENSE_LEVELS)
    if 2 * is_plain.sum() > genes:  # Fitting the others in vain costs less than a copy without them.
        fits = _fit_complete(values, design, contrasts)
    elif is_plain.any():
        keep(is_plain, _fit_complete(values[:, is_plain], design, contrasts))
    is_left, rest = ~is_plain, columns - disjoint

    def refit(fit: Callable[[np.ndarray], GeneFits], size: int) -> None:
        others = np.flatnonzero(is_left)
        for start in range(0, len(others), size := max(1, min(size, 2 * _BLOCK_VALUES // len(design)))):
            keep(some := others[start : start + size], fit(values[:, some]))

    # An inverse would lose the digits of a covariate such as a year, and is exact enough for factors.
    if is_left.any() and rest > _MOST_COLUMNS_BY_GENE and np.isin(design, (-1, 0, 1)).all():
        refit(_Inverse.of(design, contrasts, most_gaps=2 * rest).fit, _BLOCK_EQUATIONS // (2 * rest * columns))
        is_left &= np.isnan(fits.variances[0])
    if is_left.any():
        by_gene = partial(_fit_incomplete, design=_Products.of(design), contrasts=contrasts)
        refit(by_gene, _BLOCK_EQUATIONS // max(columns * rest, 1))
    return fits


def _fit_complete(values: np.ndarray, design: np.ndarray, contrasts: np.ndarray) -> GeneFits:
    """One factorisation serves all genes. A gene with a missing value gets a mean that is not finite."""
    (samples, columns), genes = design.shape, values.shape[1]
    basis, triangle = np.linalg.qr(design)
    projector = np.vstack([basis.T, np.full(samples, 1 / samples)])
    effects, squares = np.empty((columns + 1, genes)), np.empty(genes)
    with np.errstate(invalid="ignore"):
        for part in gene_blocks(values):
            block = np.asarray(values[:, part], dtype=float)
            effects[:, part] = projector @ block
            residuals = np.matmul(basis, effects[:-1, part], out=np.empty_like(block))
            residuals -= block
            squares[part] = np.einsum("sg,sg->g", residuals, residuals)
        coefficients = (inverse := solve_triangular(triangle, np.eye(columns))) @ effects[:-1]
    variances = np.square(contrasts @ inverse).sum(axis=1, keepdims=True).repeat(genes, axis=1)
    return GeneFits(coefficients, variances, squares, np.full(genes, samples - columns), effects[-1])


def _disjoint_columns(design: np.ndarray) -> int:
    """How many leading columns share no sample."""
    return int((np.cumsum(design != 0, axis=1).max(axis=0) <= 1).sum())


class _Inverse(NamedTuple):
    """One inverse of a design's normal equations, for all genes with few missing values.

    A fit without some samples is that of all, once those are given their fitted values (Bartlett 1937). That takes one
    equation for each missing value. ``rows`` is the design, and ``influences`` each sample's weight in the
    coefficients; both end in a row of zeros, which pads the lists of missing samples.
    """

    design: csr_array
    inverse: np.ndarray
    rows: np.ndarray
    influences: np.ndarray
    contrasts: np.ndarray
    most_gaps: int

    @classmethod
    def of(cls, design: np.ndarray, contrasts: np.ndarray, most_gaps: int) -> Self:
        rows, inverse = np.pad(design, [(0, 1), (0, 0)]), np.linalg.inv(design.T @ design)
        return cls(csr_array(design), inverse, rows, rows @ inverse, contrasts, most_gaps)

    def fit(self, values: np.ndarray) -> GeneFits:
        """``variances`` are NaN for a gene with too many gaps, or with such as leave a column inestimable."""
        (samples, columns), is_gap = self.design.shape, ~np.isfinite(values := np.ascontiguousarray(values, float))
        values, counts = np.where(is_gap, 0.0, values), is_gap.sum(axis=0)
        has_few = counts <= self.most_gaps
        gene, sample = np.nonzero((is_gap & has_few).T)
        gaps = np.full((len(counts), counts[has_few].max(initial=0)), samples)
        gaps[gene, np.arange(len(gene)) - np.searchsorted(gene, gene)] = sample
        rows, influences, coefficients = self.rows[gaps], self.influences[gaps], self.inverse @ (self.design.T @ values)
        equations = np.eye(gaps.shape[1]) - rows @ influences.mT
        # No eigenvalue exceeds 1, so none is less than the determinant.
        is_solved = has_few & (np.linalg.det(equations) > _LEAST_DETERMINANT)
        equations[~is_solved] = np.eye(gaps.shape[1])
        in_contrasts = influences @ self.contrasts.T
        solved = np.linalg.solve(equations, np.concatenate([rows @ coefficients.T[..., None], in_contrasts], axis=2))
        coefficients += np.einsum("gk,gkc->cg", solved[..., 0], influences)
        of_all = np.diag(self.contrasts @ self.inverse @ self.contrasts.T)[:, None]
        variances = of_all + np.einsum("gkc,gkc->cg", solved[..., 1:], in_contrasts)
        residuals = values - self.design @ coefficients
        residuals[is_gap] = 0
        return GeneFits(
            coefficients=coefficients,
            variances=np.where(is_solved, variances, np.nan),
            residual_squares=np.einsum("sg,sg->g", residuals, residuals),
            residual_df=samples - counts - columns,
            mean=values.sum(axis=0) / np.maximum(samples - counts, 1),
        )


class _Products(NamedTuple):
    """A design's columns and their products as rows, for sums over samples. Many rows are mostly zeros, and sparse.

    The ``blocks`` are its leading columns that share no sample.
    """

    columns: Any
    block_squares: Any
    blocks_by_rest: Any
    rest_by_rest: Any

    @classmethod
    def of(cls, design: np.ndarray) -> Self:
        blocks, rest = np.vsplit(np.asarray(design.T, dtype=float), [_disjoint_columns(design)])
        columns, squares = (csr_array(it) if len(it) > _MOST_DENSE_ROWS else it for it in (design.T, blocks**2))
        return cls(columns, squares, _pairs(blocks, rest), _pairs(rest, rest))


def _pairs(left: np.ndarray, right: np.ndarray) -> Any:
    """The product of each row with each row of the other."""
    first, second = np.divmod(np.arange(len(left) * len(right)), max(len(right), 1))
    if len(first) > _MOST_DENSE_ROWS:
        return csr_array(left)[first] * csr_array(right)[second]
    return left[first] * right[second]


def _fit_incomplete(
    values: np.ndarray, design: _Products, contrasts: np.ndarray, precisions: np.ndarray | None = None
) -> GeneFits:
    """Gaussian elimination of every gene's own normal equations at once, in the order of the columns.

    Columns that share no sample stay orthogonal whatever is missing, so they are eliminated in one step. Hundreds of
    matched patients then cost little more than an intercept.
    """
    observed = np.isfinite(values := np.ascontiguousarray(values))
    values = np.where(observed, values, 0).astype(float, copy=False)
    weights = np.where(observed, 1.0 if precisions is None else np.ascontiguousarray(precisions), 0.0)
    genes, blocks = values.shape[1], design.block_squares.shape[0]
    block_inverses = _reciprocal(design.block_squares @ weights, floor=0)
    block_sums, sums = np.vsplit(design.columns @ (values if precisions is None else values * weights), [blocks])
    cross = (design.blocks_by_rest @ weights).reshape(blocks, len(sums), genes)
    gram = (design.rest_by_rest @ weights).reshape(len(sums), len(sums), genes)
    floors = _REDUNDANT * np.einsum("iig->ig", gram)
    loadings = cross * block_inverses[:, None]
    gram -= np.einsum("big,bjg->ijg", loadings, cross)
    sums = sums - np.einsum("big,bg->ig", loadings, block_sums)
    # The contrasts go through the same elimination. One that is left with a share in a vanished column is inestimable.
    shares = contrasts.T[..., None].repeat(genes, axis=2).astype(float)
    if contrasts[:, :blocks].any():
        shares[blocks:] -= np.einsum("big,cb->icg", loadings, contrasts[:, :blocks])

    rest_inverses, slopes = np.zeros_like(sums), np.zeros_like(sums)
    for i in range(len(sums)):
        rest_inverses[i] = _reciprocal(gram[i, i], floors[i])
        factors = gram[i + 1 :, i] * rest_inverses[i]
        gram[i + 1 :, i + 1 :] -= factors[:, None] * gram[i, i + 1 :]
        sums[i + 1 :] -= factors * sums[i]
        shares[blocks + i + 1 :] -= factors[:, None] * shares[blocks + i]
    for i in reversed(range(len(sums))):
        slopes[i] = (sums[i] - (gram[i, i + 1 :] * slopes[i + 1 :]).sum(axis=0)) * rest_inverses[i]
    levels = block_sums * block_inverses - np.einsum("big,ig->bg", loadings, slopes)

    coefficients, inverses = np.vstack([levels, slopes]), np.vstack([block_inverses, rest_inverses])
    residuals = values - design.columns.T @ coefficients
    estimable, counts = inverses > 0, observed.sum(axis=0)
    is_unknown = ((np.abs(shares) > _ESTIMABLE) & ~estimable[:, None]).any(axis=0)
    return GeneFits(
        coefficients=np.where(estimable, coefficients, np.nan),
        variances=np.where(is_unknown, np.nan, np.einsum("icg,icg,ig->cg", shares, shares, inverses)),
        residual_squares=np.einsum("sg,sg,sg->g", residuals, residuals, weights),
        residual_df=counts - estimable.sum(axis=0),
        mean=values.sum(axis=0) / np.where(counts > 0, counts, np.nan),
    )


def _reciprocal(pivots: np.ndarray, floor: np.ndarray | float) -> np.ndarray:
    """Zero for a pivot that vanishes, which takes its column out of the model."""
    return np.divide(1, pivots, out=np.zeros_like(pivots), where=pivots > floor)
