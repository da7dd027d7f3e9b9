"""The tab-separated body of a format that fixes its layout: columns of labels, then columns of numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ov_assets.sources.tables.delimited import cut_numbers
from ov_assets.sources.tables.layout import Row
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import Text


def split_line(line: str) -> Row:
    """A line's cells, without one outer pair of quotes. GEO does not escape the quotes within a cell."""
    cells = (cell.strip() for cell in line.split("\t"))
    return [cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def read_body(
    text: Text, header: Row, labels: int, measured: int, marker: str | None = None
) -> tuple[Table, np.ndarray]:
    """The first ``labels`` columns, and the next ``measured`` ones as rows of numbers. Empty rows are left out.

    Only one block is held as text at a time, so the memory needed is about that of the numbers.
    """
    names: list[list[str]] = [[] for _ in range(labels)]
    whole = np.empty((0, measured))
    for first_line, block in text.blocks(len(header), marker):
        if quick := cut_numbers(block, labels, len(header)):
            texts, values = quick[0], quick[1][:, :measured]
        else:
            table = Table.of_blocks(text.path, header, [(first_line, block)])
            texts = [pa.array(table.text(column), pa.string()) for column in range(labels)]
            values = table.values(list(range(labels, labels + measured)))
        filled = pc.not_equal(texts[0], "").to_numpy(zero_copy_only=False)
        if not filled.all():
            filled = filled | ~np.isnan(values).all(axis=1)
            texts, values = [column.filter(filled) for column in texts], values[filled]
        for column, more in zip(names, texts, strict=True):
            column += more.to_pylist()
        # Growing in place lets the system move the pages, where joining the parts would hold them twice.
        height = len(whole)
        whole.resize((height + len(values), measured), refcheck=False)
        whole[height:] = values
    return Table.of(text.path, header[:labels], names), whole
