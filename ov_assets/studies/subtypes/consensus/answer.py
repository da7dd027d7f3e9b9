"""The report's opening: whether there are groups, how they compare, and what limits that."""

import pandas as pd

from ov_assets.reports.page import Fact
from ov_assets.studies.results import Results
from ov_assets.studies.sentences import series
from ov_assets.studies.subtypes.answer import overall_cohort, place_of, untested
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS, UNCLEAR
from ov_assets.studies.subtypes.consensus.group_steps import LEVEL, NO_GAP
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import BATCH, STABLE
from ov_assets.studies.survival.section import ENDPOINTS, p_text


def chosen(results: Results) -> pd.Series:
    return results.table("group_counts", is_chosen=True).iloc[0]


def overall(rows: pd.DataFrame, settings: SubtypeSettings) -> pd.DataFrame:
    """The rows of the cohort that stands for the study."""
    return rows[rows.cohort == overall_cohort(list(rows.cohort), settings)] if len(rows) else rows


def summary(results: Results, settings: SubtypeSettings) -> list[str]:
    row, notes = chosen(results), {finding.kind: finding.message for finding in results.findings}
    limits = [notes.get("batch_split", "") * (row.status != BATCH), notes.get("frozen_model", "")]
    if row.status != STABLE:
        answer = [f"Nothing was found: t{notes['nothing_found'][1:]}", "They are shown below only as candidates."]
        # Cuts through a continuum can still carry a prognosis. Cuts through noise cannot.
        limits = [_outcome(results, settings) * (row.status == NO_GAP), _agreement(results, settings), *limits]
    else:
        found = (
            f"The training patients form {row.groups} distinct groups, with a stability of {row.stability:.0%} "
            f"({p_text(row.p_value)} against groupless data with the same correlations)."
        )
        answer = [found, _outcome(results, settings), _agreement(results, settings)]
        limits = [*untested(results, settings), *_limits(results, settings), *limits]
    return [text for sentences in (answer, limits) if (text := " ".join(filter(None, sentences)))]


def _outcome(results: Results, settings: SubtypeSettings) -> str:
    rows = results.table("hazard_ratios", variable=CONSENSUS, method="univariate", population="all")
    if rows.empty or pd.isna((row := overall(rows, settings).iloc[0]).log_rank_p):
        return ""
    return (
        f"In {place_of(row.cohort, settings)}, {ENDPOINTS[row.endpoint].lower()} "
        f"{'differs' if row.log_rank_p < LEVEL else 'does not clearly differ'} between them (log-rank "
        f"{p_text(row.log_rank_p)}, from {row.events:,} events in {row.n:,} patients)."
    )


def _agreement(results: Results, settings: SubtypeSettings) -> str:
    if (rows := overall(results.table("agreements", first=CONSENSUS), settings)).empty:
        return ""
    shares = series(f"{row.second} on {row.agreement:.0%}" for row in rows.itertuples())
    return f"In {place_of(rows.cohort.iloc[0], settings)}, they agree with {shares} of the patients."


def _limits(results: Results, settings: SubtypeSettings) -> list[str]:
    counts, gaps = results.table("group_counts"), overall(results.table("group_gaps"), settings)
    limits = [
        f"No clear gap parts them all in {place_of(row.cohort, settings)} ({p_text(row.gap_p_value)})."
        for row in gaps[gaps.gap_p_value > LEVEL].itertuples()
    ]
    is_limit = counts.is_chosen.iloc[-1] and not settings.groups
    return limits + ["No larger number was tried: raise `max_groups`."] * bool(is_limit)


def facts(results: Results, settings: SubtypeSettings) -> list[Fact]:
    row, stability = chosen(results), results.overall("nested").loc["stability"]
    calls = results.table("predictions", model="final")
    calls = external if len(external := calls[calls.protocol == "external"]) else calls
    role = "validation" if len(external) else "training"
    doubt = "; no sign of groups by itself" * (row.status != STABLE)
    return [
        Fact("Groups", f"{row.groups}" if row.status == STABLE else "None", f"{row.groups} groups: {row.status}"),
        Fact(
            "Stability",
            f"{stability.value:.2f}",
            f"{stability.ci_low:.2f} to {stability.ci_high:.2f}; n = {stability.n:,}{doubt}",
        ),
        Fact("Unclear", f"{(calls.call == UNCLEAR).mean():.0%}", f"of {len(calls):,} {role} samples"),
    ]
