"""A table of numbers with names on both sides, turned so that samples are rows."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.sources.cells import is_missing, is_number, name_key
from ov_assets.sources.layout import holds_values
from ov_assets.sources.tables import Table

_FEATURE_HEADER = re.compile(
    r"(gene|probe|probeset|feature|transcript|symbol|genesymbol|hugosymbol|hgncsymbol|ensembl|ensemblgene|entrez"
    r"|entrezgene|mirna|protein|reporter)s?(id|name)?|idref"
)
_SAMPLE_HEADER = re.compile(r"(sample|patient|specimen|subject|case|array|cellline)s?(id|name)?|barcode")
_ANNOTATION_HEADER = re.compile(
    r"(gene)?(name|description|title|type|biotype|length)|chr|chromosome|start|end|strand|notes?|comments?"
)
_LABEL_HEADERS = (_FEATURE_HEADER, _SAMPLE_HEADER, _ANNOTATION_HEADER)
_SAMPLE_NAME = re.compile(r"GSM\d+|TCGA[-.]\w\w[-.]|[SE]RR\d+|(sample|patient)[\W_]*\d", re.IGNORECASE)
_MORE_THAN_ANY_COHORT = 3_000
_SHAPE = "A matrix has a column of ids, then a column of numbers for each sample."


def table_matrix(
    table: Table, known_features: Collection[str] = (), known_samples: Collection[str] = ()
) -> pd.DataFrame:
    """Samples by features, named and valued as in the table. Known names tell its orientation and its id column."""
    path = table.path
    features, samples = ({name.casefold() for name in known} for known in (known_features, known_samples))
    if holds_values(table.header) and not _share(table.header[1:], features | samples):
        raise InputError(f"{path} starts with numbers, not with a header. Add a first line that names the columns.")
    labels, measured = _split_columns(table)
    id_column = max(labels, key=lambda column: _share(table.text(column), features | samples))
    values = table.values(measured)
    rows, columns = pd.Index(table.text(id_column), dtype="str"), pd.Index(table.header, dtype="str")[measured]

    empty = np.isnan(values)
    kept_rows = (rows != "") | ~empty.all(axis=1)
    kept_columns = (columns != "") | ~empty.all(axis=0)
    if not (kept_rows.all() and kept_columns.all()):
        values, rows, columns = values[np.ix_(kept_rows, kept_columns)], rows[kept_rows], columns[kept_columns]
    if empty.all():
        raise InputError(f"{path} holds no numbers. {_SHAPE}")

    matrix = pd.DataFrame(values, index=rows, columns=columns, copy=False)
    is_tall = _features_are_rows(path, table.header[id_column], list(rows), list(columns), features, samples)
    return matrix.T if is_tall else matrix


def _split_columns(table: Table) -> tuple[list[int], list[int]]:
    """The columns that could hold the ids, the likeliest first, and the columns of values."""

    def is_text(column: int) -> bool:
        cells = [cell for cell in table.text(column, rows=1_000) if not is_missing(cell)]
        return sum(map(is_number, cells)) < len(cells) / 10

    keys = [name_key(name) for name in table.header]
    named = {column for column, key in enumerate(keys) if any(pattern.fullmatch(key) for pattern in _LABEL_HEADERS)}
    first = next(column for column, name in enumerate(table.header) if name or any(table.text(column)))
    start = [cell for cell in table.text(first) if cell]
    if not start and not named - {first}:
        raise InputError(f'{table.path}, column "{table.header[first]}" is empty. It should hold the ids.')
    # Ids may be whole numbers, as Entrez's are, but a first column with decimals is a sample's.
    labels = named if first not in named and holds_values(["", *start[:1_000]]) else named | {first}
    # Unknown annotations stand at the edges. Text amid the samples is a fault, and is reported as one.
    rest = [column for column in range(first, len(keys)) if column not in labels]
    for side in (rest, rest[::-1]):
        labels |= set(takewhile(is_text, side))
    measured = [column for column in rest if column not in labels]
    if not labels or not measured:
        lack = "numbers" if labels else "column of ids"
        raise InputError(f"{table.path} holds no {lack}. {_SHAPE}")
    is_counter = any(start == [str(number + base) for number in range(len(start))] for base in (0, 1))
    return sorted(labels, key=lambda column: (column == first and (is_counter or not start), column)), measured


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
    if _FEATURE_HEADER.fullmatch(name_key(corner)) or len(rows) > max(len(columns), _MORE_THAN_ANY_COHORT):
        return True
    if _SAMPLE_HEADER.fullmatch(name_key(corner)) or len(columns) > min(10 * len(rows), _MORE_THAN_ANY_COHORT):
        return False
    if len(rows) >= len(columns):
        return True
    raise InputError(
        f"{path}: either its {len(rows):,} rows or its {len(columns):,} columns could be the samples. "
        'Write "gene" in the first cell of the header if the rows are genes, or "sample_id" if they are samples.'
    )
