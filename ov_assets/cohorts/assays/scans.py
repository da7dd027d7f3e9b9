"""A cohort's scans: the files that its sheet lists, or the features that it brings in their place.

A path may hold a patient's name, so findings give the sample and the column, and never the path.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.columns import Column, Columns
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.progress import counted
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.tables.cells import is_missing

ROLES = {
    "image": ("image", "(image|img|scan)(path|file|filename|folder|dir)", "scan"),
    "mask": ("mask", "(mask|seg|segmentation|roi)(path|file|filename)", "segmentation", "mask1"),
    "second_mask": ("secondmask", "mask2", "(mask)?(reader2|secondreader)(mask)?"),
}
"""The standard fields that hold paths, with patterns of their headers."""

SCAN_CHECKS = {
    "unusable_scan": "Every patient has a scan and a mask that features can be taken from.",
    "doubtful_scan": "No scan or mask looks as if it were a mistake.",
}


@dataclass(frozen=True)
class Scans:
    """What a step gets, for each cohort, as ``train_scans`` or ``validation_scans``. A cohort of markers has neither.

    Attributes:
        files: By ``sample_id``, the path of each of `ROLES`, empty if it has none, and ``ROLE_sha256``.
        ready: Samples by the features of a ``radiomics`` table.
    """

    cohort: str
    files: pd.DataFrame = field(default_factory=pd.DataFrame)
    ready: pd.DataFrame = field(default_factory=pd.DataFrame)
    mask_labels: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def unusable(reason: object) -> Finding:
    return Finding("unusable_scan", "warning", _with_consequence(str(reason)))


def _with_consequence(reason: str) -> str:
    """Advised lines must end the message, so the consequence stands before the sentence that leads to them."""
    cause, advice = reason.split(". ", 1) if "\n" in reason and ". " in reason else (reason.removesuffix("."), "")
    return f"{cause}. No image features were taken. {advice}".rstrip()


def no_second_mask(reason: object) -> Finding:
    return Finding("unusable_scan", "warning", f"the second reader's mask was not used: {reason}")


def of_sample(finding: Finding, sample: str, cohort: str | None = None) -> Finding:
    """Findings about a scan are made without its patient's name, and go on from it."""
    return replace(finding, message=f"{sample}: {finding.message}", cohort=cohort, sample_id=sample)


def scan_cells(sheet: Sheet, settings: CohortSettings) -> pd.DataFrame:
    """Samples by those of `ROLES` that the sheet has, as written."""
    columns = _columns(sheet, settings)
    if columns and (lacking := [role for role in ("image", "mask") if role not in columns]):
        raise _without_column(sheet, columns, lacking[0])
    cells = pd.DataFrame({role: _cells(column) for role, column in columns.items()}, sheet.rows.index)
    cells = cells[~cells.reset_index().duplicated().to_numpy()]
    if len(twice := cells.index[cells.index.duplicated()]):
        raise InputError(f"{sheet.table.path}: the rows of {listed(twice)} name different scans. Give each its own id.")
    return cells


def _without_column(sheet: Sheet, columns: dict[str, Column], role: str) -> InputError:
    taken = {sheet.id_column, *(column.position for column in columns.values())}
    readings = {
        f"if {header} has its paths": line(f"fields.{role}", header)
        for at, header in enumerate(sheet.table.header)
        if header and at not in taken and sheet.text(at).str.contains(r"[/\\]\D|\.(?:nii|nrrd|dcm)", case=False).any()
    }
    advice = f", or name it in the cohort's table of ov.toml:{choices(readings)}" if readings else "."
    return InputError(
        f'{sheet.table.path} has a column "{next(iter(columns.values())).name}", but none for the {role}. '
        f'Add one, headed "{role}"{advice}'
    )


def listed_scans(root: Path, sheet: Sheet, settings: CohortSettings) -> tuple[pd.DataFrame, list[Finding]]:
    """The paths of the samples whose image and mask are both there, and a finding for each of the others."""
    if (cells := scan_cells(sheet, settings)).empty:
        return pd.DataFrame(), []
    path = next((it for it in settings.samples if sheet.table.path.startswith(it)), settings.samples[0])
    bases = [(root / Path(path).expanduser()).parent, root]
    rows, findings = {}, []
    for sample, written in cells.to_dict("index").items():
        paths = dict.fromkeys(ROLES, "")
        for role in written:
            try:
                paths[role] = _located(written[role], bases) if written[role] or role != "second_mask" else ""
            except InputError as error:
                reason = f"the sheet's cell for its {role.replace('_', ' ')} {error}"
                findings.append(of_sample((no_second_mask if role == "second_mask" else unusable)(reason), sample))
                break
        if paths["mask"]:
            rows[sample] = paths
    return pd.DataFrame.from_dict(rows, "index", "str", list(ROLES)).rename_axis("sample_id"), findings


def survey(root: Path, scans: Scans) -> list[Finding]:
    """What the images' headers and the masks show to be wrong, which takes a fraction of an extraction's time."""
    from ov_assets.sources.scans.images import open_image
    from ov_assets.sources.scans.masks import read_mask

    findings = []
    for files in counted(list(scans.files.itertuples()), "scan"):
        about, fault = [], unusable
        try:
            image = open_image(root / files.image)
            about, fault = read_mask(root / files.mask, image, scans.mask_labels)[1], no_second_mask
            if files.second_mask:
                read_mask(root / files.second_mask, image, scans.mask_labels)
        except InputError as error:
            about.append(fault(error))
        findings += [of_sample(finding, files.Index, scans.cohort) for finding in about]
    for _, rows in scans.files.groupby("mask", sort=False) if len(scans.files) else ():
        if len(rows) > 1:
            findings.append(
                Finding("repeated_scan", "warning", f"{listed(rows.index)} have one mask file. Check their rows.")
            )
    return findings


def require_own_ids(sheet: Sheet, settings: CohortSettings) -> None:
    """A sheet without ids goes by its first column, and reports show ids."""
    for column in () if "sample_id" in settings.fields else _columns(sheet, settings).values():
        if (
            list(sheet.text(column.position)) == list(sheet.rows.index)
            and sheet.rows.index.str.contains(r"[/\\.]").any()
        ):
            raise InputError(f'{column.place} holds paths, and no column has ids. Add one named "sample_id".')


def _columns(sheet: Sheet, settings: CohortSettings) -> dict[str, Column]:
    finder = Columns(sheet, {str(role): it for role, it in settings.fields.items() if role in ROLES}, [])
    return {role: column for role, names in ROLES.items() if (column := finder.find(role, *names))}


def _cells(column: Column) -> list[str]:
    """Spaces within a path count, so these are the cells as written, unless ov.toml recodes them."""
    is_recoded = column.mapping and (column.mapping.values or column.mapping.patterns)
    cells = column.text().fillna("") if is_recoded else column.sheet.text(column.position)
    return ["" if is_missing(cell) else cell.strip('"') for cell in cells]


def _located(written: str, bases: list[Path]) -> str:
    """From the last of the folders if it lies below it, so that a project can be moved."""
    if not written:
        raise InputError("is empty.")
    try:
        # A sheet from Windows has backslashes, and macOS keeps an accent apart from its letter.
        others = (normalize(form, written.replace("\\", "/")) for form in ("NFC", "NFD"))
        spellings = [Path(each).expanduser() for each in dict.fromkeys([written, *others])]
        found = [base / path for base in bases for path in spellings if (base / path).exists()]
    except (OSError, RuntimeError):
        raise InputError("is a path that cannot be followed. Check it, and its folders' permissions.") from None
    if not found:
        raise InputError("names no file or folder. A path starts from the sheet's folder, or from the project's.")
    if not all(found[0].samefile(other) for other in found):
        raise InputError("names one file from the sheet's folder, and another from the project's. Write it in full.")
    return str(found[0].relative_to(bases[-1]) if found[0].is_relative_to(bases[-1]) else found[0])
