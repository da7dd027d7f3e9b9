"""Figures of the leading gene sets, by name. An analysis that found nothing has none."""

import numpy as np
import pandas as pd

from ov_assets.methods.enrichment import GeneSets, running_sum
from ov_assets.reports import figures
from ov_assets.reports.figures.expression.running_sum import Walk
from ov_assets.reports.picture import Picture
from ov_assets.studies.shared.pathways.leading import ORA_UP, label, leaders

_ROWS, _LEAST_OF_A_KIND = 36, 3
_WALKS, _GENE_WALKS, _MATRIX_ROWS = 6, 21, 30
_NES = "Normalised enrichment score"


def over_representation(rows: pd.DataFrame, classes: tuple[str, str]) -> dict[str, Picture]:
    kinds = _kinds(classes)
    if (top := _top(rows, rows.method == ORA_UP, kinds)).empty:
        return {}
    return {
        "ora_bars": figures.enrichment_bars(top, kinds, "Differential genes in the set"),
        "ora_dots": figures.enrichment_dots(top, kinds, "Fold enrichment", reference=1),
    }


def gsea(rows: pd.DataFrame, statistics: pd.Series, sets: GeneSets, classes: tuple[str, str]) -> dict[str, Picture]:
    kinds, method = _kinds(classes), rows.method.iloc[0]
    if (top := _top(rows, rows.score > 0, kinds)).empty:
        return {}
    walks = [
        _walk(row.label, row, statistics, sets)
        for row in _in_turns(top, ["collection", "kind"]).head(_WALKS).itertuples()
    ]
    return {
        method: figures.enrichment_dots(top, kinds, _NES, reference=0),
        f"{method}_walks": figures.running_sum_plot(walks, "Rank by t statistic"),
    }


def by_gene(rows: pd.DataFrame, statistics: pd.DataFrame, sets: GeneSets) -> dict[str, Picture]:
    if (found := leaders(rows)).empty:
        return {}
    names = ["collection", "gene_set"]
    shown = _in_turns(found, ["contrast"]).drop_duplicates(names).head(_MATRIX_ROWS)[names]
    wide = rows.merge(shown).pivot(index=names, columns="contrast", values=["score", "represented_by"])
    scores = wide["score"][statistics.columns].astype(float)
    scores = scores.loc[scores.fillna(0).sum(axis=1).sort_values().index[::-1]]
    marked = wide["represented_by"].loc[scores.index, scores.columns].notna()
    labelled = scores.set_axis([label(gene_set) for _, gene_set in scores.index])
    best = found.drop_duplicates("contrast").head(_GENE_WALKS)
    walks = [_walk(f"{row.contrast}: {row.label}", row, statistics[row.contrast], sets) for row in best.itertuples()]
    return {
        "gsea_gene": figures.matrix_plot(labelled, marked, "NES", limit=3, mark="Significant"),
        "gsea_gene_walks": figures.running_sum_plot(walks, "Rank by t statistic"),
    }


def sample_scores(scores: pd.DataFrame, samples: pd.DataFrame, tests: pd.DataFrame) -> dict[str, Picture]:
    if (found := leaders(tests)).empty:
        return {}
    shown = (
        _in_turns(found.assign(kind=found.score > 0), ["collection", "kind"])
        .head(_MATRIX_ROWS)
        .sort_values("score")[::-1]
    )
    values = scores[list(zip(shown.collection, shown.gene_set, strict=True))].set_axis(shown.label, axis=1)
    order = np.argsort(samples.is_positive.to_numpy(), kind="stable")
    tracks = samples[["truth", "cohort"]].rename(columns={"truth": "diagnosis"})
    return {"gene_set_scores": figures.heatmap(values.iloc[order], tracks.iloc[order], rows="gene sets")}


def _kinds(classes: tuple[str, str]) -> list[str]:
    return [f"Higher in {classes[0]}", f"Lower in {classes[0]}"]


def _top(rows: pd.DataFrame, is_up: pd.Series, kinds: list[str]) -> pd.DataFrame:
    """The best groups of each direction in each collection, as many as fit a page."""
    found, collections = leaders(rows.assign(kind=np.where(is_up, *kinds))), list(rows.collection.unique())
    each = int(np.clip(_ROWS // (2 * len(collections)), _LEAST_OF_A_KIND, 10))
    top = found.groupby(["collection", "kind"]).head(each)
    return top.iloc[np.lexsort((top.kind != kinds[0], top.collection.map(collections.index)))]


def _in_turns(found: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The best of each group of ``columns``, then the second best, so that none crowds out the rest."""
    return found.iloc[np.argsort(found.groupby(columns).cumcount().to_numpy(), kind="stable")]


def _walk(title: str, row: pd.Series, statistics: pd.Series, sets: GeneSets) -> Walk:
    steps = running_sum(statistics, sets.genes_of(row.collection, row.gene_set))
    return Walk(title, f"NES {row.score:.2f}; p {row.p_value:.2g}; FDR {row.fdr:.2g}", steps)
