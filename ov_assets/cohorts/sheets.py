"""A sample sheet: its columns by name, and which of its rows belongs to which sample."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from ov_assets.cohorts.barcodes import pair_barcodes
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.cells import is_missing, is_summary, name_key
from ov_assets.sources.tables import Table
from ov_assets.sources.text import require_decoded

_ID_HEADERS = (
    re.compile(r"samples?(id|name)?"),
    re.compile(r"id|geoaccession|gsm|barcode|(array|specimen)(id|name)?|(model|depmap)id|ccle(id|name)"),
    re.compile(r"(case)?submitterid"),
    re.compile(r"(unique)?(patient|case|subject)(id)?|bcrpatientbarcode"),
)
_FILE_ENDING = re.compile(
    r"[._]?aligned\.(sortedbycoord\.)?out\.bam$|([._](sorted|sort|markdup|dedup))+\.bam$|\.avg_signal$"
    r"|(\.(cel|txt|tsv|csv|bam|sam|fastq|fq|gz|rna_seq\.augmented_star_gene_counts))+$"
)
_GDC_ENTITY = re.compile(r"^(cases|demographic|diagnoses)\.(?=[a-z_]+$)")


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
    keys = [_header_key(name) for name in table.header]
    # GEOquery names a characteristic "stage:ch1". With two channels, the first may describe the reference.
    suffixes = ("",) if any(key.endswith("ch2") for key in keys) else ("", "ch1")
    for pattern, suffix in product(patterns, suffixes):
        if found := [column for column, key in enumerate(keys) if re.fullmatch(f"(?:{pattern}){suffix}", key)]:
            return _only(table, [column for column in found if keys[column] == keys[found[0]]])
    return None


def _header_key(name: str) -> str:
    """The GDC's exports put an entity before each name, as in ``demographic.vital_status``."""
    return name_key(_GDC_ENTITY.sub("", name))


def declared_column(table: Table, field: str, name: str) -> int:
    """The column that ov.toml names for a field."""
    exact = [column for column, header in enumerate(table.header) if header == name]
    column = _only(table, exact) if exact else find_column(table, re.escape(_header_key(name)))
    if column is None:
        require_decoded(table.path, get_close_matches(name, table.header, n=1))
        raise InputError(
            f'{table.path} has no column "{name}", which ov.toml gives for {field}. '
            f"{suggestion(name, filter(None, table.header))}"
        )
    return column


def _only(table: Table, columns: list[int]) -> int:
    if any(table.text(column) != table.text(columns[0]) for column in columns[1:]):
        raise InputError(f'{table.path} has {len(columns)} columns named "{table.header[columns[0]]}". Rename one.')
    return columns[0]


def possible_ids(tables: list[Table]) -> set[str]:
    """The values of the likeliest id column, for telling a matrix's orientation before its samples are known."""
    # In a workbook that holds the matrix too, the sheet is the smaller.
    table = min(tables, key=lambda table: (_id_rank(table, _id_columns(table)[0]), len(table.cells)))
    return set(filter(None, table.text(_id_columns(table)[0])))


def match_sheet(table: Table, declared: FieldMapping | None, samples: list[str] | None) -> tuple[Sheet, list[Finding]]:
    """Find the id column, and pair its rows with the matrix's samples. Without a matrix, every row is a sample."""
    candidates = [declared_column(table, "sample_id", declared.column)] if declared else _id_columns(table)
    column = candidates[0] if samples is None else _matching_column(table, candidates, samples)
    written = table.text(column)
    has_id = np.array([not is_missing(text) and not is_summary(text) for text in written])
    findings = _about_nameless(table, column, np.flatnonzero(~has_id).tolist())
    # TCGA's Biotab files have three lines of header, of which the last names each column's data element.
    if len(written) > 2 and written[1].startswith("CDE_ID:"):
        has_id[:2] = False
    rows = pd.Series(range(len(written)), index=pd.Index(written, dtype="str"))[has_id]
    if samples is None:
        if rows.empty:
            raise InputError(f'{table.path}, column "{table.header[column]}" holds no sample ids.')
        require_decoded(table.path, written)
        return Sheet(table, rows), findings

    pairs = _pair(rows.index.tolist(), samples)
    if respelled := [f"{text} = {sample}" for sample, text in pairs.items() if text != sample]:
        message = f"{len(respelled):,} ids match the matrix in another spelling or length: {listed(respelled)}."
        findings.append(Finding("unmatched_samples", "info", message))
    for sample in samples:
        if sample not in pairs:
            message = f"Sample {sample} has no row in {table.path}, so the fields from there are empty."
            findings.append(Finding("unmatched_samples", "warning", message, sample_id=sample))
    unused = rows.index.unique().difference(list(pairs.values()), sort=False)
    require_decoded(table.path, unused.tolist() if len(pairs) < len(samples) else [])
    for text in unused:
        message = f"Sample {text} of {table.path} has no expression values, and was left out."
        findings.append(Finding("unmatched_samples", "info", message, sample_id=text))
    joined = pd.Series(pairs, name="id", dtype="str").to_frame().join(rows.rename("row"), on="id")
    return Sheet(table, joined["row"]), findings


def lost_rows(findings: list[Finding]) -> list[Finding]:
    """Of the findings of `match_sheet`, the warning that rows with data had no id."""
    return [finding for finding in findings if finding.severity == "warning" and finding.sample_id is None]


def _about_nameless(table: Table, column: int, rows: list[int]) -> list[Finding]:
    """A row of totals is nobody's. Any other that holds a value may be a patient's."""
    totals, lost = [], []
    for row in rows:
        cells, line = table.row(row), table.lines[row]
        if not (filled := [cell for cell in cells if not is_missing(cell)]):
            continue
        if is_summary(cells[column]) or (not cells[column] and is_summary(filled[0])):
            totals.append(line)
        else:
            lost.append(f'{line} ("{cells[column]}")' if cells[column] else str(line))
    findings = []
    if totals:
        message = f"{table.path} has rows that sum up the others, which were left out: lines {listed(totals)}."
        findings.append(Finding("unmatched_samples", "info", message))
    if lost:
        message = (
            f"{table.path} has rows with data but without an id, which were left out: lines {listed(lost, 20)}. "
            f'Give each an id in column "{table.header[column]}" that does not read as a missing value.'
        )
        findings.append(Finding("unmatched_samples", "warning", message))
    return findings


def _id_columns(table: Table) -> list[int]:
    """The columns that hold anything, those named like an id first."""
    columns = range(len(table.header))
    filled = [column for column in columns if not all(map(is_missing, table.text(column)))]
    return sorted(filled or columns, key=lambda column: _id_rank(table, column))


def _id_rank(table: Table, column: int) -> float:
    key = _header_key(table.header[column])
    # R writes a data frame's row names under no header. They name its samples, unless they are row numbers.
    if not key and not column and not all(map(str.isdigit, filter(None, table.text(column)))):
        return 0.5
    return next((at for at, pattern in enumerate(_ID_HEADERS) if pattern.fullmatch(key)), len(_ID_HEADERS))


def _matching_column(table: Table, candidates: list[int], samples: list[str]) -> int:
    matches = {}
    for column in candidates:
        ids = [text for text in table.text(column) if not is_missing(text)]
        # A column of grades may match samples named 1, 2 and 3, but it repeats itself.
        if column == candidates[0] or len(set(ids)) > len(ids) / 2:
            matches[column] = len(_pair(ids, samples))
        if matches[candidates[0]] > len(samples) / 2:  # No other can win, and a table of features has thousands.
            break
    most = max(matches.values())
    if not most:
        # A column that is not named like an id may hold patients' names, which must not reach a log.
        likeliest = candidates[0]
        is_id = _id_rank(table, likeliest) < len(_ID_HEADERS) or len(candidates) == 1
        seen = f'its column "{table.header[likeliest]}" has {listed(filter(None, table.text(likeliest)), 3)}, and '
        raise InputError(
            f"{table.path} matches no sample of the matrix: {seen * is_id}the matrix has {listed(samples, 3)}. "
            "Give the sheet a column with the matrix's sample names."
        )
    # Row numbers can match numbered samples a little better than the true ids do.
    return candidates[0] if matches[candidates[0]] > most / 2 else max(matches, key=matches.__getitem__)


def _pair(ids: list[str], samples: list[str]) -> dict[str, str]:
    """The id of each sample: its equal, its barcode, or the only one that differs as programs change names."""
    exact = set(ids) & set(samples)
    pairs = {sample: sample for sample in exact} | pair_barcodes(ids, [it for it in samples if it not in exact])
    for key_of in (_loose, _looser):
        used = set(pairs.values())
        keys = {sample: key_of(sample) for sample in samples if sample not in pairs}
        rest = [(key_of(text), text) for text in dict.fromkeys(ids) if text not in used] if keys else []
        in_matrix, in_sheet, by_key = Counter(keys.values()), Counter(key for key, _ in rest), dict(rest)
        pairs |= {sample: by_key[key] for sample, key in keys.items() if in_sheet[key] == in_matrix[key] == 1}
    return {sample: pairs[sample] for sample in samples if sample in pairs}


def _loose(sample: str) -> str:
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]+", ".", unicodedata.normalize("NFKC", sample).casefold()))


def _looser(sample: str) -> str:
    """Columns are often named after files: ``GSM1_tumour.CEL.gz``, or ``bam/S1.bam``. STAR names their folders."""
    name = re.sub(r"^(\d+)\.0$", r"\1", sample.casefold())  # pandas gives numbered ids a decimal.
    if accession := re.search(r"gsm\d+", name):
        return accession[0]
    return _loose(PurePosixPath(_FILE_ENDING.sub("", name)).name if _FILE_ENDING.search(name) else name)
