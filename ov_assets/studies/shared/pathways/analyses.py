"""The work of the steps. Each gives rows of ``enrichment`` or ``gene_set_scores``, and figures.

``samples`` is as `labelled_samples` gives it, and ``values`` has a row of uncorrected expression for each.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods import enrichment
from ov_assets.methods.differential.strata import upper_half, without_replicates
from ov_assets.methods.preprocessing.batch import remove_batch_effect
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways import pictures
from ov_assets.studies.shared.pathways.collections import MeasuredSets
from ov_assets.studies.shared.pathways.leading import (
    BY_GENE,
    ORA_DOWN,
    ORA_UP,
    PHENOTYPE,
    PRERANKED,
    best_first,
    grouped,
    label,
)
from ov_assets.studies.shared.pathways.settings import PathwaySettings
from ov_assets.studies.shared.samples import labels_of

MOST_SPLIT_GENES = 50
"""Each adds a row for every set."""


def over_representation(
    changes: pd.Series, measured: MeasuredSets, classes: tuple[str, str], settings: PathwaySettings
) -> Results:
    """``changes`` has every tested gene, the most significant first: its change if it differs, and else zero."""
    if not len(sets := measured.over(changes.index, settings)):
        return Results()
    parts = [
        enrichment.over_representation(changes.index[chosen], changes.index, sets, **settings.set_sizes).assign(
            method=method
        )
        for method, chosen in ((ORA_UP, changes > 0), (ORA_DOWN, changes < 0))
    ]
    rows = grouped(pd.concat(parts).assign(contrast=" against ".join(classes)), settings)
    return Results(tables={"enrichment": rows}, pictures=pictures.over_representation(rows, classes))


def preranked(
    statistics: pd.Series, measured: MeasuredSets, classes: tuple[str, str], settings: PathwaySettings
) -> Results:
    """GSEA of genes that are ranked already, against random sets."""
    if not len(sets := measured.over(statistics.dropna().index, settings)):
        return Results()
    rows = enrichment.preranked_gsea(statistics, sets, **_options(settings))
    rows = grouped(rows.assign(method=PRERANKED, contrast=" against ".join(classes)), settings)
    drawn = pictures.gsea(rows, statistics, sets, classes)
    return Results(tables={"enrichment": rows}, pictures=drawn, findings=_without_p_value(rows))


def between_classes(
    values: pd.DataFrame,
    samples: pd.DataFrame,
    measured: MeasuredSets,
    classes: tuple[str, str],
    settings: PathwaySettings,
) -> Results:
    """GSEA of the positive class against the negative, by permuting the classes within batches and matched pairs."""
    if not len(sets := measured.over(values.columns, settings)):
        return Results()
    labels = labels_of(samples)
    try:
        rows, statistics = enrichment.phenotype_gsea(
            values, labels.is_positive, sets, batches=labels.strata, patients=labels.patients, **_options(settings)
        )
    except InputError as error:
        return Results(findings=[Finding("no_gsea", "warning", f"The classes were not compared by GSEA. {error}")])
    rows = grouped(rows.assign(method=PHENOTYPE, contrast=" against ".join(classes)), settings)
    return Results(tables={"enrichment": rows}, pictures=pictures.gsea(rows, statistics.iloc[:, 0], sets, classes))


def by_gene(
    values: pd.DataFrame, samples: pd.DataFrame, genes: Sequence[str], measured: MeasuredSets, settings: PathwaySettings
) -> Results:
    """GSEA of the higher against the lower half of each gene, among ``samples`` of one class and within batches.

    Across classes, a marker's halves would be the classes again. The genes themselves are not ranked, since each
    tops its own ranking by construction, and would carry every set that holds it.
    """
    genes, skipped = list(genes[:MOST_SPLIT_GENES]), genes[MOST_SPLIT_GENES:]
    values, labels = without_replicates(values, labels_of(samples))
    others = values.drop(columns=genes)
    if not len(sets := measured.over(others.columns, settings)):
        return Results()
    is_high = upper_half(values[genes], labels.strata)
    try:
        rows, statistics = enrichment.phenotype_gsea(others, is_high, sets, batches=labels.strata, **_options(settings))
    except InputError as error:
        return Results(findings=[Finding("no_gsea", "warning", f"No gene's halves were compared by GSEA. {error}")])
    rows = grouped(rows.assign(method=BY_GENE), settings)
    rows["genes"] = rows.genes.where(rows.p_value < settings.gsea_p)
    message = f"GSEA by gene covers the first {MOST_SPLIT_GENES} genes, and not {listed(skipped)}."
    return Results(
        tables={"enrichment": rows},
        pictures=pictures.by_gene(rows, statistics, sets),
        findings=[Finding("no_gsea", "info", message)] if skipped else [],
    )


def sample_scores(
    values: pd.DataFrame, samples: pd.DataFrame, tests: pd.DataFrame, measured: MeasuredSets, settings: PathwaySettings
) -> Results:
    """Each sample's ssGSEA score in the sets that lead ``tests``, which are one method's rows of ``enrichment``."""
    sets, names = measured.over(values.columns, settings), ["collection", "gene_set"]
    chosen = best_first(tests).groupby("collection").head(settings.scored_sets)
    is_chosen = pd.MultiIndex.from_frame(sets.names).isin(pd.MultiIndex.from_frame(chosen[names]))
    if not is_chosen.any():
        return Results()
    scores = enrichment.single_sample_scores(values, sets[np.flatnonzero(is_chosen)], **settings.set_sizes)
    by_sample = scores.set_axis(pd.MultiIndex.from_frame(samples[["cohort", "sample_id"]]))
    rows = by_sample.melt(value_name="score", ignore_index=False).reset_index().dropna()
    labels = labels_of(samples)
    corrected = remove_batch_effect(scores, labels.strata, labels.is_positive)
    return Results(tables={"gene_set_scores": rows}, pictures=pictures.sample_scores(corrected, samples, chosen))


def _without_p_value(rows: pd.DataFrame) -> list[Finding]:
    names = rows[rows.p_value.isna()].sort_values("es", key=abs, ascending=False).gene_set.map(label)
    message = (
        f"Preranked GSEA gives no p-value for {listed(names)}. The statistics lean one way, so hardly any random set "
        "of that size scores in the other direction, as these do. They may well be enriched."
    )
    return [Finding("no_gsea", "info", message)] if len(names) else []


def _options(settings: PathwaySettings) -> dict[str, Any]:
    return settings.set_sizes | {"permutations": settings.gsea_permutations, "seed": settings.seed}
