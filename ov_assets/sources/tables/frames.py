"""Typed columns, as R and HDF5 files hold them, as a table of text like any other sheet."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ov_assets.sources.tables.table import Table


def typed_table(path: str, id_header: str, ids: list[str], columns: Mapping[str, object]) -> Table | None:
    """The ids, and each column that has one plain value for each of them. None if there is no such column."""
    plain = {
        name: as_texts(column)
        for name, column in columns.items()
        if isinstance(column, np.ndarray | pd.api.extensions.ExtensionArray) and column.shape == (len(ids),)
    }
    return Table.of(path, [id_header, *plain], [ids, *plain.values()]) if plain else None


def as_texts(column: np.ndarray | pd.api.extensions.ExtensionArray) -> list[str]:
    """Missing values become empty, and whole numbers lose their decimals."""

    def text(value: object) -> str:
        if pd.isna(value):
            return ""
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)

    return [text(value) for value in column.tolist()]
