"""The steps that name the splits by their genes. The analyses are imported when they run."""

from dataclasses import replace

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.studies.references import GeneSetCollection
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.candidates import shared_genes
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.collections import MeasuredSets
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.samples import can_train
from ov_assets.studies.subtypes.data_steps import Searchable, Tumours
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.model_steps import Classifiers
from ov_assets.studies.subtypes.scoring import scores_of
from ov_assets.studies.subtypes.settings import SubtypeSettings


def measured_sets(
    train: list[Cohort], validation: list[Cohort], gene_sets: list[GeneSetCollection], settings: SubtypeSettings
) -> MeasuredSets:
    """The gene sets, cut down to the genes that the cohorts measure."""
    return collections.measured_sets(gene_sets, _genes(train or validation), settings)


def enrichment(
    classifiers: Classifiers,
    measured_sets: MeasuredSets,
    train: list[Cohort],
    validation: list[Cohort],
    settings: SubtypeSettings,
    variable_genes: Searchable | None = None,
) -> Results:
    """Hypergeometric tests of each split's higher and lower genes, against the genes that it could have had."""
    background = variable_genes.expression.columns if variable_genes else _genes(train or validation)
    parts = []
    for name, classifier in classifiers.by_name.items():
        changes = pd.Series(classifier.weights) * classifier.direction
        larger, smaller = classifier.groups
        parts.append(named_by_sets(name, changes, background, (f"{name} {smaller}", larger), measured_sets, settings))
    return combined(parts)


def gsea(
    model: Trained, training_set: Tumours, measured_sets: MeasuredSets, train: list[Cohort], settings: SubtypeSettings
) -> Results:
    """Preranked GSEA of all genes, by their moderated t between the leading split's groups of training patients."""
    from ov_assets.methods.differential.two_classes import class_test
    from ov_assets.studies.shared.pathways import analyses

    fitted = SubtypeModel.from_json(model.model)
    classifier = fitted.splits[fitted.lead]
    rows = once(scores_of(fitted, train, training_set.samples)[0])
    larger, smaller = classifier.groups
    labels = Labels.of(rows.call == smaller, strata=(rows.cohort + "\t" + rows.batch.fillna("")).to_numpy(str))
    if not can_train(labels):
        message = f"{fitted.lead} has no GSEA: too few patients of its two groups share a cohort and batch."
        return Results(findings=[Finding("no_gsea", "info", message)])
    values = training_set.expression.loc[rows.index, shared_genes(train, 1)]
    statistics = class_test(values.loc[:, varying(values)], labels, any(each.from_counts for each in train)).t
    found = analyses.preranked(statistics, measured_sets, (f"{fitted.lead} {smaller}", larger), settings)
    return replace(found, tables={"enrichment": found.table("enrichment").assign(contrast=fitted.lead)})


def named_by_sets(
    name: str,
    changes: pd.Series,
    background: pd.Index,
    classes: tuple[str, str],
    sets: MeasuredSets,
    settings: SubtypeSettings,
) -> Results:
    """The sets among the genes that are higher, or lower, in the first of the ``classes``."""
    from ov_assets.studies.shared.pathways import analyses

    changes = changes.filter(background)
    changes = changes.reindex(changes.index.union(background, sort=False), fill_value=0)
    found = analyses.over_representation(changes, sets, classes, settings)
    dots = {f"enrichment_{name}": picture for kind, picture in found.pictures.items() if kind == "ora_dots"}
    return Results(tables={"enrichment": found.table("enrichment").assign(contrast=name)}, pictures=dots)


def _genes(cohorts: list[Cohort]) -> pd.Index:
    return pd.Index(sorted({gene for cohort in cohorts for gene in cohort.expression.columns}), dtype="str")
