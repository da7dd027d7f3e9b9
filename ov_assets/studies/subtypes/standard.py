"""A study's groups set against the four standard subtypes, and named after those that they match."""

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.reports.page import Paragraph, Section, Table
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.published.catalogue import SHIPPED, VOTE, VOTERS
from ov_assets.studies.shared.published.rules import SUBTYPES
from ov_assets.studies.shared.published.scoring import score_cohort
from ov_assets.studies.shared.reporting.sentences import series
from ov_assets.studies.subtypes.outcome_steps import Calls
from ov_assets.studies.subtypes.settings import SubtypeSettings

_STANDARD = "standard_subtypes"
_LEVEL = 0.001
_IN_WORDS = dict(zip(SUBTYPES, ("differentiated", "immunoreactive", "mesenchymal", "proliferative"), strict=True))


def standard_subtypes(calls: Calls, train: list[Cohort], validation: list[Cohort]) -> Results:
    """Each group by the standard subtypes: the three subtypers' vote, or else one that has its genes."""
    subtypes, sources = pd.Series(index=calls.samples.index, dtype="str"), dict[str, list[str]]()
    for cohort in (*train, *validation):
        tried = (score_cohort(SHIPPED[name], cohort) for name in (VOTE, *VOTERS))
        if found := next((it for it in tried if it.outputs.notna().any(axis=None)), None):
            own = calls.samples.sample_id[calls.samples.cohort == cohort.name]
            subtypes.loc[own.index] = found.main.call.reindex(own).array
            sources.setdefault("the vote of three subtypers" if found.name == VOTE else found.name, []).append(
                cohort.name
            )
    patients = once(calls.samples[subtypes.isin(SUBTYPES)]).index
    if patients.empty:
        return Results()
    rows = [
        matches(calls.groups(name)[patients], subtypes[patients]).assign(model=name) for name in calls.model.predictors
    ]
    table = pd.concat(rows, ignore_index=True).assign(is_lead=lambda it: it.model == calls.model.lead)
    message = (
        f"The standard subtypes are called by {'; by '.join(f'{it} in {series(of)}' for it, of in sources.items())}."
    )
    return Results(tables={_STANDARD: table}, findings=[Finding(_STANDARD, "info", message)])


def matches(groups: pd.Series, subtypes: pd.Series) -> pd.DataFrame:
    """A group matches a subtype if each holds most of the other's patients, and chance would not give that."""
    from scipy.stats import hypergeom

    counts = pd.crosstab(groups.astype("str"), subtypes).reindex(columns=list(SUBTYPES), fill_value=0)
    rows = counts.rename_axis(index="call", columns="subtype").stack().reset_index(name="patients")
    in_group, in_subtype = (rows.groupby(it).patients.transform("sum") for it in ("call", "subtype"))
    rows = rows.assign(share_of_group=rows.patients / in_group, share_of_subtype=rows.patients / in_subtype)
    is_beyond_chance = hypergeom.sf(rows.patients - 1, rows.patients.sum(), in_subtype, in_group) < _LEVEL
    return rows.assign(is_match=(rows.share_of_group > 0.5) & (rows.share_of_subtype > 0.5) & is_beyond_chance)


def names_sentence(results: Results) -> str:
    """For the report's opening."""
    if (rows := results.table(_STANDARD, is_lead=True)).empty:
        return ""
    named = [f"{it.call} is {_IN_WORDS[str(it.subtype)]} ({it.subtype})" for it in rows[rows.is_match].itertuples()]
    return f"Against the four standard subtypes, {series(named) or 'no group has a match'}."


def sections(results: Results, settings: SubtypeSettings) -> list[Section]:
    if (rows := results.table(_STANDARD)).empty:
        return []
    table = rows.pivot(index=["model", "call"], columns="subtype", values="patients").rename_axis(columns=None)
    table.insert(0, "Named", rows[rows.is_match].set_index(["model", "call"]).subtype.reindex(table.index).fillna(""))
    text = (
        f"{' '.join(results.messages(_STANDARD))} They had no part in finding the groups. A group is named after a "
        f"subtype if each holds over half of the other's patients, with p < {_LEVEL:g} in Fisher's one-sided test."
    )
    caption = "Patients of all cohorts, but for those who are unclear on either side."
    shown = Table(table.rename_axis(["Classification", "Group"]).reset_index(), caption)
    return [Section("Against the standard subtypes", [Paragraph(text), shown])]


def methods(results: Results, settings: SubtypeSettings) -> str:
    text = (
        "The groups were compared with the subtypes of Verhaak et al. (2013), Konecny et al. (2014) and Helland et al. "
        "(2011), applied as in consensusOV (Chen et al. 2018)."
    )
    return " ".join([text, *results.messages(_STANDARD)]) if len(results.table(_STANDARD)) else ""
