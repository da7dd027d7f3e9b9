"""Survival times and ages: their units, and the numbers that stand for "not known"."""

import re

import pandas as pd

from ov_assets.cohorts.clinical import vocabulary
from ov_assets.cohorts.clinical.columns import Column, Unclear
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.sheets import find_column
from ov_assets.cohorts.clinical.vocabulary import DAYS, UNITS, UNKNOWN, code
from ov_assets.sources.tables.cells import is_number, name_key

_LONGEST_DAYS = 60 * DAYS["years"]
_LONGEST_LIKELY_DAYS = 30 * DAYS["years"]
_OLDEST = 120
_YOUNGEST_ADULT = 15
_PLACEHOLDERS = (99, 888, 999, 8888, 9999, 99999)
_SURELY_PLACEHOLDER = 8888


def read_days(column: Column, unit: str | None = None, earliest: float = 0) -> tuple[pd.Series, str]:
    """A time in days, and the unit that it was written in."""
    unit = unit or _stated_unit(column)
    if unit is None and column.text().dropna().map(is_number).any():
        unit, *others = possible_units(column)
        if others:
            raise Unclear(
                f"{column.place}: the times have no unit, and could be {' or '.join([unit, *others])}.",
                {each: column.advice(unit=each) for each in (unit, *others)},
            )
        column.note("the times have no unit, and are too long for any but days.")
    return _in_days(column, unit or "days", _LONGEST_DAYS, earliest=earliest), unit or "the units of its cells"


def read_age(column: Column) -> tuple[pd.Series, str]:
    """An age in years, and the unit that it was written in. The GDC gives days, under a header that does not say so."""
    is_in_days = _ordinary(column).drop_duplicates().median() > 12 * _OLDEST
    unit = _stated_unit(column) or ("days" if is_in_days else "years")
    ages = _in_days(column, unit, _OLDEST * DAYS["years"], "years")
    is_zero = (ages == 0).fillna(False)
    if is_zero.any() and (ages[~is_zero].dropna() >= _YOUNGEST_ADULT).all():
        column.note(f"{is_zero.sum():,} ages of 0 among adults were taken as missing.")
        ages = ages.mask(is_zero)
    return ages, unit


def possible_units(column: Column) -> list[str]:
    """The units that a column's times could have, the likeliest first. One stray value rules out none."""
    if unit := _stated_unit(column):
        return [unit]
    times = _ordinary(column)
    is_long = (times * DAYS["months"] > _LONGEST_LIKELY_DAYS).mean() > 0.25
    if is_long and (times.drop_duplicates() * DAYS["weeks"] > _LONGEST_LIKELY_DAYS).sum() > 1:
        return ["days"]
    return ["days", "weeks"] if is_long else ["months", "days", "weeks", "years"]


def _ordinary(column: Column) -> pd.Series:
    numbers = column.sheet.numbers(column.position)
    return numbers[(numbers >= 0) & ~numbers.isin(_PLACEHOLDERS)]


def _stated_unit(column: Column) -> str | None:
    """By ov.toml or the format, by the header, or by a column of units, as Xena's ``_OS_UNIT``."""
    if unit := (column.mapping and column.mapping.unit) or heading(column.name).unit:
        return unit
    beside = find_column(column.sheet.table, f"{re.escape(name_key(column.name))}units?")
    written = (
        set() if beside is None else {code(it) for it in column.sheet.text(beside) if not vocabulary.is_unknown(it)}
    )
    return next((unit for unit, it in UNITS.items() if written and all(re.fullmatch(it, w) for w in written)), None)


def _in_days(column: Column, unit: str, longest: float, wanted: str = "days", earliest: float = 0) -> pd.Series:
    def with_unit(text: str) -> float | None:
        # A lone "m" is months only where the column is.
        days = vocabulary.duration(re.sub("(?i)m$", "months", text) if unit == "months" else text)
        return None if days is None else days / DAYS[unit]

    values = column.numbers(with_unit)
    values = _without_placeholders(
        column, values.where(values.between(earliest / DAYS[unit], longest / DAYS[unit])), unit
    )
    return column.reported(values.astype("Float64")) * (DAYS[unit] / DAYS[wanted])


def _without_placeholders(column: Column, values: pd.Series, unit: str) -> pd.Series:
    """999 days is a possible time. It is in doubt where it stands apart from all others, or is the commonest."""
    for number in reversed(_PLACEHOLDERS):
        is_it = (values == number).to_numpy() & column.recoded.isna().to_numpy()
        others = values[~is_it].dropna()
        if not is_it.any() or others.empty:
            continue
        times, commonest = int(is_it.sum()), others.value_counts().max()
        is_apart = others.max() < number * (
            0.9 if times > 1 or number >= _SURELY_PLACEHOLDER else 0.5 * (len(others) > 7)
        )
        is_common = times > (commonest if number > 99 else 2 * commonest + 1)
        if is_apart and number >= _SURELY_PLACEHOLDER:
            values = values.mask(is_it)
        elif is_apart or is_common:
            cells = set(map(code, column.written[is_it]))
            raise Unclear(
                f"{column.place}: {number} stands out from the other values, and could be a code for a missing one.",
                {
                    "not known": column.advice(values=dict.fromkeys(cells, UNKNOWN)),
                    f"{number} {unit}": column.advice(values=dict.fromkeys(cells, number)),
                },
            )
    return values
