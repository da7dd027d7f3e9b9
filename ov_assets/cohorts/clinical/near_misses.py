"""Columns that look like a standard field but gave none. They are named by their headers, never by their values."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.columns import Column, Columns, Unclear
from ov_assets.cohorts.clinical.dates import holds_dates
from ov_assets.cohorts.clinical.durations import possible_units
from ov_assets.cohorts.clinical.endpoints import OVERALL, PROGRESSION_FREE, RECURRENCE_FREE, Endpoint
from ov_assets.cohorts.clinical.events import holds_events, read_events
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.vocabulary import READERS
from ov_assets.errors import listed
from ov_assets.findings import Finding

_FIELDS = ("diagnosis", "histology", "stage", "grade", "debulking", "chemotherapy", "batch")
_SPELLINGS = {"sampletype": "diagnosis", "patientid": "patient_id", "patient": "patient_id", "figostage": "stage"}
_OUTCOME_WORDS = ("survival", "deceased", "recurrence", "relapse", "progression", "censored", "status", "months")
# The first that fits counts.
_SUBJECTS = {
    PROGRESSION_FREE: re.compile(r"\b(pfs|pfi|ttp|efs)|progress|\bprog\b"),
    RECURRENCE_FREE: re.compile(r"\b(rfs|dfs|dfi|ttr)|recur|relaps|disease ?free"),
    OVERALL: re.compile(
        r"\b(os|dss|fu|status|events?|cens|time)\b|^(d|t ?(days|months|years))$"
        r"|surviv|death|dead|died|deceased|alive|vital|censor|follow"
    ),
}
_NO_OUTCOME = re.compile(
    r"\b(age|year of|cause of|site|type|score|risk|number|id|therapy|treatment|performance|lost)\b"
)
_STATUS_OF_OTHER = re.compile(r"\b(?!(os|dss|fu|vital|survival|overall|last|current|final|up|specific)\b)\w+ status$")
_MOST_NAMED = 6


def near_misses(columns: Columns, used: Collection[int], found: Collection[str]) -> Iterator[Finding]:
    """Warns of a misspelt header, and of a time and event that are all the cohort has. Other outcomes are only named.

    Args:
        used: The positions of the columns that were read.
        found: The fields that any sheet gave, or that ov.toml switches off.
    """
    sheet = columns.sheet
    unused = {at: name for at, name in enumerate(sheet.table.header) if at not in used and name}
    alike: dict[Endpoint, list[Column]] = {endpoint: [] for endpoint in _SUBJECTS}
    for at, name in unused.items():
        if (field := _misspelt_field(name)) and field not in found:
            if _could_be(column := Column(sheet, at, field, None, [])):
                mend = {"use it": column.advice(), "leave it": line(f"fields.{field}", False)}
                message = (
                    f"{column.place} looks like {field}, but was not read. Say which in the cohort's table of "
                    f"ov.toml:{choices(mend)}"
                )
                yield Finding("clinical_values", "warning", message)
        elif (endpoint := _subject(name, found)) and (
            outcome := _as_outcome(Column(sheet, at, "", None, []), endpoint)
        ):
            alike[endpoint] += [outcome] * (outcome.field not in found)
    has_endpoint = any(it.time_field in found and it.event_field in found for it in _SUBJECTS)
    for endpoint, outcomes in alike.items():
        if outcomes:
            is_whole = {endpoint.time_field, endpoint.event_field} <= {*found, *(it.field for it in outcomes)}
            dated = list(filter(holds_dates, outcomes))
            others = [it for it in outcomes if not holds_dates(it)][:_MOST_NAMED]
            mend = {meaning: advice for it in others for meaning, advice in _lines(it, endpoint).items()} | _between(
                dated, columns
            )
            names = listed((f'"{it.name}"' for it in outcomes), _MOST_NAMED)
            message = f"{sheet.table.path}: these columns look like outcomes, but were not read: {names}."
            message += f" To use one as {endpoint.name}, add its line to the cohort:{choices(mend)}" * bool(mend)
            is_lost = is_whole and not has_endpoint
            yield Finding("clinical_values", "warning", message) if is_lost else Finding("source", "info", message)


def _is_misspelling(word: str, of: str) -> bool:
    is_near = word[:1] == of[0] and abs(len(word) - len(of)) <= 1 and not word[-1].isdigit()
    return is_near and SequenceMatcher(None, word, of).ratio() >= 0.8


def _misspelt_field(header: str) -> str | None:
    key = heading(header).key
    spellings = {field: field for field in _FIELDS} | _SPELLINGS
    return next(
        (field for spelling, field in spellings.items() if key != spelling and _is_misspelling(key, spelling)), None
    )


def _could_be(column: Column) -> bool:
    read = READERS.get(column.field)
    return column.is_filled and (read is None or any(read(text) is not None for text in column.written.unique()))


def _subject(header: str, found: Collection[str]) -> Endpoint | None:
    words = (next((it for it in _OUTCOME_WORDS if _is_misspelling(word, it)), word) for word in heading(header).words)
    said = " ".join(words)
    lacking = [it for it in reversed(_SUBJECTS) if it.time_field in found and it.event_field not in found]
    if lacking and re.fullmatch("status|event|censor(ed)?", said):
        return lacking[0]
    endpoint = next((endpoint for endpoint, pattern in _SUBJECTS.items() if pattern.search(said)), None)
    return None if _NO_OUTCOME.search(said) or (endpoint is OVERALL and _STATUS_OF_OTHER.search(said)) else endpoint


def _as_outcome(column: Column, endpoint: Endpoint) -> Column | None:
    """The column as the endpoint's event or its time, if its values could be either."""
    if not column.is_filled:
        return None
    if holds_events(column, endpoint.read_event):
        return Column(column.sheet, column.position, endpoint.event_field, None, [])
    text = column.cells.dropna()
    is_time = holds_dates(column) or text.str.fullmatch(r"-?\d+([.,]\d+)?( ?[a-z]+)?").mean() > 0.8
    return Column(column.sheet, column.position, endpoint.time_field, None, []) if is_time else None


def _lines(column: Column, endpoint: Endpoint) -> dict[str, str]:
    if column.field.endswith("_event"):
        try:
            read_events(column, endpoint.read_event, endpoint.outcome, pd.Series(True, range(len(column.written))))
        except Unclear as unclear:
            return {f'in "{column.name}", {meaning}': advice for meaning, advice in unclear.readings.items()}
        return {f'"{column.name}" has the events': column.advice()}
    return {f'"{column.name}" has times in {unit}': column.advice(unit=unit) for unit in possible_units(column)[:2]}


def _between(dated: list[Column], columns: Columns) -> dict[str, str]:
    """A line for each date that the time could count from. It ends at the event, or else at the last contact."""
    if not dated:
        return {}
    field = dated[0].field
    contacts = [it.name for it in columns.matching(field, ".*(last|follow|censor).*") if holds_dates(it)]
    ends = [*(it.name for it in dated if it.name not in contacts), *contacts]
    starts = columns.matching(field, ".*(diagnos|dx|surg|operat|enrol|inclusion|random|start|baseline).*")
    return {
        f'the time runs from "{start.name}"': line(f"fields.{field}", {"start": start.name, "end": ends})
        for start in starts
        if contacts and start.name not in ends and holds_dates(start)
    }
