"""What a panel is learned from: each gene's rank within its sample, free of batch shifts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.linear_rule import LinearRule
from ov_assets.methods.differential.least_squares import gene_blocks
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.preprocessing.batch import combat, remove_batch_effect
from ov_assets.methods.preprocessing.normalization import RankReference
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.shared.samples import labels_of


def without_batches(values: pd.DataFrame, labels: Labels, settings: DiagnosticSettings) -> pd.DataFrame:
    """By the study's method. ComBat pools its estimates over genes, so it needs several."""
    correct = combat if settings.batch_correction == "combat" and values.shape[1] > 1 else remove_batch_effect
    return correct(values, labels.strata, labels.is_positive)


def _rows(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Without a copy where all are kept: that of a large cohort takes half a gigabyte, in each fold."""
    return values if mask.all() else values[mask]


@dataclass(frozen=True)
class RankedSamples:
    """Training samples of the strata that hold both classes.

    Attributes:
        ranks: Samples by genes, as a new sample's would be: not corrected.
        is_relative: Whether a sample came as log ratios.
    """

    reference: RankReference
    ranks: pd.DataFrame
    labels: Labels
    is_relative: np.ndarray
    settings: DiagnosticSettings

    @classmethod
    def fit(cls, expression: pd.DataFrame, samples: pd.DataFrame, settings: DiagnosticSettings) -> Self:
        comparable = labels_of(samples).is_comparable
        values, labels = _rows(expression.to_numpy(), comparable), labels_of(samples[comparable])
        is_relative = samples.is_relative.to_numpy()[comparable]
        abundant = ~is_relative
        reference = RankReference.fit(
            _rows(values, abundant), labels.balanced_weights[abundant], labels.strata[abundant]
        )
        ranks = pd.DataFrame(reference.transform(values)[0], columns=expression.columns, copy=False)
        return cls(reference, ranks, labels, is_relative, settings)

    def subset(self, rows: np.ndarray | slice, genes: list[str]) -> Self:
        """Some genes of some samples, less the samples whose stratum is then left with one class."""
        selected = np.arange(len(self.labels))[rows]
        selected = selected[self.labels[selected].is_comparable]
        values = self.ranks.to_numpy()[np.ix_(selected, self.ranks.columns.get_indexer(genes))]
        ranks = pd.DataFrame(values, columns=genes, copy=False)
        return type(self)(self.reference, ranks, self.labels[selected], self.is_relative[selected], self.settings)

    @cached_property
    def corrected(self) -> np.ndarray:
        """Ranks without batch shifts, at the mean level of the abundances, where a new sample is expected."""
        corrected = without_batches(self.ranks, self.labels, self.settings)
        if corrected is self.ranks:
            return self.ranks.to_numpy()
        weights = self.labels.balanced_weights * (self.is_relative.all() | ~self.is_relative)
        ranks, corrected = self.ranks.to_numpy(), corrected.to_numpy()
        corrected.flags.writeable = True  # Nothing else holds it, and a copy would be the fold's fourth.
        for genes in gene_blocks(ranks):
            corrected[:, genes] += weights @ np.nan_to_num(ranks[:, genes] - corrected[:, genes]) / weights.sum()
        return corrected

    @cached_property
    def rule(self) -> LinearRule:
        return LinearRule.fit(self.corrected, self.labels)

    def filled(self, genes: list[str] | pd.Index) -> np.ndarray:
        """`corrected`, with a missing value midway between the classes. Rounding hides the processor's last digits."""
        values = self.corrected[:, columns := self.ranks.columns.get_indexer(genes)]
        return np.where(np.isnan(values), self.rule.midpoint[columns], values).round(9)
