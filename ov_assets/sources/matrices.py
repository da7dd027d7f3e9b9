"""A table of numbers with names on both sides, turned so that samples are rows."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources.cells import is_missing, is_number, name_key
from ov_assets.sources.layout import holds_values
from ov_assets.sources.tables import Table, read_table

_FEATURE_HEADER = re.compile(
    r"(gene|probe|probeset|feature|transcript|symbol|genesymbol|hugosymbol|hgncsymbol|ensembl|ensemblgene|entrez"
    r"|entrezgene|mirna|protein|reporter)s?(id|name)?|idref"
)
_SAMPLE_HEADER = re.compile(r"(sample|patient|specimen|subject|case|array|cellline)s?(id|name)?|barcode")
_ANNOTATION_HEADER = re.compile(
    r"(gene)?(name|description|title|type|biotype|length)|chr|chromosome|start|end|strand|notes?|comments?"
)
_SAMPLE_NAME = re.compile(r"GSM\d+|TCGA[-.]\w\w[-.]|[SE]RR\d+|(sample|patient)[\W_]*\d", re.IGNORECASE)
_MORE_THAN_ANY_COHORT = 3_000


def read_matrix(
    root: Path, path: str, known_features: Collection[str] = (), known_samples: Collection[str] = ()
) -> pd.DataFrame:
    """Samples by features, named and valued as in the file. A feature's name may repeat.

    Args:
        known_features: Genes or probes that the file may hold. They tell its orientation and its id column.
        known_samples: Sample ids that it may hold, for the same purpose.
    """
    table = read_table(root, path)
    features, samples = ({name.casefold() for name in known} for known in (known_features, known_samples))
    if holds_values(table.header) and not _share(table.header[1:], features | samples):
        raise InputError(f"{path} starts with numbers, not with a header. Add a first line that names the columns.")
    labels, measured = _split_columns(table)
    id_column = max(labels, key=lambda column: _share(table.text(column), features | samples))
    values = _values(table, measured)
    rows, columns = pd.Index(table.text(id_column), dtype="str"), pd.Index(table.header, dtype="str")[measured]

    empty = np.isnan(values)
    kept_rows = (rows != "") | ~empty.all(axis=1)
    kept_columns = (columns != "") | ~empty.all(axis=0)
    if not (kept_rows.all() and kept_columns.all()):
        values, rows, columns = values[np.ix_(kept_rows, kept_columns)], rows[kept_rows], columns[kept_columns]
    if empty.all():
        raise InputError(f"{path} holds no numbers. A matrix has a column of ids, then a column for each sample.")

    matrix = pd.DataFrame(values, index=rows, columns=columns, copy=False)
    if _features_are_rows(path, table.header[id_column], list(rows), list(columns), features, samples):
        matrix = matrix.T
    if (matrix.index == "").any():
        raise InputError(f"{path}: sample {list(matrix.index).index('') + 1} has values but no name. Give it one.")
    if matrix.index.has_duplicates:
        raise InputError(
            f"{path} has more than one sample named {listed(matrix.index[matrix.index.duplicated()].unique())}. "
            "Give each its own name; replicates share a patient_id in the sample sheet."
        )
    return matrix.rename_axis(index="sample_id")


def _split_columns(table: Table) -> tuple[list[int], range]:
    """The columns that could hold the ids, and the columns of values between the annotations on either side."""

    def is_annotation(column: int) -> bool:
        key = name_key(table.header[column])
        return bool(_FEATURE_HEADER.fullmatch(key) or _ANNOTATION_HEADER.fullmatch(key))

    def is_text(column: int) -> bool:
        cells = [cell for cell in table.text(column, rows=1_000) if not is_missing(cell)]
        return sum(map(is_number, cells)) < len(cells) / 10

    width = len(table.header)
    first = next(column for column in range(width) if table.header[column] or any(table.text(column)))
    start, stop = first + 1, width
    while start < stop and (is_annotation(start) or is_text(start)):
        start += 1
    while stop > start and (is_annotation(stop - 1) or is_text(stop - 1)):
        stop -= 1
    labels = [*range(first, start), *range(stop, width)]
    counter = [cell for cell in table.text(first) if cell]
    if start > first + 1 and any(counter == [str(n + base) for n in range(len(counter))] for base in (0, 1)):
        labels.append(labels.pop(0))  # Row numbers, as pandas and R write them.
    return labels, range(start, stop)


def _values(table: Table, columns: range) -> np.ndarray:
    values, is_text = table.numbers(columns)
    if is_text.any():
        row, offset = divmod(int(is_text.argmax()), len(columns))
        others = int(is_text.sum()) - 1
        raise InputError(
            f'{table.place(row, columns[offset])}: "{table.text(columns[offset])[row][:40]}" is not a number'
            f"{f', nor are {others:,} other cells' if others else ''}. Write a number, or leave the cell empty."
        )
    return values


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
