"""The steps that assemble and describe the data."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import as_measured
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.methods.differential.two_classes import class_test
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.methods.preprocessing.pca import leading_components
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.dataset import EXPRESSION
from ov_assets.studies.core.samples import Training, training_samples
from ov_assets.studies.diagnostic.features import without_batches
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.results import Genes, Results
from ov_assets.studies.shared.candidates import narrowed, shared_genes
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.rank_scaler import MIN_GENES

HEATMAP_GENES = 40


def training_set(train: list[Cohort], settings: DiagnosticSettings, gene_names: Nomenclature | None = None) -> Training:
    """The training cohorts' samples of either class, merged on the genes that they all measure."""
    panel = as_measured(settings.panel or (), [cohort.expression.columns for cohort in train], gene_names)
    train, findings = _measuring_the_panel(train, panel)
    return Training.of(train, training_samples(train, settings), shared_genes(train, MIN_GENES), findings)


def _measuring_the_panel(train: list[Cohort], panel: list[str]) -> tuple[list[Cohort], list[Finding]]:
    measured = {cohort.name: set(map(str.casefold, cohort.expression.columns.tolist())) for cohort in train}
    absent = {name: [gene for gene in panel if gene.casefold() not in genes] for name, genes in measured.items()}
    if all(absent.values()):
        gaps = "; ".join(f"{name} lacks {listed(genes, 20)}" for name, genes in absent.items())
        nearest = suggestion(absent[train[0].name][0], train[0].expression.columns)
        raise InputError(f"No training cohort measures the whole `panel`: {gaps}. {nearest if '?' in nearest else ''}")
    findings = [
        Finding("panel_genes", "warning", f"{name} was left out of training: it lacks {listed(genes, 20)}.", name)
        for name, genes in absent.items()
        if genes
    ]
    return [cohort for cohort in train if not absent[cohort.name]], findings


def candidate_genes(
    training_set: Training,
    validation: list[Cohort],
    settings: DiagnosticSettings,
    gene_names: Nomenclature | None = None,
) -> Genes:
    """The genes that a panel may hold: those that the validation cohorts measure too, as long as enough remain."""
    genes = training_set.expression.columns
    if settings.panel:
        return Genes(genes=list(dict.fromkeys(as_measured(settings.panel, [genes], gene_names))))
    genes, findings = narrowed(genes, validation)
    return Genes(genes=list(genes), findings=findings)


def batch_correction(training_set: Training, settings: DiagnosticSettings) -> Dataset:
    """Values with cohort and batch shifts removed, and PCA before and after. They serve pictures, never tests."""
    from ov_assets.reports.figures import pca_plot

    samples, before = training_set.samples, training_set.expression
    after = without_batches(before, labels_of(samples), settings)
    views = {"Before correction": before, "After correction": after} if samples.stratum.nunique() > 1 else {"": before}
    group = samples.stratum if samples.stratum.nunique() <= 8 or samples.cohort.nunique() == 1 else samples.cohort
    panels = {title: leading_components(view).assign(group=group, kind=samples.truth) for title, view in views.items()}
    return Dataset(samples=samples, assays={EXPRESSION: after}, pictures={"pca": pca_plot(panels)})


def is_differential(tests: pd.DataFrame, settings: DiagnosticSettings) -> pd.Series:
    return (tests.fdr < settings.fdr) & (tests.log2_fc.abs() >= settings.min_log2_fc)


def differential_expression(training_set: Training, settings: DiagnosticSettings) -> Results:
    """Moderated t-test of every gene on uncorrected values, with cohort, batch and matched patients in the design."""
    from ov_assets.reports.figures import volcano_plot

    values, trend = training_set.expression, training_set.from_counts
    if trend:  # Genes without a single read are constant, and would bend the trend.
        values = values.loc[:, varying(values)]
    tests = class_test(values, labels_of(training_set.samples), trend).drop(columns="mean").reset_index()
    contrast = " against ".join(settings.class_names)
    volcano = volcano_plot(tests, contrast, fdr=settings.fdr, min_log2_fc=settings.min_log2_fc)
    return Results(
        tables={"differential_expression": tests.assign(**settings.contrast_keys)}, pictures={"volcano": volcano}
    )


def expression_heatmap(
    batch_correction: Dataset, differential_expression: Results, settings: DiagnosticSettings
) -> Results:
    """The most significant genes, whatever their fold change, in every training sample."""
    from ov_assets.reports.figures import heatmap

    tests, samples = differential_expression.table("differential_expression"), batch_correction.samples
    genes = tests[tests.fdr < settings.fdr].nsmallest(HEATMAP_GENES, "p_value").sort_values("log2_fc").gene
    if genes.empty:
        return Results()
    order = np.argsort(samples.is_positive.to_numpy(), kind="stable")
    tracks = samples[["truth", "cohort"]].rename(columns={"truth": "diagnosis"})
    return Results(pictures={"heatmap": heatmap(batch_correction.expression[genes].iloc[order], tracks.iloc[order])})
