"""Which groups a stratified model can compare: those that are at risk together at an event, or through other groups."""

import numpy as np
import pandas as pd

NOT_LINKED = "no cohort or batch with events links that group to the reference, directly or through other groups"


def linked(members: np.ndarray, days: np.ndarray, events: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Groups by groups, from patients by groups. One that is never at risk at an event is not linked even to itself."""
    first_event = pd.Series(np.where(events, days, np.inf)).groupby(strata).transform("min").to_numpy()
    at_risk = pd.DataFrame(members & (days >= first_event)[:, None]).groupby(strata).any().to_numpy(bool)
    links = at_risk.T @ at_risk
    for _ in range(len(links).bit_length()):
        links = links @ links
    return np.asarray(links)


def unlinked_terms(design: pd.DataFrame, days: np.ndarray, events: np.ndarray, strata: np.ndarray) -> list[str]:
    """Of the indicators of `terms_of`, those that a model would measure against another group than the reference."""
    is_complete = design.notna().all(axis=1).to_numpy()
    factors: dict[tuple[str, str], list[str]] = {}
    for term in design.columns:
        if ": " in term and " vs " in term:
            factors.setdefault((term.partition(": ")[0], term.rpartition(" vs ")[2]), []).append(term)
    found = []
    for terms in factors.values():
        members = design[terms][is_complete].to_numpy(float) != 0
        members = np.column_stack([~members.any(axis=1), members])
        links = linked(members, days[is_complete], events[is_complete], strata[is_complete])
        found += [term for at, term in enumerate(terms, 1) if links[at, at] and not links[0, at]]
    return found


def with_linked_reference(groups: pd.Series, patients: pd.DataFrame) -> pd.Series:
    """The first category that can be compared with another, within ``cohort``, becomes the reference."""
    levels = list(groups.cat.categories)
    members = groups.cat.codes.to_numpy()[:, None] == np.arange(len(levels))
    outcome = patients.days.to_numpy(float), patients.event.to_numpy(bool)
    has_link = linked(members, *outcome, pd.factorize(patients.cohort)[0]).sum(axis=1) > 1
    if not has_link.any():
        return groups
    return groups.cat.reorder_categories([levels.pop(has_link.argmax()), *levels])
