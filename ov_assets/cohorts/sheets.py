"""A sample sheet: its columns by name, and which of its rows belongs to which sample."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.cells import is_missing, name_key
from ov_assets.sources.tables import Table

_ID_HEADERS = (
    re.compile(r"samples?(id|name)?"),
    re.compile(r"id|geoaccession|gsm|barcode|(array|specimen)(id|name)?"),
    re.compile(r"(unique)?(patient|case|subject)(id)?|bcrpatientbarcode"),
)


@dataclass(frozen=True)
class Sheet:
    """The rows of a table that belong to samples.

    Attributes:
        rows: Positions in the table, indexed by sample id. An id repeats if its row does.
    """

    table: Table
    rows: pd.Series

    def text(self, column: int) -> pd.Series:
        return pd.Series(self.table.text(column), dtype=object).iloc[self.rows].set_axis(self.rows.index)

    def numbers(self, column: int) -> pd.Series:
        values, _ = self.table.numbers([column])
        return pd.Series(values[self.rows, 0], index=self.rows.index)

    def place(self, column: int) -> str:
        return f'{self.table.path}, column "{self.table.header[column]}"'


def find_column(table: Table, *patterns: str) -> int | None:
    """The column whose `name_key` matches the earliest pattern."""
    keys = [name_key(name) for name in table.header]
    for pattern in patterns:
        if found := [column for column, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            return _only(table, [column for column in found if keys[column] == keys[found[0]]])
    return None


def declared_column(table: Table, field: str, name: str) -> int:
    """The column that ov.toml names for a field."""
    exact = [column for column, header in enumerate(table.header) if header == name]
    column = _only(table, exact) if exact else find_column(table, re.escape(name_key(name)))
    if column is None:
        raise InputError(
            f'{table.path} has no column "{name}", which ov.toml gives for {field}. '
            f"{suggestion(name, filter(None, table.header))}"
        )
    return column


def _only(table: Table, columns: list[int]) -> int:
    if any(table.text(column) != table.text(columns[0]) for column in columns[1:]):
        raise InputError(f'{table.path} has {len(columns)} columns named "{table.header[columns[0]]}". Rename one.')
    return columns[0]


def possible_ids(table: Table) -> set[str]:
    """The values of the likeliest id column, for telling a matrix's orientation before its samples are known."""
    return set(filter(None, table.text(_id_columns(table)[0])))


def match_sheet(table: Table, declared: FieldMapping | None, samples: list[str] | None) -> tuple[Sheet, list[Finding]]:
    """Find the id column, and pair its rows with the matrix's samples. Without a matrix, every row is a sample."""
    candidates = [declared_column(table, "sample_id", declared.column)] if declared else _id_columns(table)
    column = candidates[0] if samples is None else _matching_column(table, candidates, samples)
    written = table.text(column)
    has_id = np.array([not is_missing(text) for text in written])
    findings = []
    if nameless := [row for row in np.flatnonzero(~has_id).tolist() if any(table.row(row))]:
        message = f"{table.path} has rows without an id, which were left out: lines {listed(table.lines[nameless])}."
        findings.append(Finding("unmatched_samples", "info", message))
    rows = pd.Series(range(len(written)), index=pd.Index(written, dtype="str"))[has_id]
    if samples is None:
        if rows.empty:
            raise InputError(f'{table.path}, column "{table.header[column]}" holds no sample ids.')
        return Sheet(table, rows), findings

    pairs = _pair(rows.index.tolist(), samples)
    if respelled := [f"{text} = {sample}" for text, sample in pairs.items() if text != sample]:
        message = f"{len(respelled):,} ids match the matrix but for case, punctuation or zeros: {listed(respelled)}."
        findings.append(Finding("unmatched_samples", "info", message))
    matched = set(pairs.values())
    for sample in samples:
        if sample not in matched:
            message = f"Sample {sample} has no row in {table.path}, so its fields are empty."
            findings.append(Finding("unmatched_samples", "warning", message, sample_id=sample))
    for text in rows.index.unique():
        if text not in pairs:
            message = f"Sample {text} of {table.path} has no expression values, and was left out."
            findings.append(Finding("unmatched_samples", "info", message, sample_id=text))
    return Sheet(table, rows[rows.index.isin(pairs)].rename(pairs)), findings


def _id_columns(table: Table) -> list[int]:
    """The columns that hold anything, those named like an id first."""

    def rank(column: int) -> int:
        key = name_key(table.header[column])
        return next((at for at, pattern in enumerate(_ID_HEADERS) if pattern.fullmatch(key)), len(_ID_HEADERS))

    return sorted((column for column in range(len(table.header)) if any(table.text(column))), key=rank)


def _matching_column(table: Table, candidates: list[int], samples: list[str]) -> int:
    matches = {}
    for column in candidates:
        ids = [text for text in table.text(column) if not is_missing(text)]
        # A column of grades may match samples named 1, 2 and 3, but it repeats itself.
        if column == candidates[0] or len(set(ids)) > len(ids) / 2:
            matches[column] = len(_pair(ids, samples))
    most = max(matches.values())
    if not most:
        examples = listed(filter(None, table.text(candidates[0])), 3)
        raise InputError(
            f'{table.path} matches no sample of the matrix: its column "{table.header[candidates[0]]}" has {examples}, '
            f"and the matrix has {listed(samples, 3)}. Give the sheet a column with the matrix's sample names."
        )
    # Row numbers can match numbered samples a little better than the true ids do.
    return candidates[0] if matches[candidates[0]] > most / 2 else max(matches, key=matches.__getitem__)


def _pair(ids: list[str], samples: list[str]) -> dict[str, str]:
    """The sample of each id: its equal, or else the only one that differs as R and spreadsheets change names."""
    exact = set(ids) & set(samples)
    pairs = {text: text for text in ids if text in exact}
    loose = {text: _loose(text) for text in ids if text not in exact}
    rest = [(_loose(sample), sample) for sample in samples if sample not in exact] if loose else []
    in_sheet, in_matrix, by_key = Counter(loose.values()), Counter(key for key, _ in rest), dict(rest)
    return pairs | {text: by_key[key] for text, key in loose.items() if in_sheet[key] == in_matrix[key] == 1}


def _loose(sample: str) -> str:
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]+", ".", sample.casefold()))
