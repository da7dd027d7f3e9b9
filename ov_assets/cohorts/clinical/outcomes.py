"""Endpoints once they are read: whether they can bear a survival analysis, and the deaths that end them."""

from collections.abc import Iterator

import pandas as pd

from ov_assets.cohorts.clinical.endpoints import PROGRESSION_FREE, RECURRENCE_FREE, Endpoint
from ov_assets.cohorts.clinical.vocabulary import DAYS
from ov_assets.errors import listed
from ov_assets.findings import Finding

_ENDED_BY_DEATH = (RECURRENCE_FREE, PROGRESSION_FREE)
_MOST_UNSEEN_MONTHS = 6
"""Two missed visits. Long after her last assessment, a death does not show that the patient stayed free of disease."""


def with_deaths_as_events(samples: pd.DataFrame) -> pd.DataFrame:
    """Recurrence-free and progression-free survival end at death too, whichever comes first."""
    for endpoint in _ENDED_BY_DEATH:
        days, events = samples[endpoint.time_field], samples[endpoint.event_field]
        is_soon = (samples.os_days - days <= _MOST_UNSEEN_MONTHS * DAYS["months"]).fillna(days.notna().any())
        is_ended = _died_free(samples, endpoint) & samples.os_days.notna() & is_soon
        ended = {
            endpoint.time_field: days.mask(is_ended, samples.os_days),
            endpoint.event_field: events.mask(is_ended, True),
        }
        samples = samples.assign(**ended)
    return samples


def about_deaths(recorded: pd.DataFrame, samples: pd.DataFrame) -> Iterator[Finding]:
    """What `with_deaths_as_events` made of the ``recorded`` samples."""
    for endpoint in _ENDED_BY_DEATH:
        died, censored = (it.patient_id[_died_free(it, endpoint)].nunique() for it in (recorded, samples))
        if died and samples[endpoint.time_field].notna().any():
            message = f"{endpoint.name}: of {died:,} deaths without {endpoint.outcome}, {died - censored:,} are events."
            message += (
                f" {censored:,} stay censored: they have no time, or came over {_MOST_UNSEEN_MONTHS} months after the "
                "last assessment."
            ) * bool(censored)
            yield Finding("source", "info", message)


def _died_free(samples: pd.DataFrame, endpoint: Endpoint) -> pd.Series:
    return (samples.os_event & ~samples[endpoint.event_field]).fillna(False)


def outcome_flags(fields: pd.DataFrame, endpoint: Endpoint) -> Iterator[Finding]:
    """``fields`` has a row for each sample, and only the fields that the sheets gave."""
    name = endpoint.name
    days, events = (fields.get(f"{name}_{part}") for part in ("days", "event"))
    if days is None or events is None:
        return
    if _lacks_censored_times(days, events):
        message = (
            f"Only patients with a {endpoint.outcome} have an {name}_days, so survival analyses would see no one else. "
            "Put the others' time to their last contact in the same column."
        )
        yield Finding("clinical_values", "warning", message)
    if "patient_id" in fields:
        outcomes = pd.DataFrame({"days": days.round(), "event": events}).groupby(fields["patient_id"]).nunique()
        if len(patients := outcomes.index[(outcomes > 1).any(axis=1)]):
            message = f"The samples of one patient differ in {name}_days or {name}_event: {listed(patients)}."
            yield Finding("clinical_values", "warning", message)


def _lacks_censored_times(days: pd.Series, events: pd.Series) -> bool:
    is_censored = (~events).fillna(False)
    return bool(days.notna().any() and is_censored.any() and days[is_censored].isna().all())
