"""Where the table stands in a file: its delimiter, and the header among titles and comments."""

import csv
from collections import Counter

from ov_assets.sources.tables.cells import is_missing, is_number, is_word
from ov_assets.sources.tables.headers import names_ids

Row = list[str]

_HEADINGS = ("#", "#node1", "#string_protein_id")
"""These start a header, and no comment: a column of numbers, and STRING's tables."""


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that cuts the most lines into equally many cells. Decimal commas lose ties by the order."""

    def agreeing(delimiter: str) -> int:
        rows = csv.reader((line for line in lines if line.strip()), delimiter=delimiter)
        try:
            widths = Counter(len(row) for row in rows if len(row) > 1 and not is_comment(row))
        except csv.Error:  # A wrong delimiter makes one overlong cell of a wide line.
            return 0
        return max(widths.values(), default=0)

    scores = {delimiter: agreeing(delimiter) for delimiter in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    # Spaces, as R's write.table leaves them, stand in text too: they count only when nothing else divides the lines.
    return " " if scores[best] < 2 and agreeing(" ") > max(1, scores[best], len(lines) / 2) else best


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#") and row[0] not in _HEADINGS and not row[0][1].isdigit()


def find_header(rows: list[Row]) -> int | None:
    """The position of the header among a file's first rows, or None if they are all empty."""
    filled = [sum(map(bool, row)) for row in rows]
    content = [position for position, row in enumerate(rows) if filled[position] and not is_comment(row)]
    # cBioPortal's last comment gives each column's priority, as in "#1".
    if len(content) > 1 and content[0] and is_comment(rows[content[0] - 1]) and _are_priorities(rows[content[0]]):
        content = content[1:]
    if not content:
        return None
    widest = max(filled[position] for position in content)

    def is_title(position: int) -> bool:
        cells = filled[position] + (not rows[position][0])  # The corner of a matrix may be empty.
        stands_apart = position + 1 < len(rows) and not filled[position + 1]
        if cells <= widest / 2 or not stands_apart:
            return cells <= widest / 2
        # A header too may have an empty row below it, but then no second header follows.
        following = next((rows[later] for later in content if later > position), [""])
        return cells < widest or (names_ids(following[0]) and not any(map(names_ids, rows[position])))

    first = next((position for position in content if not is_title(position)), content[0])
    # What looked like a comment or title is the header if values follow at once: "#gene", or R's lone sample name.
    if first and filled[first - 1] >= widest - 1 and holds_values(rows[first]):
        return first - 1
    # Xena's probe maps start with "#id", and QIIME's sheets with "#SampleID".
    if first and filled[first - 1] == widest and names_ids(rows[first - 1][0]) and not any(map(names_ids, rows[first])):
        return first - 1
    return first + _groups_columns(rows[first:])


def _are_priorities(row: Row) -> bool:
    return row[0].startswith("#") and "".join(row)[1:].isdigit()


def _groups_columns(rows: list[Row]) -> bool:
    """Whether the first row, with its gaps or repeats, only groups the columns that the second one names."""
    if len(rows) < 3 or len(rows[0]) != len(rows[1]):
        return False
    upper, lower, *body = rows
    named = [column for column in range(1, len(lower)) if lower[column]]
    groups, names = [upper[column] for column in named], [lower[column] for column in named]
    if (all(groups) and len(set(groups)) == len(groups)) or len(set(names)) < len(names):
        return False
    numeric = [column for column in named if column < len(body[0]) and is_number(body[0][column])]
    return len(numeric) > 1 and all(is_word(lower[column]) and not lower[column][0].isdigit() for column in numeric)


def holds_values(row: Row) -> bool:
    """Whether a row is of measurements. Whole numbers do not count, because samples are often numbered."""
    cells = [cell for cell in row[1:] if not is_missing(cell)]
    return bool(cells) and all(map(is_number, cells)) and not all(map(str.isdigit, cells))
