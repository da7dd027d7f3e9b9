"""Whether an endpoint's times and events, once read, can bear a survival analysis."""

from collections.abc import Iterator

import pandas as pd

from ov_assets.cohorts.clinical.endpoints import Endpoint
from ov_assets.errors import listed
from ov_assets.findings import Finding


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
