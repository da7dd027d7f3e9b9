"""A table of numbers with names on both sides, turned so that samples are rows."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.sources.cells import is_missing, is_number, is_summary, is_word, name_key
from ov_assets.sources.headers import FEATURE_ID, SAMPLE_ID, is_clinical, is_label, names_ids
from ov_assets.sources.layout import Row, holds_values
from ov_assets.sources.tables import Table

_SAMPLE_NAME = re.compile(r"GSM\d+|TCGA[-.]\w\w[-.]|[SE]RR\d+|(sample|patient)[\W_]*\d", re.IGNORECASE)
_MORE_THAN_ANY_COHORT = 3_000
_MOST_SUBHEADINGS = 10
_SHAPE = "A matrix has a column of ids, then a column of numbers for each sample."


def table_matrix(
    table: Table, known_features: Collection[str] = (), known_samples: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Samples by features, named and valued as in the table, and the names of the rows and columns that are neither.

    Known names tell its orientation and its id column.
    """
    path = table.path
    features, samples = ({name.casefold() for name in known} for known in (known_features, known_samples))
    if _lacks_header(table.header) and not _share(table.header[1:], features | samples):
        raise InputError(
            f"{path} starts with numbers, not with a header. Add a first line that names the columns. If the numbers "
            'are the names of samples, write "gene" before them.'
        )
    labels, measured = _split_columns(table)
    id_column = max(labels, key=lambda column: _share(table.text(column), features | samples))
    subheadings = _subheadings(table, measured)
    values, ids = table.values(measured, skipped=subheadings), table.text(id_column)
    rows, columns = pd.Index(ids[subheadings:], dtype="str"), pd.Index(table.header, dtype="str")[measured]
    others = [table.header[column] for column in sorted(labels) if column != id_column] + ids[:subheadings]

    empty = np.isnan(values)
    kept_rows = (rows != "") | ~empty.all(axis=1)
    kept_columns = (columns != "") | ~empty.all(axis=0)
    if not (kept_rows.all() and kept_columns.all()):
        values, rows, columns = values[np.ix_(kept_rows, kept_columns)], rows[kept_rows], columns[kept_columns]
    if empty.all():
        raise InputError(f"{path} holds no numbers. {_SHAPE}")

    matrix = pd.DataFrame(values, index=rows, columns=columns, copy=False)
    if _features_are_rows(path, table.header[id_column], list(rows), list(columns), features, samples):
        matrix = matrix.T
    is_sample = ~matrix.index.map(is_summary).to_numpy(dtype=bool)
    is_feature = np.array([not (is_summary(name) or is_clinical(name)) for name in matrix.columns.tolist()])
    if not (is_sample.any() and is_feature.any()):
        raise InputError(f"{path} holds no expression values. If it describes the samples, give it as `samples`.")
    if named := [*matrix.index[~is_sample], *matrix.columns[~is_feature]]:
        matrix = matrix.loc[is_sample, is_feature]
    return matrix, list(dict.fromkeys(filter(None, others + named)))


def _lacks_header(header: Row) -> bool:
    """Samples are often numbered, but then the corner is empty or says what the rows are, and names no gene."""
    corner, *names = header
    is_gene = bool(re.fullmatch(r"[A-Z][A-Z0-9.-]+|\d\w*", corner)) and not is_label(corner)
    return holds_values(header) or (is_gene and bool(names) and all(map(str.isdigit, names)))


def _subheadings(table: Table, measured: list[int]) -> int:
    """How many rows below the header have words alone: a unit or a group for each sample."""
    if len(measured) < 2:
        return 0
    first = (table.row(row) for row in range(min(len(table.lines) - 1, _MOST_SUBHEADINGS)))
    return len(list(takewhile(lambda row: all(is_word(row[column]) for column in measured), first)))


def _split_columns(table: Table) -> tuple[list[int], list[int]]:
    """The columns that could hold the ids, the likeliest first, and the columns of values."""

    def is_text(column: int) -> bool:
        cells = [cell for cell in table.text(column, rows=1_000) if not is_missing(cell)]
        return sum(map(is_number, cells)) < len(cells) / 10

    named = {column for column, name in enumerate(table.header) if is_label(name)}
    first = next(column for column, name in enumerate(table.header) if name or any(table.text(column)))
    start = [cell for cell in table.text(first) if cell]
    if not start and not named - {first}:
        raise InputError(f'{table.path}, column "{table.header[first]}" is empty. It should hold the ids.')
    # Ids may be whole numbers, as Entrez's are, but a first column with decimals is a sample's.
    labels = named if first not in named and holds_values(["", *start[:1_000]]) else named | {first}
    # Unknown annotations stand at the edges. Text amid the samples is a fault, and is reported as one.
    rest = [column for column in range(first, len(table.header)) if column not in labels]
    for side in (rest, rest[::-1]):
        labels |= set(takewhile(is_text, side))
    measured = [column for column in rest if column not in labels]
    if not labels or not measured:
        lack = "numbers" if labels else "column of ids"
        raise InputError(f"{table.path} holds no {lack}. {_SHAPE}")
    is_counter = any(start == [str(number + base) for number in range(len(start))] for base in (0, 1))
    if start and not is_counter:
        return sorted(labels), measured

    def rank(column: int) -> tuple[bool, bool, int]:
        return column == first, not names_ids(table.header[column]), column

    return sorted(labels, key=rank), measured


def _share(names: list[str], known: set[str]) -> float:
    """The overlap, as a share of the smaller side."""
    return len({name.casefold() for name in names} & known) / min(len(names), len(known)) if names and known else 0.0


def _features_are_rows(
    path: str, corner: str, rows: list[str], columns: list[str], features: set[str], samples: set[str]
) -> bool:
    """Weigh the evidence from the strongest to the weakest: known ids, the corner, the look of ids, the shape."""
    for as_rows, as_columns in (
        (_share(rows, features), _share(columns, features)),
        (_share(columns, samples), _share(rows, samples)),
    ):
        if max(as_rows, as_columns) > 2 * min(as_rows, as_columns):
            return as_rows > as_columns
    named_rows, named_columns = (all(map(_SAMPLE_NAME.match, filter(None, names[:50]))) for names in (rows, columns))
    if named_rows != named_columns:
        return named_columns
    # Some producers write "sample" in the corner to label the header, above thousands of genes.
    if FEATURE_ID.fullmatch(name_key(corner)) or len(rows) > max(len(columns), _MORE_THAN_ANY_COHORT):
        return True
    if SAMPLE_ID.fullmatch(name_key(corner)) or len(columns) > min(10 * len(rows), _MORE_THAN_ANY_COHORT):
        return False
    if len(rows) >= len(columns):
        return True
    raise InputError(
        f"{path}: either its {len(rows):,} rows or its {len(columns):,} columns could be the samples. "
        'Write "gene" in the first cell of the header if the rows are genes, or "sample_id" if they are samples.'
    )
