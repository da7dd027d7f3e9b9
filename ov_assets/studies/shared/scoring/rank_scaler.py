"""Scaling within a sample, which needs no reference cohort."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.parallel import for_each_row
from ov_assets.methods.preprocessing.normalization import RankReference, lies_around_zero, sorted_percentile_ranks
from ov_assets.studies.shared.scoring.flags import NO_SCORE, Scaled

MIN_GENES = 20
"""In training."""

_ENOUGH_GENES = 200
"""Ranks among fewer genes, unless they are half of the model's, are too far from those that it learned."""
_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 513))) / 2
"""Dense at the ends, where values lie far apart."""
_FEWEST_STEPS = 200_000


@dataclass(frozen=True)
class RankScaler:
    """Each gene's rank within its sample, so that TPM, counts and their logs come out alike.

    Attributes:
        quantiles: If given, a rank is replaced by the training samples' value at that rank.
    """

    reference: RankReference
    quantiles: list[float] = field(default_factory=list)

    def with_quantiles(self, values: np.ndarray) -> Self:
        """Of the mean distribution of samples by genes."""
        curves = np.full((len(values), len(_QUANTILES)), np.nan)

        def draw(row: int) -> None:
            ordered = np.sort(values[row])
            if len(ordered := ordered[np.isfinite(ordered)]):
                curves[row] = np.interp(_QUANTILES, sorted_percentile_ranks(ordered), ordered)

        for_each_row(draw, values.shape)
        return type(self)(self.reference, np.nanmean(curves, axis=0).round(6).tolist())

    @property
    def levels(self) -> list[Iterable[float]]:
        return [] if self.reference.profile is None else [self.reference.profile]

    def scaled(self, values: pd.DataFrame, same_reference: bool = True, is_relative: bool = False) -> Scaled:
        """Scale samples by all of the model's genes, in its order.

        Args:
            same_reference: Log ratios are against the reference of those that the model learned from.
            is_relative: The values are known to be log ratios, whatever they look like.
        """
        matrix = values.to_numpy(float)
        ranks, flags = self.reference.transform(matrix)
        if self.reference.profile is None and not same_reference:
            flags = np.where([lies_around_zero(sample) for sample in matrix], "reference", "abundance")
        has_few = np.isfinite(matrix).sum(axis=1) < min(_ENOUGH_GENES, matrix.shape[1] / 2)
        flags = np.where(has_few & ~np.isin(flags, NO_SCORE), "few_genes", flags)
        flags = np.where(is_relative & np.isin(flags, ("", "unlike")), "ratios", flags)
        if self.quantiles:
            self._put_on_quantiles(ranks)
        return Scaled(pd.DataFrame(ranks, values.index, values.columns, copy=False), pd.Series(flags, values.index))

    def _put_on_quantiles(self, ranks: np.ndarray) -> None:
        # Looking a rank up is far quicker than interpolating. Among these genes it is a whole number of quarter places.
        steps = 4 * ranks.shape[1] * ceil(_FEWEST_STEPS / (4 * ranks.shape[1]))
        table = np.append(np.interp(np.arange(steps + 1) / steps, _QUANTILES, self.quantiles), np.nan)
        for row in ranks:
            row[:] = table[np.rint(np.where(np.isnan(row), -1, row * steps)).astype(int)]
