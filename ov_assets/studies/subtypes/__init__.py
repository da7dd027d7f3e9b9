"""Subtypes of tumours and their survival: two-way splits, after Bentink et al. (2012), PLoS ONE 7:e30269, or
consensus clusters.
"""

from ov_assets.studies.core import Analysis, Opening, Step
from ov_assets.studies.core.samples import OVERLAP_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.section import pathway_methods
from ov_assets.studies.shared.survival import section
from ov_assets.studies.subtypes import (
    answer,
    biology_steps,
    data_steps,
    methods_text,
    model_steps,
    outcome_sections,
    outcome_steps,
    page,
    signature_steps,
    split_steps,
    standard,
)
from ov_assets.studies.subtypes.consensus import answer as consensus_answer
from ov_assets.studies.subtypes.consensus import group_steps, validation_steps
from ov_assets.studies.subtypes.consensus.page import group_sections
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.settings import SubtypeSettings

_PATIENT_CHECKS = OVERLAP_CHECKS | {"mislabelled": "No expression profile has two patients' outcomes."}
_SPLIT_CHECKS = {
    "nothing_found": "A split is stable, and has two groups of scores.",
    "batch_split": "No split merely follows batch.",
}
_GROUP_CHECKS = {"nothing_found": "A number of groups is stable.", "batch_split": "No groups merely follow batch."}


def _analyses(settings: SubtypeSettings) -> list[Analysis]:
    overlap = {"repeated_patient": "No patient is in two training cohorts."}
    subtypes = [
        *([Step(data_steps.training_set, overlap, is_quick=True)] if settings.train else []),
        Step(data_steps.patients, _PATIENT_CHECKS, validates=True, is_quick=True),
        *([] if settings.signature else [Step(data_steps.variable_genes, is_quick=True)]),
        *(_consensus_steps() if settings.is_consensus else _split_steps(settings)),
        Step(outcome_steps.calls, {"not_scored": "Every cohort has enough genes and patients."}, validates=True),
    ]
    pathways = [
        Step(biology_steps.measured_sets, collections.CHECKS, is_quick=True),
        Step(group_steps.enrichment if settings.is_consensus else biology_steps.enrichment),
        *[Step(biology_steps.gsea)] * bool(settings.train and not settings.is_consensus),
    ]
    outcomes = [
        Step(outcome_steps.survival, section.CHECKS, validates=True),
        Step(outcome_steps.associations, validates=True),
    ]
    return [
        Analysis(
            subtypes, group_sections if settings.is_consensus else page.split_sections, methods_text.subtype_methods
        ),
        Analysis([Step(standard.standard_subtypes, validates=True)], standard.sections, standard.methods),
        Analysis(pathways, page.enrichment_sections, pathway_methods),
        Analysis(outcomes, outcome_sections.sections, methods_text.outcome_methods),
    ]


def _split_steps(settings: SubtypeSettings) -> list[Step]:
    discovery = [Step(split_steps.candidate_splits), Step(split_steps.stable_splits, _SPLIT_CHECKS, name="splits")]
    given = [Step(signature_steps.published_signature, is_quick=True, name="splits")]
    return [
        *(given if settings.signature else discovery),
        Step(model_steps.classifiers, is_quick=True),
        Step(model_steps.mirna_support, {"no_support": "The second assay could test every split."}),
        Step(model_steps.model),
        Step(outcome_steps.score_distributions, validates=True),
        Step(outcome_steps.heatmaps, validates=True),
    ]


def _consensus_steps() -> list[Step]:
    validating = validation_steps.separation, validation_steps.replication, validation_steps.agreements
    learning = [Step(group_steps.groups, _GROUP_CHECKS), Step(group_steps.model)]
    return learning + [Step(function, validates=True) for function in validating]


def _opening(results: Results, settings: SubtypeSettings) -> Opening:
    return (consensus_answer if settings.is_consensus else answer).opening(results, settings)


KIND = Kind(
    SubtypeSettings, _analyses, _opening, SubtypeModel, "stability", paper="Bentink et al. (2012), PLoS ONE 7:e30269"
)
