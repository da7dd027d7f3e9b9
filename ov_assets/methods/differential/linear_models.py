"""Differential expression by linear models: moderated t- and F-tests, and the design for two classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ov_assets.errors import InputError, listed
from ov_assets.methods.differential.least_squares import fit_genes, independent_columns, indicators


def two_group_design(
    is_positive: np.ndarray, batches: np.ndarray | None = None, patients: np.ndarray | None = None
) -> np.ndarray:
    """A full-rank design (samples, columns) whose last column is the class.

    Each patient with samples in both classes gets a level of their own, and all other samples share one. Batches
    that add nothing to those levels are dropped.

    Args:
        is_positive: (samples,), true for the positive class.
        batches: (samples,), the name of each one's batch.
        patients: (samples,), the name of each one's patient.

    Raises:
        InputError: a class has no sample, or cannot be told from the batches.

    Example:
        >>> two_group_design([False, True, False, True], batches=["a", "a", "b", "b"])
        array([[1., 0., 0.],
               [1., 0., 1.],
               [1., 1., 0.],
               [1., 1., 1.]])
    """
    is_positive = np.asarray(is_positive, dtype=bool)
    if is_positive.all() or not is_positive.any():
        raise InputError(f"Two classes are needed, but the samples are {_class_counts(is_positive)}.")
    blocks = np.full(len(is_positive), -1) if patients is None else matched_blocks(patients, is_positive)
    labels = np.zeros(len(is_positive)) if batches is None else np.asarray(batches)
    batch_codes, batch_names = pd.factorize(labels, use_na_sentinel=False)

    design = np.column_stack([indicators(blocks), indicators(batch_codes)[:, 1:], is_positive])
    independent = independent_columns(design)
    if not independent[-1]:
        counts = [f"{name} ({_class_counts(is_positive[batch_codes == i])})" for i, name in enumerate(batch_names)]
        within = " within the matched patients" if (blocks >= 0).any() else ""
        raise InputError(
            f"Batch is confounded with class{within}: {listed(counts, limit=30)}. A difference between the classes "
            "cannot be told from one between the batches. Add a cohort or batch that holds both classes."
        )
    return design[:, independent]


def matched_blocks(patients: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """A code for each patient with samples in several conditions, and -1 for all other samples."""
    codes, _ = pd.factorize(np.asarray(patients))
    first = conditions[np.unique(codes, return_index=True)[1]][np.unique(codes, return_inverse=True)[1]]
    return np.where(np.isin(codes, codes[conditions != first]), codes, -1)


def _class_counts(is_positive: np.ndarray) -> str:
    return f"{is_positive.sum()} positive, {(~is_positive).sum()} negative"


@dataclass(frozen=True)
class ModeratedFit:
    """Contrasts of each gene's linear model, with its variance shrunk towards that of all genes.

    Attributes:
        estimates: (contrasts, genes), as are the standard ``errors``. Both are NaN where there is no estimate.
        df: Each gene's degrees of freedom, with the prior's.
        design: And ``contrasts``, as they were given.
    """

    genes: pd.Index
    estimates: np.ndarray
    errors: np.ndarray
    df: np.ndarray
    pooled_df: int
    mean: np.ndarray
    design: np.ndarray
    contrasts: np.ndarray

    def t_test(self, contrast: int = 0, intervals: bool = False) -> pd.DataFrame:
        """`log2_fc`, `t`, `p_value`, `fdr` and `mean` by gene, and with `intervals` also `se`, `ci_low`, `ci_high`."""
        log2_fc, se, df = self.estimates[contrast], self.errors[contrast], np.minimum(self.df, self.pooled_df)
        columns = {"log2_fc": log2_fc, "t": log2_fc / se}
        tests = self._table(columns, 2 * special.stdtr(df, -np.abs(columns["t"])))
        if not intervals:
            return tests
        distinct, at = np.unique(df, return_inverse=True)
        margin = se * special.stdtrit(distinct, 0.975)[at]
        return tests.assign(se=se, ci_low=log2_fc - margin, ci_high=log2_fc + margin)

    def f_test(self, contrasts: Sequence[int]) -> pd.DataFrame:
        """`f`, `p_value`, `fdr` and `mean` by gene: whether any of some independent contrasts differs from zero.

        As in limma, the t statistics are taken to correlate as they would without weights or missing values.
        """
        chosen, count = list(contrasts), len(contrasts)
        roots = np.linalg.solve(np.linalg.qr(self.design).R.T, self.contrasts[chosen].T)
        roots /= np.linalg.norm(roots, axis=0)
        t = self.estimates[chosen] / self.errors[chosen]
        f = (t * (np.linalg.inv(roots.T @ roots) @ t)).sum(axis=0) / count
        is_limit = np.isinf(self.df).all()
        return self._table({"f": f}, special.chdtrc(count, count * f) if is_limit else special.fdtrc(count, self.df, f))

    def _table(self, columns: dict[str, np.ndarray], p_value: np.ndarray) -> pd.DataFrame:
        columns = columns | {"p_value": p_value, "fdr": benjamini_hochberg(p_value), "mean": self.mean}
        return pd.DataFrame(columns, index=self.genes.rename("gene"))


def moderated_fit(
    expression: pd.DataFrame,
    design: np.ndarray,
    contrasts: np.ndarray,
    weights: np.ndarray | None = None,
    trend: bool = False,
) -> ModeratedFit:
    """Fit a full-rank `design` (samples, columns) to each gene of `expression` (samples, genes).

    A gene is fitted on the samples that measure it, and has no estimate of a contrast that those cannot give.

    Smyth (2004), Statistical Applications in Genetics and Molecular Biology 3:3. Equals limma's `lmFit` and `eBayes`.
    Each contrast is exact, as if it were a column of the design; `contrasts.fit` approximates it where there are
    weights or missing values.

    Args:
        expression: (samples, genes), log2 values.
        design: (samples, columns), of full rank, such as `two_group_design` gives.
        contrasts: (contrasts, columns).
        weights: (samples, genes), the precision of each value, such as `voom_weights` gives.
        trend: Let the prior variance follow each gene's mean, as log counts need: `eBayes(trend = TRUE)`.

    Returns:
        A fit whose `t_test(contrast)` and `f_test(contrasts)` have a row for each gene. Both take positions of
        contrasts.

    Raises:
        InputError: no gene has more values than the design has columns.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> fit = moderated_fit(expression, np.column_stack([~is_tumour, is_tumour]), np.array([[-1, 1]]))
        >>> fit.t_test(intervals=True).loc["G0", ["log2_fc", "ci_low", "ci_high"]].round(1).tolist()
        [2.0, 1.4, 2.6]
    """
    design, contrasts = np.asarray(design, dtype=float), np.atleast_2d(contrasts).astype(float)
    if not independent_columns(design).all():
        raise ValueError("The design has redundant columns. Build it with two_group_design.")
    fits = fit_genes(expression.to_numpy(), design, contrasts, weights)
    df = fits.residual_df
    if not df.any():
        raise InputError(
            f"No gene has a variance to test against: {len(design)} samples leave no degrees of freedom after "
            f"{design.shape[1]} terms for class, batches and matched patients. Add samples."
        )
    variances = fits.residual_squares / np.maximum(df, 1)
    # Rounding leaves a constant gene a tiny variance, which would set the prior where most genes are constant.
    variances[variances < (1e-13 * fits.mean) ** 2] = 0
    prior_variance, prior_df = _variance_prior(variances, df, fits.mean if trend else None)

    with np.errstate(divide="ignore", invalid="ignore"):
        moderated = prior_variance + (variances - prior_variance) * df / (df + prior_df)
        errors = np.sqrt(fits.variances * np.where(moderated > 0, moderated, np.nan))
    used = contrasts.any(axis=0)
    estimates = contrasts[:, used] @ np.nan_to_num(fits.coefficients[used])
    estimates[np.isnan(fits.variances)] = np.nan
    return ModeratedFit(expression.columns, estimates, errors, df + prior_df, df.sum(), fits.mean, design, contrasts)


def moderated_t(expression: pd.DataFrame, design: np.ndarray, trend: bool = False) -> pd.DataFrame:
    """The `moderated_fit` of the design's last column.

    Returns `log2_fc`, `t`, `p_value`, `fdr` and `mean`, indexed by gene in the order given. Where a gene's samples
    cannot estimate that column, all but its `mean` is NaN.

    Args:
        expression: (samples, genes), log2 values.
        design: (samples, columns), of full rank, such as `two_group_design` gives.
        trend: Let the prior variance follow each gene's mean, as log counts need.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> tests = moderated_t(expression, np.column_stack([np.ones(40), is_tumour]))
        >>> tests.index[tests.fdr < 0.01].tolist()
        ['G0', 'G1', 'G2', 'G3', 'G4']
    """
    return moderated_fit(expression, design, np.eye(np.shape(design)[1])[-1], trend=trend).t_test()


def _variance_prior(
    variances: np.ndarray, df: np.ndarray, means: np.ndarray | None
) -> tuple[float | np.ndarray, float]:
    """The scale and degrees of freedom of the scaled F distribution that matches the log variances' moments.

    With `means`, the scale is a curve over them, and there is one for each gene.
    """
    fitted = df > 0
    variances, df = variances[fitted], df[fitted]
    if len(variances) == 1:
        return variances[0], 0.0
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    genes_with_df = np.bincount(df)[1:]
    halves = np.arange(1, df.max() + 1) / 2
    logs = np.log(variances) - (special.digamma(halves) - np.log(halves))[df - 1]
    basis = None if means is None else _natural_spline(means, means[fitted])
    if basis is None:
        mean_log, scatter = logs.mean(), logs.var(ddof=1)
    else:
        coefficients, _, rank, _ = np.linalg.lstsq(basis[fitted], logs)
        mean_log = basis @ coefficients
        scatter = np.square(logs - mean_log[fitted]).sum() / (len(logs) - rank)
    excess = scatter - np.average(special.polygamma(1, halves), weights=genes_with_df)
    if excess <= 0:
        return variances.mean() if basis is None else np.exp(mean_log), np.inf
    half = _inverse_trigamma(excess)
    return np.exp(mean_log + special.digamma(half) - np.log(half)), 2 * half


def _natural_spline(points: np.ndarray, observed: np.ndarray) -> np.ndarray | None:
    """A basis of cubic splines that run straight beyond knots at quantiles of `observed`. None if it has no curve."""
    size = min(1 + sum(len(observed) >= needed for needed in (3, 6, 30)), len(np.unique(observed)))
    if size < 2:
        return None
    knots = np.unique(np.quantile(observed, np.linspace(0, 1, size)))
    cubes = np.maximum(points[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(points)), points, bends[:, :-1] - bends[:, -1:]])


def _inverse_trigamma(value: float) -> float:
    """Newton's method on 1 / trigamma, which is nearly linear and converges from above (Smyth 2004, appendix)."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma = special.polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, root)
        root += step
        if -step < 1e-10 * root:
            break
    return float(root)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """False discovery rates, in the order given. NaN stays NaN and does not count as a test."""
    tests = int((~np.isnan(p_values)).sum())
    descending = np.argsort(p_values)[:tests][::-1]
    rates = np.full(len(p_values), np.nan)
    rates[descending] = np.minimum.accumulate(p_values[descending] * tests / np.arange(tests, 0, -1))
    return rates
