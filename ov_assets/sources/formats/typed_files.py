"""The tables of R, SPSS, Stata and Parquet files, with their typed columns as text."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ov_assets.sources import limits
from ov_assets.sources.files import damaged, reading, whole
from ov_assets.sources.formats.containers import Container
from ov_assets.sources.formats.labelled import labelled_columns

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
        if kind == "parquet":
            return {"": _parquet(path, content)}
    return {"": [(name, pa.array(cells, pa.string())) for name, cells in labelled_columns(path, content, kind)]}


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
