"""The stages of the cascade, fitted on all lines. Without control lines they keep no gene."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods.differential.two_classes import class_test
from ov_assets.methods.networks.pearson import correlations
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.settings import STAGES, CellLineSettings
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.dataset import EXPRESSION
from ov_assets.studies.results import Genes, Results, panel_rows
from ov_assets.studies.shared.samples import labels_of

if TYPE_CHECKING:
    from ov_assets.studies.cell_lines.cascade import Cascade

_MOST_DRAWN = 60


def line_means(training_set: Lines, candidate_genes: Genes) -> Dataset:
    """Each sample on one distribution and free of batch shifts, and then each line's replicates averaged."""
    from ov_assets.studies.cell_lines.cascade import Prepared

    values, lines = training_set.expression.iloc[:, :1], training_set.samples
    if training_set.has_controls:
        values, lines = Prepared.fit(training_set.expression, training_set.samples).by_line()
        values = values[candidate_genes.genes]
    return Dataset(samples=lines.reset_index(drop=True), assays={EXPRESSION: values})


def _cascade(lines: Dataset, settings: CellLineSettings) -> "Cascade":
    from ov_assets.studies.cell_lines.cascade import Cascade

    return Cascade(lines.expression, labels_of(lines.samples), settings)


def _stage(name: str, lines: Dataset, before: Genes | None, settings: CellLineSettings) -> Genes:
    if lines.samples.is_positive.all():
        return Genes(genes=[])
    genes = _cascade(lines, settings).through([name], before.genes if before else None)
    return Genes(genes=genes, tables={"panels": panel_rows(name, genes, stability=np.nan)})


def variance(line_means: Dataset, settings: CellLineSettings) -> Genes:
    """The genes that vary most between the lines."""
    selected = _stage("variance", line_means, None, settings)
    if selected.genes:
        least = line_means.expression[selected.genes[-1]].var(ddof=0)
        selected.findings.append(Finding("variance", "info", f"The variance cut-off came to {least:.3g}, on log2."))
    return selected


def pruning(line_means: Dataset, variance: Genes, settings: CellLineSettings) -> Genes:
    """Of closely correlated genes, the one that varies most."""
    return _stage("pruning", line_means, variance, settings)


def f_test(line_means: Dataset, pruning: Genes, settings: CellLineSettings) -> Genes:
    """The genes with the largest F between the classes."""
    return _stage("f_test", line_means, pruning, settings)


def forest_importance(line_means: Dataset, f_test: Genes, settings: CellLineSettings) -> Genes:
    """The genes that matter most to a random forest."""
    return _stage("forest_importance", line_means, f_test, settings)


def svm_rfe(line_means: Dataset, forest_importance: Genes, settings: CellLineSettings) -> Genes:
    """The genes that a linear SVM keeps longest."""
    return _stage("svm_rfe", line_means, forest_importance, settings)


def lasso(line_means: Dataset, svm_rfe: Genes, settings: CellLineSettings) -> Genes:
    """The genes that the LASSO uses, or nearly does."""
    return _stage("lasso", line_means, svm_rfe, settings)


def panel(
    line_means: Dataset,
    variance: Genes,
    pruning: Genes,
    f_test: Genes,
    forest_importance: Genes,
    svm_rfe: Genes,
    lasso: Genes,
    settings: CellLineSettings,
) -> Genes:
    """The genes that survive from the F-test to the LASSO in every fold of lines, or else in the most."""
    from ov_assets.reports.figures.performance.funnel import funnel_plot

    if not pruning.genes:
        return Genes(genes=[])
    stability = _cascade(line_means, settings).consensus(pruning.genes)
    genes, is_unanimous = list(stability.index), stability.iloc[0] == 1
    stages = zip(STAGES.values(), (variance, pruning, f_test, forest_importance, svm_rfe, lasso), strict=True)
    counts = {"Measured": line_means.expression.shape[1]} | {title: len(selected.genes) for title, selected in stages}
    counts["In every fold" if is_unanimous else "Most stable"] = len(genes)
    message = (
        f"No gene survived the cascade in every fold, so the panel falls back on stability: it is the {len(genes)} "
        f"genes that survived most often, in {stability.min():.0%} of the folds or more."
    )
    pruned = sorted(set(variance.genes) - set(pruning.genes))
    return Genes(
        genes=genes,
        tables={
            "panels": panel_rows("final", genes, stability=stability.to_numpy()),
            "pruned_genes": _stood_for(line_means.expression, genes, pruned, settings.max_correlation),
        },
        pictures={"funnel": funnel_plot(pd.Series(counts))},
        findings=[] if is_unanimous else [Finding("empty_consensus", "warning", message)],
    )


def _stood_for(values: pd.DataFrame, panel: list[str], pruned: list[str], threshold: float) -> pd.DataFrame:
    likeness = correlations(values[pruned].to_numpy().T, values[panel].to_numpy().T)
    rows = {"gene": pruned, "panel_gene": np.array(panel)[likeness.argmax(axis=1)], "r": likeness.max(axis=1)}
    return pd.DataFrame(rows).query(f"r > {threshold}").sort_values("r", ascending=False, kind="stable")


def differential_expression(training_set: Lines, settings: CellLineSettings) -> Results:
    """Moderated t-test of every gene between the classes, with replicates averaged and batches in the design."""
    if not training_set.has_controls:
        return Results()
    values = training_set.expression
    tests = class_test(values.loc[:, varying(values)], labels_of(training_set.samples), training_set.from_counts)
    rows = tests.drop(columns="mean").reset_index().assign(**settings.contrast_keys)
    return Results(tables={"differential_expression": rows})


def panel_figures(
    training_set: Lines, panel: Genes, differential_expression: Results, settings: CellLineSettings
) -> Results:
    """The panel's heatmap and fold changes."""
    from ov_assets.reports.figures import heatmap
    from ov_assets.reports.figures.expression.fold_change import fold_change_plot

    if not panel.genes:
        return Results()
    changes = differential_expression.table("differential_expression").set_index("gene").log2_fc
    changes = changes.reindex(panel.genes[:_MOST_DRAWN]).sort_values(ascending=False)
    samples = training_set.samples.sort_values(["is_positive", "line"], ascending=[False, True])
    tracks = samples[["truth", "stratum"]].set_axis(["diagnosis", "batch"], axis=1)
    pictures = {
        "heatmap": heatmap(
            training_set.expression.loc[samples.index, changes.index], tracks.loc[:, tracks.nunique() > 1]
        ),
        "fold_changes": fold_change_plot(changes, " against ".join(settings.class_names)),
    }
    return Results(pictures=pictures)
