"""The moderated tests of one design, on the scale and with the weights that the assay needs."""

import numpy as np
import pandas as pd
from scipy.stats import trim_mean

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.methods.differential.least_squares import fit_genes
from ov_assets.methods.differential.linear_models import moderated_fit
from ov_assets.methods.differential.voom import have_enough_reads, voom_values, voom_weights
from ov_assets.studies.compare.design import ANY, BY, Design
from ov_assets.studies.compare.variables import is_number

VOOM, TREND, LIMMA, WEIGHTED = "voom", "limma-trend", "limma", ", weighted"
_LEAST_BETA = 1e-3
_MOST_UNDERSTATED = 1.1
"""Of a contrast's variance. At this ratio, 6% of p-values on noise are under 0.05."""


def linear_tests(cohort: Cohort, design: Design) -> tuple[str, dict[str, pd.DataFrame]]:
    """The name of the method, and by contrast its rows of ``differential_expression``, indexed by gene."""
    ids, method, weights = design.rows.sample_id, LIMMA, None
    if cohort.counts:
        counts, method = cohort.counts.reads.loc[ids], VOOM
        counts = counts.loc[:, have_enough_reads(np.nan_to_num(counts), _smallest_group(design))]
        if counts.shape[1] < 2 or not counts.any(axis=1).all():
            raise InputError(
                f'Cohort "{cohort.name}" has too few reads for a test: {counts.shape[1]:,} genes reach 10 in as many '
                f"samples as a group has, and {(~counts.any(axis=1)).sum():,} samples have no read of those."
            )
        (values, depths), genes = voom_values(counts.to_numpy(float)), counts.columns
        weights = voom_weights(design.averaged(values), design.averaged(depths[:, None])[:, 0], design.matrix)
    else:
        frame = tested_values(cohort, ids)
        if cohort.from_counts:  # Genes without a single read are constant, and would bend the trend.
            frame, method = frame.loc[:, frame.std() > 1e-9], TREND
        values, genes = frame.to_numpy(), frame.columns
    means = design.averaged(values)
    if (precisions := _precisions(values, means, design)) is not None:
        weights = precisions[:, None] * (np.ones_like(means) if weights is None else weights)

    names, contrasts = list(design.contrasts), np.array([each.weights for each in design.contrasts.values()])
    fit = moderated_fit(pd.DataFrame(means, columns=genes), design.matrix, contrasts, weights, method == TREND)
    tests = {name: fit.t_test(at, intervals=True) for at, name in enumerate(names)}
    tests |= {ANY: fit.f_test(list(map(names.index, design.joint)))} if design.joint else {}
    method += WEIGHTED * (precisions is not None)
    return method, {name: rows.assign(n=np.isfinite(means).sum(axis=0)) for name, rows in tests.items()}


def tested_values(cohort: Cohort, ids: pd.Series) -> pd.DataFrame:
    """Beta values vary least near 0 and 1, so methylation is tested as M values (Du et al. 2010)."""
    values = cohort.expression.loc[ids]
    if cohort.type != "methylation":
        return values
    betas = values.clip(_LEAST_BETA, 1 - _LEAST_BETA)
    return np.log2(betas / (1 - betas))


def _smallest_group(design: Design) -> float:
    """For a trend, it is as many samples as the most extreme one stands for."""
    if not is_number(values := design.rows[BY]):
        return float(values.value_counts().min())
    squares = (values - values.mean()) ** 2
    return float(1 / (1 / len(values) + squares.max() / squares.sum()))


def _precisions(values: np.ndarray, means: np.ndarray, design: Design) -> np.ndarray | None:
    """Weights of the averaged samples, if a test without them would understate the variance of a contrast.

    A mean of several samples varies less than one sample does. That matters where a small group has the single ones.
    """
    sizes = np.bincount(design.units)
    if np.ptp(sizes) == 0:
        return None
    fits, deviations = fit_genes(means, design.matrix), values - means[design.units]
    with np.errstate(divide="ignore", invalid="ignore"):
        within = np.nansum(deviations**2, axis=0) / (np.isfinite(values).sum(axis=0) - np.isfinite(means).sum(axis=0))
        shares = within / (fits.residual_squares / fits.residual_df + within * np.mean(1 - 1 / sizes))
    if not np.isfinite(shares).any():
        return None
    variances = 1 - min(trim_mean(shares[np.isfinite(shares)], 0.1), 1) * (1 - 1 / sizes)
    inverse = np.linalg.pinv(design.matrix)
    influences = np.square([each.weights @ inverse for each in design.contrasts.values()])
    assumed = np.average(variances, weights=1 - np.einsum("uc,cu->u", design.matrix, inverse))
    is_understated = influences @ variances > _MOST_UNDERSTATED * assumed * influences.sum(axis=1)
    return 1 / variances if is_understated.any() else None
