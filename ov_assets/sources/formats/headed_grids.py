"""Exports whose header is a block of labelled lines: nSolver's raw counts, and Olink's wide table."""

import csv
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ov_assets.errors import InputError, listed
from ov_assets.sources import limits
from ov_assets.sources.tables.cells import is_number, name_key
from ov_assets.sources.tables.layout import Row, find_delimiter
from ov_assets.sources.tables.orientation import KnownNames
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import open_text
from ov_assets.sources.tables.workbooks import read_worksheets

HEAD_ROWS = 40
_LANE_NAMES = ("filename", "sampleid", "id", "samplename", "description")
_OLINK_FOOTER = re.compile(r"(plate|max)?lod.*|missingdatafreq|normali[sz]ation|assaywarning|.*loq")

Numbered = list[tuple[int, Row]]
"""Rows of equal length, each after its line."""


def is_grid(labels: Iterable[str]) -> bool:
    """Whether these first cells of a file's first rows are the labels of such a block."""
    return _reader(labels) is not None


def read_grids(root: Path, path: str, known: KnownNames, *, is_workbook: bool) -> list[Table]:
    """Each as the producer's table with one line of header."""
    if is_workbook:
        sheets, mark = read_worksheets(root, path), "."
    else:
        with open_text(root, path) as text:
            delimiter = find_delimiter(text.peek(2 * HEAD_ROWS))
            sheets, mark = {"": []}, "," if delimiter == ";" else "."
            width = 0
            for row in csv.reader(text, delimiter=delimiter):
                width = max(width, len(row))
                limits.check_limit(path, text.line * width, limits.MAX_WORKBOOK_CELLS, "cells in such an export")
                sheets[""].append([cell.strip() for cell in row])
    readers = {name: _reader(row[0] for row in rows[:HEAD_ROWS] if row) for name, rows in sheets.items()}
    found = {name: read for name, read in readers.items() if read}
    if not found:
        raise InputError(f"{path}: the lines of its header differ in their delimiter. Export it again.")
    tables = []
    for name, read in found.items():
        width = max(map(len, sheets[name]))
        rows = [(at, row + [""] * (width - len(row))) for at, row in enumerate(sheets[name], start=1) if any(row)]
        place = f'{path}, worksheet "{name}"' if len(found) > 1 else path
        header, body = read(place, rows, known)
        if not body:
            raise InputError(f"{place} has no values below the lines of its header. Export it again.")
        # A line with a cell too few or too many would shift its values or names.
        lengths = {len(sheets[name][at - 1]): at for at, row in rows if at <= body[-1][0] and sum(map(bool, row)) > 3}
        if len(lengths) > 1:
            raise InputError(f"{place}, lines {listed(lengths.values())} differ in their cells. Export it again.")
        tables.append(Table.of_rows(place, header, body, "," if mark == "," else "."))
    return tables


def _reader(labels: Iterable[str]) -> Callable[[str, Numbered, KnownNames], tuple[Row, Numbered]] | None:
    keys = set(map(name_key, labels))
    if keys >= {"fovcounted", "bindingdensity"}:
        return _lanes
    return _assays if keys >= {"assay", "uniprotid", "olinkid"} else None


def _lanes(path: str, rows: Numbered, known: KnownNames) -> tuple[Row, Numbered]:
    """A probe has its class, name and accession. A lane is named as the sheet names it, or else by its file."""
    start = next((at for at, (_, row) in enumerate(rows) if len(row) > 3 and all(row[:2]) and is_number(row[3])), 0)
    block = {name_key(row[0]): [re.sub(r"(?i)\.rcc$", "", cell) for cell in row[3:]] for _, row in rows[:start]}
    # The RCC Collector heads the probes with a line that has each lane's total.
    body = [(at, row) for at, row in rows[start:] if name_key(row[0]) != "codeclass"]
    lanes = sum(map(bool, block.get("bindingdensity", [])))
    namings = [block[key] for key in _LANE_NAMES if key in block and len(set(filter(None, block[key]))) >= lanes > 0]
    if not namings:
        raise InputError(
            f'{path} is nSolver\'s raw export, but no line "File name" or "Sample ID" gives each lane its own name, '
            "after three columns for the probes. Export it again, or give `expression` the folder of RCC files."
        )
    return ["Code Class", "Name", "Accession", *max(namings, key=lambda it: sum(map(known.is_sample, it)))], body


def _assays(path: str, rows: Numbered, _: KnownNames) -> tuple[Row, Numbered]:
    """Columns without an OlinkID are plates, warnings and controls. The limits of detection follow the samples."""
    keys = [name_key(row[0]) for _, row in rows]
    labels = [keys.index(key) for key in ("olinkid", "uniprotid", "assay")]
    ids, proteins, assays = (rows[at][1] for at in labels)
    if any(re.fullmatch("(quantified|ct|dct).*data", key) for key in keys[: min(labels)]):
        raise InputError(f"{path} is Olink's table of concentrations or cycles. Export the NPX values.")
    columns = [at for at, it in enumerate(ids) if it.upper().startswith("OID")]
    samples = [
        it
        for it, key in list(zip(rows, keys, strict=True))[max(labels) + 1 :]
        if any(it[1][1:]) and not _OLINK_FOOTER.fullmatch(key)
    ]
    body = [(line, [row[0], ids[at], proteins[at], assays[at], row[at]]) for line, row in samples for at in columns]
    return ["SampleID", "OlinkID", "UniProt", "Assay", "NPX"], body
