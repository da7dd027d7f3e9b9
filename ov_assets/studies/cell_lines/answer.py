"""The report's opening: the panel with its honest estimate, the groups, and what limits them."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.page import Fact
from ov_assets.studies.cell_lines.network_steps import STABLE
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.core import Opening, model_opening
from ov_assets.studies.core.verdict import verdict
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts

PAPER = "Cancers 17:3509 (2025)"
_MOST_NAMED = 10
_PROMISING = 0.9
"""A nested AUC that more lines, or a validation cohort, may well confirm."""
_NOT_TUMOURS = "What holds in cell lines need not hold in patients' tumours."


def groups(results: Results) -> pd.DataFrame:
    """By group of cancer lines: its ``lines`` and its ``stability``."""
    lines = results.table("cell_lines", is_positive=True).drop_duplicates("line").groupby("community").line.agg(list)
    return results.table("network_communities", network="samples").set_index("community").assign(lines=lines)


def opening(results: Results, settings: CellLineSettings) -> Opening:
    if not results.panel:
        summary = [f"{_groups(results)} There are no control lines, so there is no panel and no classifier."]
        trust = f"The groups describe these lines alone, and no other data has tested them. {_NOT_TUMOURS}"
        advice = "Choose lines for experiments from each stable group. Add control lines to get a panel."
        return Opening("Cell-line study", summary, _facts(results), trust, advice)
    panel = f"A panel of {number_of(len(results.panel), 'gene')} ({listed(results.panel, 3)})"
    found, about = groups(results), _groups(results)
    has_groups = ((found.lines.map(len) > 1) & (found.stability >= STABLE)).any()
    answer = verdict(results, settings.target, panel, _PROMISING, besides=about * bool(has_groups))
    summary = [answer if about in answer else f"{answer} {about}"]
    subtitle, limits = f"Cell-line study: {' against '.join(settings.class_names)}", _limits(results)
    return model_opening(results, settings.target, subtitle, summary, _facts(results), limits, "panel", _PROMISING)


def _groups(results: Results) -> str:
    found = groups(results)
    count, several = found.lines.map(len).sum(), found[found.lines.map(len) > 1]
    if several.empty:
        return f"No two of the {count:,} cancer lines are alike enough to form a group."
    members = "; ".join(map(", ".join, found.lines)) if count <= _MOST_NAMED else f"sizes {listed(found['size'], 8)}"
    which = f"{len(found):,} group{'s' * (len(found) > 1)} ({members})"
    shaky = (several.stability < STABLE).sum()
    firmness = f"of which {shaky} {'is' if shaky == 1 else 'are'} not stable" if shaky else "stable"
    return f"The {count:,} cancer lines fall into {which}, {firmness} under resampling."


def _limits(results: Results) -> list[str]:
    published = results.overall("as_published").loc["auc"].value
    counts = results.table("cell_lines").groupby("truth").line.nunique()
    return [
        f"It learned from {number_of(counts.min(), f'{counts.idxmin()} line')}.",
        "No gene survived in every fold, so the panel is the most stable ones."
        * bool(results.messages("empty_consensus")),
        f"The protocol of {PAPER} takes replicates for separate lines, and gives an optimistic AUC of {published:.3f}.",
        _NOT_TUMOURS,
    ]


def _facts(results: Results) -> list[Fact]:
    samples, sizes = results.table("cell_lines"), groups(results).lines.map(len)
    return [
        *headline_facts(results, "auc"),
        Fact("Cell lines", f"{samples.line.nunique():,}", f"in {len(samples):,} samples"),
        Fact("Groups of cancer lines", f"{len(sizes):,}", f"{(sizes == 1).sum():,} with only one line"),
    ]
