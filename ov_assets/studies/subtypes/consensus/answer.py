"""The report's opening: whether there are groups, how they compare, and what limits that."""

import pandas as pd

from ov_assets.reports.page import Fact
from ov_assets.studies.core import Opening
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series
from ov_assets.studies.shared.scoring.flags import UNCLEAR
from ov_assets.studies.shared.survival.section import ENDPOINTS, headline_ratios, p_text, within
from ov_assets.studies.subtypes.answer import NO_SUBTYPES, overall_cohort, place_of, standing
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS
from ov_assets.studies.subtypes.consensus.group_steps import LEVEL, NO_GAP
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import BATCH, STABLE
from ov_assets.studies.subtypes.standard import names_sentence


def chosen(results: Results) -> pd.Series:
    return results.table("group_counts", is_chosen=True).iloc[0]


def overall(rows: pd.DataFrame, settings: SubtypeSettings) -> pd.DataFrame:
    """The rows of the cohort that stands for the study."""
    return rows[rows.cohort == overall_cohort(list(rows.cohort), settings)] if len(rows) else rows


def opening(results: Results, settings: SubtypeSettings) -> Opening:
    row, notes = chosen(results), {finding.kind: finding.message for finding in results.findings}
    limits = [notes.get("batch_split", "") * (row.status != BATCH), notes.get("frozen_model", "")]
    if row.status != STABLE:
        answer = [f"No distinct subtypes were found: t{notes['nothing_found'][1:]}"]
        trust, advice = "The groups are shown below only as candidates.", NO_SUBTYPES
        if len(stable := results.table("group_counts", status=STABLE)):
            answer.append(f"But {stable.groups.max()} groups are stable.")
            advice = "Remove `groups` from ov.toml to take those."
        # Cuts through a continuum can still carry a prognosis. Cuts through noise cannot.
        answer += [_outcome(results, settings) * (row.status == NO_GAP), _agreement(results, settings)]
    else:
        found = (
            f"The training patients form {row.groups} distinct groups ({p_text(row.p_value)} against groupless data "
            "with the same correlations)."
        )
        answer = [
            found,
            names_sentence(results),
            _replication(results, settings),
            _outcome(results, settings),
            _agreement(results, settings),
        ]
        (trust, advice), limits = standing(results, settings), [*_limits(results, settings), *limits]
    return Opening("Subtype study", [paragraph(*answer)], _facts(results, settings), paragraph(trust, *limits), advice)


def _replication(results: Results, settings: SubtypeSettings) -> str:
    if (row := results.headline("stability")) is None:
        return ""
    return (
        f"When patients of {place_of(row.cohort, settings)} are clustered afresh, their stability in these groups is "
        f"{row.value:.0%} (95% CI {row.ci_low:.0%} to {row.ci_high:.0%})."
    )


def _outcome(results: Results, settings: SubtypeSettings) -> str:
    rows = headline_ratios(results.table("hazard_ratios", variable=CONSENSUS))
    if rows.empty or pd.isna((row := overall(rows, settings).iloc[0]).log_rank_p):
        return ""
    return (
        f"In {place_of(row.cohort, settings)}, {ENDPOINTS[row.endpoint].lower()} "
        f"{'differs' if row.log_rank_p < LEVEL else 'does not clearly differ'} between them{within(row)} (log-rank "
        f"{p_text(row.log_rank_p)}, from {row.events:,} events in {row.n:,} patients with a clear call)."
    )


def _agreement(results: Results, settings: SubtypeSettings) -> str:
    if (rows := overall(results.table("agreements", first=CONSENSUS), settings)).empty:
        return ""
    shares = series(f"{row.second} on {row.agreement:.0%}" for row in rows.itertuples())
    text = f"In {place_of(rows.cohort.iloc[0], settings)}, they agree with {shares} of the patients."
    among = results.table("agreements", cohort=rows.cohort.iloc[0])
    if len(among := among.agreement[among["first"].isin(rows.second)]):
        ends = dict.fromkeys(f"{share:.0%}" for share in (among.min(), among.max()))
        text += f" Those agree with each other on {' to '.join(ends)}."
    return text


def _limits(results: Results, settings: SubtypeSettings) -> list[str]:
    counts, gaps = results.table("group_counts"), overall(results.table("group_gaps"), settings)
    limits = [
        f"No clear gap parts them all in {place_of(row.cohort, settings)} ({p_text(row.gap_p_value)})."
        for row in gaps[gaps.gap_p_value > LEVEL].itertuples()
    ]
    is_limit = counts.is_chosen.iloc[-1] and not settings.groups
    return limits + ["No larger number was tried: raise `max_groups`."] * bool(is_limit)


def _facts(results: Results, settings: SubtypeSettings) -> list[Fact]:
    row = chosen(results)
    calls = results.table("predictions", model="final")
    calls = external if len(external := calls[calls.protocol == "external"]) else calls
    role = "validation" if len(external) else "training"
    stabilities = [
        Fact(label, f"{it.value:.2f}", f"{it.ci_low:.2f} to {it.ci_high:.2f}; n = {it.n:,}{remark}")
        for label, protocol, remark in (
            ("Stability in validation", "external", "; no sign of groups by itself" * (row.status != STABLE)),
            ("Stability in training", "as_published", "; optimistic"),
        )
        for it in results.overall(protocol).itertuples()
    ]
    return [
        Fact("Groups", f"{row.groups}" if row.status == STABLE else "None", f"{row.groups} groups: {row.status}"),
        *stabilities,
        Fact("Unclear", f"{(calls.call == UNCLEAR).mean():.0%}", f"of {len(calls):,} {role} samples"),
    ]
