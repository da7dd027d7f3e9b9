"""The work of the steps that relate cell fractions to the classes, to each other and to genes.

``fractions`` are rows of ``cell_fractions``, and ``samples`` is as `labelled_samples` gives it. Only samples whose
fit is significant take part, and every comparison stays within a cohort and batch.
"""

import numpy as np
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.methods.differential.strata import rank_correlations, rank_sum_test, without_replicates
from ov_assets.methods.preprocessing.batch import remove_batch_effect
from ov_assets.methods.preprocessing.pca import leading_components
from ov_assets.reports import figures
from ov_assets.studies.references import CellSignature, spelled_as
from ov_assets.studies.results import Results
from ov_assets.studies.shared.immune.settings import ImmuneSettings
from ov_assets.studies.shared.samples import MIN_PATIENTS, can_train, class_counts, labels_of

MIN_CORRELATED = 10
"""Patients that a correlation needs, beyond the one that each cohort, batch and class spends on its own level."""


def between_classes(fractions: pd.DataFrame, samples: pd.DataFrame, settings: ImmuneSettings) -> Results:
    """Rows of ``cell_tests``, with violins and a PCA."""
    shares, samples = well_fitted(fractions, samples, settings)
    if samples.empty or not can_train(labels_of(samples)):
        fitted = f"Those that fit are {class_counts(samples)}." if len(samples) else "No sample fits."
        message = (
            f"Cell fractions were not compared between the classes. That needs {MIN_PATIENTS} patients of each class "
            f"whose fit has p < {settings.cell_p:g}, in cohorts and batches that hold both. {fitted}"
        )
        return Results(findings=[Finding("cells_not_compared", "warning", message)] * bool(len(fractions)))
    is_comparable = labels_of(samples).is_comparable
    shares, samples = shares[is_comparable], samples[is_comparable]
    labels = labels_of(samples)
    tests = rank_sum_test(shares, labels)

    corrected = remove_batch_effect(shares, labels.strata, labels.is_positive)
    is_corrected = samples.stratum.nunique() > 1
    notes = ["does not vary" if np.isnan(fdr) else f"FDR {fdr:.2g}" for fdr in tests.fdr]
    xlabel = "Share of the signature's cells" + ", with batch shifts removed" * is_corrected
    views = {"As estimated": shares, "Batch shifts removed": corrected} if is_corrected else {"": shares}
    panels = {
        title: leading_components(view).assign(group=samples.truth, kind=samples.cohort)
        for title, view in views.items()
    }
    return Results(
        tables={"cell_tests": tests.assign(n=len(samples)).rename_axis("cell_type").reset_index()},
        pictures={
            "cell_violins": figures.violin_plot(corrected, samples.truth, notes, xlabel),
            "cell_pca": figures.pca_plot(panels),
        },
    )


def correlations(
    fractions: pd.DataFrame, samples: pd.DataFrame, genes: pd.DataFrame, settings: ImmuneSettings
) -> Results:
    """Rows of ``cell_correlations``, with heatmaps. ``genes`` has a row of expression for each of ``samples``.

    They are taken within each class too: across classes, any marker correlates with any cell type that differs.
    """
    shares, samples = well_fitted(fractions, samples, settings)
    if samples.empty:
        return Results()
    both, labels = without_replicates(
        pd.concat({"cell_type": shares, "gene": genes.loc[shares.index]}, axis=1), labels_of(samples)
    )
    # A patient's two tissues are not independent. The positive one stands for both.
    selected = labels.is_positive | ~np.isin(labels.patients, labels.patients[labels.is_positive])
    both, strata = both[selected], (2 * labels.strata + labels.is_positive)[selected]
    if len(both) - len(np.unique(strata)) < MIN_CORRELATED:
        message = f"Cell fractions were not correlated: {len(both)} patients with a significant fit are too few."
        return Results(findings=[Finding("cells_not_compared", "warning", message)])

    parts, pictures, mark = [], {}, f"FDR < {settings.cell_fdr:g} (n = {len(both):,})"
    for kind in ("cell_type", "gene"):
        rho, p_values = rank_correlations(both[kind], both["cell_type"], strata)
        # Each pair of cell types is one test.
        tested = np.tri(len(rho), k=-1, dtype=bool) if kind == "cell_type" else np.full(rho.shape, True)
        fdr = np.full(rho.shape, np.nan)
        fdr[tested] = benjamini_hochberg(p_values.to_numpy()[tested])
        rows, columns = np.nonzero(tested)
        names = {"kind": kind, "feature": rho.index[rows], "cell_type": rho.columns[columns], "n": len(both)}
        numbers = {"rho": rho.to_numpy()[tested], "p_value": p_values.to_numpy()[tested], "fdr": fdr[tested]}
        parts.append(pd.DataFrame(names | numbers))
        marked = pd.DataFrame((np.fmin(fdr, fdr.T) if kind == "cell_type" else fdr) < settings.cell_fdr)
        pictures[f"{kind}_correlations"] = figures.matrix_plot(rho, marked, "Spearman's correlation", 1, mark)
    return Results(tables={"cell_correlations": pd.concat(parts, ignore_index=True)}, pictures=pictures)


def circular_genes(genes: pd.Index, signature: CellSignature) -> list[Finding]:
    """A note on those of ``genes`` that the fractions were estimated from."""
    inside = genes[genes.isin(spelled_as(signature.matrix.index, genes))]
    message = f"The signature itself holds {listed(inside, 20)}, whose correlation with a cell type is partly built in."
    return [Finding("deconvolution", "info", message)] if len(inside) else []


def well_fitted(
    fractions: pd.DataFrame, samples: pd.DataFrame, settings: ImmuneSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples by cell types, and those rows of ``samples``, under its index."""
    rows = fractions[fractions.p_value < settings.cell_p].merge(
        samples[["cohort", "sample_id"]].reset_index(names="at")
    )
    shares = rows.pivot(index="at", columns="cell_type", values="fraction")[rows.cell_type.unique()]
    return shares.rename_axis(index=None), samples.loc[shares.index]
