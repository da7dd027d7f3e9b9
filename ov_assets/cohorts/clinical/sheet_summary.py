"""The findings that say how a sample sheet was read. They show headers and counts, and no value."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ov_assets.cohorts.clinical.columns import Reading
from ov_assets.cohorts.clinical.endpoints import ENDPOINTS
from ov_assets.cohorts.clinical.sheet_formats import format_of
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.errors import number_of
from ov_assets.findings import Finding


def how_read(readings: list[tuple[Sheet, Mapping[str, Reading]]], samples: pd.DataFrame) -> Iterator[Finding]:
    """One finding for each sheet, and one for each endpoint, with its events among these samples.

    They say nothing of unused columns: findings are part of a cohort, whose every change refits its studies.
    """
    origins: dict[str, str] = {}
    outcomes = {field for it in ENDPOINTS for field in (it.time_field, it.event_field)}
    for sheet, fields in readings:
        read = {field: it for field, it in fields.items() if it.origin}
        origins |= {field: it.origin for field, it in read.items()}
        header = sheet.table.header
        parts = [
            f'sample_id from "{header[sheet.id_column]}"' if header[sheet.id_column] else "sample_id from the row names"
        ]
        parts += [f"{field} from {it.origin}" for field, it in read.items() if field not in outcomes]
        message = f"{sheet.table.path} was read as {format_of(sheet.table).name}: {', '.join(parts)}."
        yield Finding("source", "info", message)
    for endpoint in ENDPOINTS:
        name, time, event = endpoint.name, origins.get(endpoint.time_field), origins.get(endpoint.event_field)
        if time and event:
            followed = samples.dropna(subset=[f"{name}_days", f"{name}_event"]).drop_duplicates("patient_id")
            counts = number_of(followed[f"{name}_event"].sum(), endpoint.outcome), number_of(len(followed), "patient")
            yield Finding("source", "info", f"{name}: {counts[0]} in {counts[1]}, from {time} and {event}.")
        elif time or event:
            has, lacks = ("times", "events") if time else ("events", "times")
            message = f"{name}: {has} from {time or event}, but no {lacks}, so it cannot serve survival analyses."
            yield Finding("source", "info", message)
