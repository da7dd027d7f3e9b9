"""A sample sheet: its columns by name, and which of its rows belongs to which sample."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.barcodes import pair_barcodes
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.personal import identifies_people, is_identifier_header
from ov_assets.cohorts.clinical.recoding import recodings
from ov_assets.cohorts.clinical.sheet_formats import format_of, upright
from ov_assets.errors import InputError, listed, number_of, suggestion
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.tables.cells import is_missing, is_summary, name_key
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import require_decoded

_ID_HEADERS = (
    re.compile(r"samples?(id|name)?"),
    re.compile(r"id|geoaccession|gsm|barcode|(array|specimen)(id|name)?|(model|depmap)id|ccle(id|name)"),
    re.compile(r"(case)?submitterid"),
    re.compile(r"(unique)?(patient|case|subject)(id)?|(record|participant)id|bcrpatientbarcode"),
)
BY_PATIENT = 2
"""From this `id_rank` on, a header names patients."""
_CODE_HEADER = re.compile(r"(study|trial|sample|lab|biobank|tube)?(id|code|n[or]|number)|pseudonym")
_FILE_ENDING = re.compile(
    r"[._]?aligned\.(sortedbycoord\.)?out\.bam$|([._](sorted|sort|markdup|dedup))+\.bam$|\.avg_signal$"
    r"|(\.(cel|rcc|txt|tsv|csv|bam|sam|fastq|fq|gz|raw|mzml|wiff|dia|htrms|rna_seq\.augmented_star_gene_counts))+$"
)


@dataclass(frozen=True)
class Sheet:
    """The rows of a table that belong to samples.

    Attributes:
        rows: Positions in the table, indexed by sample id. An id repeats if its row does.
        is_merged: Whether an empty cell takes its value from another row of its sample.
        is_declared: It is one of the cohort's `samples`, which must agree with each other.
    """

    table: Table
    rows: pd.Series
    id_column: int = 0
    is_merged: bool = False
    is_declared: bool = False

    def text(self, column: int) -> pd.Series:
        return pd.Series(self.table.text(column), dtype=object).iloc[self._rows(column)].set_axis(self.rows.index)

    def numbers(self, column: int) -> pd.Series:
        values, _ = self.table.numbers([column])
        return pd.Series(values[self._rows(column), 0], index=self.rows.index)

    def _rows(self, column: int) -> np.ndarray:
        rows = self.rows.to_numpy()
        if not self.is_merged or self.rows.index.is_unique:
            return rows
        is_filled = ~np.array(list(map(is_missing, self.table.text(column))))[rows]
        first_filled = self.rows.where(is_filled).groupby(level=0).transform("first").to_numpy()
        return np.where(is_filled | np.isnan(first_filled), rows, first_filled).astype(int)

    def place(self, column: int) -> str:
        return f'{self.table.path}, column "{self.table.header[column]}"'


def find_columns(table: Table, *patterns: str) -> Iterator[int]:
    """The columns whose header, or its subject, matches a pattern for `name_key`: those of the earliest first."""
    headings = list(map(heading, table.header))
    keys = list(map(name_key, table.header))
    # With two channels, GEO's first may describe the reference.
    channels = (False,) if any(key.endswith("ch2") for key in keys) else (False, True)
    for pattern, is_of_channel in product(map(re.compile, patterns), channels):
        for column, (key, it) in enumerate(zip(keys, headings, strict=True)):
            if (not is_of_channel and pattern.fullmatch(key)) or (
                it.is_of_channel == is_of_channel and pattern.fullmatch(it.key)
            ):
                yield column


def find_column(table: Table, *patterns: str) -> int | None:
    """The first of `find_columns`, which must have no namesake with other values."""
    column = next(find_columns(table, *patterns), None)
    return None if column is None else only(table, namesakes(table, column))


def namesakes(table: Table, column: int) -> list[int]:
    key = name_key(table.header[column])
    return [other for other, name in enumerate(table.header) if name_key(name) == key]


def declared_column(table: Table, field: str, name: str) -> int:
    """The column that ov.toml names for a field."""
    exact = [column for column, header in enumerate(table.header) if header == name]
    column = only(table, exact) if exact else find_column(table, re.escape(name_key(name)))
    if column is None:
        require_decoded(table.path, get_close_matches(name, table.header, n=1))
        raise InputError(
            f'{table.path} has no column "{name}", which ov.toml gives for {field}. '
            f"{suggestion(name, filter(None, table.header))}"
        )
    return column


def only(table: Table, columns: list[int]) -> int:
    if any(table.text(column) != table.text(columns[0]) for column in columns[1:]):
        raise InputError(f'{table.path} has {len(columns)} columns named "{table.header[columns[0]]}". Rename one.')
    return columns[0]


def possible_ids(tables: list[Table]) -> set[str]:
    """The values of the likeliest id column, for telling a matrix's orientation before its samples are known."""
    # In a workbook that holds the matrix too, the sheet is the smaller.
    table = min(map(upright, tables), key=lambda table: (id_rank(table, _id_columns(table)[0]), len(table.cells)))
    return set(filter(None, table.text(_id_columns(table)[0])))


def match_sheet(table: Table, declared: FieldMapping | None, samples: list[str] | None) -> tuple[Sheet, list[Finding]]:
    """Find the id column, and pair its rows with the matrix's samples. Without a matrix, every row is a sample."""
    table = upright(table)
    candidates = [declared_column(table, "sample_id", declared.column)] if declared else _id_columns(table)
    if declared:
        table = _with_recoded_ids(table, candidates[0], declared)
        column = candidates[0] if samples is None else _matching_column(table, candidates, samples)
    else:
        column = _own_ids(table, candidates) if samples is None else _matching_column(table, candidates, samples)
        _refuse_people(table, column)
    written = table.text(column)
    has_id = np.array([not is_missing(text) and not is_summary(text) for text in written])
    notes = [row for row in np.flatnonzero(has_id).tolist() if _is_footnote(table, row, written[row])]
    has_id[notes] = False
    findings = _about_nameless(table, column, sorted({*np.flatnonzero(~has_id).tolist()} - {*notes}))
    if notes:
        message = f"{table.path} has notes in place of rows, which were set aside: lines {listed(table.lines[notes])}."
        findings.append(Finding("source", "info", message))
    # TCGA's Biotab files have three lines of header, of which the last names each column's data element.
    if len(written) > 2 and written[1].startswith("CDE_ID:"):
        has_id[:2] = False
    rows = pd.Series(range(len(written)), index=pd.Index(written, dtype="str"))[has_id]
    rows = _main_rows(table, rows, findings)
    if samples is None:
        if rows.empty:
            raise InputError(f'{table.path}, column "{table.header[column]}" holds no sample ids.')
        require_decoded(table.path, written)
        return Sheet(table, rows, column), findings

    pairs = pair_ids(rows.index.tolist(), samples)
    if respelled := [f"{text} = {sample}" for sample, text in pairs.items() if text != sample]:
        count = number_of(len(respelled), "id")
        message = f"{table.path} matches the matrix by {count} in another spelling or length: {listed(respelled)}."
        findings.append(Finding("unmatched_samples", "info", message))
    findings += [without_row(sample, table) for sample in samples if sample not in pairs]
    unused = rows.index.unique().difference(list(pairs.values()), sort=False)
    require_decoded(table.path, unused.tolist() if len(pairs) < len(samples) else [])
    for text in unused:
        message = f"Sample {text} of {table.path} has no expression values, and was left out."
        findings.append(Finding("unmatched_samples", "info", message, sample_id=text))
    joined = pd.Series(pairs, name="id", dtype="str").to_frame().join(rows.rename("row"), on="id")
    return Sheet(table, joined["row"], column), findings


def without_row(sample: str, table: Table) -> Finding:
    message = f"Sample {sample} has no row in {table.path}, so the fields from there are empty."
    return Finding("unmatched_samples", "warning", message, sample_id=sample)


def _with_recoded_ids(table: Table, column: int, declared: FieldMapping) -> Table:
    """A source's sheet cannot be edited to match a matrix, so `values` and `patterns` respell its ids."""
    if not (declared.values or declared.patterns):
        return table
    meant = recodings(written := table.text(column), declared)
    ids = [text if (recoded := meant[text]) is None else recoded for text in written]
    columns = (ids if at == column else table.text(at) for at in range(len(table.header)))
    return replace(table, cells=Table.of(table.path, table.header, columns).cells)


def _is_footnote(table: Table, row: int, text: str) -> bool:
    """A sentence or a marked remark, alone in its row."""
    is_prose = len(text.split()) > 3 or bool(re.match(r"[*†‡]|(notes?|abbreviations?)\b", text, re.IGNORECASE))
    return is_prose and len(table.header) > 2 and sum(map(bool, table.row(row))) == 1


def _main_rows(table: Table, rows: pd.Series, findings: list[Finding]) -> pd.Series:
    """Without the rows that the format gives to something else, as the GDC does to a patient's other diagnoses."""
    header, value = format_of(table).main_rows or (None, None)
    if header not in table.header:
        return rows
    is_main = pd.Series(np.char.lower(table.text(table.header.index(header)))[rows] == value, rows.index)
    is_selected = (is_main | ~is_main.groupby(level=0).transform("any")).to_numpy()
    if not is_selected.all():
        message = f'{table.path}: {(~is_selected).sum():,} rows whose "{header}" is not {value} were set aside.'
        findings.append(Finding("source", "info", message))
    return rows[is_selected]


def _is_personal(table: Table, column: int) -> bool:
    return identifies_people(table.header[column], table.text(column))


def _own_ids(table: Table, candidates: list[int]) -> int:
    """The ids of a sheet without a matrix. Only a column that is plainly of codes can replace names."""
    first = table.text(candidates[0])
    if not is_id_header(table, candidates[0]) and len(set(first) - {""}) < sum(map(bool, first)) / 10:
        raise InputError(
            f'{table.path} has no column of sample ids: its first, "{table.header[candidates[0]]}", repeats itself. '
            'Add one, headed "sample_id".'
        )
    if not _is_personal(table, candidates[0]):
        return candidates[0]

    def holds_codes(column: int) -> bool:
        cells = [cell for cell in table.text(column) if not is_missing(cell)]
        are_codes = len(set(cells)) == len(cells) and all(
            re.fullmatch(r"[A-Za-z]+[-_.]?\d{2}[\w.-]*", it) for it in cells
        )
        is_named = is_id_header(table, column) or bool(_CODE_HEADER.fullmatch(name_key(table.header[column])))
        return (is_named or are_codes) and not _is_personal(table, column)

    return next(filter(holds_codes, candidates), candidates[0])


def _refuse_people(table: Table, column: int) -> None:
    if _is_personal(table, column):
        header = table.header[column]
        is_sure = is_identifier_header(header) or not header
        otherwise = choices({"they identify no one": line("fields.sample_id", header)})
        raise InputError(
            f'{table.path}, column "{header}" would give the sample ids, but seems to identify people, and ids appear '
            'in reports. Give the samples codes, in a column named "sample_id" and in any matrix.'
            + f" Or write in the cohort's table of ov.toml:{otherwise}"
            * (not is_sure)
        )


def lost_rows(findings: list[Finding]) -> list[Finding]:
    """Of the findings of `match_sheet`, the warning that rows with data had no id."""
    return [finding for finding in findings if finding.severity == "warning" and finding.sample_id is None]


def _about_nameless(table: Table, column: int, rows: list[int]) -> list[Finding]:
    """A row of totals is nobody's. Any other that holds a value may be a patient's."""
    totals, lost = [], []
    for row in rows:
        cells, number = table.row(row), table.lines[row]
        if not (filled := [cell for cell in cells if not is_missing(cell)]):
            continue
        if is_summary(cells[column]) or (not cells[column] and is_summary(filled[0])):
            totals.append(number)
        else:
            lost.append(f'{number} ("{cells[column]}")' if cells[column] else str(number))
    findings = []
    if totals:
        message = f"{table.path} has rows that sum up the others, which were left out: lines {listed(totals)}."
        findings.append(Finding("unmatched_samples", "info", message))
    if lost:
        message = (
            f"{table.path} has rows with data but without an id: lines {listed(lost, 20)}. They cannot be used. "
            f'Give each an id in column "{table.header[column]}" that does not read as a missing value.'
        )
        findings.append(Finding("unmatched_samples", "warning", message))
    return findings


def _id_columns(table: Table) -> list[int]:
    """The columns that hold anything, those named like an id first."""
    columns = range(len(table.header))
    filled = [column for column in columns if not all(map(is_missing, table.text(column)))]
    own = format_of(table).ids
    return sorted(
        filled or columns, key=lambda column: -1 if own and table.header[column] == own else id_rank(table, column)
    )


def is_id_header(table: Table, column: int) -> bool:
    return id_rank(table, column) < len(_ID_HEADERS)


def id_rank(table: Table, column: int) -> float:
    key = heading(table.header[column]).key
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
            matches[column] = len(pair_ids(ids, samples))
        if matches[candidates[0]] > len(samples) / 2:  # No other can win, and a table of features has thousands.
            break
    most = max(matches.values())
    if not most:
        # A column that is not named like an id may hold patients' names, which must not reach a log.
        likeliest = candidates[0]
        is_id = (is_id_header(table, likeliest) or len(candidates) == 1) and not _is_personal(table, likeliest)
        seen = f'its column "{table.header[likeliest]}" has {listed(filter(None, table.text(likeliest)), 3)}, and '
        raise InputError(
            f"{table.path} matches no sample of the matrix: {seen * is_id}the matrix has {listed(samples, 3)}. "
            "Give the sheet a column with the matrix's sample names."
        )
    # Row numbers can match numbered samples a little better than the true ids do.
    return candidates[0] if matches[candidates[0]] > most / 2 else max(matches, key=matches.__getitem__)


def pair_ids(ids: list[str], samples: list[str]) -> dict[str, str]:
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
    name = re.sub(r"(/.+)\.d$", r"\1.raw", name.replace("\\", "/"))  # Bruker's runs are folders, and on Windows.
    if accession := re.search(r"gsm\d+", name):
        return accession[0]
    return _loose(PurePosixPath(_FILE_ENDING.sub("", name)).name if _FILE_ENDING.search(name) else name)
