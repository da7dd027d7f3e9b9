"""Who the groups are: a table of their characteristics, and their survival."""

import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.specimens import PRIMARY, type_of_diagnosis, why_not_primary
from ov_assets.errors import listed, number_of
from ov_assets.findings import Finding
from ov_assets.reports.characteristics import characteristics
from ov_assets.reports.page import Section, Table
from ov_assets.studies.compare.design import BY, MODIFIER, covariate
from ov_assets.studies.compare.samples import Compared
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.core import Analysis, Step, Survival
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.reporting.sections import figures, paragraphs
from ov_assets.studies.shared.survival.section import CHECKS, ENDPOINTS, hazard_table, survival_methods

_TABLE = "group_characteristics"
_OUTCOMES = ("os_", "rfs_", "pfs_")
_OF_SPECIMENS = ("diagnosis", "specimen_type")


def _samples(compared: Compared) -> pd.DataFrame:
    return compared.samples.drop_duplicates(["cohort", "sample_id"]).reset_index(drop=True)


def group_characteristics(compared_samples: Compared) -> Results:
    """The clinical fields and covariates of each group, with a patient once in each."""
    question, rows = compared_samples.question, _samples(compared_samples)
    rows = rows.drop_duplicates(["patient", BY]).assign(patient_id=lambda it: it.patient)
    named = {name: covariate(name) for name in question.covariates}
    named |= {question.modifier.name: MODIFIER} if question.modifier else {}
    named |= {} if question.by.levels else {question.by.name: BY}
    others = pd.DataFrame({name: rows[at] for name, at in named.items() if name not in SAMPLE_DTYPES}, rows.index)
    others = others.assign(Cohort=rows.cohort) if rows.cohort.nunique() > 1 else others
    groups = {level: rows[BY] == level for level in question.by.levels if (rows[BY] == level).any()}
    table = characteristics(rows, others, groups).iloc[1:]
    titles = table.iloc[:, 0].where(table.iloc[:, 0] != " ").ffill()
    cells = [
        (title, row[1].strip(), group, value)
        for title, row in zip(titles, table.to_numpy(), strict=True)
        for group, value in zip(table.columns[2:], row[2:], strict=True)
    ]
    return Results(tables={_TABLE: pd.DataFrame(cells, columns=["characteristic", "level", "group_name", "value"])})


def _characteristics_sections(results: Results, settings: CompareSettings) -> list[Section]:
    cells = results.table(_TABLE)
    groups = cells.group_name.unique()
    rows = cells[cells.group_name == groups[0]]
    titles = rows.characteristic.mask(rows.characteristic == rows.characteristic.shift(), " ")
    columns = [titles, rows.level.replace("", " "), *(cells.value[cells.group_name == group] for group in groups)]
    frame = pd.DataFrame(zip(*columns, strict=False), columns=["Characteristic", "", *groups])
    return [
        Section(
            "The groups", [Table(frame, "The patients that were compared. Each counts once in each of her groups.")]
        )
    ]


def group_survival(compared_samples: Compared) -> Results:
    """Kaplan-Meier curves, log-rank tests and hazard ratios of primary tumours, if no patient is in two groups."""
    by, rows = compared_samples.question.by, _samples(compared_samples)
    if not by.levels or not _endpoints(rows) or by.name.startswith(_OUTCOMES):
        return Results()
    rows, findings = (rows, []) if by.name.casefold() in _OF_SPECIMENS else _primary_tumours(rows)
    if not (endpoints := _endpoints(rows)):
        message = "Survival was not compared, since the primary tumours have no two groups with follow-up, or no event."
        return Results(findings=[*findings, Finding("no_survival", "info", message)])
    if (rows.groupby("patient")[BY].nunique() > 1).any():
        message = "Survival was not compared, since patients have samples in more than one group."
        return Results(findings=[Finding("no_survival", "info", message)])
    from ov_assets.studies.shared.survival import pictures
    from ov_assets.studies.shared.survival.comparison import Comparison

    parts = [Results(findings=findings)]
    for endpoint in endpoints:
        followed = set(rows[BY][Survival.of(endpoint).read(rows).index])
        levels = [level for level in by.levels if level in followed]
        groups = rows[BY].where(rows[BY].isin(levels)).astype(pd.CategoricalDtype(levels)).rename(by.name)
        comparison = Comparison.of(rows, groups, endpoint, rows.cohort.unique())  # type: ignore[arg-type]
        found = combined([comparison.curves(), comparison.univariate()])
        picture = pictures.curves(found, {cohort: cohort for cohort in comparison.parts})
        parts += [found, Results(pictures={f"survival_{endpoint}": picture})]
    return combined(parts)


def _endpoints(rows: pd.DataFrame) -> list[str]:
    return [
        name
        for name in ("os", "rfs", "pfs")
        if len(known := Survival.of(name).read(rows)) and known.event.any() and rows[BY][known.index].nunique() > 1
    ]


def _primary_tumours(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
    """Those rows, and a count of the others. An unclear diagnosis is left out, since the tests of genes can have it."""
    parts, findings = [], []
    for cohort, own in rows.groupby("cohort", sort=False):
        unknown = [text for text in own.diagnosis.dropna().unique() if text and not type_of_diagnosis(text)]
        is_unclear = own.diagnosis.isin(unknown) & ~own.specimen_type.isin([PRIMARY])
        unclear = 'its diagnosis "' + own.diagnosis[is_unclear] + '" is not clearly a primary tumour'
        reasons = pd.concat([why_not_primary(own[~is_unclear], str(cohort), None), unclear]).dropna()
        parts.append(own.drop(reasons.index))
        if len(reasons):
            counts = listed((f"{count:,} since {reason}" for reason, count in reasons.value_counts().items()), 10)
            message = f"Survival counts primary tumours, so {cohort} goes without {number_of(len(reasons), 'sample')}"
            findings.append(Finding("no_survival", "info", f"{message}: {counts}.", str(cohort)))
    return pd.concat(parts, ignore_index=True), findings


def _survival_sections(results: Results, settings: CompareSettings) -> list[Section]:
    blocks = paragraphs(results, "no_survival")
    blocks += figures(results, {f"survival_{name}": f"{title} by {settings.by}." for name, title in ENDPOINTS.items()})
    if len(ratios := results.table("hazard_ratios")):
        caveat = "Unadjusted. Groups that were defined by what happened later, as by response, differ by definition."
        blocks.append(hazard_table(ratios, caveat))
    return [Section("Survival", blocks)]


CHARACTERISTICS = Analysis([Step(group_characteristics)], _characteristics_sections)
SURVIVAL = Analysis([Step(group_survival, CHECKS)], _survival_sections, lambda results, _: survival_methods(results))
