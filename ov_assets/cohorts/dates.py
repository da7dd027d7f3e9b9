"""Columns of dates as people and spreadsheets write them. The order of day and month is never guessed."""

import datetime
import re
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from ov_assets.cohorts.columns import Column
from ov_assets.cohorts.identifiers import SPREADSHEET_EPOCH, month_named
from ov_assets.errors import InputError

_TIME = r"(?:[ T]+\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-./]?(\d\d?)[-./]?(\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-./]) ?(\d\d?)\2 ?(\d\d|\d{{4}}){_TIME}")
_NAMED_MONTH = re.compile(rf"(?:(\d\d?)\W*([^\W\d]{{3,}})|([^\W\d]{{3,}})\W+(\d\d?)\b)\W*(\d\d|\d{{4}}){_TIME}")
_DAY_NUMBER = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")


class _Numeric(NamedTuple):
    """A date whose first two numbers may be day and month either way round."""

    text: str
    first: int
    mark: str
    second: int


def read_dates(columns: list[Column], order: str | None) -> list[pd.Series]:
    """Each column as day numbers. All are taken to share one order of day and month.

    Args:
        order: ``dmy`` or ``mdy``, where ov.toml gives it.
    """
    is_day_first = order == "dmy" if order else _is_day_first(columns)
    return [column.read(lambda text: _day(text, is_day_first), "Float64") for column in columns]


def _is_day_first(columns: list[Column]) -> bool:
    dates = [
        _Numeric(text, int(found[1]), found[2], int(found[3]))
        for column in columns
        for text in column.text().dropna()
        if (found := _YEAR_LAST.fullmatch(text))
    ]
    # Nobody who writes the month first uses full stops.
    day_first = any(date.first > 12 or (date.mark == "." and date.second <= 12) for date in dates)
    month_first = any(date.second > 12 for date in dates)
    doubtful = [date.text for date in dates if date.first != date.second and max(date.first, date.second) <= 12]
    if day_first == month_first and (doubtful or day_first):
        start, *ends = (f'"{column.name}"' for column in columns)
        raise InputError(
            f'{columns[0].place}: "{(doubtful or [dates[0].text])[0]}" could start with the day or with the month.\n'
            f"Say which in ov.toml: {columns[0].field} = "
            f'{{ start = {start}, end = [{", ".join(ends)}], date_order = "dmy" }}'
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
