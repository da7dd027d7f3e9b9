"""A cohort's clinical fields as a paper's first table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ov_assets.cohorts.clinical.vocabulary import DAYS
from ov_assets.reports.columns import MISSING

_MOST_LEVELS = 8
_MOST_DIAGNOSES = 3
_CATEGORIES = {
    "histology": "Histology",
    "histotype": "Histotype",
    "stage": "FIGO stage",
    "grade": "Grade",
    "debulking": "Debulking",
    "chemotherapy": "Chemotherapy",
    "platinum_status": "Platinum status",
    "os_event": "Died",
    "rfs_event": "Recurred or died",
    "pfs_event": "Progressed or died",
    "batch": "Batch",
}
_NOT_GIVEN = "not given"
_MEASURES = {
    "age": ("Age, years", 1.0),
    "os_days": ("Follow-up, months", DAYS["months"]),
    "rfs_days": ("Recurrence-free, months", DAYS["months"]),
    "pfs_days": ("Progression-free, months", DAYS["months"]),
}


def characteristics(
    samples: pd.DataFrame, others: pd.DataFrame | None = None, members: Mapping[str, pd.Series] | None = None
) -> pd.DataFrame:
    """A column for all samples and one for each common diagnosis. Fields without any value have no rows.

    ``others`` has more columns of the same samples, such as markers. ``members`` has masks of other groups than the
    diagnoses, by name.
    """
    if members is None:
        common = samples["diagnosis"].value_counts().index[:_MOST_DIAGNOSES]
        members = {name: samples["diagnosis"].isin([name]) for name in common if len(common) > 1}
    groups = [samples, *(samples[is_member] for is_member in members.values())]
    rows = [*_rows(samples, groups), *(() if others is None else _other_rows(others, groups))]
    return pd.DataFrame(rows, columns=["Characteristic", "", "All", *members])


def _rows(samples: pd.DataFrame, groups: list[pd.DataFrame]) -> Iterator[list[str]]:
    yield ["Samples", " ", *(f"{len(group):,}" for group in groups)]
    yield ["Patients", " ", *(f"{group['patient_id'].nunique():,}" for group in groups)]
    for field, (title, unit) in _MEASURES.items():
        if samples[field].notna().any():
            yield from _measure_rows(title, [group[field].dropna() / unit for group in groups])
            if samples[field].isna().any():
                yield [" ", _NOT_GIVEN, *(_share(group[field].isna()) for group in groups)]
    for field, title in {"diagnosis": "Diagnosis", **_CATEGORIES}.items():
        repeats_histology = field == "histotype" and samples[field].equals(samples["histology"].str.casefold())
        if samples[field].notna().any() and not repeats_histology:
            yield from _category_rows(title, samples[field], groups)


def _other_rows(others: pd.DataFrame, groups: list[pd.DataFrame]) -> Iterator[list[str]]:
    for title, values in others.dropna(axis=1, how="all").items():
        if not pd.api.types.is_numeric_dtype(values):
            yield from _category_rows(title, values, groups)
            continue
        form = ".1f" if values.abs().median() >= 10 else "g"
        yield from _measure_rows(title, [values[group.index].dropna() for group in groups], form)
        if values.isna().any():
            yield [" ", _NOT_GIVEN, *(_share(values[group.index].isna()) for group in groups)]


def _category_rows(title: str, values: pd.Series, groups: list[pd.DataFrame]) -> Iterator[list[str]]:
    for at, (level, is_level) in enumerate(_levels(values)):
        cells = (
            _share(is_level[group.index]) if level == _NOT_GIVEN or values[group.index].count() else MISSING
            for group in groups
        )
        yield [" " if at else title, level, *cells]


def _levels(values: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    common = values.value_counts().index[:_MOST_LEVELS]
    is_flag = values.dtype == "boolean"
    for level in sorted(common, reverse=is_flag) if is_flag or values.dtype == "Int64" else common:
        yield ("yes" if level else "no") if is_flag else str(level), values.isin([level])
    if others := values.nunique() - len(common):
        yield f"{others:,} other{'s' * (others > 1)}", values.notna() & ~values.isin(common)
    if values.isna().any():
        yield _NOT_GIVEN, values.isna()


def _measure_rows(title: str, groups: list[pd.Series], form: str = ".1f") -> Iterator[list[str]]:
    """Two values could be solved from their mean and SD, which are what a bundle shares."""
    yield [title, "median (range)", *(_summary(it, form) for it in groups)]
    form = ".3g" if form == "g" else form
    yield [" ", "mean (SD)", *(f"{it.mean():{form}} ({it.std():{form}})" if len(it) > 2 else MISSING for it in groups)]


def _summary(values: pd.Series, form: str) -> str:
    return f"{values.median():{form}} ({values.min():{form}}–{values.max():{form}})" if len(values) else MISSING


def _share(is_counted: pd.Series) -> str:
    return f"{is_counted.sum():,} ({is_counted.mean():.0%})" if is_counted.any() else "0"
