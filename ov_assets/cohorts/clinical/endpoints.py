"""The endpoints, and the columns that give each its times and events."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical import vocabulary
from ov_assets.cohorts.clinical.columns import Column, Columns, Reading, Unclear
from ov_assets.cohorts.clinical.dates import has_date, holds_dates, read_dates
from ov_assets.cohorts.clinical.durations import read_days
from ov_assets.cohorts.clinical.events import Reader, either_way, holds_events, read_events
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.vocabulary import UNITS
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.tables.cells import is_missing, name_key

_UNIT = f"(in)?({'|'.join(UNITS.values())})"
_LAST_CONTACT = "last(known)?(follow|followup|fu|contact|seen|visit|alive)"
_TO_LAST_CONTACT = (
    f"{_UNIT}(to)?{_LAST_CONTACT}",
    "lastcontactdaysto|intervaloflastfollowup",
    f"(timeto)?({_LAST_CONTACT}|followup(time)?){_UNIT}",
)
_BY_DATE = 'whether "{}" has a date'
_INDICATOR = "event|status|ind|indicator|flag"
_CENSORING = "censor|censored|censoring|cens|cnsr"


def _dated(occasion: str) -> str:
    return f"date(of)?({occasion})|({occasion})(date|dt)"


_START_HEADERS = (_dated("(initial)?(pathologic)?diagnosis|dx"), _dated("(primary)?(surgery|operation)"))
_LAST_CONTACT_HEADER = _dated(f"{_LAST_CONTACT}|followup")


@dataclass(frozen=True)
class Endpoint:
    """An endpoint, with the patterns from which the headers of its columns are made.

    Attributes:
        survival: Its names, as in ``OS months`` and ``OS status``.
        occasion: The names of its event, as in ``days to death`` and ``date of death``.
    """

    name: str
    outcome: str
    read_event: Reader
    survival: str
    occasion: str
    other_time_headers: tuple[str, ...] = ()
    other_event_headers: tuple[str, ...] = ()

    @property
    def time_field(self) -> str:
        return f"{self.name}_days"

    @property
    def event_field(self) -> str:
        return f"{self.name}_event"

    @property
    def to_event_header(self) -> str:
        """Of a time that the censored may lack."""
        occasion = f"({self.occasion})"
        return f"{_UNIT}to{occasion}|timeto{occasion}({_UNIT})?|{occasion}(time)?{_UNIT}(to)?"

    @property
    def time_headers(self) -> tuple[str, ...]:
        survival = f"({self.survival})+"
        with_unit = (f"{self.name}(time)?{_UNIT}", f"{survival}(time)?{_UNIT}|{_UNIT}(of)?{survival}")
        return (*with_unit, self.to_event_header, f"{survival}time|time{survival}", *self.other_time_headers)

    @property
    def event_headers(self) -> tuple[str, ...]:
        survival = f"({self.survival})+"
        named = (f"{self.name}event", f"{self.name}status", *self.other_event_headers)
        return (*named, f"{survival}({_INDICATOR})", f"({self.occasion})({_INDICATOR})?")

    @property
    def possible_event_headers(self) -> tuple[str, ...]:
        """These count only above values that are events."""
        survival = f"({self.survival})+"
        return (f"(e|{_INDICATOR}){survival}", survival, f"{survival}({_CENSORING})|({_CENSORING}){survival}")


OVERALL = Endpoint(
    "os",
    "death",
    vocabulary.death,
    "os|(overall)?surv(ival)?",
    "death",
    ("futime",),
    ("(patients?)?vitalstatus", "eventindicator", "(is|patient)?(dead|deceased|died)|fustat"),
)
RECURRENCE_FREE = Endpoint(
    "rfs",
    "recurrence",
    vocabulary.recurrence,
    "rfs|(recurrence|relapse)free(survival)?",
    "(first)?(tumou?r)?(recurrence|relapse)",
    other_event_headers=("recurred|relapsed",),
)
PROGRESSION_FREE = Endpoint(
    "pfs",
    "progression",
    vocabulary.progression,
    "pfs|progressionfree(survival)?",
    "(first)?(tumou?r|disease)?progression",
    other_event_headers=("progressed",),
)
ENDPOINTS = (OVERALL, RECURRENCE_FREE, PROGRESSION_FREE)
_OTHER_WORDS = {
    "os": "(is|still)?(alive|living)|survived|mortality|(dead|alive)(or)?(alive|dead)|(life|living|patient)status"
    f"|(alive|dead|(vital)?status)at{_LAST_CONTACT}|death(from|of)?anycause",
    "rfs": "rec|recur",
    "pfs": "prog",
}


def read_endpoints(columns: Columns) -> dict[str, Reading]:
    """``os_days``, ``os_event`` and their like, as far as the sheet has them. Times are in days."""
    found = {endpoint: _find(columns, endpoint) for endpoint in ENDPOINTS}
    (pfs_days, pfs_event), (rfs_days, rfs_event) = found[PROGRESSION_FREE], found[RECURRENCE_FREE]
    # Papers' tables pair "PFS" with "recurrence", which then has no time of its own.
    if pfs_days and not pfs_event and not rfs_days and columns.is_open("pfs_event") and rfs_event:
        is_shared = holds_events(rfs_event, vocabulary.progression)
        found[PROGRESSION_FREE] = pfs_days, replace(rfs_event, field="pfs_event") if is_shared else None
    readings: dict[str, Reading] = {}
    for endpoint, (time, event) in found.items():
        try:
            readings |= _read(columns, endpoint, time, event)
        except Unclear as unclear:
            # Half an endpoint serves no study, and few studies are of pfs. Neither stops a cohort unless it is named.
            is_needed = time and event and endpoint is not PROGRESSION_FREE
            if is_needed or {endpoint.time_field, endpoint.event_field} & columns.declared.keys():
                raise
            columns.findings.append(Finding("clinical_values", "warning", f"{endpoint.name} was not read. {unclear}"))
            nothing = pd.Series(pd.NA, columns.sheet.rows.index, dtype=object)
            readings |= {it[0].field: Reading(nothing, it, "") for it in (time, [event] if event else []) if it}
    return readings


def _find(columns: Columns, endpoint: Endpoint) -> tuple[list[Column], Column | None]:
    """The columns of the time, which are one or some dates, and that of the event."""
    time_field, event_field = endpoint.time_field, endpoint.event_field
    are_events = partial(holds_events, read=endpoint.read_event)

    def are_times(column: Column) -> bool:
        return not are_events(column) and column.numbers(vocabulary.duration).count() > column.cells.count() / 2

    time, event = columns.find(time_field, *endpoint.time_headers), columns.find(event_field, *endpoint.event_headers)
    # A column named just "OS" holds times in some sheets and events in others.
    time = time or columns.named(time_field, f"t?({endpoint.survival})+", fits=are_times)
    possible = (_OTHER_WORDS[endpoint.name], *endpoint.possible_event_headers)
    event = event or columns.named(event_field, *possible, fits=are_events)
    times = (
        columns.given(time_field) if time_field in columns.declared else [time] if time else _dates(columns, endpoint)
    )
    # "time" and "status" could mean anything: they count only together, and where ov.toml gives no other endpoint.
    if endpoint is OVERALL and not any(
        it.use and field[:4] in ("rfs_", "pfs_") for field, it in columns.declared.items()
    ):
        vague_time = time or columns.named(
            time_field, rf"(t|time|(followup|fu)(time)?)?{_UNIT}", "time|(followup|fu)time|time(followup|fu)"
        )
        vague_event = event or columns.named(event_field, "status", "event", "outcome", _CENSORING, fits=are_events)
        is_contested = vague_time and not time and not event and any(_lacks_event(columns, it) for it in ENDPOINTS[1:])
        if (vague_time or times) and vague_event and not is_contested:
            return times if time or not vague_time else [vague_time], vague_event
    if time and len(times) == 1:
        event = event or columns.named(event_field, _dated(endpoint.occasion), fits=holds_dates)
    return times, event


def _lacks_event(columns: Columns, endpoint: Endpoint) -> bool:
    times, event = _find(columns, endpoint)
    return any(time.is_filled for time in times) and not event


def _dates(columns: Columns, endpoint: Endpoint) -> list[Column]:
    """A start and its ends, as their headers say."""
    field = endpoint.time_field
    start, last = columns.named(field, *_START_HEADERS), columns.named(field, _LAST_CONTACT_HEADER)
    last = last or columns.named(field, _LAST_CONTACT, fits=holds_dates)
    reached = columns.named(field, _dated(endpoint.occasion))
    if not (start and last and (reached or endpoint is OVERALL)):
        return []
    ends = [reached, last] if reached else [last]
    mapping = FieldMapping(start=start.name, end=tuple(end.name for end in ends))
    return [replace(column, mapping=mapping) for column in (start, *ends)]


def _read(columns: Columns, endpoint: Endpoint, time: list[Column], event: Column | None) -> dict[str, Reading]:
    found: dict[str, Reading] = {}
    last = _last_contact(columns, time[0]) if len(time) == 1 else None
    ends = [*(time[1:] or time), *([last] if last else [])]
    events = None
    if event:
        is_followed = np.any(
            [np.zeros(len(event.written), bool), *(it.text().notna().to_numpy() for it in ends)], axis=0
        )
        if holds_dates(event):
            had_event = has_date(event)
            events = Reading(
                had_event.mask(~had_event.fillna(True) & ~is_followed), [event], _BY_DATE.format(event.name)
            )
        else:
            events = Reading.of(
                read_events(event, endpoint.read_event, endpoint.outcome, pd.Series(is_followed)), event
            )
        found[endpoint.event_field] = events
    elif last and columns.is_open(endpoint.event_field) and (events := _by_time_of_death(endpoint, time[0], last)):
        found[endpoint.event_field] = events
    if len(time) > 1:
        found |= _between(columns, endpoint, time, events)
    elif time:
        days, unit = read_days(time[0])
        found[endpoint.time_field] = Reading.of(days, time[0], unit)
        if last and events and (whole := _with_last_contact(found[endpoint.time_field], last, unit, events, endpoint)):
            found[endpoint.time_field] = whole
    if len(found) == 2:
        _report_halves(
            endpoint, found[endpoint.time_field].values, found[endpoint.event_field].values, columns.findings
        )
    return found


def _by_time_of_death(endpoint: Endpoint, time: Column, last: Column) -> Reading | None:
    """Without a status, a time of death stands for the death, if those who lack one have a last contact."""
    if endpoint is not OVERALL or not _is_to_death(time):
        return None
    to_death, to_last = (it.numbers(vocabulary.duration) for it in (time, last))
    # TCGA writes that the time of death does not apply. "Unknown" may be of a patient who died.
    is_empty = time.written.map(lambda cell: is_missing(cell) or name_key(cell) == "notapplicable").astype(bool)
    is_alive, is_dead = is_empty & to_last.notna(), to_death >= 0
    if is_alive.any() and is_dead.any() and not ((to_death == 0) & (to_last > 0)).any():
        return Reading(is_dead.astype("boolean").where(is_dead | is_alive), [time], f'whether "{time.name}" has a time')
    message = (
        f'{time.place} does not show who died, and no status was found. Add a column "vital_status", or leave the '
        "time of death empty for the living."
    )
    time.findings.append(Finding("clinical_values", "warning", message))
    return None


def _is_to_death(time: Column) -> bool:
    key = heading(time.name).key
    return bool(re.fullmatch(OVERALL.to_event_header, key)) or key.endswith("todeath")


def _is_censored(events: Reading) -> np.ndarray:
    return (~events.values).fillna(False).to_numpy(dtype=bool)


def _last_contact(columns: Columns, time: Column) -> Column | None:
    """The column that may have the times of the censored. It shares the line of ov.toml with the time's own."""
    last = columns.named(time.field, *_TO_LAST_CONTACT)
    is_other = last and last.position != time.position
    return replace(last, mapping=time.mapping or FieldMapping(column=time.name)) if last and is_other else None


def _with_last_contact(time: Reading, last: Column, unit: str, events: Reading, endpoint: Endpoint) -> Reading | None:
    """The times with those of the censored, or None where the time's own column has them."""
    days, is_censored = time.values, _is_censored(events)
    # curatedOvarianData's days_to_tumor_recurrence has the times of the censored too.
    is_to_death = endpoint is OVERALL and _is_to_death(time.columns[0])
    is_lacking = days[is_censored].isna()
    if not is_to_death and not (is_lacking.any() if endpoint is OVERALL else is_lacking.all()):
        return None
    to_last, last_unit = read_days(last, heading(last.name).unit or (unit if unit in UNITS else None))
    whole = (
        _with_follow_up(days, to_last, events, endpoint)
        if is_to_death
        else days.mask(is_censored & days.isna(), to_last)
    )
    return Reading(whole, [*time.columns, last], f'{time.origin} or else "{last.name}" in {last_unit}', unit)


def _report_halves(endpoint: Endpoint, days: pd.Series, events: pd.Series, findings: list[Finding]) -> None:
    if days.notna().any() and events.notna().any():
        lacking = np.where(days.isna(), endpoint.time_field, endpoint.event_field)
        for sample, field in zip(days.index, np.where(days.isna() != events.isna(), lacking, ""), strict=True):
            if field:
                message = f"Sample {sample} has no usable {field}, and cannot count in survival analyses."
                findings.append(Finding("clinical_values", "info", message, sample_id=sample))


def _between(columns: Columns, endpoint: Endpoint, dated: list[Column], events: Reading | None) -> dict[str, Reading]:
    """The time from a start to its ends. Where the sheet has no status, the event's date stands for the event."""
    first = dated[0]
    start, *ends = read_dates(dated, first.mapping.date_order if first.mapping else None)
    end = ends[-1].days
    for dates in ends[-2::-1]:
        # A date that cannot be read must not let the next column's stand in for it.
        end = dates.days.where(dates.is_given, end)
    has_event_dates = len(ends) == 2 and re.fullmatch(_dated(endpoint.occasion), heading(dated[1].name).key)
    if events and has_event_dates:
        end = _with_follow_up(ends[0].days, ends[1].days, events, endpoint)
    days = end - start.days
    if (backwards := (days < 0).fillna(False)).any():
        message = f"{first.place}: the end comes before the start for {listed(days.index[backwards])}. Mend the dates."
        columns.findings.append(Finding("clinical_values", "warning", message))
    days = days.mask(backwards)
    ending = " or else ".join(f'"{column.name}"' for column in dated[1:])
    found = {endpoint.time_field: Reading(days, dated, f'the dates of "{first.name}" to {ending}')}
    if not events and has_event_dates and columns.is_open(endpoint.event_field):
        had_event = ends[0].is_given.astype("boolean").mask(days.isna())
        found[endpoint.event_field] = Reading(had_event, [dated[1]], _BY_DATE.format(dated[1].name))
    return found


def _with_follow_up(to_event: pd.Series, to_last: pd.Series, events: Reading, endpoint: Endpoint) -> pd.Series:
    """For sheets that keep the times of the censored in a second column, as TCGA's do."""
    column, is_censored = events.columns[0], _is_censored(events)
    # The censored may repeat their last contact here, or all have one filler, such as 0.
    of_censored = to_event[is_censored]
    is_filler = (
        of_censored.notna().all() and of_censored.nunique() == 1 and (len(of_censored) > 2 or not of_censored.any())
    )
    contradictory = is_censored & (to_event != to_last).fillna(to_event.notna()).to_numpy(dtype=bool) & (not is_filler)
    codes = sorted(set(map(vocabulary.code, column.text().dropna())))
    if (
        codes == ["0", "1"]
        and column.recoded.isna().all()
        and contradictory.any()
        and to_event[~is_censored].isna().all()
    ):
        raise either_way(column, codes, endpoint.outcome)
    for sample in to_event.index[contradictory]:
        message = f"Sample {sample} has a time of {endpoint.outcome}, though its status says that there was none."
        column.findings.append(Finding("clinical_values", "warning", message, sample_id=sample))
    for sample in to_event.index[events.values.isna() & to_event.isna() & to_last.notna()]:
        message = f"Sample {sample} has no usable {endpoint.event_field}, so its last contact is no survival time."
        column.findings.append(Finding("clinical_values", "info", message, sample_id=sample))
    return to_event.mask(is_censored, to_last).mask(contradictory)
