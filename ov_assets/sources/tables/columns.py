"""Which columns of a table are ids and annotation, and which hold values."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from itertools import takewhile

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources.tables.cells import is_missing, is_number, is_word
from ov_assets.sources.tables.headers import is_label, names_ids, summaries
from ov_assets.sources.tables.layout import holds_values
from ov_assets.sources.tables.orientation import KnownNames
from ov_assets.sources.tables.table import Table

NOT_MEASURED = r"undet\w*|no\s*(c[tqp]|amp.*)|n\.?d\.?|not detected|filtered|>=?\s*[345]\d([.,]0+)?"
"""What instruments write in place of a value. ">40" is a qPCR well that never crossed the threshold."""
SHAPE = "A matrix has a column of ids, then a column of numbers for each sample."

_IS_NOT_MEASURED = re.compile(NOT_MEASURED, re.IGNORECASE)
_EDGE = 10
_ROWS_SEEN = 1_000
_MOST_SUBHEADINGS = 10


def split_columns(table: Table, known: KnownNames, ignored: Collection[int] = ()) -> tuple[list[int], list[int]]:
    """The columns of ids and annotation, and the columns of values. The ``ignored`` ones are among the first."""
    first = next(column for column, name in enumerate(table.header) if name or any(table.text(column)))
    labels = {column for column, name in enumerate(table.header) if is_label(name) and not known.is_sample(name)}
    labels.update(ignored)
    start = [cell for cell in table.text(first, _ROWS_SEEN) if cell]
    if not start and not labels - {first}:
        raise InputError(f'{table.path}, column "{table.header[first]}" is empty. It should hold the ids.')
    # Ids may be whole numbers, as Entrez's are, but a first column with decimals is a sample's.
    if not holds_values(["", *start]):
        labels.add(first)
    rest = [column for column in range(first, len(table.header)) if column not in labels]
    labels.update(column for column in _without_a_number(table, rest) if is_text(table, column))
    # An empty column is a sample or gene that failed, unless it stands among the annotation at an edge.
    for side in (range(first, len(table.header)), range(len(table.header) - 1, first, -1)):
        edge = list(takewhile(lambda it: it in labels or all(map(is_missing, table.text(it))), side))
        labels.update(edge[: max((at for at, column in enumerate(edge) if column in labels), default=0)])
    measured = [column for column in rest if column not in labels]
    if not measured and any(summaries(table.header)):
        raise InputError(
            f"{table.path} holds statistics, but no samples: {listed(filter(None, table.header), 8)}. {SHAPE}"
        )
    if not labels or not measured:
        raise InputError(f"{table.path} holds no {'numbers' if labels else 'column of ids'}. {SHAPE}")
    return sorted(labels), measured


def is_text(table: Table, column: int) -> bool:
    """A column with a few words among its numbers is not: those are faults, and are reported as such."""
    cells = [cell for cell in table.text(column, _ROWS_SEEN) if _is_filled(cell)]
    return sum(map(is_number, cells)) < len(cells) / 10


def id_column(table: Table, labels: list[int], known: KnownNames) -> int:
    """The first column that tells the rows apart, unless far more of another's names are known."""

    def rank(column: int) -> tuple[bool, bool, int]:
        cells = [cell for cell in table.text(column) if not is_missing(cell)]
        repeats = len(set(cells)) <= len(cells) / 2 or not cells
        return repeats and not names_ids(table.header[column]), is_counter(cells), column

    ranks = {column: rank(column) for column in labels}
    if ranks[labels[0]][:2] != (False, False):
        ranks = {it: (*ranks[it][:2], it + len(table.header) * (not names_ids(table.header[it]))) for it in labels}
    shares = {column: known.share(table.text(column)) for column in labels} if len(labels) > 1 else {labels[0]: 0.0}
    return next(it for it in sorted(labels, key=ranks.__getitem__) if shares[it] >= max(shares.values()) / 2)


def is_counter(cells: list[str]) -> bool:
    """Whether a column only numbers the rows."""
    return bool(cells) and cells[0] in ("0", "1") and cells == [str(int(cells[0]) + at) for at in range(len(cells))]


def subheadings(table: Table, measured: list[int]) -> int:
    """How many rows below the header have words alone: a unit or a group for each sample."""
    if len(measured) < 2:
        return 0

    def is_subheading(row: list[str]) -> bool:
        return all(is_word(row[column]) and _is_filled(row[column]) for column in measured)

    first = (table.row(row) for row in range(min(len(table.lines) - 1, _MOST_SUBHEADINGS)))
    return len(list(takewhile(is_subheading, first)))


def unlike_samples(matrix: pd.DataFrame) -> list[str]:
    """The first and last rows of samples by features that resemble the others in neither their names nor their values.

    A p-value or a gene's length under an unusual name is such a row, and so may a failed sample be.
    """
    values = matrix.iloc[:, :: 1 + matrix.shape[1] // 2_000]
    if len(values) < 3 or values.shape[1] < 10:
        return []
    patterns = [re.sub(r"\d+", "#", name) for name in values.index]
    alike, typical = Counter(patterns), cache(values.median)

    def agreement(row: int) -> float:
        own = values.iloc[row].to_numpy()
        both = pd.DataFrame({"own": own, "typical": typical().to_numpy()}).dropna()
        return float(both.corr("spearman").iloc[0, 1])

    def is_unlike(row: int) -> bool:
        own = values.iloc[row].dropna()
        if alike[patterns[row]] > 1 or (own == 0).mean() > 0.9 or own.nunique() < 2:
            return False
        is_probability = own.between(0, 1).all() and pd.Series(np.ravel(values)).dropna().between(0, 1).mean() < 0.5
        return bool(
            is_probability
            or (values.shape[1] >= 30 and agreement(row) < 0.3 and np.median(list(map(agreement, middle))) > 0.7)
        )

    rows = range(len(values))
    middle = rows[:: 1 + len(rows) // 9]
    return [values.index[row] for row in sorted({*takewhile(is_unlike, rows), *takewhile(is_unlike, rows[::-1])})]


def unlike_genes(matrix: pd.DataFrame, known: KnownNames) -> np.ndarray:
    """Which of the first and last features are no known gene, and hold a label's 0 and 1 or a serum marker's range."""
    is_unlike, width = np.zeros(matrix.shape[1], dtype=bool), matrix.shape[1]
    edges = [at for at in range(width) if not _EDGE <= at < width - _EDGE]
    if not (edges := [at for at in edges if not known.is_feature(matrix.columns[at])]) or min(matrix.shape) < 4:
        return is_unlike
    some = matrix.iloc[:: 1 + len(matrix) // 200, :: 1 + width // 200]
    is_continuous, are_logs = (some % 1 > 0).any().mean() > 0.7, (some.abs().max() <= 30).mean() > 0.8
    for at in edges:
        own, name = matrix.iloc[:, at].dropna(), matrix.columns[at]
        is_flag = is_continuous and set(own) == {0, 1} and not any(map(str.isdigit, name))
        is_unlike[at] = is_flag or (are_logs and own.median() > 50 and some.min().median() > some.max().median() / 4)
    return is_unlike


def _is_filled(cell: str) -> bool:
    return not (is_missing(cell) or _IS_NOT_MEASURED.fullmatch(cell))


def _without_a_number(table: Table, columns: list[int]) -> list[int]:
    """The columns that may be text, by a look at few rows, since there may be a hundred thousand columns."""
    height = len(table.lines)
    for row in dict.fromkeys((height - 1, height // 2, height // 4, min(_MOST_SUBHEADINGS, height - 1))):
        # Arrow's `take` would first copy all the cells into one array.
        cells = (table.cells[column * height + row].as_py() for column in columns)
        columns = [column for column, cell in zip(columns, cells, strict=True) if not is_number(cell.strip())]
    return columns
