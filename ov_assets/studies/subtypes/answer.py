"""The report's opening: whether there are subtypes, what sets them apart, and what limits that."""

from collections.abc import Collection

import pandas as pd

from ov_assets.errors import listed
from ov_assets.methods.clustering.bimodality import TWO_GROUPS
from ov_assets.reports.page import Fact
from ov_assets.studies.core import Opening
from ov_assets.studies.core.opening import VALIDATE
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways.leading import ORA_UP, PRERANKED, leaders
from ov_assets.studies.shared.reporting.estimates import facts
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.survival.section import ENDPOINTS, headline_ratios, p_text, ratio_text, within
from ov_assets.studies.subtypes.model_steps import SUPPORT
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import BATCH, CONTINUUM, PUBLISHED, STABLE
from ov_assets.studies.subtypes.standard import names_sentence

NO_SUBTYPES = "Do not use the groups below as subtypes. Try more patients, of one histotype and from few batches."


def overall_cohort(cohorts: Collection[str], settings: SubtypeSettings) -> str:
    """Of those with a result, the one that stands for the study: pooled, else a validation cohort, else any."""
    return next(name for name in ("pooled", *settings.validation, *settings.train) if name in cohorts)


def place_of(cohort: str, settings: SubtypeSettings) -> str:
    role = "training" if cohort in settings.train or not settings.validation else "validation"
    return f"the pooled {role} cohorts" if cohort == "pooled" else f"the {role} cohort {cohort}"


def lead_of(results: Results) -> str:
    """The split whose genes are the registered panel."""
    panels = results.table("panels").groupby("method", sort=False).feature.agg(list).to_dict()
    return next(str(name) for name, genes in panels.items() if name != "final" and genes == panels["final"])


def theme(results: Results, split: str) -> str:
    """The gene set that names a split: the best of those that are higher in its smaller group, else lower."""
    rows = results.table("enrichment", contrast=split).loc[lambda rows: rows.method != PRERANKED]
    if rows.empty or (found := leaders(rows)).empty:
        return ""
    best = found.sort_values("method", key=lambda methods: methods != ORA_UP, kind="stable").iloc[0]
    return f"{'higher' if best.method == ORA_UP else 'lower'} in {best.label}"


def headline_ratio(results: Results, settings: SubtypeSettings) -> pd.Series | None:
    rows = headline_ratios(results.table("hazard_ratios", variable=lead_of(results)))
    return rows.set_index("cohort", drop=False).loc[overall_cohort(list(rows.cohort), settings)] if len(rows) else None


def opening(results: Results, settings: SubtypeSettings) -> Opening:
    splits, lead = results.table("splits").set_index("model"), lead_of(results)
    batch, status, shown = results.messages("batch_split"), splits.status[lead], _facts(results, settings)
    if status not in (STABLE, CONTINUUM, PUBLISHED):
        best = f" The best candidate has {splits.stability[lead]:.0%}." * (status != BATCH)
        aside = ", but for what follows batch," * bool(batch)
        unstable = "The candidates below are unstable: the search finds the like in any data."
        found = f"Nothing was found: no split{aside} has a stability above {settings.min_stability:.0%}.{best}"
        return Opening("Subtype study", [found], shown, paragraph(*batch, unstable * (status != BATCH)), NO_SUBTYPES)
    found = paragraph(
        _continuum(results, settings) if status == CONTINUUM else "",
        _found(results, splits, lead),
        names_sentence(results),
        _outcome(results, settings),
    )
    trust, advice = standing(results, settings)
    if status == CONTINUUM:
        trust = paragraph(
            "The groups shade into each other, so a patient near the cut could fall on either side.", trust
        )
        advice = "Use the score as a number, and do not report its two groups as subtypes."
    return Opening("Subtype study", [found], shown, paragraph(trust, *_limits(results, lead, settings), *batch), advice)


def _shape_in_validation(results: Results, settings: SubtypeSettings) -> pd.Series | None:
    """The ``cohort`` that stands for the study, and its ``bimodality``. Where a split was found, that shows nothing."""
    fits = results.table("mixture_fits", population="all")
    if settings.signature is None:
        fits = fits[~fits.cohort.isin(settings.train)] if settings.validation else fits[:0]
    return fits[fits.cohort == overall_cohort(list(fits.cohort), settings)].iloc[0] if len(fits) else None


def _continuum(results: Results, settings: SubtypeSettings) -> str:
    text = (
        "No distinct subtypes were found: in held-out patients no repeatable split has two clear groups of scores, so "
        "each may be a cut through a continuum."
    )
    if (best := results.table("splits", status=CONTINUUM).bimodality.max()) > 0:
        text += f" The best is borderline, with a bimodality of {best:.1f} where {TWO_GROUPS} is needed."
    if (shape := _shape_in_validation(results, settings)) is not None and shape.bimodality >= TWO_GROUPS:
        text += f" In {place_of(shape.cohort, settings)} the scores do form two groups, so training may be too small."
    return text


def _found(results: Results, splits: pd.DataFrame, lead: str) -> str:
    calls, sizes = results.table("predictions", model="final"), results.table("split_cohorts", model=lead)
    if splits.status[lead] != PUBLISHED:
        calls = calls[calls.protocol == "training"]
    patients = sizes.patients[sizes.cohort.isin(calls.cohort)].sum()
    repeats = f" of {patients:,} patients" * bool(patients < len(calls))
    named = f", which are {name}" if (name := theme(results, lead)) else ""
    if splits.status[lead] == PUBLISHED:
        counts = " and ".join(f"{count:,} {group}" for group, count in calls.call.value_counts().items())
        among = f", among the samples{repeats}" if repeats else ","
        return f"The published signature calls {counts}{among} in {listed(calls.cohort.unique())}."
    count, tumours = (splits.status == STABLE).sum(), f"samples{repeats}" if repeats else "tumours"
    subject = f"Of {count} stable splits the leading one, {lead}," if count > 1 else f"The one stable split, {lead},"
    subject = subject if count else f"The leading cut, {lead},"
    return (
        f"{subject} sets apart {(calls.call == 'g1').sum()} of {len(calls)} training {tumours} (g1){named}, with a "
        f"stability of {splits.stability[lead]:.0%}."
    )


def _outcome(results: Results, settings: SubtypeSettings) -> str:
    if (ratio := headline_ratio(results, settings)) is None:
        return f"No scored patient has {settings.endpoint}_days and {settings.endpoint}_event, to compare survival by."
    place = place_of(ratio.cohort, settings)
    if pd.isna(ratio.hr):
        return f"In {place}, {ratio.events:,} events in {ratio.n:,} patients give no hazard ratio{within(ratio)}."
    verdict = "is worse" if ratio.ci_low > 1 else "is better" if ratio.ci_high < 1 else "is not clearly different"
    smaller = ratio.term.removeprefix(f"{ratio.variable}: ").rpartition(" vs ")[0]
    return (
        f"In {place}, {ENDPOINTS[ratio.endpoint].lower()} {verdict} for {smaller}: the hazard ratio{within(ratio)} is "
        f"{ratio_text(ratio).replace('(', '(95% CI ')}, from {ratio.events:,} events in {ratio.n:,} patients."
    )


def standing(results: Results, settings: SubtypeSettings) -> tuple[str, str]:
    """How the groups were validated, and what to do next."""
    scored = set(results.table("predictions", model="final").cohort)
    if not (tested := [name for name in settings.validation if name in scored]):
        return "No independent cohort has tested it.", VALIDATE
    unscored = [name for name in settings.validation if name not in scored]
    return (
        paragraph(
            f"It was tested in {listed(tested)}, which had no part in defining the groups.",
            f"{listed(unscored)} could not be scored." * bool(unscored),
            "Groups that differ need not call for different treatment.",
        ),
        "Read what sets the groups apart, and call new tumours with `ov predict`. It is for research only.",
    )


def _limits(results: Results, lead: str, settings: SubtypeSettings) -> list[str]:
    limits, splits = list[str](), results.table("splits").set_index("model")
    if (ratio := headline_ratio(results, settings)) is not None and (ratio.ci_low > 1 or ratio.ci_high < 1):
        adjusted = results.table("hazard_ratios", cohort=ratio.cohort, method="multivariate", term=ratio.term)
        for _, row in adjusted[(adjusted.ci_low <= 1) & (adjusted.ci_high >= 1)].iterrows():
            limits.append(f"Beside the clinical covariates the ratio is {ratio_text(row)}, so it may add nothing.")
    shape = _shape_in_validation(results, settings)
    if shape is not None and shape.bimodality < TWO_GROUPS and splits.status[lead] != CONTINUUM:
        place = place_of(shape.cohort, settings)
        limits.append(f"In {place} the scores form no two clear groups, so the split may be a cut through a continuum.")
    support = results.table("performance", model=lead, metric=SUPPORT)
    if settings.mirna and not (support.ci_low > 0.5).any():
        limits.append("The second assay does not support it.")
    return limits + results.messages("frozen_model")[:1]


def _facts(results: Results, settings: SubtypeSettings) -> list[Fact]:
    shown = []
    if (ratio := headline_ratio(results, settings)) is not None and pd.notna(ratio.hr):
        note = f"{ratio.ci_low:.2f} to {ratio.ci_high:.2f}; {p_text(ratio.p_value)}"
        shown.append(Fact(f"Hazard ratio, {ratio.cohort}", f"{ratio.hr:.2f}", note))
    estimates = {
        "Stability": results.estimate("stability", "nested"),
        "Second assay, balanced accuracy": results.estimate(SUPPORT, "nested"),
        "External C-index": results.estimate("c_index", "external"),
    }
    return shown + facts(estimates, digits=2)
