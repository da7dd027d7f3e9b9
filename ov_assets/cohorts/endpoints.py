"""Survival times in days, and their events. A unit or a coding is never guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts import vocabulary
from ov_assets.cohorts.columns import Column, Columns
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.cells import name_key

_DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
_UNIT = r"(in)?(days?|weeks?|months?|years?)"
_LONGEST_DAYS = 100 * _DAYS["years"]


@dataclass(frozen=True)
class Endpoint:
    """An endpoint, with patterns for the headers of its columns."""

    name: str
    outcome: str
    read_event: Callable[[str], bool | None]
    time_headers: tuple[str, ...]
    event_headers: tuple[str, ...]


OVERALL = Endpoint(
    "os",
    "death",
    vocabulary.death,
    (rf"os(time)?{_UNIT}", rf"(overall)?survival(time)?{_UNIT}", "daystodeath", "ostime|(overall)?survivaltime"),
    ("osevent", "osstatus", "vitalstatus", "(overall)?survival(event|status)", "dead|death|deceased"),
)
RECURRENCE_FREE = Endpoint(
    "rfs",
    "recurrence",
    vocabulary.recurrence,
    (rf"(rfs|(recurrence|relapse)freesurvival)(time)?{_UNIT}", "daysto(tumou?r)?recurrence", "rfstime"),
    ("rfsevent", "rfsstatus", "(recurrence|relapse)(status|event)?"),
)


def read_endpoint(columns: Columns, endpoint: Endpoint) -> dict[str, pd.Series]:
    """``os_days`` and ``os_event``, or those of ``rfs``, as far as the sheet has them."""
    time, event = _find(columns, endpoint)
    events = _events(event, endpoint) if event else None
    days = _days(time) if time else None
    if time and days is not None and events is not None:
        if name_key(time.name) == "daystodeath" and (last := columns.named(time.field, "daystolastfollowup")):
            days = _with_follow_up(days, _days(last), events, columns.findings)
        if len(partial := days.index[days.isna() != events.isna()]):
            message = (
                f"{len(partial):,} samples have only one of {endpoint.name}_time and {endpoint.name}_event, "
                f"and cannot count in survival analyses: {listed(partial)}."
            )
            columns.findings.append(Finding("clinical_values", "info", message))
    found = {f"{endpoint.name}_days": days, f"{endpoint.name}_event": events}
    return {field: values for field, values in found.items() if values is not None}


def _find(columns: Columns, endpoint: Endpoint) -> tuple[Column | None, Column | None]:
    time_field, event_field = f"{endpoint.name}_time", f"{endpoint.name}_event"
    time, event = columns.find(time_field, *endpoint.time_headers), columns.find(event_field, *endpoint.event_headers)
    # A column named just "OS" holds times in some sheets and events in others.
    if bare := columns.named(event_field, endpoint.name):
        if _holds_events(bare, endpoint):
            event = event or bare
        else:
            time = time or columns.named(time_field, endpoint.name)
    # "time" and "status" could mean anything: they count only together, and where no other endpoint could claim them.
    if endpoint is OVERALL and not any(columns.declared.get(field) for field in ("rfs_time", "rfs_event")):
        vague_time = time or columns.named(time_field, rf"(time|followup(time)?)?{_UNIT}", "time")
        vague_event = event or columns.named(event_field, "status", "event")
        if vague_time and vague_event and (event or _holds_events(vague_event, endpoint)):
            return vague_time, vague_event
    return time, event


def _holds_events(column: Column, endpoint: Endpoint) -> bool:
    known = [endpoint.read_event(text) is not None or vocabulary.code(text) == "2" for text in column.text().dropna()]
    return sum(known) > 0.8 * len(known)


def _events(column: Column, endpoint: Endpoint) -> pd.Series:
    codes = {vocabulary.code(text) for text in column.text().dropna()}
    if "2" in codes and not column.recoding:
        has_zero = "0" in codes
        problem = "0, 1 and 2, and 1 or 2" if has_zero else "1 and 2, and either"
        mend = '"0" = false, "1" = true, "2" = false' if has_zero else '"1" = false, "2" = true'
        raise InputError(
            f"{column.place}: the values are {problem} could mean {endpoint.outcome}.\n"
            f'Say which in ov.toml: {column.field} = {{ column = "{column.name}", values = {{ {mend} }} }}'
        )
    return column.read(endpoint.read_event, "boolean")


def _days(column: Column) -> pd.Series:
    in_header = [unit for unit in _DAYS if re.search(unit.removesuffix("s"), name_key(column.name))]
    unit = (column.mapping and column.mapping.unit) or (in_header[0] if len(in_header) == 1 else None)
    if unit is None and column.text().notna().any():
        raise InputError(
            f"{column.place}: the times have no unit, and could be days, weeks, months or years.\n"
            f'Say which in ov.toml: {column.field} = {{ column = "{column.name}", unit = "months" }}'
        )
    days_each = _DAYS[unit or "days"]
    return column.numbers(0, _LONGEST_DAYS / days_each) * days_each


def _with_follow_up(to_death: pd.Series, to_last: pd.Series, died: pd.Series, findings: list[Finding]) -> pd.Series:
    """TCGA keeps the times of the living in a second column."""
    alive = (~died).fillna(False)
    contradictory = alive & to_death.notna()
    if contradictory.any():
        message = (
            f"{contradictory.sum():,} samples are alive but have a time of death, so their time was taken as missing: "
            f"{listed(to_death.index[contradictory])}."
        )
        findings.append(Finding("clinical_values", "warning", message))
    return to_death.mask(alive, to_last).mask(contradictory)
