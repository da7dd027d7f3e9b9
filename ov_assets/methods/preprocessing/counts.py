"""RNA-seq counts on a log scale, as edgeR's `calcNormFactors` and `cpm` put them."""

import numpy as np

PRIOR_COUNT = 2.0
_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def tmm_factors(counts: np.ndarray) -> np.ndarray:
    """The factor of each library size in `counts` (samples, genes), by the trimmed mean of M values.

    Every sample needs a read. Robinson and Oshlack (2010), Genome Biology 11:R25.
    """
    totals, seen = counts.sum(axis=1), counts.any(axis=0)
    quartiles = np.array([np.quantile(sample[seen], 0.75) for sample in counts]) / totals
    if np.median(quartiles) > 0:
        reference = np.abs(quartiles - quartiles.mean()).argmin()
    else:
        reference = np.argmax([np.sqrt(sample).sum() for sample in counts])
    logs = np.array([_log_factor(sample, counts[reference]) for sample in counts])
    return 2 ** (logs - logs.mean())


def log_cpm(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """log2 counts per million. The prior count grows with the library size, so a zero is the same in every sample."""
    prior = (PRIOR_COUNT * sizes / sizes.mean())[:, None]
    values = counts + prior
    values *= 1e6 / (sizes[:, None] + 2 * prior)
    return np.log2(values, out=values)


def _log_factor(sample: np.ndarray, reference: np.ndarray) -> float:
    totals, both = (sample.sum(), reference.sum()), (sample > 0) & (reference > 0)
    if not both.any():
        return 0.0
    own, other = sample[both] / totals[0], reference[both] / totals[1]
    ratios = np.log2(own / other)
    selected = _untrimmed(ratios, _RATIO_TRIM) & _untrimmed((np.log2(own) + np.log2(other)) / 2, _ABUNDANCE_TRIM)
    if np.abs(ratios).max() < 1e-6 or not selected.any():
        return 0.0
    variances = (1 - own) / sample[both] + (1 - other) / reference[both]
    return float(np.average(ratios[selected], weights=1 / variances[selected]))


def _untrimmed(values: np.ndarray, trim: float) -> np.ndarray:
    """Which values have a mid-rank within the cuts. Only the two values at the cuts need ranking."""
    cut = int(len(values) * trim)
    low, high = np.partition(values, [cut, -cut - 1])[[cut, -cut - 1]]
    selected = (values > low) & (values < high)
    for edge in (low, high):
        tied = values == edge
        if cut + 1 <= (values < edge).sum() + (tied.sum() + 1) / 2 <= len(values) - cut:
            selected |= tied
    return selected
