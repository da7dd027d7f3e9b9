"""A long (tidy) table, which has a row for each sample and feature."""

from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.sources import limits
from ov_assets.sources.cells import is_missing
from ov_assets.sources.columns import is_counter
from ov_assets.sources.headers import names_ids
from ov_assets.sources.measures import one_measure
from ov_assets.sources.tables import Table

_MOST_KEYS = 12
_MOST_VALUE_COLUMNS = 6


def crossed_columns(table: Table, labels: list[int], measured: list[int]) -> tuple[int, int] | None:
    """The two columns that together name each row, if no single one does, and neither depends on the other."""
    if len(labels) < 2 or len(measured) > _MOST_VALUE_COLUMNS:
        return None
    cells = {column: table.text(column) for column in labels[:_MOST_KEYS]}
    is_filled = np.any([np.array(each) != "" for each in cells.values()], axis=0)
    codes = {it: pd.factorize(np.array(each)[is_filled])[0] for it, each in cells.items() if not is_counter(each)}
    sizes, height = {column: each.max(initial=0) + 1 for column, each in codes.items()}, int(is_filled.sum())
    named = [column for column in codes if names_ids(table.header[column]) and sizes[column] < height]
    if height in sizes.values() and len(named) < 2:
        return None

    def distinct(pair: tuple[int, int]) -> int:
        return len(np.unique(codes[pair[0]] * sizes[pair[1]] + codes[pair[1]]))

    pairs = {pair: distinct(pair) for pair in combinations(codes, 2)}
    crossed = [pair for pair, count in pairs.items() if count >= 1.5 * max(sizes[pair[0]], sizes[pair[1]])]
    return max(crossed, key=lambda pair: (pairs[pair], sum(it in named for it in pair)), default=None)


def value_column(table: Table, keys: tuple[int, int], measured: list[int], scale: WrittenScale | None) -> int:
    """The one column that varies with both keys. A patient's age or a gene's length follows one of them."""
    if len(measured) > 1:
        values = pd.DataFrame(table.numbers(measured)[0], columns=measured)
        varies = [values.groupby(np.array(table.text(key))).nunique().max() > 1 for key in keys]
        measured = [column for column in measured if varies[0][column] and varies[1][column]] or measured
    names = [table.header[column] for column in measured]
    if len(chosen := one_measure(names, scale)[0]) == 1:
        return measured[next(iter(chosen))]
    lines = {f'to read "{name}"': line("ignore_columns", [it for it in names if it != name]) for name in names}
    raise InputError(
        f'{table.path} has a row for each "{table.header[keys[0]]}" and "{table.header[keys[1]]}", and several '
        f"columns that could hold the values. Say which in the cohort's table:{choices(lines)}"
    )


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
