"""Platinum status: as a sheet states it, or by the six-month rule from the platinum-free interval."""

from collections.abc import Iterator

import pandas as pd

from ov_assets.advice import choices
from ov_assets.cohorts.clinical.columns import Columns, Reading, Unclear
from ov_assets.cohorts.clinical.durations import possible_units, read_days
from ov_assets.cohorts.clinical.vocabulary import DAYS, UNITS, duration
from ov_assets.errors import listed
from ov_assets.findings import Finding

INTERVAL, STATUS = "platinum_free_days", "platinum_status"
SIX_MONTHS = 6 * DAYS["months"]
_UNIT = f"((in)?({'|'.join(UNITS.values())}))?"
_HEADERS = (f"{_UNIT}(pfi)?plat(inum)?free(interval|time)?(pfi)?{_UNIT}", f"(tfip|ptfi){_UNIT}")
_EITHER = f"pfi(time)?{_UNIT}"


def read_interval(columns: Columns, progression: Reading | None) -> dict[str, Reading]:
    """It is negative for those who progress during treatment. "PFI" is never taken for it.

    Args:
        progression: The times of `pfs`, if the sheet has them.
    """
    if not (column := columns.find(INTERVAL, *_HEADERS)):
        taken = [it.position for it in progression.columns] if progression else []
        columns.findings.extend(_either(columns, taken) if columns.is_open(INTERVAL) else ())
        return {}
    try:
        days, unit = read_days(column, earliest=-2 * DAYS["years"])
    except Unclear as unclear:
        if INTERVAL in columns.declared:
            raise
        columns.findings.append(Finding("clinical_values", "warning", f"{INTERVAL} was not read. {unclear}"))
        return {}
    return {INTERVAL: Reading.of(days, column, unit)}


def _either(columns: Columns, taken: list[int]) -> Iterator[Finding]:
    for found in {it.position: it for it in columns.matching(INTERVAL, _EITHER)}.values():
        if found.position not in taken and found.numbers(duration).nunique() > 2:
            lines = {f"it is in {unit}": found.advice(unit=unit) for unit in possible_units(found)[:2]}
            message = (
                f"{found.place} may be the platinum-free interval or the progression-free one, so it gave no "
                f"{STATUS}. If it counts from the last dose of platinum, write in ov.toml:{choices(lines)}"
            )
            yield Finding("source", "info", message)


def with_status(fields: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
    """The fields with a status for each sample that has an interval but states none."""
    if INTERVAL not in fields:
        return fields, []
    days = fields[INTERVAL].dropna()
    events = fields.reindex(days.index, columns=["pfs_event", "rfs_event"]).astype("boolean")
    is_short = (days < SIX_MONTHS).astype(bool)
    is_censored = is_short & events.notna().any(axis=1) & ~events.any(axis=1).astype(bool)
    derived = is_short.map({True: "resistant", False: "sensitive"})[~is_censored].astype("string")
    stated = fields.reindex(columns=[STATUS])[STATUS].astype("string")
    given = derived[stated[derived.index].isna()]
    message = (
        f"{STATUS} follows from the platinum-free interval in {len(given):,} samples: resistant under six months "
        f"({SIX_MONTHS:.1f} days), and else sensitive. {(given == 'resistant').sum():,} are resistant."
    )
    if is_censored.any():
        message += f" {is_censored.sum():,} that were followed for less, without a relapse, have none by it."
    findings = [Finding("source", "info", message)]
    both = stated[derived.index].dropna()
    if len(odd := both.index[((both == "sensitive") != (derived[both.index] == "sensitive")).to_numpy(dtype=bool)]):
        message = f"The stated {STATUS} of {listed(odd)} is not that of the six-month rule. It was kept."
        findings.append(Finding("clinical_values", "warning", message))
    return fields.assign(**{STATUS: stated.fillna(derived)}), findings
