"""The report's sections on survival, and on what else the groups differ in."""

import pandas as pd

from ov_assets.reports.page import Block, Paragraph, Section, Table
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import figures
from ov_assets.studies.shared.survival.patients import LATE_SEROUS
from ov_assets.studies.shared.survival.section import ENDPOINTS, hazard_table, p_text
from ov_assets.studies.subtypes.answer import lead_of, overall_cohort
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS
from ov_assets.studies.subtypes.settings import SubtypeSettings

_CURVES = "Kaplan–Meier curves with 95% intervals. A hazard ratio (HR) is against the largest group."


def sections(results: Results, settings: SubtypeSettings) -> list[Section]:
    lead = CONSENSUS if settings.is_consensus else lead_of(results)
    return [_survival(results, lead, settings), _associations(results, lead, settings)]


def _survival(results: Results, lead: str, settings: SubtypeSettings) -> Section:
    title, rows = ENDPOINTS[settings.endpoint], results.table("hazard_ratios")
    if rows.empty:
        who = "patient with a clear call" if settings.is_consensus else "scored patient"
        lack = f"{settings.endpoint}_days and {settings.endpoint}_event"
        return Section(title, [Paragraph(f"No {who} has {lack}.")])
    overall = pd.concat(
        part[part.cohort == overall_cohort(list(part.cohort), settings)]
        for _, part in rows.groupby(["variable", "population"], sort=False)
    )
    own = overall[overall.variable == lead]
    role = "validation" if settings.validation else "training"
    text = (
        f"A patient counts once, with a primary tumour. Pooled estimates are of the {role} cohorts, and compare "
        "patients within a cohort; only the pooled curves ignore it."
    )
    for meta in own[(own.method == "random_effects") & (own.population == "all")].itertuples():
        term = f" for {meta.term.partition(': ')[2]}" * settings.is_consensus
        text += f" Between cohorts, I²{term} is {meta.i_squared:.0%} ({p_text(meta.heterogeneity_p)})."
    if len(own) and (own.population == "all").all():
        text += f" None of these patients is known, by stage, grade and histology, to be {LATE_SEROUS}."
    text = " ".join([text, *results.messages("no_outcomes")])
    forest = f"The hazard ratio of {lead} with 95% intervals. Pooled rows are of the {role} cohorts."
    captions = {
        "survival": f"The groups of {lead}. {_CURVES}",
        **{name: forest for name in sorted(results.pictures) if name.startswith("forest")},
        "survival_cohorts": f"Each cohort by itself, up to twelve. {_CURVES}",
        "survival_cohorts_late_serous": f"The same for each cohort's {LATE_SEROUS} patients.",
    }
    others = "Published subtypes" if settings.is_consensus else "Other splits and published subtypes"
    tables = [
        (own[own.method != "multivariate"], f"The groups of {lead}.", False),
        (own[own.method == "multivariate"], f"{lead} beside the covariates that most patients have.", False),
        (
            overall[(overall.variable != lead) & (overall.method == "univariate")],
            f"{others}, with no allowance for testing several.",
            False,
        ),
        (rows[(rows.variable == lead) & (rows.cohort != "pooled")], f"All models of {lead} in single cohorts.", True),
    ]
    blocks: list[Block] = [Paragraph(text), *figures(results, captions)]
    return Section(title, blocks + [hazard_table(*table) for table in tables if len(table[0])])


def _associations(results: Results, lead: str, settings: SubtypeSettings) -> Section:
    rows, blocks = results.table("cross_tables", model=lead), []
    for (population, variable), part in rows.groupby(["population", "variable"], sort=False):
        is_published, is_subset = variable in settings.published_subtypes, population == LATE_SEROUS
        if is_subset and part.level.nunique() < 2:
            continue
        shown = [overall_cohort(list(part.cohort), settings), *(settings.train if is_published else ())]
        for cohort, cells in part[part.cohort.isin(shown)].groupby("cohort", sort=False):
            counts = cells.pivot(index="call", columns="level", values="n").loc[
                cells.call.unique(), cells.level.unique()
            ]
            tests = {"Fisher's exact test": cells.p_value.iloc[0], "within cohorts": cells.stratified_p.iloc[0]}
            said = "; ".join(f"{name}, {p_text(p_value)}" for name, p_value in tests.items() if pd.notna(p_value))
            caption = f"{variable if is_published else str(variable).capitalize()}, {cohort}"
            caption += f"{f', {LATE_SEROUS} patients' * is_subset}. {said or 'No test'}."
            blocks.append(Table(counts.rename_axis(lead), caption, collapsed=is_subset))
    text = (
        f"Patients by group. Fisher's test of a pooled table{', which the paper gives,' * (not settings.is_consensus)} "
        "can mistake a difference between cohorts for one between groups; the test within cohorts cannot. The "
        f"warehouse's cross_tables has every cohort{' and split' * (not settings.is_consensus)}."
    )
    who = "patients with a clear call" if settings.is_consensus else "scored patients"
    none = f"The sheets give no stage, grade, debulking or age for the {who}."
    return Section("Clinical features and published subtypes", [Paragraph(text if blocks else none), *blocks])
