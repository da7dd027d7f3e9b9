"""Fields and columns as numbers for the clinical model, and as subgroups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.methods.preprocessing.summaries import median_cut
from ov_assets.studies.core.dataset import rows_of
from ov_assets.studies.core.outcomes.classes import class_key

_RAREST = 3
"""A value that fewer samples have teaches nothing, and could identify them in a stored model."""
_MOST_GROUPS = 6


def values_of(
    samples: pd.DataFrame, cohorts: Sequence[Cohort], columns: SheetColumns | None, names: Sequence[str]
) -> pd.DataFrame:
    """The named fields and columns, for rows with ``cohort`` and ``sample_id``."""
    fields = rows_of({cohort.name: cohort.samples[list(SAMPLE_DTYPES)] for cohort in cohorts}, samples)
    named = {name: columns.of(samples, name) if columns and name not in fields else fields[name] for name in names}
    return pd.DataFrame(named, samples.index)


def are_numbers(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


@dataclass(frozen=True)
class Coding:
    """A number stays as it is, and anything else gives an indicator of each of its ``levels``."""

    levels: dict[str, list[str] | None]

    @classmethod
    def of(cls, values: pd.DataFrame) -> Self:
        def common(column: pd.Series) -> list[str]:
            counts = column.dropna().map(class_key).value_counts()
            return sorted(counts.index[counts >= _RAREST])

        return cls({str(name): None if are_numbers(column) else common(column) for name, column in values.items()})

    @property
    def sources(self) -> dict[str, str]:
        """The covariate of each term."""
        return {
            name if level is None else f"{name} = {level}": name
            for name, levels in self.levels.items()
            for level in ([None] if levels is None else levels)
        }

    def terms(self, values: pd.DataFrame) -> pd.DataFrame:
        """A value that training did not have is missing."""
        terms = []
        for name, levels in self.levels.items():
            if levels is None:
                terms.append(_numbers(values[name]))
                continue
            keys = values[name].astype(object).map(class_key, na_action="ignore")
            terms += [(keys == level).astype(float).where(keys.isin(levels)) for level in levels]
        return pd.DataFrame(dict(zip(self.sources, terms, strict=True)), values.index)

    def unknown(self, values: pd.DataFrame) -> pd.Series:
        """For each sample, a sentence on the covariates that it lacks or has in a form that training did not."""
        is_lacking = self.terms(values).isna().T.groupby(self.sources, sort=False).all().T
        notes = [
            f"Unknown, and taken as average: {listed(row.index[row], 20)}." * bool(row.any())
            for _, row in is_lacking.iterrows()
        ]
        return pd.Series(notes, values.index, dtype="str")


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if len(words := column[column.notna() & numbers.isna()].unique()):
        examples = listed(f'"{str(word)[:30]}"' for word in words)
        raise InputError(f'The covariate "{column.name}" was a number in training, and here it is {examples}.')
    return numbers


def subgroups(values: pd.Series, training: pd.Series) -> pd.Series:
    """Each sample's subgroup in words. A number of many values is cut at its median in training."""
    if are_numbers(values) and are_numbers(training) and training.nunique() > _MOST_GROUPS:
        median = median_cut(training)
        is_above = (values > median).astype("boolean").where(values.notna())
        return is_above.map({False: f"{values.name} ≤ {median:g}", True: f"{values.name} > {median:g}"}).astype("str")
    keys = values.astype(object).map(class_key, na_action="ignore")
    common = training.dropna().map(class_key).value_counts().sort_index().loc[lambda it: it >= _RAREST]
    return f"{values.name} = " + keys.where(keys.isin(common.nlargest(_MOST_GROUPS).index)).astype("str")
