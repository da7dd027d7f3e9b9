"""Which scale a matrix was written on, where neither ov.toml nor its format says."""

import re

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.genes.abundance import are_centred
from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import AssayType, WrittenScale

ABOVE_ANY_LOG = 30
_VALUES_SEEN = 2_000_000
_QUARTILES = (0.25, 0.5, 0.75)
_FEWEST_GENES = 6
"""With fewer, a sample's total says more of these genes than of its library."""
_PANEL = 10
_MOST_READS = 200_000
"""Of a typical gene. A mass spectrometer's intensities are whole numbers too, but higher."""
_MANY_GENES = 200
"""Of so many genes, most do not change between samples, however they were chosen."""
MOST_ASSAYS = 1_000
"""In a qPCR panel."""
_NORMALISED = re.compile(
    r"(?i)(?<![a-z])(?<!non.)(?<!not.)(?<!un.)(tpm|[fr]pkm|[cr]pm|norm(ali[sz]ed|counts)?"
    r"|tmm|intensit(y|ies)|signal)s?(?![a-z])"
)
_COUNTED = re.compile(r"(?i)count|reads")


class OpenScale(InputError):
    """The values fit two scales."""

    def __init__(self, evidence: str, readings: dict[str, WrittenScale]) -> None:
        self.evidence, self.readings = evidence, readings
        lines = {meaning: line("scale", scale) for meaning, scale in readings.items()}
        super().__init__(f"{evidence} Say which in the cohort's table of ov.toml:{choices(lines)}")


def written_scale(
    matrix: pd.DataFrame, is_two_channel: bool = False, kind: AssayType | None = None, label: str = ""
) -> WrittenScale:
    """The scale of samples by features.

    Args:
        label: What the file calls its values.
    """
    values = spaced(finite(matrix))
    # Sorting is quicker than selecting quantiles, and puts what is missing last.
    some = np.sort(values, axis=None)[: np.count_nonzero(~np.isnan(values))]
    lower, median, upper = quartiles = np.quantile(some, _QUARTILES)
    if _are_ratios(some, quartiles, is_two_channel):
        return "linear"
    if _pass_any_log(some, lower, upper):
        if (negative := (some < 0).mean()) > 0.4:
            raise OpenScale(
                f"Values reach {some.max():.4g}, too high for logs, but {negative:.0%} are negative.",
                {"for intensities less a background": "linear", "for ratios or z-scores": "relative"},
            )
        is_counted = negative == 0 and kind not in ("protein", "qpcr") and not is_two_channel
        return "counts" if is_counted and _are_counts(values, some, label) else "linear"
    if some.min() >= 0 and _are_few_counts(values, some):
        return "counts"
    if some.min() >= 0 and values.shape[1] <= MOST_ASSAYS and _are_small_quantities(values, some):
        return "linear"
    # Log-CPM has negative values too, but its genes lie many units apart, whereas ratios crowd around zero.
    is_around_zero = 0.15 < (some < 0).mean() < 0.85 and (upper - lower < 3 or are_centred(pd.DataFrame(values)))
    return "relative" if abs(median) < 1.5 and (is_around_zero or is_two_channel) else "log2"


def finite(matrix: pd.DataFrame) -> np.ndarray:
    """The values, with infinities missing."""
    values = matrix.to_numpy(dtype=np.float64)
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    if np.isnan(values).all():
        raise InputError("There is no finite value.")
    return values


def spaced(values: np.ndarray) -> np.ndarray:
    """Evenly spaced features: enough for quantiles, without sorting a whole matrix."""
    some = values[:, :: 1 + values.size // _VALUES_SEEN]
    return values if np.isnan(some).all() else some


def are_ratios(some: np.ndarray, is_two_channel: bool = False) -> bool:
    """Fold changes that were never logged: all positive, and crowded around one."""
    return _are_ratios(some, np.quantile(some, _QUARTILES), is_two_channel)


def _are_ratios(some: np.ndarray, quartiles: np.ndarray, is_two_channel: bool) -> bool:
    lower, median, upper = quartiles
    is_crowded = 0.5 < median < 2 if is_two_channel else 0.8 < median < 1.25 and 0.5 < lower < 1 < upper < 2
    return bool(some.size >= 50 and some.min() > 0 and is_crowded)


def _pass_any_log(some: np.ndarray, lower: float, upper: float) -> bool:
    # Logs fill their range. A few huge values above such a body are typing mistakes, not a linear scale's long tail.
    is_compact = upper < 2 * lower
    # The logs of a mass spectrometer's intensities reach 40.
    above = (some > (50 if is_compact and lower > 15 else ABOVE_ANY_LOG)).mean()
    return bool(above > (0.01 if is_compact else 0.001))


def _are_counts(values: np.ndarray, some: np.ndarray, label: str) -> bool:
    """Whether the values still carry each sample's sequencing depth."""
    genes, positive = values.shape[1], some[some > 0]
    if genes < _FEWEST_GENES or np.median(positive) > _MOST_READS:
        return False
    # Salmon and RSEM give whole numbers to the genes that share no read. Rounding to one decimal gives a tenth.
    whole = positive == np.floor(positive)
    is_whole = whole.mean() > 0.2
    totals = np.nansum(values, axis=1)
    is_normalised = bool(_NORMALISED.search(label)) or (len(totals) > 1 and totals.max() < 1.001 * totals.min())
    if is_whole and genes >= _PANEL and (some == 0).any() and whole.all():
        return True
    # An estimated count is seldom a small part of one read, as a rare gene's FPKM is.
    if (is_normalised and not whole.all()) or ((positive < 0.5).mean() > 0.08 and not is_whole):
        return False
    is_named = bool(_COUNTED.search(label)) and not is_normalised
    if genes >= _MANY_GENES and (is_named or (is_whole and (some == 0).any())):
        return True
    if not (fold := _shared_fold_change(values)):
        return bool(genes >= _PANEL and whole.all() and (is_named or totals.max() > 1.5 * totals.min()))
    if genes >= _MANY_GENES or (genes >= _PANEL and (is_whole or is_named)):
        return True
    raise OpenScale(
        f"All {genes:,} genes rise and fall together, by a factor of {fold:.2g} between samples. That may be the "
        "depth of sequencing, or biology that these few genes share.",
        {"for counts, which are then corrected for library size": "counts", "for normalised values": "linear"},
    )


def _shared_fold_change(values: np.ndarray) -> float:
    """How far samples differ by a factor that even the steadiest genes follow, or 0. Normalised values have none."""
    # A sample that is empty, or was logged already, is no shallow library.
    with_reads = values[np.fmax.reduce(values, axis=1) > ABOVE_ANY_LOG]
    is_seen = (with_reads > 0).sum(axis=0) > 0.9 * len(with_reads)
    if len(with_reads) < 2 or is_seen.sum() < _FEWEST_GENES - 1:
        return 0.0
    logs = pd.DataFrame(np.log2(np.where(with_reads[:, is_seen] > 0, with_reads[:, is_seen], np.nan)))
    deviations = logs - logs.mean()
    factors = deviations.median(axis=1)
    before, after = (each.std().quantile(0.1) for each in (deviations, deviations.sub(factors, axis=0)))
    # The median of a few genes follows their noise, and so lowers it.
    error = 1.25 * deviations.sub(factors, axis=0).std().median() / np.sqrt(is_seen.sum())
    is_shared = factors.std() > max(0.25, 3 * error) and after < 0.8 * before
    return float(2 ** (factors.max() - factors.min())) if is_shared else 0.0


def _are_few_counts(values: np.ndarray, some: np.ndarray) -> bool:
    """Of a shallow library, or of rare genes. Logs are not whole numbers, and scores such as 0 to 3 stay lower."""
    return bool(values.shape[1] >= 50 and (some == 0).mean() > 0.2 and some.max() > 12 and (some % 1 == 0).all())


def _are_small_quantities(values: np.ndarray, some: np.ndarray) -> bool:
    """Linear values that stay within the range of logs, as 2^−ΔCt does. On logs a gene's spread ignores its level."""
    positive = some[some > 0]
    if positive.size < max(4, 0.7 * some.size):
        return False
    low, median, high = np.quantile(positive, [0.1, 0.5, 0.9])
    if median < 0.25 and high < 0.75:
        return True
    genes = pd.DataFrame(np.where(values > 0, values, np.nan))
    levels, spreads = genes.median(), genes.quantile(0.75) - genes.quantile(0.25)
    # log2(x + 1) is nearly linear below 1, so the higher genes are the ones that tell.
    is_telling = (spreads > 0) & (levels >= levels.quantile(0.4 if len(levels) >= _PANEL else 0))
    if len(genes) >= 3 and is_telling.sum() >= 3 and levels[is_telling].max() > 5 * levels[is_telling].min():
        slope = np.polyfit(np.log(levels[is_telling]), np.log(spreads[is_telling]), 1)[0]
        top = levels >= levels.quantile(0.75)
        if slope > 0.7 and (spreads / levels)[top].median() > 0.25:
            return True
    # Fold changes lie around one, with a long tail above it that their logs do not have.
    if positive.size < max(some.size, 30) or not (0.3 < median < 3 and high > 4 * low and median > low):
        return False
    return bool(high - median > 1.7 * (median - low) and 0.6 < np.log(high / median) / np.log(median / low) < 1.7)
