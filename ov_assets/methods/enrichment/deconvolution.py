"""The shares of cell types in bulk samples, by the published algorithm of CIBERSORT."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.methods.enrichment.svr import nu_svr
from ov_assets.methods.parallel import in_parallel

LEAST_SHARE = 0.5
"""Of the signature's genes, the share that a sample must measure."""
_NUS = (0.25, 0.5, 0.75)
_MOST_NEGATIVE = 0.15


class Deconvolution(NamedTuple):
    fractions: pd.DataFrame
    """(samples, cell types). A row sums to 1, or is NaN if the sample has too few genes or fits no cell type."""
    fits: pd.DataFrame
    """By sample: the fit's `correlation`, `rmse` and `p_value`, and the number of signature `genes` measured."""


def deconvolve(
    mixtures: pd.DataFrame, signature: pd.DataFrame, *, permutations: int = 1000, seed: int = 0
) -> Deconvolution:
    """Regress each row of `mixtures` (samples, genes) on `signature` (genes, cell types), both on a linear scale.

    Of three values of nu, the best fit is kept. Fractions are shares of the signature's cell types, not of all cells,
    and depend on no other sample: there is no quantile normalisation. The p-value is the share of random mixtures,
    drawn from all samples' values of the signature's genes, that fit as well. With no permutations it is 1.

    Newman et al. (2015), Nature Methods 12:453.

    Args:
        mixtures: (samples, genes), abundances and not logs.
        signature: (genes, cell types), each type's abundances.
        permutations: How many random mixtures give the p-values.
        seed: Of the random draws.

    Returns:
        The `fractions` (samples, cell types); and the `fits`: each sample's `correlation`, `rmse`, `p_value` and
        `genes`.

    Raises:
        InputError: the values are not abundances, a gene repeats, or under half of the signature's genes are measured.

    Example:
        >>> abundances = np.random.RandomState(0).lognormal(4, 1, (60, 2))
        >>> signature = pd.DataFrame(abundances, columns=["T", "B"]).add_prefix("G", axis=0)
        >>> mixtures = pd.DataFrame([0.7 * signature["T"] + 0.3 * signature["B"]])
        >>> deconvolve(mixtures, signature, permutations=0).fractions.round(1)
             T    B
        0  0.7  0.3
    """
    values = _signature_genes(mixtures, signature)
    reference = signature.to_numpy(dtype=float).T
    measured = np.isfinite(values)
    usable = np.flatnonzero(measured.sum(axis=1) >= _genes_needed(signature))
    if not len(usable):
        raise InputError(
            f"Only {measured.sum(axis=1).max(initial=0):,} of the signature's {len(signature):,} genes are measured, "
            f"and {_genes_needed(signature):,} are needed. The signature holds {listed(signature.index)}; "
            f"the data holds {listed(mixtures.columns)}."
        )
    if (negative := np.mean(values[measured] < 0)) > _MOST_NEGATIVE:
        raise InputError(f"{negative:.0%} of the values are negative. Give abundances on a linear scale, not logs.")

    pool = np.sort(values[usable][measured[usable]])

    def fit_sample(sample: int) -> np.ndarray:
        return _fit(reference[:, measured[sample]], values[sample, measured[sample]])

    def fit_random(number: int) -> float:
        genes, rng = measured[usable[number % len(usable)]], np.random.default_rng([seed, number])
        return float(_fit(reference[:, genes], rng.choice(pool, genes.sum(), replace=False))[-2])

    results = np.full((len(values), len(reference) + 2), np.nan)
    results[usable] = list(in_parallel(fit_sample, usable.tolist(), "sample"))
    null = list(in_parallel(fit_random, range(permutations), "random mixture"))

    correlation = results[:, -2]
    # A mixture that fits no cell type, random or not, fits worse than any other.
    as_good = permutations - np.searchsorted(np.sort(np.nan_to_num(null, nan=-2)), np.nan_to_num(correlation, nan=-2))
    fits = {
        "correlation": correlation,
        "rmse": results[:, -1],
        "p_value": (as_good + 1) / (permutations + 1),
        "genes": measured.sum(axis=1),
    }
    return Deconvolution(
        pd.DataFrame(results[:, :-2], index=mixtures.index, columns=signature.columns),
        pd.DataFrame(fits, index=mixtures.index),
    )


def gene_contributions(mixtures: pd.DataFrame, signature: pd.DataFrame, fractions: pd.DataFrame) -> pd.DataFrame:
    """(samples, the signature's genes): each gene's term in the correlation of a sample with its fit.

    A row sums to that correlation. On a linear scale, one abundant gene can supply nearly all of it.
    """
    observed = pd.DataFrame(_signature_genes(mixtures, signature), index=mixtures.index, columns=signature.index).T
    fitted = (signature @ fractions.T).where(observed.notna())
    first, second = ((each - each.mean()) / each.std() for each in (observed, fitted))
    return (first * second / (observed.count() - 1)).T


def _genes_needed(signature: pd.DataFrame) -> int:
    return max(int(np.ceil(LEAST_SHARE * len(signature))), signature.shape[1] + 2)


def _signature_genes(mixtures: pd.DataFrame, signature: pd.DataFrame) -> np.ndarray:
    """(samples, the signature's genes), NaN where not measured."""
    if not np.isfinite(signature.to_numpy(dtype=float)).all():
        raise InputError("The signature has missing values. Every gene needs a value in every cell type.")
    shared = mixtures.loc[:, mixtures.columns.isin(signature.index)]
    for genes in (signature.index, shared.columns):
        if genes.has_duplicates:
            raise InputError(f"Each gene may stand once, but {listed(genes[genes.duplicated()].unique())} repeat.")
    return shared.reindex(columns=signature.index).to_numpy(dtype=float)


def _fit(reference: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    """The fractions, then the correlation and the root mean square error. All NaN if no weight is positive."""
    best = np.full(len(reference) + 2, np.nan)
    if np.ptp(mixture) == 0 or np.ptp(reference) == 0:
        return best
    reference, mixture = _standardized(reference), _standardized(mixture)
    for nu in _NUS:
        weights = nu_svr(reference, mixture, nu)
        # Below the solver's precision, a weight is a zero that rounding has moved.
        weights[weights < 1e-8] = 0
        if weights.any():
            fractions = weights / weights.sum()
            fitted = np.einsum("c,cg->g", fractions, reference)
            rmse = np.sqrt(np.mean((fitted - mixture) ** 2))
            if not rmse >= best[-1]:
                best[:-2], best[-1] = fractions, rmse
                best[-2] = (_standardized(fitted) * mixture).sum() / (len(mixture) - 1)
    return best


def _standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std(ddof=1)
