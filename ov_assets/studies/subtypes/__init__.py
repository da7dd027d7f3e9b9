"""Two-way splits of tumours and their survival, after Bentink et al. (2012), PLoS ONE 7:e30269."""

from ov_assets.studies.kind import Kind, Step
from ov_assets.studies.pathways import collections
from ov_assets.studies.subtypes import (
    biology_steps,
    data_steps,
    model_steps,
    outcome_steps,
    signature_steps,
    split_steps,
)
from ov_assets.studies.subtypes.methods_text import methods
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.page import page
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.survival import section

_PATIENT_CHECKS = {
    "training_patient": "No validation patient is in training too.",
    "mislabelled": "No expression profile has two patients' outcomes.",
}
_SPLIT_CHECKS = {
    "nothing_found": "A split is stable.",
    "batch_split": "No split merely follows batch.",
    "continuum": "Every stable split has two groups of scores in the selection set.",
}


def _steps(settings: SubtypeSettings) -> list[Step]:
    discovery = [
        Step(data_steps.variable_genes, is_quick=True),
        Step(split_steps.candidate_splits),
        Step(split_steps.stable_splits, _SPLIT_CHECKS, name="splits"),
    ]
    overlap = {"repeated_patient": "No patient is in two training cohorts."}
    training = [
        *([Step(data_steps.training_set, overlap, is_quick=True)] if settings.train else []),
        *(
            [Step(signature_steps.published_signature, is_quick=True, name="splits")]
            if settings.signature
            else discovery
        ),
        Step(model_steps.classifiers, is_quick=True),
        Step(model_steps.mirna_support, {"no_support": "The second assay could test every split."}),
        Step(biology_steps.measured_sets, collections.CHECKS, is_quick=True),
        Step(biology_steps.enrichment),
        Step(model_steps.model),
    ]
    patients = Step(data_steps.patients, _PATIENT_CHECKS, validates=True, is_quick=True)
    judging = [
        Step(outcome_steps.calls, {"not_scored": "Every cohort has enough genes and patients."}, validates=True),
        Step(outcome_steps.score_distributions, validates=True),
        Step(outcome_steps.heatmaps, validates=True),
        Step(outcome_steps.survival, section.CHECKS, validates=True),
        Step(outcome_steps.associations, validates=True),
    ]
    return [patients, *([] if settings.freeze else training), *judging]


KIND = Kind(SubtypeSettings, _steps, page, "stability", SubtypeModel.from_fields, methods)
