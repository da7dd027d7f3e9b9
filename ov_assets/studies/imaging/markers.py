"""The columns of the sheets that a study names as its markers."""

from collections.abc import Sequence

import pandas as pd

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.results import Results

_MOST_LEVELS = 8
_MANY_MISSING = 0.1


def read_markers(
    samples: pd.DataFrame, names: Sequence[str], columns: SheetColumns | None
) -> tuple[pd.DataFrame, Results]:
    """Samples by markers, each of numbers or of text; and the table `markers`, with what is to be said of them."""
    markers, parts, findings = pd.DataFrame(index=samples.index), [], []
    if columns is None:
        return markers, Results()
    for name in names:
        cells = columns.values[columns.values["column"] == name]
        rows = samples[["cohort", "sample_id"]].merge(cells, how="left").set_axis(samples.index)
        if _is_measured(name, cells):
            markers[name] = rows["value"].astype(float)
        else:
            has_value = rows["is_word"].eq(True) | rows["value"].notna()
            markers[name] = rows["text"].where(has_value).astype("str")
            rows = rows.assign(value=float("nan"), censoring=None)
        parts.append(
            rows[["cohort", "sample_id", "text", "value", "censoring", "unit"]]
            .dropna(subset="text")
            .assign(marker=name)
        )
        for cohort, of in rows.assign(is_missing=markers[name].isna()).groupby("cohort", sort=False):
            findings += _findings(name, str(cohort), of)
    table = pd.concat(parts, ignore_index=True).astype({"censoring": "str"})
    return markers, Results(tables={"markers": table}, findings=findings)


def _is_measured(name: str, cells: pd.DataFrame) -> bool:
    """Whether it holds amounts, and not groups such as "yes" and "no", or "<1" and ">1"."""
    words, limits = cells[cells["is_word"]], cells.dropna(subset="censoring")
    if words.empty and not (limits.groupby("value").censoring.nunique() > 1).any():
        return True
    if cells["text"].nunique() > _MOST_LEVELS:
        if words.empty:
            return True
        examples = listed(f'"{row.text[:30]}" ({row.cohort}, {row.sample_id})' for row in words.head(3).itertuples())
        # A column without any number may hold patients' names.
        shown = f", such as {examples}" * bool(cells["value"].notna().any())
        raise InputError(
            f'The marker "{name}" has {len(words)} cells that are no numbers{shown}. A marker holds numbers, without '
            f"their unit, or at most {_MOST_LEVELS} categories."
        )
    return False


def _findings(name: str, cohort: str, rows: pd.DataFrame) -> list[Finding]:
    findings = []
    for row in rows.dropna(subset="censoring").itertuples():
        message = f'{name} of {row.sample_id} is "{row.text}", {row.censoring} a limit, and counts as {row.value:g}.'
        findings.append(Finding("detection_limit", "info", message, cohort, row.sample_id))
    for row in rows[rows.is_missing].dropna(subset="text").itertuples():
        message = (
            f'{name} of {row.sample_id} is "{row.text}", and counts as missing. If it was measured and not detected, '
            'write the limit, as in "<15".'
        )
        findings.append(Finding("missing_markers", "warning", message, cohort, row.sample_id))
    if rows.is_missing.any():
        ids = rows.sample_id[rows.is_missing]
        message = f"{name} is missing for {len(ids)} of the {len(rows)} samples of {cohort}: {listed(ids)}."
        is_many = len(ids) > _MANY_MISSING * len(rows)
        findings.append(Finding("missing_markers", "warning" if is_many else "info", message, cohort))
    return findings
