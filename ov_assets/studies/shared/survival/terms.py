"""Covariates as the terms of a Cox model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ov_assets.errors import InputError

CLINICAL = ("age", "stage", "grade", "debulking", "histology", "chemotherapy", "batch", "histotype", "platinum_status")
MOST_LEVELS = 12
_WITH_UNITS = {"age": "age, per 10 years", "stage": "stage, per step", "grade": "grade, per step"}


def clinical_covariates(samples: pd.DataFrame, fields: Sequence[str]) -> pd.DataFrame:
    """Standard fields in the units that papers use."""
    coded = {
        "age": samples.age / 10,
        "debulking": samples.debulking.astype(pd.CategoricalDtype(["optimal", "suboptimal"])),
    }
    return pd.DataFrame({_WITH_UNITS.get(it, it): coded.get(it, samples[it]) for it in fields}, samples.index)


def source_of(covariate: str) -> str:
    """The field or column behind one of `clinical_covariates`, which adds a unit to some names."""
    return next((field for field, name in _WITH_UNITS.items() if name == covariate), covariate)


def as_groups(values: pd.Series) -> pd.Series:
    """Categories, of which the first is the reference: the commonest, unless ``values`` are categories already."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    levels = values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f'"{values.name}" has {len(levels):,} different values, and groups of patients can have {MOST_LEVELS}. '
            "Check that it is the right column."
        )
    return values.astype(pd.CategoricalDtype(levels))


def can_be_terms(values: pd.Series) -> bool:
    """It varies, and is a number or has few enough levels."""
    count = values.nunique()
    return bool(count > 1 and (pd.api.types.is_numeric_dtype(values) or count <= MOST_LEVELS))


def terms_of(values: pd.Series, reference_stays: bool = False) -> pd.DataFrame:
    """A number as it is, and anything else as an indicator of each level but the reference. Missing stays missing.

    Args:
        reference_stays: Keep the reference even if no patient has it, so that cohorts' terms mean the same.
    """
    if pd.api.types.is_numeric_dtype(values):
        return values.astype("Float64").to_frame()
    groups = as_groups(values)
    present = groups.cat.remove_unused_categories().cat.categories
    levels = groups.cat.categories if reference_stays else present
    codes = groups.cat.codes.to_numpy()[:, None]
    indicators = np.where(codes < 0, np.nan, codes == groups.cat.categories.get_indexer(levels[1:]))
    names = [f"{values.name}: {level} vs {levels[0]}" for level in levels[1:]]
    return pd.DataFrame(indicators, values.index, names).astype("Float64")
