"""The wells of qPCR exports. Instruments differ in their headers and in what surrounds the table, and in no more."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ov_assets.errors import InputError
from ov_assets.sources.files import plain_name
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.tables.cells import is_number, is_summary, name_key
from ov_assets.sources.tables.layout import Row, find_delimiter
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import open_text, require_decoded
from ov_assets.sources.tables.workbooks import read_worksheets

# Applied Biosystems writes Ct with a Cyrillic letter, which other encodings lose.
_CT = "c[tqpт]|crt"
_LOST_LETTER = re.compile("^C[?\ufffd]$")
_HEADERS = {
    "ct": (f"({_CT})(value)?", f"(mean|average|avg)({_CT})|({_CT})(mean|average|avg)"),
    "delta_ct": (f"(delta|δ)({_CT})mean",),
    "well": ("wellposition|pos(ition)?", "well"),
    "sample": ("sample(name|id)?", "name|patient(id)?|specimen(id)?"),
    "target": ("(target|gene|detector|assay|primer)(name|symbol)?",),
    "dye": ("fluor|dye|reporter",),
    "task": ("task|content|(sample)?type",),
    "omit": ("omit(ted)?|excluded?",),
    "include": ("included?|inc",),
    "plate": ("(plate|run)(name|id|number)?",),
}
"""For each field, patterns of its header in the order of preference."""
_UNDETERMINED = r"(?i)^\s*(undet.*|no\s*c[tqp]|n\.?d\.?|not detected|no amp.*|neg(ative)?|invalid|>.*)\s*$"
_WELL = re.compile(r"([A-Z]{0,2})0*(\d+)", re.IGNORECASE)
# NAC 1 and NEC 1 are patients: after neoadjuvant chemotherapy, or with a neuroendocrine carcinoma.
_NEGATIVE = r"(ntc|nrt|neg(ative)?(ctrl|control)?|notemplate(control)?|h2o|water|blank)\d*|n[ae]c|.*(nort|minusrt)\d*"
_MINUS_RT = r"(?i)(?:^|[\s_(])(?:[-−–]\s?RT|RT\s?[-−–])\)?$"
_OTHER_CONTROL = r"(std|standard|pos(itive)?(ctrl|control)|positive|ipc|blockedipc)\d*"
_USUAL_REFERENCES = frozenset(
    {"GAPDH", "ACTB", "B2M", "HPRT1", "HPRT", "TBP", "GUSB", "RPLP0", "PPIA", "18S", "RNA18S", "U6", "RNU6B", "RNU48"}
)
_YES = ("true", "checked", "1", "yes", "y", "x", "wahr", "vrai")


@dataclass(frozen=True)
class Plates:
    """Wells, and the reference genes that their exports name.

    Attributes:
        wells: ``plate``, ``well``, ``sample``, ``target``, ``ct`` (NaN if undetermined), the instrument's ``delta_ct``
            and ``role``: ``sample``, ``negative``, ``control`` or ``omitted``.
    """

    wells: pd.DataFrame
    endogenous: list[str]


def is_export(rows: Iterable[Row]) -> bool:
    """Whether these first rows, or headers, are those of a table of wells."""
    return any(_holds_wells(_fields(row)) or row[:1] == ["[Sample Setup]"] for row in rows)


def first_rows(lines: list[str]) -> list[Row]:
    """The start of a text file, cut for `is_export`. A header of wells is short, unlike a matrix's."""
    return [re.split(r'"?[\t,;|]"?', line.strip().strip('"')) for line in lines if len(line) < 2000]


def read_plates(root: Path, paths: list[str]) -> Plates | None:
    """Read exports, and layouts: tables of wells that have names in place of Ct values. Other files are passed over."""
    plates, layouts, endogenous = [], [], []
    for path in paths:
        for sheet, (rows, delimiter) in _sheets(root, path).items():
            fields = list(map(_fields, rows))
            endogenous += _endogenous(rows)
            if (at := next((at for at, found in enumerate(fields) if _holds_wells(found)), None)) is not None:
                plates.append((path, _wells(path, sheet, rows, at, delimiter)))
            elif "layout" in f"{Path(path).name} {sheet}".casefold():
                at = next((at for at, found in enumerate(fields) if "well" in found), None)
                if at is None or not fields[at].keys() & {"sample", "target"}:
                    raise InputError(f'{path}: a layout needs a column "well", and "sample" or "target".')
                layouts.append(_cells(rows, at)[0])
    if not plates:
        return None
    wells = pd.concat([_named(path, part, layouts) for path, part in plates], ignore_index=True)
    return Plates(_spelled_alike(wells), list(dict.fromkeys(endogenous)))


def usual_references(targets: Iterable[str]) -> list[str]:
    return [target for target in targets if target.upper() in _USUAL_REFERENCES]


def plates_of(wells: pd.DataFrame) -> Plates:
    """From wells that have no ``role`` yet."""
    return Plates(_spelled_alike(wells.assign(role=_roles(wells))), [])


def _sheets(root: Path, path: str) -> dict[str, tuple[list[Row], str]]:
    """The rows of each worksheet, or of the file, and their delimiter."""
    if container_of(root, path) == "workbook":
        sheets = read_worksheets(root, path)
        # QuantStudio's other worksheets of results repeat these wells as means.
        return {name: (rows, "") for name, rows in sheets.items() if name == "Results" or "Results" not in sheets}
    with open_text(root, path) as text:
        lines = list(text)
        start = next((at for at, line in enumerate(lines) if is_export(first_rows([line])) and "[" not in line[:1]), 0)
        delimiter = find_delimiter(lines[start : start + 20])
        return {"": ([[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter)], delimiter)}


def _fields(header: Row) -> dict[str, int]:
    """The column of each field that a row heads."""
    if not any(map(_is_key_header, header[:200])) or any(map(is_number, header[:200])):
        return {}
    # Instruments write Cp, and CP is a gene.
    keys, columns = ["" if cell == "CP" else name_key(_LOST_LETTER.sub("ct", cell)) for cell in header], {}
    for field, patterns in _HEADERS.items():
        if found := [at for pattern in patterns for at, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            columns[field] = found[0]
    # Beside genes, and with no column of wells or samples, "name" and "position" describe the gene.
    if any(key.startswith("gene") for key in keys) and not any(
        key.startswith(("well", "sam", "pat", "spe")) for key in keys
    ):
        return {}
    return columns


def _is_key_header(cell: str) -> bool:
    return cell.strip()[:3].casefold() in ("wel", "pos", "sam", "nam", "pat", "spe")


def _holds_wells(fields: dict[str, int]) -> bool:
    return "ct" in fields and ("well" in fields or fields.keys() >= {"sample", "target"})


def _endogenous(rows: list[Row]) -> list[str]:
    """From a cell beside the label or, in a text export, from the rest of its line."""
    labelled = (row for row in rows if row and "endogenous" in row[0].casefold())
    lines = (",".join(row if "=" in row[0] else row[:2]) for row in labelled)
    found = (re.match(r"(?i)\W*endogenous controls?\s*[,=:](.*)", line) for line in lines)
    return [name.strip() for each in found if each for name in each[1].split(",") if name.strip()]


def _cells(rows: list[Row], at: int) -> tuple[pd.DataFrame, dict[str, int]]:
    """The text of each field in the table whose header is row ``at``, by line, less the notes below it."""
    columns = _fields(rows[at])
    body = list(takewhile(lambda row: not re.fullmatch(r"\[.*\]", "".join(row)), rows[at + 1 :]))
    texts = {field: [row[column] if column < len(row) else "" for row in body] for field, column in columns.items()}
    cells = pd.DataFrame(texts, np.arange(len(body)) + at + 2, dtype="str")
    cells = cells.loc[[row != rows[at] and not is_summary(row[0] if row else "") for row in body]]
    if "well" in cells:
        cells = cells[cells.well.str.fullmatch(_WELL) | (cells.get("ct", "") != "")]
        return cells.assign(well=cells.well.str.upper().str.replace(_WELL, r"\1\2", regex=True)), columns
    return cells[(cells.target != "") | (cells.ct != "")], columns


def _wells(path: str, sheet: str, rows: list[Row], at: int, delimiter: str) -> pd.DataFrame:
    cells, columns = _cells(rows, at)
    place = f'{path}, worksheet "{sheet}"' if sheet else path
    if len(rows) in cells.index and len(rows[-1]) <= columns["ct"] < len(rows[-2]) - 1:
        raise InputError(f"{place} ends in the middle of line {len(rows)}. Export or copy it again.")

    def numbers(field: str) -> np.ndarray:
        table = Table.of(place, [rows[at][columns[field]]], [cells[field].tolist()])
        table = replace(table, lines=cells.index.to_numpy(), usual_mark="," if delimiter == ";" else ".")
        return _without_words(table).values([0])[:, 0]

    if cells.empty:
        raise InputError(f"{place} has no well below its header. Export the results again.")
    plate = f"{place}, plate " + cells.plate if "plate" in cells else place
    values = {field: numbers(field) if field in cells else np.nan for field in ("ct", "delta_ct")}
    return cells.assign(**values, plate=plate)


def _without_words(table: Table) -> Table:
    """The table with empty cells for what says that a well was undetermined."""
    return replace(table, cells=pc.replace_substring_regex(table.cells, _UNDETERMINED, ""))


def _named(path: str, wells: pd.DataFrame, layouts: list[pd.DataFrame]) -> pd.DataFrame:
    """Names come from a layout, then from the export. A plate without targets is one gene's, and named after it."""
    name = plain_name(path)
    wells = wells.assign(**{field: "" for field in ("well", "sample", "target", "dye") if field not in wells})
    for layout in layouts:
        rows = layout[layout.plate.isin([name.name, name.stem])] if "plate" in layout else layout
        keys = ["well", "dye"] if "dye" in rows else ["well"]
        rows = rows.set_index(pd.MultiIndex.from_frame(rows[keys]))
        if len(twice := rows.well[rows.index.duplicated()]):
            raise InputError(f'The layout of {path} has well {twice.iloc[0]} twice. Add a column "plate" or "dye".')
        for field in rows.columns.intersection(["sample", "target", "task"]) if len(rows) else ():
            wells[field] = rows[field].reindex(pd.MultiIndex.from_frame(wells[keys]), fill_value="").to_numpy()
    if not wells.target.any():
        wells["target"] = wells.dye if wells.dye[wells.dye != ""].nunique() > 1 else name.stem
    require_decoded(path, [*wells["sample"], *wells.target])
    return wells[["plate", "well", "sample", "target", "ct", "delta_ct"]].assign(role=_roles(wells))


def _roles(wells: pd.DataFrame) -> np.ndarray:
    blank = pd.Series("", wells.index)
    task, name = (wells.get(field, blank).map(name_key) for field in ("task", "sample"))
    include = wells.get("include", blank).str.casefold()
    conditions = {
        "omitted": wells.get("omit", blank).str.casefold().isin(_YES) | ~include.isin([*_YES, ""]),
        "negative": task.str.fullmatch(_NEGATIVE)
        | name.str.fullmatch(_NEGATIVE)
        | wells["sample"].str.contains(_MINUS_RT),
        "control": task.str.fullmatch(_OTHER_CONTROL) | name.str.fullmatch(_OTHER_CONTROL),
    }
    return np.select(list(conditions.values()), list(conditions), "sample")


def _spelled_alike(wells: pd.DataFrame) -> pd.DataFrame:
    """Names are typed anew for each plate, so those that differ in case take their first spelling."""
    names = {
        field: wells[field].groupby(wells[field].str.casefold()).transform("first") for field in ("sample", "target")
    }
    return wells.assign(**names)
