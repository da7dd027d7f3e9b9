"""A cohort's ``radiomics``: a table of ready features, one row a sample, which may hold its clinical fields too."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import is_field_header
from ov_assets.cohorts.clinical.sheets import Sheet, lost_rows, match_sheet
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import read_table

_NO_FEATURE = re.compile(
    r"|x|unnamed\d+|index|row|n[or]|(.*(patient|sample|case|subject|study))?(id|number)|diagnostics.*|generalinfo.*"
    r"|y|(mask)?labels?|targets?|class|group|outcome|status|split|fold|reader|scanner|site|cent(er|re)"
)
_OUTCOME = re.compile(
    r"(?<![a-z])(os|[prd]fs|dss|pfi|crs|surv(ival)?|censor(ed|ing)?|dea(d|th)|deceased|alive|recurrence|relapse"
    r"|progression|follow.?up|outcome|event|status|debulk(ing)?|(non.?)?responder|(treatment|chemo|recist).?response)"
    r"(?![a-z])",
    re.IGNORECASE,
)
"""A word anywhere in a header, as in ``os_or_censored_days``."""
_PYRADIOMICS = re.compile(r"_(shape(2d)?|firstorder|glcm|glrlm|glszm|gldm|ngtdm)_", re.IGNORECASE)
_MOSTLY = 0.9


def feature_sheet(root: Path, settings: CohortSettings, samples: list[str] | None) -> tuple[Sheet, list[Finding]]:
    """The table's rows for a sample sheet's samples. Without such a sheet, each row is a sample."""
    assert settings.radiomics is not None
    table, ids = read_table(root, settings.radiomics), settings.fields.get("sample_id")
    if samples is None:
        return match_sheet(table, ids, None)
    try:
        sheet, findings = match_sheet(table, ids if ids and ids.column in table.header else None, samples)
    except InputError:
        raise InputError(
            f"{table.path} has no row for a sample of the sheet, such as {listed(samples, 3)}. Give it a column "
            "with their ids."
        ) from None
    surplus = [line for row, line in enumerate(table.lines) if row not in sheet.rows.array and any(table.row(row))]
    message = f"{table.path} has rows of no sample of the sheet, which were left out: lines {listed(surplus)}."
    return sheet, lost_rows(findings) + ([Finding("unmatched_samples", "info", message)] if surplus else [])


def ready_features(sheet: Sheet, settings: CohortSettings) -> tuple[pd.DataFrame, list[Finding]]:
    """Samples by features. A column that could be an id, a label or an outcome is none: it would give them away."""
    table = sheet.table
    if len(twice := sheet.rows.index[sheet.rows.index.duplicated()].unique()):
        raise InputError(f"{table.path} has several rows for {listed(twice)}. Keep one row for each sample.")
    fields = {name_key(column) for mapping in settings.fields.values() for column in mapping.columns}
    named = [
        column for column, name in enumerate(table.header) if name_key(name) not in fields and may_be_feature(name)
    ]
    standard = [column for column in named if _PYRADIOMICS.search(table.header[column])]
    columns = standard if len(standard) >= _MOSTLY * len(named) else named
    if not columns:
        raise _no_features(table.path)
    if 0 in standard and list(sheet.text(0)) == list(sheet.rows.index):
        raise InputError(f'{table.path} begins with a feature, and no column has ids. Add one named "sample_id".')

    values, is_text = (cells[sheet.rows] for cells in table.numbers(columns))
    values = pd.DataFrame(np.where(np.isfinite(values), values, np.nan), sheet.rows.index, columns)
    is_numeric = values.count() > is_text.sum(axis=0)
    if (stray := is_text & is_numeric.to_numpy()).any():
        row, column = np.argwhere(stray)[0]
        place = table.place(sheet.rows.iloc[row], columns[column])
        raise InputError(f"{place} holds text among numbers. Write a number, or leave the cell empty.")
    is_code = (values.nunique() == 2) & (values.count() > 4) & ~values.columns.isin(standard)
    is_id = (pd.to_numeric(values.index, errors="coerce").to_numpy() == values.to_numpy().T).all(axis=1)
    values = values.loc[:, is_numeric & ~is_code & ~is_id]
    if values.columns.empty:
        raise _no_features(table.path)

    others = [name for column, name in enumerate(table.header) if column not in values and name]
    values.columns = pd.Index([table.header[column] for column in values], dtype="str")
    if len(twice := values.columns[values.columns.duplicated()]):
        raise InputError(f'{table.path} has several columns named "{twice[0]}". Rename or remove all but one.')
    message = f"{Path(table.path).name} has {values.shape[1]:,} features. Its other columns: {listed(others, 20)}."
    return values, [Finding("ready_features", "info", message)]


def may_be_feature(name: str) -> bool:
    """Whether a header beside clinical fields names no id, label or outcome."""
    is_other = _NO_FEATURE.fullmatch(name_key(name)) or is_field_header(name)
    return not is_other and bool(_PYRADIOMICS.search(name) or not _OUTCOME.search(name))


def _no_features(path: str) -> InputError:
    return InputError(f"{path} holds no features. It needs a row for each sample, and a column for each feature.")
