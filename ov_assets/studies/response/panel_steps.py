"""The steps from the cell lines to the registered model. Each shows one stage of the procedure, on all lines."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import as_measured
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.studies.core import Folds, evaluate_predictions
from ov_assets.studies.core.verdict import SIGNIFICANT
from ov_assets.studies.response.lines import RESPONSE, Lines
from ov_assets.studies.response.model import ResponseModel, ResponseRidge, ResponseSvm
from ov_assets.studies.response.panel_results import in_its_role
from ov_assets.studies.response.patients import Patients, for_patients
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results, Trained, panel_rows
from ov_assets.studies.shared.candidates import narrowed
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features

_RECOGNISING_GENES = 40
_STABILITY_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class Candidates(Results):
    """``features`` has ``feature`` and ``gene``, and is indexed by the position among the lines' columns."""

    features: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Panel(Candidates):
    """``scores`` has the z-scores of the lines in these features."""

    scores: pd.DataFrame


def candidate_genes(
    cell_lines: Lines, validation: list[Cohort], settings: ResponseSettings, gene_names: Nomenclature | None = None
) -> Candidates:
    """The genes that a panel may hold: those that the validation cohorts measure too, as long as enough remain."""
    genes = pd.Index(cell_lines.columns.gene.unique())
    given = as_measured(settings.panel or (), [genes], gene_names)
    if absent := [gene for gene in given if gene not in genes]:
        nearest = hint if (hint := suggestion(absent[0], genes)).endswith("?") else ""
        raise InputError(f"The cell lines do not measure {listed(absent, 20)} of `panel`. {nearest}")
    if len(genes) < settings.size:
        raise InputError(
            f"The training cohorts share {len(genes)} genes, and `panel_size` is {settings.size}. A cohort of probes "
            "needs its map, as `probes`."
        )
    genes, findings = narrowed(genes, [] if settings.panel else validation, 2 * settings.size)
    features = cell_lines.columns[among(cell_lines.columns.gene, genes)]
    return Candidates(features=features.assign(is_given=features.gene.isin(given)), findings=findings)


def gene_filter(cell_lines: Lines, candidate_genes: Candidates, settings: ResponseSettings) -> Candidates:
    """Quantile normalisation, a Kruskal-Wallis test of the three groups, and the most variable probe of each gene."""
    from ov_assets.methods.differential.linear_models import benjamini_hochberg
    from ov_assets.studies.response.procedure import ScaledLines, gene_tests

    scaled = ScaledLines.fit(cell_lines.expression.to_numpy(), cell_lines.samples, settings)
    tests = gene_tests(scaled, cell_lines.samples.group.to_numpy(), candidate_genes.features, settings)
    tests = tests.drop(columns="is_given")
    tests["fdr"] = benjamini_hochberg(tests.p_value.to_numpy())
    passing, pool = tests.gene[tests.p_value < settings.p_value].nunique(), tests[tests.in_pool]
    message = (
        f"{passing:,} of {tests.gene.nunique():,} genes pass the Kruskal–Wallis test at p < {settings.p_value:g}, and "
        f"{tests.gene[tests.fdr < SIGNIFICANT].nunique():,} at an FDR below {SIGNIFICANT}."
    )
    if passing < len(pool):
        message += f" That is fewer than five times the panel's size, so the {len(pool)} smallest p-values were taken."
    return Candidates(
        features=pool, tables={"response_genes": tests}, findings=[Finding("gene_filter", "info", message)]
    )


def panel(cell_lines: Lines, candidate_genes: Candidates, gene_filter: Candidates, settings: ResponseSettings) -> Panel:
    """The genes that a genetic algorithm picks by leave-one-out accuracy, and how often it picks them on resamples."""
    from ov_assets.reports.figures import heatmap, stability_plot
    from ov_assets.reports.figures.performance.response import convergence_plot
    from ov_assets.studies.response.procedure import ScaledLines, given_panel, search

    lines, pictures = cell_lines.samples, {}
    scaled = ScaledLines.fit(cell_lines.expression.to_numpy(), lines, settings)
    if settings.panel:
        chosen = cell_lines.columns.loc[given_panel(scaled, candidate_genes.features)].sort_values("gene")
        stability = pd.Series(dtype=float)
    else:
        found = search(scaled, lines.group.to_numpy(), gene_filter.features, settings, settings.seed)
        chosen, stability = cell_lines.columns.loc[found.panel], _stability(cell_lines, candidate_genes, settings)
        others = stability.drop(chosen.gene, errors="ignore")[: max(_STABILITY_ROWS - len(chosen), 0)]
        stability = stability.reindex(chosen.gene, fill_value=0.0)
        shown = pd.concat([stability.sort_values(ascending=False, kind="stable"), others.rename("({})".format)])
        pictures["convergence"] = convergence_plot(found.fitness, len(lines))
        pictures["stability"] = stability_plot(shown, f"Share of {settings.resamples} searches that chose the gene")
    scores = pd.DataFrame(scaled.values[:, chosen.index], lines.index, chosen.gene.tolist())
    order = lines.value.sort_values(kind="stable").index
    pictures["heatmap"] = heatmap(scores.loc[order], pd.DataFrame({"response": lines.truth[order]}))
    rows = panel_rows("final", chosen.gene, stability=chosen.gene.map(stability).to_numpy())
    return in_its_role(Panel(features=chosen, scores=scores, tables={"panels": rows}, pictures=pictures), settings)


def _stability(cell_lines: Lines, candidates: Candidates, settings: ResponseSettings) -> pd.Series:
    """By gene, falling. Each resample is the training part of a fold, from splits of their own."""
    from ov_assets.methods.parallel import in_parallel
    from ov_assets.studies.response.procedure import PanelSvm

    values, lines = cell_lines.expression, cell_lines.samples
    seeds = range(settings.seed + 1, settings.seed + 1 + settings.resamples)

    def chosen(seed: int) -> np.ndarray:
        rows = ~(folds := Folds(settings.folds, seed).masks(lines, RESPONSE))[seed % len(folds)]
        return PanelSvm(settings, candidates.features, seed).fit(values[rows], lines.group[rows], lines[rows]).panel_

    genes = cell_lines.columns.gene[np.concatenate(list(in_parallel(chosen, seeds, "resample")))]
    return genes.value_counts().sort_index().sort_values(ascending=False, kind="stable") / settings.resamples


def model(
    cell_lines: Lines,
    gene_filter: Candidates,
    panel: Panel,
    train: list[Cohort],
    validation: list[Cohort],
    settings: ResponseSettings,
    patients: Patients | None = None,
    reference: list[Cohort] | None = None,
) -> Trained:
    """The SVM on the panel's z-scores, with the mean and deviation of each gene in each cohort. No outcome enters."""
    from ov_assets.methods.classifiers.ordered_svm import fit_svm

    lines = cell_lines.samples
    svm = fit_svm(panel.scores.to_numpy().round(9), lines.group.to_numpy(), *settings.svm)
    svm = replace(svm, duals=svm.duals.round(9), intercepts=svm.intercepts.round(9))
    named = pd.concat([panel.features, gene_filter.features]).drop_duplicates("gene")
    named = named[: max(_RECOGNISING_GENES, settings.size)]
    predictor = ResponseSvm(list(panel.features.gene), svm)
    return registered(predictor, named, 1.0, cell_lines, train, validation, settings, patients, reference)


def registered(
    predictor: ResponseSvm | ResponseRidge,
    named: pd.DataFrame,
    min_gene_share: float,
    cell_lines: Lines,
    train: list[Cohort],
    validation: list[Cohort],
    settings: ResponseSettings,
    patients: Patients | None,
    reference: list[Cohort] | None,
) -> Trained:
    """The predictor with its references. ``named`` has the ``feature`` and ``gene`` of all that the model reads."""
    lines, calls = cell_lines.samples, []
    chosen = {gene: feature for feature, gene in named[["feature", "gene"]].to_numpy() if feature != gene}
    read = Features(list(named.gene), chosen_probes=chosen).with_profile(each.expression for each in train)
    scaler = CohortScaler.of(read.genes[: max(_RECOGNISING_GENES, settings.size)], [])
    trained = ResponseModel(
        features=read, scaler=scaler, predictors={"final": predictor}, min_gene_share=min_gene_share
    )
    for cohort in (each for each in train if each.name in set(lines.cohort)):
        ids = lines.sample_id[lines.cohort == cohort.name]
        values, is_evaluated = trained.values_of(cohort).loc[ids].set_axis(ids.index), lines.is_evaluated[ids.index]
        statistics = predictor.statistics(values[is_evaluated] if is_evaluated.any() else values)
        trained = trained.with_reference(cohort, statistics)
        calls.append(trained.score(statistics.scaled(values)))
    if patients:
        scaled_by = scaling_patients(validation, patients.tumours, [], for_patients(settings, validation))
        trained = trained.with_cohorts(validation, scaled_by)
    trained = replace(trained, features=trained.features.with_probes(agreed_probes(train)))
    trained = trained.against(reference[0], settings.diagnoses) if reference else trained
    fitted = evaluate_predictions(lines, {"final": pd.concat(calls)}, RESPONSE, "training")
    return Trained(model=trained.to_json(), tables=fitted.tables)
