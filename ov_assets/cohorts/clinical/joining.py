"""A cohort's several sample sheets, by specimen or by patient, joined on the ids that they share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.clinical.fields import known_headers
from ov_assets.cohorts.clinical.sheet_formats import upright
from ov_assets.cohorts.clinical.sheets import (
    BY_PATIENT,
    Sheet,
    find_column,
    id_rank,
    is_id_header,
    match_sheet,
    pair_ids,
    without_row,
)
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.matrices import read_sheets
from ov_assets.sources.tables.cells import is_missing, name_key
from ov_assets.sources.tables.table import Table

Matched = tuple[Sheet, list[Finding]]
_PATIENT_FILE = re.compile(r"(data_\w*clinical\w*_)patient(\.\w+(?:\.gz)?)")


def sample_file_beside(path: str) -> str | None:
    """Where cBioPortal keeps the link from samples to patients, if this is its file of patients."""
    found = _PATIENT_FILE.fullmatch(Path(path).name)
    return str(Path(path).with_name(f"{found[1]}sample{found[2]}")) if found else None


def joined_sheets(
    root: Path, paths: Sequence[str], ids: FieldMapping | None, samples: list[str] | None, own: Sheet | None = None
) -> tuple[list[Sheet], list[Finding]]:
    """Each sheet's rows for the samples, those of specimens before those of patients.

    Args:
        ids: The column of sample ids, in the sheets that have it.
        samples: The matrix's. Without them, the rows of the sheets of specimens are the samples.
        own: The sheet that the matrix's file or its source brings, which may link the others to the samples.
    """
    files = {path: sorted(read_sheets(root, path), key=known_headers, reverse=True) for path in paths}
    for link in filter(None, map(sample_file_beside, paths)) if samples else ():
        if link not in files and (root / link).exists() and not _name_all(files, samples or []):
            files[link] = read_sheets(root, link)
    with_ids = [path for path, tables in files.items() if ids and any(_has(it, ids.column) for it in tables)]
    declared = dict.fromkeys(with_ids or files, ids)
    waiting = sorted(files, key=lambda path: (path not in with_ids, _grain(upright(files[path][0]))))
    if samples is None and len(files) > 1:
        samples = _listed_samples(_matched(files[waiting[0]], declared.get(waiting[0]), None, [], own)[0], files)
    sheets, findings = list[Sheet](), list[Finding]()
    while waiting:
        errors = []
        for path in list(waiting):
            try:
                sheet, found = _matched(files[path], declared.get(path), samples, sheets, own)
            except InputError as error:
                errors.append(error)
            else:
                sheets, findings = [*sheets, replace(sheet, is_declared=True)], findings + found
                waiting.remove(path)
                break
        else:
            raise errors[0]
    return sheets, _without_those_elsewhere(findings, sheets)


def _has(table: Table, header: str) -> bool:
    return name_key(header) in map(name_key, table.header)


def _name_all(files: dict[str, list[Table]], samples: list[str]) -> bool:
    """Whether a column of ids has every sample, so that no link is needed."""
    columns = (
        table.text(at)
        for tables in files.values()
        for table in tables
        for at in range(len(table.header))
        if is_id_header(table, at)
    )
    return any(len(pair_ids(ids, samples)) == len(samples) for ids in columns)


def _grain(table: Table) -> tuple[bool, int]:
    """Sheets of specimens sort first: their ids are not a patient's, or they have both kinds."""
    ranks = [id_rank(table, at) for at in range(len(table.header)) if is_id_header(table, at)]
    return min(ranks, default=0) >= BY_PATIENT, -(len({rank >= BY_PATIENT for rank in ranks}) > 1)


def _listed_samples(first: Sheet, files: dict[str, list[Table]]) -> list[str]:
    """The ids of the finest sheet, and of any other with the same header above its own."""
    header, samples = first.table.header[first.id_column], first.rows.index.unique().tolist()
    for table, *_ in files.values():
        with suppress(InputError):
            other = match_sheet(table, None, None)[0]
            if name_key(other.table.header[other.id_column]) == name_key(header):
                ids = other.rows.index.unique().tolist()
                paired = set(pair_ids(ids, samples).values())
                samples += [it for it in ids if it not in paired]
    return samples


def _matched(
    tables: list[Table], ids: FieldMapping | None, samples: list[str] | None, earlier: list[Sheet], own: Sheet | None
) -> Matched:
    """By a column of ids that an earlier sheet has too, else by the samples' ids, else by any other ids of theirs.

    In that order, patients and specimens that are both numbered from 1 are not taken for each other.
    """
    errors = []
    for table, shares_header in product(map(upright, tables), (True, False)):
        if shares_header and (not earlier or ids or _lists_specimens(table, samples)):
            continue
        links = [*_links(earlier, table, shares_header), *([] if shares_header else _own_links(own, table))]
        found = []
        for keys in [*([] if shares_header else [None]), *(links if samples else [])]:
            try:
                found.append(match_sheet(table, ids, samples) if keys is None else _through(table, ids, keys, samples))
            except InputError as error:
                errors += [error] * (keys is None)
        if found:
            return max(found, key=lambda matched: matched[0].rows.index.nunique())
    raise errors[0]


def _own_column(table: Table) -> int:
    return min(range(len(table.header)), key=lambda at: id_rank(table, at))


def _lists_specimens(table: Table, samples: list[str] | None) -> bool:
    """Its patients repeat, and a column under a header of its own tells their samples apart."""
    own = _own_column(table)
    with suppress(InputError):
        if len(set(table.text(own))) < len(table.lines):
            sheet = match_sheet(table, None, samples)[0]
            return sheet.id_column != own and sheet.rows.index.is_unique and len(sheet.rows) > len(table.lines) / 2
    return False


def _links(sheets: list[Sheet], table: Table, shares_header: bool) -> Iterator[pd.Series]:
    """The samples' other ids: those that are headed as the table's own are, or else all."""
    own = _own_column(table)
    for sheet in sheets:
        for at, header in enumerate(sheet.table.header):
            are_patients = _are_patients(table, own) and _are_patients(sheet.table, at)
            is_shared = are_patients or name_key(header) == name_key(table.header[own])
            if at != sheet.id_column and (is_shared if shares_header else is_id_header(sheet.table, at)):
                yield replace(sheet, is_merged=True).text(at)


def _are_patients(table: Table, column: int) -> bool:
    return is_id_header(table, column) and id_rank(table, column) >= BY_PATIENT


def _own_links(own: Sheet | None, table: Table) -> Iterator[pd.Series]:
    """A paper's supplement knows GEO's samples by their titles, or by their patients."""
    if own:
        if (title := find_column(own.table, "title", "altsamplename")) and own.text(title).is_unique:
            yield own.text(title)
        yield from _links([own], table, shares_header=True)


def _through(table: Table, ids: FieldMapping | None, keys: pd.Series, samples: list[str] | None) -> Matched:
    """The table's rows for samples that it knows by their ``keys``."""
    keys = keys[~keys.map(is_missing).to_numpy(dtype=bool)]
    keys = keys[~keys.index.duplicated()].astype("str")
    sheet, findings = match_sheet(table, ids, keys.unique().tolist())
    rows = keys.rename("key").to_frame().join(sheet.rows.rename("row"), on="key", how="inner")["row"]
    findings = [it for it in findings if it.sample_id is None or it.severity == "info"]
    findings += [without_row(sample, table) for sample in samples or () if sample not in rows.index]
    return replace(sheet, rows=rows), findings


def _without_those_elsewhere(findings: list[Finding], sheets: list[Sheet]) -> list[Finding]:
    """Sheets of the same columns are parts of one, and a sample needs a row in only one of them."""
    needless = {
        without_row(sample, sheet.table)
        for sheet, other in product(sheets, sheets)
        if other is not sheet and set(map(name_key, sheet.table.header)) <= set(map(name_key, other.table.header))
        for sample in other.rows.index
    }
    return [finding for finding in findings if finding not in needless]
