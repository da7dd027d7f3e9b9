"""What changed between a study's published results and its new ones."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.results import METRICS, Results

CLEAR_DROP = 0.05
"""A headline has clearly dropped when it is lower by this much, and below the interval that it had."""


def changes(before: Results | None, after: Results, metric: str) -> list[str]:
    """Sentences on the samples, the panel and the headline, or on the tables of a study that has no headline."""
    if before is None:
        return ["This is the study's first result."]
    if not metric:
        names = [
            name for name, rows in after.tables.items() if name != "provenance" and not _is_among(rows, before, name)
        ]
        return [f"These tables changed: {listed(names, 20)}." if names else "The results are the same."]
    old, new = _samples(before), _samples(after)
    relabelled = [sample for sample in new if sample in old and old[sample] != new[sample]]
    sentences = [
        f"Samples {verb}: {len(names)} ({listed(names)})."
        for verb, names in (
            ("added", [sample for sample in new if sample not in old]),
            ("removed", [sample for sample in old if sample not in new]),
            ("with another class or role", relabelled),
        )
        if names
    ] or ["The samples are the same."]
    entered = [gene for gene in after.panel if gene not in before.panel]
    left = [gene for gene in before.panel if gene not in after.panel]
    moves = [f"{verb}: {listed(genes, 20)}" for verb, genes in (("in", entered), ("out", left)) if genes]
    sentences.append(f"Panel members {'; '.join(moves)}." if moves else "The panel is the same.")
    was, now = _headline(before, metric), _headline(after, metric)
    if was != now:
        sentences.append(f"The headline was {was}, and is {now}.")
    elif after.headline(metric) is not None:
        sentences.append(f"The headline is still {now}.")
    return sentences


def drops(before: Results | None, after: Results, metric: str) -> list[Finding]:
    """A warning if the headline clearly fell under the same protocol."""
    now = after.headline(metric)
    if before is None or now is None or (was := before.estimate(metric, now.protocol)) is None:
        return []
    if now.value >= min(was.ci_low, was.value - CLEAR_DROP):
        return []
    message = (
        f"The {now.protocol} {METRICS[metric]} dropped from {was.value:.3f} to {now.value:.3f}. Look at the samples "
        "that changed. Validation results never choose the model; `freeze` pins an earlier version."
    )
    return [Finding("performance_drop", "warning", message)]


def _is_among(rows: pd.DataFrame, published: Results, name: str) -> bool:
    return name in published.tables and published.tables[name].reindex(columns=rows.columns).equals(rows)


def _samples(results: Results) -> dict[str, tuple[str, str]]:
    rows = results.table("predictions", model="final")
    rows = rows[rows.protocol.isin(["training", "external"])]
    return {f"{row.cohort} {row.sample_id}": (row.protocol, str(row.truth)) for row in rows.itertuples()}


def _headline(results: Results, metric: str) -> str:
    estimate = results.headline(metric)
    return "unknown" if estimate is None else f"{estimate.protocol} {METRICS[metric]} {estimate.value:.3f}"
