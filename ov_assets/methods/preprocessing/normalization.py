"""Ranks and quantiles within a sample, which carry between platforms and do not depend on who else is in a file."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ov_assets.methods.arrays import Array
from ov_assets.methods.differential.least_squares import gene_blocks
from ov_assets.methods.parallel import for_each_row

# Rank correlations of a sample with a profile of abundances. In real cohorts those of log2 values on another platform
# are 0.1 to 0.7. Those of log ratios and z-scores reach 0.45 by chance, so a centred sample must agree more.
AGREEMENT = 0.1
AGREEMENT_IF_CENTRED = 0.55
_AGREEMENT_IF_WIDE = 0.3
_NEGATIVE_SHARE = 0.15
_WIDE = 2.0
"""An interquartile range that -ΔCt and log CPM exceed, and log ratios and z-scores do not."""
_BEYOND_CHANCE = 2.5
"""Standard errors of a rank correlation."""


def percentile_ranks(values: np.ndarray) -> np.ndarray:
    """Mid-ranks of a vector without missing values, scaled to lie between 0 and 1."""
    order, ranks = np.argsort(values), np.empty(len(values))
    ranks[order] = sorted_percentile_ranks(values[order])
    return ranks


def sorted_percentile_ranks(ordered: np.ndarray) -> np.ndarray:
    """`percentile_ranks` of ascending values."""
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))
    sizes = np.diff(ends, prepend=0)
    return np.repeat(ends - sizes / 2, sizes) / len(ordered)


def mean_quantiles(values: np.ndarray) -> np.ndarray:
    """The mean distribution of the rows of ``values`` (samples, genes), as one sorted value for each gene.

    Args:
        values: (samples, genes), NaN where missing.

    Returns:
        (genes,).

    Example:
        >>> mean_quantiles(np.array([[1.0, 3.0, 2.0], [7.0, 5.0, 3.0]]))
        array([2. , 3.5, 5. ])
    """
    places = np.linspace(0, 1, values.shape[1])
    rows = (np.sort(sample[np.isfinite(sample)]) for sample in values)
    return np.mean([np.interp(places, np.linspace(0, 1, len(row)), row) for row in rows if len(row)], axis=0)


def quantile_normalized(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Each row by itself, given the distribution ``quantiles``. Ties and gaps are treated as limma treats them.

    Args:
        values: (samples, genes), NaN where missing.
        quantiles: Sorted values, such as the `mean_quantiles` of the training samples.

    Returns:
        (samples, genes).

    Example:
        >>> quantile_normalized(np.array([[10.0, 30.0, 20.0]]), np.array([2.0, 3.5, 5.0]))
        array([[2. , 5. , 3.5]])
    """
    result, steps = np.full(values.shape, np.nan), np.diff(quantiles, append=quantiles[-1])
    for sample, row in zip(values, result, strict=True):
        if (count := (measured := np.isfinite(sample)).sum()) > 1:
            places = (percentile_ranks(sample[measured]) * count - 0.5) * (len(quantiles) - 1) / (count - 1)
            below = places.astype(int)
            row[measured] = quantiles[below] + (places - below) * steps[below]
    return result


def lies_around_zero(sample: np.ndarray) -> bool:
    """As log ratios and z-scores do, and abundances seldom."""
    return bool((sample < 0).sum() >= _NEGATIVE_SHARE * np.isfinite(sample).sum())


def _lies_around_one(sample: np.ndarray) -> bool:
    """As unlogged ratios do. Sequencing's values can have their median there too, but spread wider or have a floor."""
    return bool(0.5 < np.median(sample) < 2.5 and not _is_wide(sample) and (sample == sample.min()).mean() < 0.02)


def _is_wide(sample: np.ndarray) -> bool:
    return bool(np.ptp(np.quantile(sample, [0.25, 0.75])) > _WIDE)


def directions(values: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """For each row of ``values``: 1 if it clearly orders the genes as ``profile`` does, -1 if in reverse, else 0."""
    found = np.zeros(len(values))
    least = _least_agreement(profile) if len(profile) else 0.0
    for row, sample in enumerate(values):
        if (measured := np.isfinite(sample)).any():
            own = sample[measured]
            agreement = _agreement(percentile_ranks(own), percentile_ranks(profile[measured]))
            found[row] = _direction(own, agreement) * (abs(agreement) > least)
    return found


def _direction(sample: np.ndarray, agreement: float) -> float:
    least = max(_least_agreement(sample), _BEYOND_CHANCE / np.sqrt(len(sample)))
    return float(np.sign(agreement) * (abs(agreement) > least))


def _least_agreement(values: np.ndarray) -> float:
    """Of a sample or a profile, since log ratios on either side agree by chance."""
    if lies_around_zero(values) or _lies_around_one(values):
        return _AGREEMENT_IF_WIDE if _is_wide(values) else AGREEMENT_IF_CENTRED
    return AGREEMENT


def _spread(deviations: np.ndarray) -> float:
    return float(np.mean(np.abs(deviations - np.median(deviations))))


def _agreement(ranks: np.ndarray, expected: np.ndarray) -> float:
    ranks, expected = ranks - ranks.mean(), expected - expected.mean()
    scale = np.sqrt((ranks @ ranks) * (expected @ expected))
    return float(ranks @ expected / scale) if scale > 0 else 0.0


@dataclass(frozen=True)
class RankReference:
    """What ranking a new sample needs to know of the training data.

    Attributes:
        profile: Typical log2 abundance of each gene, midway between the classes; None if training had only ratios.
        spread: Mean absolute distance of a training sample from its batch's profile.
        is_distinct: Whether genes differ enough in abundance for a sample to be recognised by their order.
    """

    profile: Array | None
    spread: float = 1.0
    is_distinct: bool = False

    @classmethod
    def fit(cls, abundances: np.ndarray, weights: np.ndarray, batches: np.ndarray) -> Self:
        """Learn from log2 ``abundances`` (samples, genes), which may have no rows."""
        if not len(abundances):
            return cls(None)
        profile = _weighted_mean(abundances, weights, np.arange(len(weights))).round(6)
        expected = percentile_ranks(profile)
        spreads, agreements = [], []
        for batch in np.unique(batches):
            inside = batches == batch
            batch_mean = _weighted_mean(abundances, weights, np.flatnonzero(inside))
            for sample in abundances[np.flatnonzero(inside)[:20]]:
                measured = np.isfinite(sample)
                spreads.append(_spread((sample - batch_mean)[measured]))
                agreements.append(_agreement(percentile_ranks(sample[measured]), expected[measured]))
        return cls(profile, round(float(np.median(spreads)), 6), bool(np.median(agreements) > AGREEMENT_IF_CENTRED))

    def transform(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rank each row of ``values`` (samples, genes) by itself. Any increasing transform of abundances will do.

        A sample that measures only some genes is spread over the places that those genes hold in the profile. A
        sample of log ratios is first added to the profile: that keeps the order of such samples, but not their level,
        since their reference is unknown.

        Returns:
            Ranks between 0 and 1, NaN where not measured; and for a sample that does not hold abundances like the
            profile's, whether it holds ``ratios``, is ``reversed`` or is merely ``unlike`` them.
        """
        ranks = np.full(values.shape, np.nan)
        flags = np.full(len(values), "", dtype=object)
        places = None if self.profile is None else percentile_ranks(self.profile)
        order = None if places is None else np.argsort(places)

        def rank(row: int) -> None:
            measured = np.isfinite(sample := np.ascontiguousarray(values[row]))
            if not measured.any():
                return
            sample = sample[measured]
            own = percentile_ranks(sample)
            if self.profile is not None and places is not None and order is not None:
                flags[row] = self._flag(sample, _agreement(own, places[measured]))
                if flags[row] and (spread := _spread(sample)) > 0:
                    own = percentile_ranks(self.profile[measured] + sample * (self.spread / spread))
                if not measured.all():
                    # A mid-rank is whole, or lies halfway between two.
                    held, twice = places[order[measured[order]]], np.rint(2 * len(own) * own).astype(int) - 1
                    own = (held[twice // 2] + held[(twice + 1) // 2]) / 2
            ranks[row, measured] = own

        for_each_row(rank, values.shape)
        return ranks, flags.astype(str)

    def _flag(self, sample: np.ndarray, agreement: float) -> str:
        if not self.is_distinct:
            return "ratios" * lies_around_zero(sample)
        if agreement < 0 and _direction(sample, agreement):
            return "reversed"
        if lies_around_zero(sample):
            return "ratios" * (agreement < AGREEMENT_IF_CENTRED)
        if agreement < _AGREEMENT_IF_WIDE and _lies_around_one(sample):
            return "ratios"
        return "unlike" * (agreement < AGREEMENT)


def _weighted_mean(values: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Column means of some rows that skip missing values. A column with none takes the median of the others."""
    sums, total = np.empty((2, values.shape[1]))
    for genes in gene_blocks(values):
        measured = np.isfinite(block := values[rows, genes])
        sums[genes], total[genes] = weights[rows] @ np.where(measured, block, 0.0), weights[rows] @ measured
    means = np.divide(sums, total, out=np.full(len(total), np.nan), where=total > 0)
    return np.where(total > 0, means, np.nanmedian(means))
