"""The standard fields of a sample sheet."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import pandas as pd

from ov_assets.cohorts.clinical.barcodes import barcode
from ov_assets.cohorts.clinical.columns import Column, Columns, Reading
from ov_assets.cohorts.clinical.durations import read_age
from ov_assets.cohorts.clinical.endpoints import ENDPOINTS, read_endpoints
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.histotypes import histotype
from ov_assets.cohorts.clinical.merging import agreed_fields
from ov_assets.cohorts.clinical.near_misses import near_misses
from ov_assets.cohorts.clinical.outcomes import outcome_flags
from ov_assets.cohorts.clinical.personal import holds_names
from ov_assets.cohorts.clinical.platinum import read_interval, with_status
from ov_assets.cohorts.clinical.sheet_formats import format_of
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.cohorts.clinical.specimens import PRIMARY, agreed_type, describes_specimens, type_of_diagnosis
from ov_assets.cohorts.clinical.vocabulary import READERS, UNITS, is_unknown
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings, FieldMapping
from ov_assets.sources.tables.cells import is_number, name_key
from ov_assets.sources.tables.table import Table

SAMPLE_DTYPES = {
    "patient_id": "string",
    "diagnosis": "string",
    "histology": "string",
    "stage": "Int64",
    "grade": "Int64",
    "debulking": "string",
    "age": "Float64",
    "chemotherapy": "boolean",
    "batch": "string",
    "os_days": "Float64",
    "os_event": "boolean",
    "rfs_days": "Float64",
    "rfs_event": "boolean",
    "pfs_days": "Float64",
    "pfs_event": "boolean",
    "specimen_type": "string",
    "histotype": "string",
    "platinum_free_days": "Float64",
    "platinum_status": "string",
}

_MOST_LABELS = 8
_UNIT = f"((in)?({'|'.join(UNITS.values())}|y))?"
# Patterns for `name_key`, the standard name first. They include the columns of curatedOvarianData.
_HEADERS = {
    "patient_id": (
        "patientid",
        "uniquepatientid",
        "patient",
        "(case)?submitterid",
        "(case|subject|donor)id",
        "(participant|pt)id",
        "(patient|pt|subject|participant|donor)(n[or]|num|number|code)",
    ),
    "diagnosis": ("diagnosis", "sampletype", "class"),
    "histology": ("histology", "histologic(al)?(sub)?type", "histotype"),
    "stage": ("stage", "figo(stage)?", "tumou?rstage", "clinicalstage"),
    "grade": ("grade", "grading", "tumou?rgrade", "(neoplasm)?histologic(al)?grade"),
    "debulking": ("debulking", "debulkingstatus", "tumou?rresidualdisease"),
    "age": ("age", "ageatindex", f"(age((at)?((initialpathologic)?diagnosis|dx))?|diagnosisage){_UNIT}"),
    "chemotherapy": ("chemotherapy", "chemo", "pltx"),
    "batch": ("batch", "batchid"),
    "platinum_status": ("platinumstatus",),
}
# These could head something else, and count only where the values are those of the field.
_POSSIBLE_HEADERS = {
    "diagnosis": ("(tissue|specimen)(type)?|disease(state|status)?|condition|group|type",),
    "platinum_status": (".*platinum.*",),
    "grade": ("(figo|who|histo|pathologic(al)?|consolidated)grade",),
    "stage": (".*figo.*", "(.*(pathologic(al)?|clinical|disease|tumou?r|diagnosis|dx))?stage(code|at(diagnosis|dx))?"),
    "debulking": (
        ".*(debulk|cytoreduc).*|residual(disease|tumou?r)(size|cm)?|(surgery|surgical)(status|outcome|result)",
    ),
}
_SPECIMEN_HEADERS = (
    "diagnosis|class|(sample|specimen|tissue|tumou?r)?type|tissue|disease(state|status)|primaryormetastasis"
    "|(tumou?r)?behaviou?r"
)
_PATTERNS = [
    re.compile("|".join(names))
    for names in (*_HEADERS.values(), *(it.time_headers + it.event_headers for it in ENDPOINTS))
]


@dataclass(frozen=True)
class Fields:
    """``values`` has a row for each sample, and the fields that the sheets have. ``readings`` says whence each came."""

    values: pd.DataFrame
    readings: list[tuple[Sheet, Mapping[str, Reading]]]
    findings: list[Finding]


def read_fields(sheets: list[Sheet], settings: CohortSettings) -> Fields:
    """A field is found by ov.toml, by the sheet's format, or by its header.

    The declared sheets fill each other's gaps. Any other sheet gives only the fields that those before it lack.
    """
    declared = {str(field): mapping for field, mapping in settings.fields.items() if field != "sample_id"}
    sources = {field: _sheets_with(sheets, mapping) for field, mapping in declared.items() if mapping.use}
    read: list[tuple[Columns, dict[str, Reading]]] = []
    findings: list[Finding] = []
    for at, sheet in enumerate(sheets):
        own = {field: mapping for field, mapping in declared.items() if at in sources.get(field, [at])}
        earlier = set[str]() if sheet.is_declared else {field for _, readings in read for field in readings}
        elsewhere = earlier | (declared.keys() - own.keys())
        columns = _with_format(Columns(replace(sheet, is_merged=True), own, findings, elsewhere))
        read.append((columns, _of_sheet(columns)))
    if "diagnosis" not in declared:
        _fill_diagnosis([readings for _, readings in read])
    values = agreed_fields([(columns.sheet, readings, _one_row_each(columns, readings)) for columns, readings in read])
    if "platinum_status" not in declared or declared["platinum_status"].use:
        values, about_status = with_status(values)
        findings += about_status
    found = {field for _, readings in read for field, it in readings.items() if it.origin} | declared.keys()
    for columns, readings in read:
        used = {columns.sheet.id_column, *(column.position for it in readings.values() for column in it.columns)}
        findings += near_misses(columns, used, found)
    findings += [finding for endpoint in ENDPOINTS for finding in outcome_flags(values, endpoint)]
    return Fields(values, [(columns.sheet, readings) for columns, readings in read], list(dict.fromkeys(findings)))


def _fill_diagnosis(sheets: list[dict[str, Reading]]) -> None:
    """Where no header names a diagnosis, it is the first column that is known by its values.

    Free text is no diagnosis, since a column that nobody named must not reach a report.
    """
    if any(readings["diagnosis"].origin for readings in sheets if "diagnosis" in readings):
        return
    for readings in sheets:
        for column in readings["specimen_type"].columns if "specimen_type" in readings else ():
            if column.field == "diagnosis" and column.written.nunique() <= _MOST_LABELS:
                readings["diagnosis"] = _read(column)
                return


def _with_format(columns: Columns) -> Columns:
    """With the columns that the sheet's format gives, for the fields and columns of which ov.toml says nothing."""
    named = {name_key(name) for mapping in columns.declared.values() for name in mapping.columns}
    by_format = {
        field: mapping
        for field, mapping in format_of(columns.sheet.table).fields.items()
        if columns.is_open(field)
        and mapping.column in columns.sheet.table.header
        and name_key(mapping.column) not in named
        and replace(columns, declared={field: mapping}).given(field)[0].is_filled
    }
    return replace(columns, declared=by_format | columns.declared)


def _sheets_with(sheets: list[Sheet], mapping: FieldMapping) -> list[int]:
    """The declared sheets with a column; else the first with it, or with the nearest name, which will suggest it."""
    wanted = name_key(mapping.columns[0])
    likeness = [max(SequenceMatcher(None, wanted, name_key(it)).ratio() for it in each.table.header) for each in sheets]
    having = [at for at, sheet in enumerate(sheets) if sheet.is_declared and likeness[at] == 1]
    return having or sorted(range(len(sheets)), key=lambda at: -likeness[at])[:1]


def known_headers(table: Table) -> int:
    """How many of a table's headers name a standard field."""
    keys = [heading(name).key for name in table.header]
    return sum(any(map(pattern.fullmatch, keys)) for pattern in _PATTERNS)


def is_field_header(name: str) -> bool:
    return any(pattern.fullmatch(heading(name).key) for pattern in _PATTERNS)


def _of_sheet(columns: Columns) -> dict[str, Reading]:
    found = {field: columns.find(field, *headers) for field, headers in _HEADERS.items()}
    for field, headers in _POSSIBLE_HEADERS.items():
        if columns.is_open(field) and not ((column := found[field]) and column.is_filled):
            taken = {it.position for it in found.values() if it}
            fitting = columns.named(field, *headers, fits=_bears_out)
            found[field] = fitting if fitting and fitting.position not in taken else column
    readings = {field: _read(column) for field, column in found.items() if column} | read_endpoints(columns)
    readings |= _specimens(columns, [*filter(None, [found["diagnosis"]]), *_known_by_values(columns, readings)])
    readings |= read_interval(columns, readings.get("pfs_days"))
    readings |= _histotypes(columns, found["histology"])
    return {field: it if it.values.notna().any() else it._replace(origin="") for field, it in readings.items()}


def _bears_out(column: Column) -> bool:
    """Whether the values are plainly the field's. Were only one level readable, the others would be lost unseen."""
    cells = column.with_stated_codes().cells.dropna()
    if column.field == "diagnosis":
        types = set(map(type_of_diagnosis, cells.unique()))
        return None not in types and PRIMARY in types and len(types) > 1
    read = cells.map({cell: READERS[column.field](cell) for cell in cells.unique()})
    has_none = column.field == "debulking" and (column.written.str.casefold() == "none").any()
    return bool(read.notna().all() or (read.notna().mean() >= 0.9 and read.nunique() > 1)) and not has_none


def _known_by_values(columns: Columns, readings: Mapping[str, Reading]) -> list[Column]:
    """The columns that gave no field, and whose values are types of specimen."""
    sheet = columns.sheet
    if "specimen_type" in columns.declared:
        return []
    used = {sheet.id_column, *(column.position for it in readings.values() for column in it.columns)}
    found = []
    for at, header in enumerate(sheet.table.header):
        # A table of features has thousands of columns, whose first cells show that they hold numbers.
        if at in used or any(map(is_number, sheet.table.text(at, 3))):
            continue
        if describes_specimens(header, [cell for cell in sheet.text(at) if not is_unknown(cell)]):
            found.append(Column(sheet, at, "diagnosis", None, columns.findings))
    return found


def _specimens(columns: Columns, diagnoses: list[Column]) -> dict[str, Reading]:
    """What each sample is of, by the sheet's own words, whatever ov.toml makes of `diagnosis`."""
    field = "specimen_type"
    if field in columns.declared:
        given = columns.given(field)
        descriptions = [column.text() for column in given]
    else:
        given = [*columns.matching(field, _SPECIMEN_HEADERS), *diagnoses]
        given = list({column.position: column for column in given}.values())
        descriptions = [column.written for column in given]
    if field in columns.elsewhere or (field in columns.declared and not given):
        return {}
    ids = columns.sheet.rows.index
    types = agreed_type(descriptions, ids)
    telling = [it for it, cells in zip(given, descriptions, strict=True) if agreed_type([cells]).notna().any()]
    origin = " and ".join(f'"{column.name}"' for column in telling) or "the barcodes"
    return {field: Reading(types, telling, origin)} if types.notna().any() else {}


def _histotypes(columns: Columns, histology: Column | None) -> dict[str, Reading]:
    """Text that names no known histotype stays in `histology` alone."""
    field = "histotype"
    column = next(iter(columns.given(field)), None) if field in columns.declared else histology
    if column is None or field in columns.elsewhere:
        return {}
    text = column.text()
    meant = {cell: histotype(cell) for cell in text.dropna().unique()}
    if any(meant.values()) and (unknown := [f'"{cell[:30]}"' for cell, it in meant.items() if it is None]):
        column.note(f"these name no known histotype: {listed(unknown)}.")
    return {field: Reading.of(text.map(meant).astype("string"), column)}


def _one_row_each(columns: Columns, readings: Mapping[str, Reading]) -> pd.DataFrame:
    sheet = columns.sheet
    values = {field: it.values.array for field, it in readings.items()}
    fields = pd.DataFrame(values, index=sheet.rows.index).astype({field: SAMPLE_DTYPES[field] for field in values})
    repeated = fields.index.duplicated()
    if repeated.any():
        _refuse_conflicts(sheet, fields)
        message = (
            f"{sheet.table.path} has several rows for {listed(fields.index[repeated].unique())}, which were merged."
        )
        columns.findings.append(Finding("clinical_values", "info", message))
    return fields.groupby(level=0, sort=False).first() if repeated.any() else fields


def standard_samples(ids: pd.Index, fields: pd.DataFrame) -> pd.DataFrame:
    """Every standard field for these samples, missing where `fields` lacks it.

    A TCGA barcode names its patient. Any other sample without one is its own.
    """
    ids = pd.Index(ids, dtype="str", name="sample_id")
    samples = fields.reindex(index=ids, columns=list(SAMPLE_DTYPES)).astype(SAMPLE_DTYPES)
    # TCGA's own sheets have a patient_id that is only the barcode's last part.
    by_barcode = pd.Series([code and code.patient for code in map(barcode, ids)], ids, dtype="string")
    return samples.assign(patient_id=by_barcode.fillna(samples["patient_id"]).fillna(ids.to_series()))


def _read(column: Column) -> Reading:
    field = column.field
    if column.mapping is None or field in ("debulking", "chemotherapy", "platinum_status"):
        column = column.with_stated_codes()
    if field in READERS:
        return Reading.of(column.read(READERS[field], SAMPLE_DTYPES[field]), column)
    if field == "age":
        ages, unit = read_age(column)
        return Reading.of(ages, column, unit)
    if (
        field == "patient_id"
        and column.position != column.sheet.id_column
        and holds_names(column.name, column.text().dropna())
    ):
        return Reading(_coded(column), [column], f'"{column.name}", with codes in place of its names')
    return Reading.of(with_one_spelling(column), column)


def _coded(names: Column) -> pd.Series:
    """A code for each person, made from where she first stands in the sheet, so that it gives no name away."""
    table = names.sheet.table
    people = names.text().str.casefold().to_numpy(dtype=object, na_value=None)
    lines = pd.Series(table.lines[names.sheet.rows]).groupby(people).transform("min")
    sheet = hashlib.sha256(table.path.encode()).hexdigest()[:6]
    return pd.Series(
        [None if pd.isna(it) else f"{sheet}-{it:.0f}" for it in lines], names.written.index, dtype="string"
    )


def with_one_spelling(column: Column) -> pd.Series:
    """Spellings that differ only in case, in a final full stop or in Unicode's forms become the commonest of them."""

    def plain(spelling: str) -> str:
        return unicodedata.normalize("NFKC", spelling).casefold().rstrip(".")

    text = column.text()
    commonest: dict[str, str] = {}
    spellings = text.value_counts().sort_index(ascending=False).sort_values(ascending=False, kind="stable").index
    meant = {spelling: commonest.setdefault(plain(spelling), spelling) for spelling in spellings}
    if changed := [f'"{written}" as "{read}"' for written, read in meant.items() if written != read]:
        column.findings.append(Finding("clinical_values", "info", f"{column.place}: read {listed(changed)}."))
    return text.map(meant).astype("string")


def _refuse_conflicts(sheet: Sheet, fields: pd.DataFrame) -> None:
    differing = fields.groupby(level=0, sort=False).nunique() > 1
    if differing.any(axis=None):
        sample = differing.any(axis=1).idxmax()
        raise InputError(
            f"{sheet.table.path}, lines {listed(sheet.table.lines[sheet.rows[sample]])}: sample {sample} has several "
            f"rows, which differ in {listed(differing.columns[differing.loc[sample]])}. Keep one row for each sample."
        )


def field_or_column(name: str) -> str:
    """A standard field in its one spelling, or else a column's name as it is written."""
    return folded if (folded := name.strip().casefold()) in SAMPLE_DTYPES else name.strip()
