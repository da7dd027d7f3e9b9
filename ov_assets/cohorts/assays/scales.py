"""A matrix on log2, given the scale that it was written on."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scale_evidence import ABOVE_ANY_LOG, MOST_ASSAYS, are_ratios, finite, spaced
from ov_assets.cohorts.cohort import Scale
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.preprocessing.counts import PRIOR_COUNT, log_cpm, tmm_factors
from ov_assets.project.matrix_settings import WrittenScale

_MIN_COUNTED_FEATURES = 50


def to_log2(
    matrix: pd.DataFrame, written: WrittenScale, authority: str, *, is_two_channel: bool = False, is_tpm: bool = False
) -> tuple[pd.DataFrame, Scale, list[Finding]]:
    """The matrix on log2, whether it is abundances or relative values, and the decision as a finding.

    Args:
        matrix: Samples by features, as written. Infinities become missing.
        authority: Who says that it is on the scale ``written``, as the start of a sentence.
    """
    values = finite(matrix)
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    misfits = _misfit_sentences(values, matrix.index, written)
    scale: Scale = "relative" if written == "relative" else "log2"
    if written == "counts":
        if low < 0:
            raise InputError(f"Counts cannot be negative, but one is {low:.4g}. Correct `scale` in ov.toml.")
        values, action = _log_cpm(values)
    elif written == "linear" and not is_tpm and (low > 0 or (low == 0 and _are_quantities(values))):
        some = (each := spaced(values))[each > 0]
        scale = "relative" if are_ratios(some, is_two_channel) or _are_quantities(values) else "log2"
        action = f"linear{' ratios' * (scale == 'relative')}, and were put on log2(x)"
        action += ", with 0 as missing" if low == 0 else ""
        values = np.log2(np.where(values > 0, values, np.nan) if low == 0 else values)
    elif written == "linear":
        floored = f", with {(values < 0).sum():,} negative ones taken as 0" if low < 0 else ""
        values, action = np.maximum(values, 0), f"{'TPM' if is_tpm else 'linear'}, and were put on log2(x + 1){floored}"
        np.log2(np.add(values, 1, out=values), out=values)
    else:
        action = f"{'on log2' if written == 'log2' else 'relative (log ratios or z-scores)'}, and were left alone"
    decision = f"Values run from {_shown(low)} to {_shown(high)}. {authority} {action}."
    finding = Finding("scale", "warning" if misfits else "info", " ".join([decision, *misfits]))
    return pd.DataFrame(values, index=matrix.index, columns=matrix.columns, copy=False), scale, [finding]


def _are_quantities(values: np.ndarray) -> bool:
    """Of a panel, relative to reference genes or to a calibrator, as 2^−ΔCt is. Adding 1 would erase them."""
    if values.shape[1] > MOST_ASSAYS:
        return False
    positive = values[values > 0]
    return bool(
        positive.size > 0.7 * np.isfinite(values).sum() and np.median(positive) < (1.5 if (values != 0).all() else 0.5)
    )


def _shown(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e15 else f"{value:.4g}"


def _log_cpm(counts: np.ndarray) -> tuple[np.ndarray, str]:
    """A sample without reads has no values."""
    present = np.nan_to_num(counts) if np.isnan(counts).any() else counts
    totals = present.sum(axis=1)
    has_reads = totals > 0
    if not has_reads.any():
        raise InputError("Every count is zero.")
    factors = tmm_factors(present if has_reads.all() else present[has_reads])
    sizes = np.full(len(totals), (totals[has_reads] * factors).mean())
    sizes[has_reads] = totals[has_reads] * factors
    values = log_cpm(counts, sizes)
    values[~has_reads] = np.nan
    return values, (
        f"counts, and were put on log2 CPM with a prior count of {PRIOR_COUNT:g}. Library sizes run from "
        f"{totals.min():,.0f} to {totals.max():,.0f}, and their TMM factors from {factors.min():.2f} to "
        f"{factors.max():.2f}"
    )


def without_misfits(matrix: pd.DataFrame, written: WrittenScale) -> tuple[pd.DataFrame, list[Finding]]:
    """For a scale that was decided from the values: what cannot be on it becomes missing.

    That is a whole sample on another scale, or among logs a single mistyped value.
    """
    values = finite(matrix)
    is_odd, problem = _misfits(values, written)
    if written == "relative" or not is_odd.any():  # A z-score can be any size.
        return matrix, []
    if written != "log2" and is_odd.mean() > 0.5:
        raise InputError(
            f"{is_odd.sum():,} of the {len(is_odd):,} samples {problem}: {listed(matrix.index[is_odd])}. Put all "
            "samples on one scale, or give the cohort's `scale` in ov.toml."
        )
    is_lost = np.repeat(is_odd[:, None], values.shape[1], axis=1)
    if written == "log2":
        is_far = np.abs(values) > 3 * ABOVE_ANY_LOG
        is_linear = (values > ABOVE_ANY_LOG).sum(axis=1) > max(1, values.shape[1] / 20)
        is_lost &= is_far | is_linear[:, None]
    message = f"{is_lost.sum():,} values were taken as missing, since {is_odd.sum():,} samples {problem}: "
    return matrix.mask(is_lost), [Finding("scale", "warning", f"{message}{listed(matrix.index[is_odd])}.")]


def _misfit_sentences(values: np.ndarray, samples: pd.Index, written: WrittenScale) -> list[str]:
    """Sentences on the samples that do not fit the scale."""
    odd, problem = _misfits(values, written)
    return [f"{odd.sum():,} samples {problem}: {listed(samples[odd])}."] if odd.any() else []


def _misfits(values: np.ndarray, written: WrittenScale) -> tuple[np.ndarray, str]:
    """Which samples do not fit the scale, and why."""
    highest = np.fmax.reduce(values, axis=1)
    if written in ("log2", "relative"):
        farthest = np.fmax(highest, -np.fmin.reduce(values, axis=1))
        return farthest > 3 * ABOVE_ANY_LOG, "have values too far from zero for logs"
    can_tell = np.nanmax(highest) > 1_000 and values.shape[1] >= _MIN_COUNTED_FEATURES
    is_low = (highest < ABOVE_ANY_LOG) & can_tell
    is_low[is_low] = (values[is_low] % 1 > 0).any(axis=1)  # Whole numbers are the counts of a shallow library.
    return is_low, "are so low that they seem logged already"
