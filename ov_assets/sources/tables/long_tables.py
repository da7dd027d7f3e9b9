"""A long (tidy) table, which has a row for each sample and feature."""

from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.sources import limits
from ov_assets.sources.tables.cells import is_missing
from ov_assets.sources.tables.columns import is_counter
from ov_assets.sources.tables.headers import names_ids
from ov_assets.sources.tables.layout import holds_values
from ov_assets.sources.tables.measures import one_measure
from ov_assets.sources.tables.table import Table

_MOST_KEYS = 12
_MOST_COLUMNS = 200
_MOST_MEASURES = 6
_ROWS_SEEN = 100


def crossed_columns(table: Table, labels: list[int], measured: list[int]) -> tuple[int, int] | None:
    """The two columns that together name each row, if no single one does, and neither depends on the other."""
    if len(measured) > _MOST_COLUMNS:
        return None
    # A p-value is annotation, and differs in every row, but names none.
    names = [column for column in labels if not holds_values(["", *table.text(column, _ROWS_SEEN)])] or labels
    cells = {column: table.text(column) for column in names[:_MOST_KEYS]}
    is_filled = np.any([np.array(each) != "" for each in cells.values()], axis=0)
    codes = {it: pd.factorize(np.array(each)[is_filled])[0] for it, each in cells.items() if not is_counter(each)}
    sizes, height = {column: each.max(initial=0) + 1 for column, each in codes.items()}, int(is_filled.sum())
    named = [column for column in codes if names_ids(table.header[column]) and sizes[column] < height]
    if not codes or (height in sizes.values() and len(named) < 2):
        return None
    # Samples may be numbered. Numbers are taken for ids only where they fill a whole grid.
    for column in measured if len(measured) > 1 else ():
        if all(map(str.isdigit, each := np.array(table.text(column))[is_filled])):
            codes[column], numbers = pd.factorize(each)
            sizes[column] = len(numbers)

    def distinct(pair: tuple[int, int]) -> int:
        return len(np.unique(codes[pair[0]] * sizes[pair[1]] + codes[pair[1]]))

    def is_crossed(pair: tuple[int, int]) -> bool:
        first, second = sizes[pair[0]], sizes[pair[1]]
        fills_grid = pairs[pair] == height >= 0.9 * first * second
        return pairs[pair] >= 1.5 * max(first, second) and (pair[1] in labels or fills_grid)

    pairs = {pair: distinct(pair) for pair in combinations(codes, 2) if pair[0] in labels}
    crossed = filter(is_crossed, pairs)
    keys = max(crossed, key=lambda it: (pairs[it], sum(key in named for key in it), it[1] in labels), default=None)
    # With many such columns it is wide: genes beside a patient and a time point.
    return keys if keys and len(_varying(table, keys, measured)) <= _MOST_MEASURES else None


def value_column(table: Table, keys: tuple[int, int], measured: list[int], scale: WrittenScale | None) -> int:
    """The one column of values."""
    measured = _varying(table, keys, measured)
    names = [table.header[column] for column in measured]
    if len(chosen := one_measure(names, scale)[0]) == 1:
        return measured[next(iter(chosen))]
    lines = {f'to read "{name}"': line("ignore_columns", [it for it in names if it != name]) for name in names}
    raise InputError(
        f'{table.path} has a row for each "{table.header[keys[0]]}" and "{table.header[keys[1]]}", and several '
        f"columns that could hold the values. Say which in the cohort's table:{choices(lines)}"
    )


def _varying(table: Table, keys: tuple[int, int], measured: list[int]) -> list[int]:
    """The columns that vary with both keys. A patient's age or a gene's length follows one of them."""
    if len(measured := [column for column in measured if column not in keys]) == 1:
        return measured
    values = pd.DataFrame(table.numbers(measured)[0], columns=measured)
    varies = [values.groupby(np.array(table.text(key))).nunique().max() > 1 for key in keys]
    return [column for column in measured if varies[0][column] and varies[1][column]] or measured


def pivoted(table: Table, keys: tuple[int, int], values: np.ndarray) -> pd.DataFrame:
    """The values by the names in the first key and in the second, each in the order of the file."""
    names = [pd.Index(table.text(key), dtype="str", name=table.header[key]) for key in keys]
    lacks_name = np.any([each.map(is_missing).to_numpy(dtype=bool) for each in names], axis=0)
    if len(rows := np.flatnonzero(lacks_name & ~np.isnan(values))):
        raise InputError(f"{table.path}, line {table.lines[rows[0]]}: a value lacks its sample or feature. Name both.")
    (row, index), (column, columns) = (pd.factorize(each[~lacks_name]) for each in names)
    if len(twice := np.flatnonzero(pd.Index(row * len(columns) + column).duplicated())):
        raise InputError(
            f"{table.path}, line {table.lines[~lacks_name][twice[0]]}: {index[row[twice[0]]]} and "
            f"{columns[column[twice[0]]]} have a second row. A long table has one for each sample and feature: give "
            "replicates and time points sample names of their own."
        )
    limits.check_table(table.path, len(index), len(columns))
    wide = np.full((len(index), len(columns)), np.nan)
    wide[row, column] = values[~lacks_name]
    return pd.DataFrame(wide, index.rename(names[0].name), columns.rename(names[1].name), copy=False)
