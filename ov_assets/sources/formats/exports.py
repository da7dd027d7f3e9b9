"""Exports of other programs: columns whose names differ between versions, choices of rows, and folders of files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from ov_assets.advice import choices, dotted, line
from ov_assets.errors import InputError, suggestion
from ov_assets.sources.files import locate
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import Table, read_tables

Rows = Mapping[str, str | Sequence[str]]
"""Some rows of a table: by header, the value or values that they have there."""

_MOST_CHOICES = 20


def columns_like(table: Table, patterns: str) -> list[int]:
    """The columns whose `name_key` fits one of some patterns, which spaces divide, in the order of the patterns."""
    keys = [name_key(name) for name in table.header]
    return [at for pattern in patterns.split() for at, key in enumerate(keys) if re.fullmatch(pattern, key)]


def named_column(table: Table, name: str, key: str) -> int:
    """The column that the setting ``key`` names."""
    if name in table.header:
        return table.header.index(name)
    if len(found := columns_like(table, re.escape(name_key(name)))) != 1:
        raise InputError(f'{table.path} has no column "{name}" for `{key}`. {suggestion(name, table.header)}')
    return found[0]


def worksheets(root: Path, path: str, rows: Rows) -> tuple[dict[str, Table], Rows]:
    """A file's tables by worksheet, or the one that ``rows`` names as ``worksheet``; and the rest of ``rows``."""
    tables = {table.path.removeprefix(path).partition('"')[2][:-1]: table for table in read_tables(root, path)}
    if len(tables) == 1 or "worksheet" not in rows:
        return tables, rows
    if (sheet := str(rows["worksheet"])) not in tables:
        raise InputError(f'{path} has no worksheet "{sheet}". {suggestion(sheet, tables)}')
    return {sheet: tables[sheet]}, {name: values for name, values in rows.items() if name != "worksheet"}


def rows_with(table: Table, rows: Rows, key: str) -> np.ndarray:
    """Whether each row is among those that the setting ``key`` chooses. Case does not count."""
    is_chosen = np.ones(len(table.lines), dtype=bool)
    for name, values in rows.items():
        cells = table.text(named_column(table, name, key))
        folded, wanted = [cell.casefold() for cell in cells], [values] if isinstance(values, str) else values
        if absent := [value for value in wanted if value.casefold() not in folded]:
            raise InputError(f'{table.path}, column "{name}" has no "{absent[0]}". {suggestion(absent[0], cells)}')
        is_chosen &= np.isin(folded, [value.casefold() for value in wanted])
    return is_chosen


def row_choices(key: str, header: str, cells: Iterable[str], together: str) -> str:
    """The lines that choose the rows of each value in a column, or all of them, which means ``together``."""
    values, key = list(dict.fromkeys(cells)), dotted(key, header)
    readings = {f'the rows of "{value}"': line(key, value) for value in values[:_MOST_CHOICES]}
    return choices(readings | ({together: line(key, values)} if len(values) <= _MOST_CHOICES else {}))


def files_in(root: Path, path: str) -> list[str]:
    """The path of a file, or those of a folder's files, less hidden ones and Excel's locks."""
    if not (folder := locate(root, path)).is_dir():
        return [path]
    if not (names := sorted(file.name for file in folder.glob("[!.~]*") if file.is_file())):
        raise InputError(f"{path} is a folder without files. Put the tables in it, or name another.")
    return [f"{path.rstrip('/')}/{name}" for name in names]
