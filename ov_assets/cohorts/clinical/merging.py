"""The fields of several sheets as one table. Each fills the others' gaps, and none may contradict another."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from ov_assets.advice import choices
from ov_assets.cohorts.clinical.columns import Reading
from ov_assets.cohorts.clinical.histotypes import histotype
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.cohorts.clinical.specimens import PRIMARY
from ov_assets.errors import InputError, listed
from ov_assets.sources.tables.cells import name_key

_ROUNDING = {"age": 1.0} | dict.fromkeys(["os_days", "rfs_days", "pfs_days", "platinum_free_days"], 2.0)
"""Values that lie closer are one value in two units: whole years and days, or days and tenths of a month."""


class _Given(NamedTuple):
    sheet: Sheet
    reading: Reading
    values: pd.Series


def agreed_fields(parts: Sequence[tuple[Sheet, Mapping[str, Reading], pd.DataFrame]]) -> pd.DataFrame:
    """A row for each sample of any part. A part is a sheet, its readings, and their values in the same order."""
    by_field: dict[str, list[_Given]] = {}
    for sheet, readings, values in parts:
        for field, reading in zip(values, readings.values(), strict=True):
            by_field.setdefault(field, []).append(_Given(sheet, reading, values[field].dropna()))
    samples = pd.Index([sample for *_, values in parts for sample in values.index], dtype="str").unique()
    return pd.DataFrame({field: _agreed(field, given).reindex(samples) for field, given in by_field.items()}, samples)


def _agreed(field: str, given: list[_Given]) -> pd.Series:
    if field == "patient_id":  # A sheet of patients was joined by this column, in whatever spelling.
        linked = [it for it in given if it.reading.columns[0].position == it.sheet.id_column]
        checked = [it for it in given if not any(it is other for other in linked)]
        given = checked + linked
    else:
        checked = [] if field == "specimen_type" else given
    for first, second in combinations(checked, 2):
        _require_agreement(field, first, second)
    values = pd.concat([it.values for it in given])
    if field == "specimen_type":  # As within a sheet, any other type outranks primary.
        values = values.sort_values(key=lambda types: types == PRIMARY, kind="stable")
    return values[~values.index.duplicated()]


def _require_agreement(field: str, first: _Given, second: _Given) -> None:
    ours, theirs = first.values.align(second.values, join="inner")
    if field in _ROUNDING:
        differs = (ours - theirs).abs() >= _ROUNDING[field]
    else:
        meaning = (lambda text: histotype(text) or name_key(text)) if field == "histology" else name_key
        differs = ours.astype(str).map(meaning) != theirs.astype(str).map(meaning)
    if len(samples := ours.index[differs.to_numpy(dtype=bool)]):
        places = (
            f"{it.sheet.table.path}, line {listed(it.sheet.table.lines[it.sheet.rows.loc[[samples[0]]]])}"
            for it in (first, second)
        )
        columns = [it.reading.columns[0] for it in (first, second)]
        mend = "Correct one sheet, or remove its column."
        if name_key(columns[0].name) != name_key(columns[1].name):
            lines = {f"as {it.sheet.table.path} has it": it.advice() for it in columns}
            mend = f"Correct one sheet, or say which holds in the cohort's table of ov.toml:{choices(lines)}"
        others = f", as do those of {listed(samples[1:])}" * (len(samples) > 1)
        raise InputError(f"{' and '.join(places)}: the rows of sample {samples[0]} differ in {field}{others}. {mend}")
