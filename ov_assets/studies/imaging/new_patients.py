"""Score a sheet of new patients, whose scans become features as the model's training scans did."""

from pathlib import Path

import pandas as pd

from ov_assets.cohorts.assays.scans import Scans, listed_scans, scan_cells
from ov_assets.cohorts.clinical.columns import Columns
from ov_assets.cohorts.clinical.fields import known_headers
from ov_assets.cohorts.clinical.other_columns import cells_of, require_one_unit
from ov_assets.cohorts.clinical.sheets import Sheet, lost_rows, match_sheet
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import read_tables
from ov_assets.studies.imaging.extraction import long_table, measure_all
from ov_assets.studies.imaging.model import ImagingModel
from ov_assets.studies.imaging.names import SCANNER, wide
from ov_assets.studies.results import Trained
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.workspace import Workspace


def score_sheet(
    trained: Trained, root: Path, file: str, cohort: CohortSettings, origin: Origin
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A patient whose scan is unusable gets no score, so that it is not taken for one that used the scan."""
    model = ImagingModel.from_json(trained.model)
    table = max(read_tables(Path(), file), key=known_headers)
    headers = set(map(name_key, table.header))
    fields = {field: it for field, it in cohort.fields.items() if it.column and name_key(it.column) in headers}
    sheet, about_rows = match_sheet(table, fields.get("sample_id"), None)
    if lost := lost_rows(about_rows):
        raise InputError(lost[0].message)
    if len(twice := sheet.rows.index[sheet.rows.index.duplicated()].unique()):
        raise InputError(f"{file} has several rows for {listed(twice)}. Give each row its own id.")
    cohort = cohort.model_copy(update={"samples": (str(Path(file).expanduser().absolute()),), "fields": fields})

    inputs, findings, failed = _written(sheet, model, cohort, trained.table("markers")), list[Finding](), list[str]()
    has_features = inputs.columns.isin(model.image_features).any()
    if model.image_features and not has_features:
        if trained.table("scans").volume_ml.notna().any():
            features, findings, failed = _extracted(root, sheet, cohort, model)
            inputs = inputs.join(features)
        elif not model.markers or len(scan_cells(sheet, cohort).columns):
            raise InputError(
                f"{file}: the model learned from ready features, so it cannot take them from scans. Give the file "
                f"their columns, such as {listed(model.image_features, 3)}."
            )
    try:
        scored = model.explain(inputs, origin).set_index("sample_id")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    scored.loc[failed, ["score", "call", "note"]] = None
    for finding in findings:
        scored.loc[finding.sample_id, "note"] = f"{scored.note.fillna('')[finding.sample_id]} {finding.message}".strip()
    return scored.reset_index(), inputs


def _written(sheet: Sheet, model: ImagingModel, cohort: CohortSettings, markers: pd.DataFrame) -> pd.DataFrame:
    """The sheet's columns that the model reads, under its names for them. ``markers`` are those of training."""
    names = sheet.table.header
    features = {name.casefold(): name for name in model.image_features}
    at = [column for column, name in enumerate(names) if name.casefold() in features]
    values = sheet.table.values(at)[sheet.rows] if at else None
    parts = [pd.DataFrame(values, sheet.rows.index, [features[names[column].casefold()] for column in at])]
    for name in model.markers:
        if (cells := cells_of([sheet], name)) is not None:
            learned, cells = markers[markers.marker == name], cells.set_index("sample_id")
            require_one_unit(f"{sheet.table.path}, beside the training patients", name, [*learned.unit, *cells.unit])
            # Only the sheet can tell whether 1.200 has decimals, so its numbers go on as numbers.
            is_amount = cells["value"].notna() & learned["value"].notna().any()
            parts.append(cells["text"].astype(object).mask(is_amount, cells["value"]).rename(name))
    declared = {SCANNER: cohort.fields["batch"]} if "batch" in cohort.fields else {}
    if scanner := Columns(sheet, declared, []).find(SCANNER, "batch", "batchid"):
        parts.append(scanner.text().rename(SCANNER))
    return pd.concat(parts, axis=1)


def _extracted(
    root: Path, sheet: Sheet, cohort: CohortSettings, model: ImagingModel
) -> tuple[pd.DataFrame, list[Finding], list[str]]:
    """The features, the findings, and the patients who have a scan and no features."""
    cells = scan_cells(sheet, cohort)
    if cells.columns.empty and not model.markers:
        raise InputError(f'{sheet.table.path} needs the columns "image" and "mask", with the paths of each patient\'s.')
    with_scan = Sheet(sheet.table, sheet.rows[(cells != "").any(axis=1).to_numpy()])
    files, findings = listed_scans(root, with_scan, cohort)
    scans = Scans("", files, mask_labels=list(cohort.mask_labels), findings=findings)
    measured, findings = measure_all([scans], model.extraction, Workspace(root))
    rows = long_table({sample: each.features for sample, each in measured.items()})
    features = wide(rows).droplevel("cohort") if measured else pd.DataFrame()
    return features, findings, list(with_scan.rows.index.difference(features.index))
