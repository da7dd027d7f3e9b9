"""A reference cohort as a model remembers it: its statistics, how its values were logged, and who is in it."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.levels import drawn_genes
from ov_assets.methods.preprocessing.summaries import blended_medians
from ov_assets.studies.shared.scoring.statistics import Statistics

_DEPTH_GENES = 400
_SAME_LEVEL = 0.02
_ENOUGH_SIGNS = 30
"""Fewer log ratios may all be positive, since a panel's genes rise together."""


def fingerprints(values: pd.DataFrame) -> list[str]:
    """A digest of the order of each sample's values, which a change of scale keeps. No value can be read from it."""
    ranks = values.rank(axis=1, method="min").fillna(0).to_numpy("<i4")
    return [hashlib.sha256(row.tobytes()).hexdigest()[:12] for row in ranks]


@dataclass(frozen=True)
class Depth:
    """Puts one sample's counts on a cohort's log2 CPM. TMM would make each sample depend on the others in its file.

    Attributes:
        anchors: The medians of well-expressed genes.
        zero: The CPM of no reads, which is the prior count's.
        levels: How far the anchors lie above their medians in each of the cohort's own samples, by fingerprint.
    """

    anchors: dict[str, float]
    zero: float
    levels: dict[str, float]

    @classmethod
    def of(cls, expression: pd.DataFrame, zero: float, prints: list[str]) -> Self:
        medians = blended_medians(expression[drawn_genes(expression.columns, _DEPTH_GENES)])
        anchors = medians[medians >= medians.median()].round(6)
        levels = (expression[anchors.index] - anchors).median(axis=1).fillna(0).round(9)
        return cls(anchors.to_dict(), zero, dict(zip(prints, levels, strict=True)))

    def logged(self, counts: pd.DataFrame, prints: pd.Series) -> pd.DataFrame:
        anchors, level = pd.Series(self.anchors), prints.map(self.levels).astype(float).fillna(0)
        cpm = counts.clip(lower=0)
        # The prior count is small beside the anchors' counts, so each round gains a digit or more.
        for _ in range(10):
            excess = (_log2(cpm.reindex(columns=anchors.index) + self.zero) - anchors).median(axis=1) - level
            cpm = cpm.div(2**excess, axis=0)
        return _log2(cpm + self.zero)


@dataclass(frozen=True)
class Reference:
    """A cohort that new samples can be scaled against.

    Attributes:
        is_relative: Its values are log ratios.
        offset: What was added to its values before the logarithm.
        depth: If its values are from counts. ``is_normalised`` says that they are known not to be.
        levels: The mean of the genes behind each of the ``fingerprints``, which a change of scale does not keep.
    """

    statistics: Statistics
    fingerprints: list[str]
    is_relative: bool = False
    offset: float = 0.0
    depth: Depth | None = None
    is_normalised: bool = False
    levels: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, cohort: Cohort, statistics: Statistics, prints: list[str]) -> Self:
        is_relative = cohort.scale == "relative"
        depth = Depth.of(cohort.expression, cohort.prior, prints) if cohort.from_counts else None
        # Only log2(x + 1) has its floor at exactly zero.
        offset = float(not is_relative and np.nanmin(cohort.expression.to_numpy()) == 0)
        return cls(statistics, prints, is_relative, offset, depth, not depth)

    def holds(self, prints: pd.Series, telling: pd.DataFrame) -> np.ndarray:
        """Whether each sample is one of its own, on its own scale. ``telling`` has the genes of the fingerprints."""
        known = prints.map(dict(zip(self.fingerprints, self.levels, strict=False))).astype(float)
        return np.asarray((prints != "") & ((known - telling.mean(axis=1)).abs() < _SAME_LEVEL))

    def logged(self, values: pd.DataFrame, prints: pd.Series, written: str) -> pd.DataFrame | None:
        """Unlogged values, logged as the cohort's were: a few samples cannot show how that was. Otherwise None."""
        if self.depth and written in ("counts", "linear"):
            return self.depth.logged(values, prints)
        if written == "linear" or (written == "counts" and self.is_normalised):
            is_unlogged = self.is_relative or bool(self.offset) or not (values <= 0).any(axis=None)
        else:
            is_unlogged = written != "counts" and self.is_relative and self._are_ratios(values)
        return _log2(values.clip(lower=0) + self.offset) if is_unlogged else None

    def _are_ratios(self, values: pd.DataFrame) -> bool:
        """Whether small positive values are plausible as unlogged ratios, and likelier so than as their logs."""
        positive = values.where(values > 0)
        count = positive.count().sum()
        # In logs, zeros are a reference gene's or a calibrator's. In ratios, they were written for undetermined wells.
        if (values < 0).any(axis=None) or ((values == 0).any(axis=None) and count < _ENOUGH_SIGNS):
            return False
        plain, logged = (self.statistics.scaled(each).values for each in (positive, _log2(positive)))
        gain = ((plain**2 - logged**2) / 2 - np.log(positive.reindex_like(plain) * np.log(2))).sum().sum()
        if not (gain > 0 and logged.abs().stack().median() < 2):
            return False
        if count < _ENOUGH_SIGNS:
            raise InputError(
                f"All {count} values are positive, so they could be ratios or, as in the reference cohort, their "
                f"logarithms. Give {_ENOUGH_SIGNS} values or more, by adding samples or genes."
            )
        return True


def _log2(values: pd.DataFrame) -> pd.DataFrame:
    return values.where(values > 0).transform(np.log2)
