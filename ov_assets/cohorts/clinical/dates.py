"""Columns of dates as people and spreadsheets write them. The order of day and month is never guessed."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pandas as pd

from ov_assets.cohorts.clinical.columns import Column, Unclear
from ov_assets.cohorts.clinical.vocabulary import is_unknown
from ov_assets.cohorts.genes.identifiers import SPREADSHEET_EPOCH, month_named
from ov_assets.sources.tables.cells import is_missing, name_key

_TIME = r"(?:[ T]+\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-./]?(\d\d?)[-./]?(\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-./]) ?(\d\d?)\2 ?(\d\d|\d{{4}}){_TIME}")
_NAMED_MONTH = re.compile(rf"(?:(\d\d?)\W*([^\W\d]{{3,}})|([^\W\d]{{3,}})\W+(\d\d?)\b)\W*(\d\d|\d{{4}}){_TIME}")
_DAY_NUMBER = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_NO_DATE = re.compile(r"[09\W]+|-?1|2958465|alive|living|no|notapplicable|.*\b(1899|1900|9999)\b.*")
"""2958465 is a spreadsheet's last day."""
_EPOCHS = {datetime.date(year, 1, 1).toordinal() for year in (1, 1753, 1800, 1901, 1904, 1960, 1970)}
_FAR_FUTURE = datetime.date(2099, 1, 1).toordinal()


class Dates(NamedTuple):
    """Day numbers, and which cells say that there was such a day, even if it cannot be read."""

    days: pd.Series
    is_given: pd.Series


class _Numeric(NamedTuple):
    """A date whose first two numbers may be day and month either way round."""

    text: str
    first: int
    mark: str
    second: int


def read_dates(columns: list[Column], order: str | None) -> list[Dates]:
    """Each column as day numbers. All are taken to share one order of day and month.

    Args:
        order: ``dmy`` or ``mdy``, where ov.toml gives it.
    """
    is_day_first = order == "dmy" if order else _is_day_first(columns)
    day_of = partial(_day, is_day_first=is_day_first)
    start = _dates(columns[0], day_of)
    return [start, *(_dates(column, day_of, start.days.min()) for column in columns[1:])]


def has_date(column: Column) -> pd.Series:
    """Whether each row gives a day, whatever the order of day and month. Missing where its cell cannot be read."""
    dates = _dates(column, lambda text: _day(text, True) or _day(text, False))
    return dates.is_given.astype("boolean").mask(dates.is_given & dates.days.isna())


def holds_dates(column: Column) -> bool:
    """Whether most filled cells are written as dates. A spreadsheet's day numbers could be anything."""
    cells = [cell for cell in column.cells.dropna().unique() if not _is_no_date(cell)]
    return sum(not cell.isdigit() and bool(_day(cell, True) or _day(cell, False)) for cell in cells) > len(cells) / 2


def _dates(column: Column, day_of: Callable[[str], int | None], first_start: float = 0) -> Dates:
    """Databases fill an empty date with their first or last day. Such a placeholder is no date."""
    text = column.text()
    counts = text.value_counts()
    days = {cell: day_of(cell) for cell in counts.index}

    earliest, today = 0 if pd.isna(first_start) else first_start, datetime.date.today().toordinal()

    def is_placeholder(cell: str) -> bool:
        if (day := days[cell]) is None or _is_no_date(cell):
            return _is_no_date(cell)
        return day in _EPOCHS or day >= _FAR_FUTURE or (counts[cell] > 2 and not earliest <= day <= today)

    is_filler = text.isin(list(filter(is_placeholder, days)))
    if is_filler.any():
        column.note(f"{is_filler.sum():,} cells hold a placeholder, such as {text[is_filler].iloc[0]}, and no date.")
    read = text.map({cell: day for cell, day in days.items() if day and day <= today}).astype("Float64")
    read = column.reported(read.mask(is_filler, 0)).mask(is_filler)
    # "Unknown" for a date of death does not say that the patient lives.
    is_withheld = column.written.map(lambda cell: is_unknown(cell) and not is_missing(cell) and not _is_no_date(cell))
    return Dates(read, (text.notna() & ~is_filler) | (is_withheld.astype(bool) & column.recoded.isna()))


def _is_no_date(cell: str) -> bool:
    return any(map(_NO_DATE.fullmatch, (cell, name_key(cell))))


def _is_day_first(columns: list[Column]) -> bool:
    dates = [
        _Numeric(text, int(found[1]), found[2], int(found[3]))
        for column in columns
        for text in column.text().dropna()
        if (found := _YEAR_LAST.fullmatch(text)) and not _is_no_date(text)
    ]
    # Nobody who writes the month first uses full stops.
    day_first = any(date.first > 12 or (date.mark == "." and date.second <= 12) for date in dates)
    month_first = any(date.second > 12 for date in dates)
    doubtful = [date.text for date in dates if date.first != date.second and max(date.first, date.second) <= 12]
    if day_first == month_first and (doubtful or day_first):
        raise Unclear(
            f'{columns[0].place}: "{(doubtful or [dates[0].text])[0]}" could start with the day or with the month.',
            {
                meaning: columns[0].advice(date_order=order)
                for meaning, order in (("the day comes first", "dmy"), ("the month comes first", "mdy"))
            },
        )
    return not month_first


def _day(text: str, is_day_first: bool) -> int | None:
    if found := _DAY_NUMBER.fullmatch(text):
        return SPREADSHEET_EPOCH.toordinal() + int(found[1])
    if (found := _YEAR_FIRST.fullmatch(text)) and len(text) >= 8:
        year, month, day = map(int, found.groups())
    elif found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        day, month = (first, second) if is_day_first else (second, first)
    elif found := _NAMED_MONTH.fullmatch(text):
        day, month, year = int(found[1] or found[4]), month_named(found[2] or found[3]), int(found[5])
    else:
        return None
    with suppress(ValueError):
        return datetime.date(year + (year < 100) * (1900 if year >= 69 else 2000), month, day).toordinal()
    return None
