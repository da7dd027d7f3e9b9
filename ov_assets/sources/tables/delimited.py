"""Lines of delimited text, cut into cells."""

import csv
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ov_assets.errors import InputError


def cut(path: str, first_line: int, block: str, delimiter: str, width: int) -> tuple[np.ndarray, pa.Table]:
    """The line of each row, and the rows as columns of text. Comments and footnotes are skipped."""
    height = block.count("\n")
    if delimiter == "\t" and '"' in block and block.count("\t") == height * (width - 1):
        with suppress(pa.ArrowInvalid):
            return first_line + np.arange(height), _cut_at_every_tab(block, width)
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        text = row.text.strip(f'{delimiter} \t"')
        is_note = text.startswith("#") or (" " in text and delimiter not in text)
        if text and not is_note:
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    options = pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_other_width
    )
    try:
        columns = _parsed(block, options, [pa.string()] * width)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{path}, line {first_line + ragged[0].number - 1}: {ragged[0].actual_columns:,} cells where the table has "
            f"{width:,}. The file is cut off, or a delimiter is missing or extra: mend that line, or save it again."
        ) from None
    lines = first_line + np.delete(np.arange(len(columns) + len(skipped)), skipped)
    # An open quote in the last column takes the next rows into its cell, and leaves no ragged row to notice.
    swallowing = pc.match_substring_regex(columns[-1], f"\n([^\n{delimiter}]*[{delimiter}]){{{min(width - 1, 50)}}}")
    if width > 1 and (row := pc.index(swallowing, True).as_py()) >= 0:
        raise InputError(f"{path}, line {lines[row]}: a quotation mark is not closed. Close it, or remove it.")
    return lines, columns


def padded(block: str, delimiter: str, width: int) -> str:
    """The lines, with an empty last cell for those that lack just one."""
    lines = block.split("\n")[:-1]
    is_short = (len(next(csv.reader([line], delimiter=delimiter))) == width - 1 for line in lines)
    return "".join(f"{line}{delimiter * short}\n" for line, short in zip(lines, is_short, strict=True))


def _cut_at_every_tab(block: str, width: int) -> pa.Table:
    """Annotation tables have unpaired quotes, as in 5" end. Where no cell holds a tab, they need join nothing."""
    options = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False)
    table = _parsed(block, options, [pa.string()] * width)

    def unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if not pc.any(pc.starts_with(cells, '"')).as_py():
            return cells
        return pc.replace_substring(pc.replace_substring_regex(cells, '^"(.*)"$', r"\1"), '""', '"')

    return pa.table([unquoted(cells) for cells in table.columns], table.column_names)


def cut_numbers(block: str, labels: int, width: int) -> tuple[list[pa.ChunkedArray], np.ndarray] | None:
    """The leading columns as text and the others as rows of numbers, if a program wrote these tab-separated lines.

    It is twice as fast as `cut`, which explains whatever is wrong with a block that this gives up on.
    """
    try:
        types = [pa.string()] * labels + [pa.float64()] * (width - labels)
        columns = _parsed(block, pyarrow.csv.ParseOptions(delimiter="\t"), types)
    except pa.ArrowInvalid:
        return None
    numbers = columns.select(range(labels, width)).combine_chunks().to_batches()
    if not numbers:
        return None
    return columns.columns[:labels], numbers[0].to_tensor(null_to_nan=True, row_major=False).to_numpy()


def _parsed(block: str, options: pyarrow.csv.ParseOptions, types: list[pa.DataType]) -> pa.Table:
    content, names = block.encode(), [str(column) for column in range(len(types))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Rows are numbered only when one thread reads them.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
        options,
        pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), check_utf8=False),
    )
