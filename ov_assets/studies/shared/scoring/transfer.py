"""Whether new samples' calls would hold under a reference cohort's statistics.

Samples differ from a reference for two reasons. Their biology moves the genes along the predictor's axes, and is what
the calls are meant to show. Another platform or processing moves each gene in its own way, which shows off those axes.
Only such a shift puts calls in doubt, and it matters only if it is large enough to change them.
"""

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.studies.shared.scoring.flags import UNCLEAR
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, CohortPredictor, Statistics

LEAST_HOLDING = 0.8

_ONE_SAMPLE, _ANY_SELECTION = 1.5, 0.2
"""The variance off the axes that biology can give a gene's mean: in one sample, and in any number of selected ones."""
_BEYOND_BIOLOGY = 2.5
"""Standard deviations. No selection of patients moves all of a panel's genes so far."""
_MEASURED_APART = 5.5
"""Standard deviations. Subtypes of one cohort lie up to 5 apart, and two cohorts nearly always further."""
_SAME_CALLS = 0.9
_MAD_TO_SD = 1.4826


def shift(values: pd.DataFrame, statistics: Statistics, predictor: CohortPredictor) -> float:
    """How far a gene lies from the reference for reasons other than biology, in standard deviations."""
    return _shift((statistics.scaled(values).values / predictor.scaled_sd).median(), len(values), predictor)


def _shift(medians: pd.Series, count: int, predictor: CohortPredictor) -> float:
    """From each gene's median over so many samples, in standard deviations."""
    if (medians := medians.dropna()).empty:
        return 0.0
    offsets, axes = medians.to_numpy(), predictor.axes(medians.index)
    if (typical := np.median(np.abs(offsets))) > _BEYOND_BIOLOGY * (1 + 1 / count):
        return float(typical)
    residuals, freedom = offsets - axes @ (offsets @ axes), max(len(offsets) - axes.shape[1], 1)
    by_biology = (_ONE_SAMPLE / count + _ANY_SELECTION) * (1 + 2 * np.sqrt(2 / freedom))
    return float(np.sqrt(max(residuals @ residuals / freedom - by_biology, 0)))


def require_holding(values: pd.DataFrame, statistics: Statistics, predictor: CohortPredictor, cohort: str) -> None:
    """Refuse samples whose `share_holding` against that cohort's statistics is too small."""
    if (holding := share_holding(values, statistics, predictor)) < LEAST_HOLDING:
        raise InputError(
            f"The values lie far from those of {cohort}, and only about {holding:.0%} of the calls would hold "
            "against its statistics. Name a cohort that was measured and processed as these samples were. If "
            "the file is an unselected series, --as-cohort makes it its own reference."
        )


def share_holding(values: pd.DataFrame, statistics: Statistics, predictor: CohortPredictor) -> float:
    """The share of the samples' calls that are expected to be the same as against a reference of their own platform."""
    if not (size := shift(values, statistics, predictor)):
        return 1.0
    if len(values) < MIN_SAMPLES:
        return _holding_by_size(size)
    return _agreement(values, statistics, predictor)


def _holding_by_size(size: float) -> float:
    """Of too few to compare: the chance that a normal shift leaves a normal score on its side of the median."""
    return float(1 - np.arctan(size) / np.pi)


def shifted_samples(values: pd.DataFrame, statistics: Statistics, predictor: CohortPredictor) -> pd.Index:
    """Those of an accepted file that would be refused alone.

    In a file that is large enough for its calls to have been compared, a shift or a wider spread that all
    share is known to be harmless.
    """
    scaled = statistics.scaled(values).values / predictor.scaled_sd

    def failing(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.loc[[_holding_by_size(_shift(row, 1, predictor)) < LEAST_HOLDING for _, row in rows.iterrows()]]

    alone = failing(scaled)
    if alone.empty or len(values) < MIN_SAMPLES:
        return alone.index
    medians = scaled.median()
    return failing((alone - medians) / (_MAD_TO_SD * (scaled - medians).abs().median()).clip(lower=1)).index


def is_selection(values: pd.DataFrame, others: pd.DataFrame, predictor: CohortPredictor) -> bool:
    """Whether samples were chosen from among ``others`` by their biology, so that their own scale would change calls.

    Biology lies along the predictor's axes, or in directions in which patients vary within any group. They hardly vary
    in that of another platform.
    """
    panel = Statistics.of(values.filter(predictor.panel))
    own, theirs = (panel.scaled(each).values.fillna(0) for each in (values, others))
    direction = theirs.mean()
    size, along = direction @ direction, direction.to_numpy() @ predictor.axes(direction.index)
    if along @ along < size / 2 and size > _MEASURED_APART * (own @ direction).std():
        return False
    return _agreement(values, predictor.statistics(pd.concat([values, others])), predictor) < _SAME_CALLS


def _agreement(values: pd.DataFrame, statistics: Statistics, predictor: CohortPredictor) -> float:
    """Of the calls under these statistics with those under the samples' own."""
    given, own = (predictor.scored(each.scaled(values)).call for each in (statistics, predictor.statistics(values)))
    # Each class counts alike, so that the loss of a small one shows.
    return float((given == own).groupby(own.where(own != UNCLEAR)).mean().mean())
