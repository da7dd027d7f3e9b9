"""The sample sheets of known producers. Each is known by a set of headers, and says what a header alone cannot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.tables.table import Table


@dataclass(frozen=True)
class SheetFormat:
    """A producer's layout.

    Attributes:
        signature: Headers that all must be there, as written.
        ids: The header of the ids.
        fields: As in ov.toml, which comes first. A field whose column is absent or empty is looked for as usual.
        main_rows: A header and a value. Where an id has rows with that value, its other rows are set aside.
        is_transposed: Whether the patients are its columns.
    """

    name: str
    signature: tuple[str, ...]
    ids: str = ""
    fields: Mapping[str, FieldMapping] = field(default_factory=dict)
    main_rows: tuple[str, str] | None = None
    is_transposed: bool = False


def _fields(**columns: str) -> dict[str, FieldMapping]:
    """The times of these producers are all in days."""
    return {
        name: FieldMapping(column=column, unit="days" if name.endswith("_days") else None)
        for name, column in columns.items()
    }


_CDR_OS = _fields(os_days="OS.time", os_event="OS")

FORMATS = (
    SheetFormat(
        "the GDC's clinical.tsv",
        ("cases.case_id", "cases.submitter_id"),
        "cases.submitter_id",
        _fields(patient_id="cases.submitter_id", histology="diagnoses.primary_diagnosis"),
        ("diagnoses.diagnosis_is_primary_disease", "true"),
    ),
    *(
        SheetFormat(
            "the GDC's clinical.tsv", ("case_id", ids, "project_id"), ids, _fields(histology="primary_diagnosis")
        )
        for ids in ("case_submitter_id", "submitter_id")
    ),
    SheetFormat(
        "TCGA's Clinical Data Resource",
        ("OS", "OS.time", "PFI", "PFI.time"),
        fields=_CDR_OS | _fields(pfs_days="PFI.time", pfs_event="PFI"),
    ),
    SheetFormat("Xena's survival table", ("sample", "_PATIENT", "OS", "OS.time"), "sample", _CDR_OS),
    SheetFormat("Xena's clinical matrix", ("sampleID", "_PATIENT"), "sampleID"),
    SheetFormat(
        "cBioPortal's patient file",
        ("PATIENT_ID", "OS_STATUS", "OS_MONTHS"),
        fields=_fields(histology="PRIMARY_DIAGNOSIS"),
    ),
    SheetFormat(
        "cBioPortal's clinical download",
        ("Study ID", "Patient ID", "Sample ID"),
        "Sample ID",
        _fields(
            stage="Neoplasm American Joint Committee on Cancer Clinical Group Stage",
            histology="Neoplasm Histologic Type Name",
        ),
    ),
    SheetFormat(
        "the Broad's Firehose table",
        ("Hybridization REF", "Composite Element REF"),
        "Hybridization REF",
        _fields(age="years_to_birth"),
    ),
    SheetFormat("the Broad's Firehose table", ("Hybridization REF",), is_transposed=True),
    SheetFormat(
        "ICGC's donor table",
        ("icgc_donor_id", "donor_vital_status"),
        "icgc_donor_id",
        _fields(os_days="donor_survival_time"),
    ),
    SheetFormat("a REDCap export", ("record_id", "redcap_event_name"), "record_id"),
    SheetFormat("DepMap's Model.csv", ("ModelID", "OncotreeLineage"), "ModelID"),
    SheetFormat("GEO's description of its samples", ("geo_accession", "title")),
)
PLAIN = SheetFormat("a plain table", ())


def upright(table: Table) -> Table:
    """The table with a row for each patient."""
    if not format_of(table).is_transposed:
        return table
    rows = [table.header, *map(table.row, range(len(table.lines)))]
    return Table.of(table.path, [row[0] for row in rows], [row[1:] for row in rows], first_line=2)


def format_of(table: Table) -> SheetFormat:
    headers = set(table.header)
    return next((known for known in FORMATS if headers.issuperset(known.signature)), PLAIN)
