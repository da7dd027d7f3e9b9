"""For models that scale a sample by its cohort's statistics: which statistics a file of new samples gets.

A sample of a cohort that the model knows gets the same score in any file. So do new samples that the user declares to
be of it. Any other file stands for a cohort itself, and must be large enough to.
"""

import hashlib
from collections.abc import Mapping

import pandas as pd

from ov_assets.errors import InputError, listed, suggestion
from ov_assets.studies.shared.scoring.model import Origin

MIN_SAMPLES = 20
OWN_SCALE = "Scaled by the statistics of this file, which must be a whole, unselected cohort."
_LEAST_VALUES = 15
"""Fewer distinct values have so few orders that strangers could share one by chance."""


def fingerprints(values: pd.DataFrame) -> list[str]:
    """A digest of the order of each sample's values, which a change of scale keeps. No value can be read from it."""
    ranks = values.rank(axis=1, method="min").fillna(0).to_numpy("<i4")
    return [hashlib.sha256(row.tobytes()).hexdigest()[:12] for row in ranks]


def cohorts_of(values: pd.DataFrame, known: Mapping[str, list[str]], origin: Origin) -> pd.Series:
    """For each sample, the known cohort whose statistics apply, or an empty string for those of the file itself.

    Args:
        values: Samples by some dozens of genes that the model names.
        known: The `fingerprints` of each cohort's samples over those genes.
    """
    if origin.cohort:
        if origin.cohort not in known:
            raise InputError(
                f'The model has no statistics of a cohort "{origin.cohort}". {suggestion(origin.cohort, known)}'
            )
        return pd.Series(origin.cohort, values.index)
    by_print = {each: cohort for cohort, prints in reversed(list(known.items())) for each in prints}
    cohorts = pd.Series([by_print.get(each, "") for each in fingerprints(values)], values.index)
    cohorts = cohorts.where((values.nunique(axis=1) >= _LEAST_VALUES).to_numpy(), "")
    if (cohorts == "").any() and len(values) < MIN_SAMPLES:
        declare = f" If they were measured and processed as one of {listed(known, 10)} was, say which with --cohort."
        raise InputError(
            f"The model scales genes within a cohort, which takes {MIN_SAMPLES} samples, and there are {len(values)}."
            f"{declare * bool(known)} Otherwise score them together with the rest of their cohort."
        )
    return cohorts
