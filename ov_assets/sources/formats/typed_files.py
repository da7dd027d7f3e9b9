"""The tables of R, SPSS, Stata and Parquet files, with their typed columns as text."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.files import damaged, reading, whole
from ov_assets.sources.formats.containers import Container

if TYPE_CHECKING:
    from rdata.parser import RObject

Columns = list[tuple[str, pa.Array]]
"""Each header with its cells."""


def read_columns(root: Path, path: str, kind: Container) -> dict[str, Columns]:
    """The tables by name. Only an R file can have several."""
    if kind == "r":
        from ov_assets.sources.formats.r_objects import saved_objects

        with saved_objects(root, path) as saved:
            return r_frames(path, saved)
    with reading(root, path) as file:
        content = whole(file, path, limits.MAX_WORKBOOK_BYTES)
        return {"": _parquet(path, content) if kind == "parquet" else _labelled(path, content, kind)}


def r_frames(path: str, saved: dict[str, "RObject"]) -> dict[str, Columns]:
    from ov_assets.sources.formats.r_objects import is_frame, with_list_members

    return {name: r_columns(path, it) for name, it in with_list_members(saved).items() if is_frame(it)}


def r_columns(path: str, frame: "RObject") -> Columns:
    """Row names come first, under no header, as R writes them."""
    from ov_assets.sources.formats.r_objects import frame_columns, row_names

    names = row_names(frame)
    columns = [("", np.array(names, dtype=object))] * bool(names) + frame_columns(frame)
    if len({len(column) for _, column in columns}) > 1:
        raise damaged(path, "the columns of a data frame differ in length")
    limits.check_table(path, len(columns[0][1]) if columns else 0, len(columns))
    return [(name, _cells(pa.array(column, from_pandas=True))) for name, column in columns]


def _parquet(path: str, content: bytes) -> Columns:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        limits.check_table(path, file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        limits.check_limit(path, sum(it.total_byte_size for it in groups), limits.MAX_BYTES, "bytes when unpacked")
        table = file.read(use_threads=False)
        table.validate(full=True)
        columns = [
            ("" if name == "__index_level_0__" else name, _cells(column.combine_chunks()))
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not pa.types.is_nested(column.type)
        ]
    except pa.ArrowException as error:
        raise damaged(path, error) from None
    # pandas saves its index as the last column.
    is_indexed = b'"index_columns": ["' in (table.schema.metadata or {}).get(b"pandas", b"")
    return columns[-1:] + columns[:-1] if is_indexed else columns


def _labelled(path: str, content: bytes, kind: Container) -> Columns:
    """A code with a value label is read as its label, and one that is declared missing as empty."""
    import pyreadstat

    read = pyreadstat.read_sav if kind == "spss" else pyreadstat.read_dta
    try:
        _, about = read(io.BytesIO(content), metadataonly=True)
        rows, width = about.number_rows or 0, about.number_columns or 0
        limits.check_limit(path, rows * width, limits.MAX_WORKBOOK_CELLS, "cells in an SPSS or Stata file")
        values, about = read(io.BytesIO(content), output_format="dict")
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, TypeError, ValueError) as error:
        raise damaged(path, error) from None

    def text(value: object, labels: dict[Any, str]) -> str:
        if pd.isna(value):
            return ""
        plain = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
        return labels.get(value) or plain.removesuffix(" 00:00:00")

    labels = about.variable_value_labels
    return [
        (name or "", pa.array([text(value, labels.get(name, {})) for value in column], pa.string()))
        for name, column in values.items()
    ]


def _cells(column: pa.Array) -> pa.Array:
    """Whole numbers have no decimals or exponent, since they may be ids."""
    if pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
        column = pa.array(values, from_pandas=True)
        if (np.isnan(values) | ((np.abs(values) < 2**53) & (np.trunc(values) == values))).all():
            column = column.cast(pa.int64())
    elif pa.types.is_timestamp(column.type):
        column = pc.strftime(column, "%Y-%m-%d")
    return column.cast(pa.string()).fill_null("")
