"""The assets of the sheet columns that ``ov.toml`` names. No other column leaves its sheet."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.clinical.filters import other_names
from ov_assets.cohorts.clinical.other_columns import OF_SHEET, cells_of
from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.cohort_report import Everyone
from ov_assets.orchestration.nodes.sheet_inputs import SheetInputs
from ov_assets.project.config import Project


@dataclass(frozen=True)
class SampleColumns:
    """Rows of the warehouse's ``sample_columns``."""

    values: pd.DataFrame


def sample_columns_nodes(project: Project, name: str, group: str, everyone: Key) -> list[Node]:
    """One, if the cohort or any of its studies names a column. No study depends on it."""
    settings, inputs = project.cohorts[name], SheetInputs(project, name, group)
    studies = [study for study in project.studies.values() if name in study.cohorts]
    named = [it for where in (settings.where, *(each.where for each in studies)) for it in other_names(where)]
    named += [it for study in studies for it in study.sheet_columns]
    if not (settings.columns or named):
        return []

    def read(context: Context) -> SampleColumns:
        samples = context.load(everyone, Everyone).samples.index
        sheets = inputs.sheets(context, samples if settings.assays else None)
        found: dict[str, pd.DataFrame] = {}
        for column in settings.columns:
            if (cells := cells_of(sheets, column)) is None:
                hint = suggestion(column, [header for sheet in sheets for header in sheet.table.header if header])
                raise InputError(f'ov.toml, cohorts.{name}.columns: no sample sheet has a column "{column}". {hint}')
            found.setdefault(column.casefold(), cells.assign(name=column))
        for column in (it.removeprefix(OF_SHEET) for it in named):
            with suppress(InputError):  # The study that names it says what is wrong, and fails alone.
                if (cells := cells_of(sheets, column)) is not None:
                    found.setdefault(column.casefold(), cells.assign(name=column))
        rows = pd.concat([pd.DataFrame(columns=["sample_id", "name", "text", "number"]), *found.values()])
        rows = rows[rows.sample_id.isin(samples)].assign(cohort=name, value=lambda it: it.text)
        types = dict.fromkeys(["cohort", "sample_id", "name", "value"], "str") | {"number": "float64"}
        return SampleColumns(rows[list(types)].astype(types).reset_index(drop=True))

    return [
        Node(
            Key(group, "sample_columns"),
            name,
            "The columns of its sheets that `columns`, a `where` or a study names.",
            read,
            SampleColumns,
            tuple(dict.fromkeys([everyone, *inputs.keys])),
            settings=repr((name, settings.columns, named, settings.cache_key(), bool(settings.assays))),
            is_quick=True,
            is_pure=True,
        )
    ]
