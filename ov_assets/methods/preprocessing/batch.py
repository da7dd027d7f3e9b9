"""Batch correction, for pictures and classifiers. Tests belong on uncorrected values, with batch in the design."""

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.methods.differential.least_squares import fit_genes, gene_blocks, indicators
from ov_assets.methods.differential.linear_models import two_group_design

# sva's stopping rule. Iterating further would move the result away from sva's.
_COMBAT_TOLERANCE = 1e-4
_COMBAT_ITERATIONS = 1000


def remove_batch_effect(
    expression: pd.DataFrame, batches: np.ndarray, is_positive: np.ndarray | None = None
) -> pd.DataFrame:
    """Subtract each batch's shift from `expression` (samples, genes), sparing the class difference if it is given.

    Ritchie et al. (2015), Nucleic Acids Research 43:e47. Equals limma's `removeBatchEffect`.

    Args:
        expression: (samples, genes), log2 values.
        batches: (samples,), the name of each one's batch.
        is_positive: (samples,), the class whose difference is spared.

    Returns:
        (samples, genes), the corrected values.

    Raises:
        InputError: batch is confounded with class.

    Example:
        >>> expression = pd.DataFrame({"PAX8": [5.0, 7.0, 8.0, 10.0]})
        >>> remove_batch_effect(expression, np.array(["a", "a", "b", "b"]))["PAX8"].round(1).tolist()
        [6.5, 8.5, 6.5, 8.5]
    """
    members = _batch_members(batches)
    if members.shape[1] == 1:
        return expression
    values = expression.to_numpy()
    contrasts = members[:, :-1] - members[:, -1:]
    design = np.column_stack([np.ones(len(values)), _protected(batches, is_positive), contrasts])
    shifts = np.nan_to_num(fit_genes(values, design).coefficients[-contrasts.shape[1] :])
    return _like(expression, _subtract_product(values, contrasts, shifts))


def combat(expression: pd.DataFrame, batches: np.ndarray, is_positive: np.ndarray | None = None) -> pd.DataFrame:
    """Even out each batch's mean and variance in `expression` (samples, genes), with estimates shrunk across genes.

    A gene that is constant in a batch is returned as it is, and a batch of one sample limits the whole correction to
    the means, both as in sva. A gene with too few values in a batch, on which sva fails, is returned as it is too.

    Johnson, Li and Rabinovic (2007), Biostatistics 8:118. Equals sva's parametric `ComBat`.

    Args:
        expression: (samples, genes), log2 values.
        batches: (samples,), the name of each one's batch.
        is_positive: (samples,), the class whose difference is spared.

    Returns:
        (samples, genes), the corrected values.

    Raises:
        InputError: batch is confounded with class, or fewer than two genes can be corrected.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> batches = np.tile([0, 1], 20)
        >>> corrected = combat(expression.add(3 * batches, axis=0), batches, is_tumour)
        >>> corrected.groupby(batches).mean().mean(axis=1).round(1).tolist()
        [9.6, 9.6]
    """
    members = _batch_members(batches)
    if members.shape[1] == 1:
        return expression
    values, sizes = expression.to_numpy(), members.sum(axis=0)
    means_only = sizes.min() == 1
    protected = _protected(batches, is_positive)
    design = np.column_stack([members, protected])
    fits = fit_genes(values, design)
    residuals = _subtract_product(values, design, fits.coefficients)
    counts, squares = _batch_squares(residuals, members)
    usable = (
        (counts.min(axis=0) >= (1 if means_only else 2))
        & (fits.residual_squares > (1e-12 * fits.mean) ** 2)
        & ~_constant_in_a_batch(values, members)
    )
    if usable.sum() < 2:
        raise InputError(
            f"ComBat needs two genes that vary within every batch, and {usable.sum()} of {len(usable):,} do. "
            "Use limma's method instead."
        )

    counts, squares = counts[:, usable], squares[:, usable]
    batch_means = fits.coefficients[: len(sizes), usable]
    grand_mean = sizes @ batch_means / len(values)
    # sva divides by n − 1 as soon as any value of any gene is missing, and by n otherwise.
    totals = counts.sum(axis=0)
    variance = squares.sum(axis=0) / (totals - (totals < len(values)).any())
    shifts = (batch_means - grand_mean) / np.sqrt(variance)

    # In each batch the result is a multiple of the residuals, plus a level, plus the class difference.
    factors, levels = np.ones((len(sizes), len(usable))), np.nan_to_num(fits.coefficients)
    for batch, shift in enumerate(shifts):
        if means_only:
            shrunk, scale = _shrink_shifts(shift, counts=1, scale=1), np.ones(1)
        else:
            shrunk, scale = _shrink_batch(shift, squares[batch] / variance, counts[batch])
        factors[batch, usable] = scale**-0.5
        levels[batch, usable] = grand_mean + (shift - shrunk) * np.sqrt(variance / scale)
    for genes in gene_blocks(values):
        block = residuals[:, genes]
        block *= np.matmul(members, factors[:, genes], out=np.empty_like(block))
        block += np.matmul(design, levels[:, genes], out=np.empty_like(block))
    residuals[:, ~usable] = values[:, ~usable]
    return _like(expression, residuals)


def combat_estimates(values: np.ndarray, batches: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ComBat as a level and an sd of each feature in each batch, which correct a new sample without its class.

    Both are (batches + 1, features), with the batches sorted. The last row is of all batches together, and also
    stands where a batch has fewer than two values. A level lies midway between the classes, whatever their mix.
    """
    members, is_known = _batch_members(batches), np.isfinite(values)
    filled, side = np.where(is_known, values, 0), is_positive - 0.5
    counts = members.T @ is_known
    means, mixes = (members.T @ each / counts.clip(1) for each in (filled, is_known * side[:, None]))
    contrast = (side[:, None] - members @ mixes) * is_known
    difference = (contrast * filled).sum(axis=0) / (contrast**2).sum(axis=0).clip(1e-12)
    squares = members.T @ ((filled - members @ means) * is_known - contrast * difference) ** 2
    means, totals = means - mixes * difference, counts.sum(axis=0).clip(1)
    grand_mean, variance = (counts * means).sum(axis=0) / totals, squares.sum(axis=0) / totals
    varies = variance > 1e-18
    deviation = np.sqrt(np.where(varies, variance, 1))
    levels, sds = (np.tile(each, (len(counts) + 1, 1)) for each in (grand_mean, deviation))
    for batch, count in enumerate(counts if len(counts) > 1 else ()):
        usable = varies & (count >= 2)
        shifts, scale = ((means[batch] - grand_mean) / deviation)[usable], np.ones(1)
        if usable.sum() > 1 and squares[batch, usable].max() > 1e-18:
            shifts, scale = _shrink_batch(shifts, squares[batch, usable] / variance[usable], count[usable])
        levels[batch, usable] += shifts * deviation[usable]
        sds[batch, usable] *= np.sqrt(scale)
    return levels, sds


def _shrink_batch(shifts: np.ndarray, squares: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior shift and variance of each standardised gene in one batch, from its sums alone."""
    shrunk, scale = shifts, squares / (counts - 1)
    # The inverse gamma prior by moments, multiplied through by `scatter`, which is zero if all variances are equal.
    typical, scatter = scale.mean(), scale.var(ddof=1)
    for _ in range(_COMBAT_ITERATIONS):
        old_shrunk, old_scale = shrunk, scale
        shrunk = _shrink_shifts(shifts, counts, scale)
        about_shrunk = squares + counts * (shifts - shrunk) ** 2
        scale = (scatter * (about_shrunk / 2 + typical) + typical**3) / (scatter * (counts / 2 + 1) + typical**2)
        with np.errstate(divide="ignore", invalid="ignore"):
            changes = np.fmax(abs(shrunk - old_shrunk) / old_shrunk, abs(scale - old_scale) / old_scale)
        if not (changes > _COMBAT_TOLERANCE).any():
            break
    return shrunk, scale


def _shrink_shifts(shifts: np.ndarray, counts: np.ndarray | int, scale: np.ndarray | int) -> np.ndarray:
    weight = shifts.var(ddof=1) * counts
    return (weight * shifts + scale * shifts.mean()) / (weight + scale)


def _batch_members(batches: np.ndarray) -> np.ndarray:
    """Indicators (samples, batches), sorted like R's factor levels: the order decides what an absent batch does."""
    return indicators(pd.factorize(np.asarray(batches), sort=True, use_na_sentinel=False)[0])


def _protected(batches: np.ndarray, is_positive: np.ndarray | None) -> np.ndarray:
    """The class as one column, checked against the batches, or no column."""
    return np.empty((len(batches), 0)) if is_positive is None else two_group_design(is_positive, batches)[:, -1:]


def _batch_squares(residuals: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of values and their sum of squares, each (batches, genes)."""
    counts = np.repeat(members.sum(axis=0)[:, None], residuals.shape[1], axis=1)
    squares = np.empty_like(counts)
    for genes in gene_blocks(residuals):
        block = residuals[:, genes] ** 2
        missing = ~np.isfinite(block)
        if missing.any():
            block[missing] = 0
            counts[:, genes] -= members.T @ missing
        squares[:, genes] = members.T @ block
    return counts, squares


def _constant_in_a_batch(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    constant = np.zeros(values.shape[1], dtype=bool)
    for rows in map(np.flatnonzero, members.T):
        if len(rows) > 1:
            suspects = np.flatnonzero(values[rows[0]] == values[rows[1]])
            constant[suspects] |= (values[np.ix_(rows, suspects)] == values[rows[0], suspects]).all(axis=0)
    return constant


def _subtract_product(values: np.ndarray, design: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """`values − design @ coefficients`, in one new array with the memory layout of `values`."""
    result = np.matmul(design, coefficients, out=np.empty_like(values, dtype=float))
    return np.subtract(values, result, out=result)


def _like(expression: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, index=expression.index, columns=expression.columns, copy=False)
