"""Genes that predict a drug's effect in cell lines, tried on patients, after Lu et al. (2019), Cancers 11:270."""

from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.response import (
    lines,
    methods_text,
    network,
    page,
    panel_steps,
    patients,
    survival_steps,
    tissue_page,
    tissue_steps,
    validation_steps,
)
from ov_assets.studies.response.answer import PAPER, opening
from ov_assets.studies.response.model import ResponseModel
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.shared.survival.section import CHECKS

_LINE_CHECKS = {
    "drug_response": "It is clear which screen is meant, and which of its values are sensitive.",
    "many_lines": "The lines are few enough for leave-one-out search to take minutes.",
}
_PATIENT_CHECKS = {
    "treatment_unknown": "Every validation cohort records who had chemotherapy.",
    "mislabelled": "No expression profile has two patients' outcomes.",
}


def _analyses(settings: ResponseSettings) -> list[Analysis]:
    if settings.tissues:
        shuffle_checks = {}
        lines_and_model = [
            Step(lines.cell_lines, _LINE_CHECKS, is_quick=True, name="all_lines"),
            Step(tissue_steps.ovarian_lines, is_quick=True, name="cell_lines"),
            Step(tissue_steps.ridge_weights),
            Step(tissue_steps.ridge_model, name="model"),
            Step(tissue_steps.ridge_validation, NESTED_CHECKS),
        ]
    else:
        shuffle_checks = {"nothing_found": "Few shuffles of the labels do as well."}
        lines_and_model = [Step(lines.cell_lines, _LINE_CHECKS, is_quick=True), Step(panel_steps.model)]
    search = [
        Step(panel_steps.candidate_genes, is_quick=True),
        Step(panel_steps.gene_filter),
        Step(panel_steps.panel),
    ]
    panel = [
        Step(validation_steps.as_published),
        Step(validation_steps.nested_validation),
        Step(validation_steps.ridge_baseline),
        Step(validation_steps.label_permutation, shuffle_checks),
    ]
    in_patients = [
        *([Step(patients.patients, _PATIENT_CHECKS, validates=True, is_quick=True)] if settings.validation else []),
        Step(patients.patient_groups, EXTERNAL_CHECKS, validates=True),
        Step(survival_steps.survival, CHECKS, validates=True),
        Step(survival_steps.cox_models, CHECKS, validates=True),
        Step(survival_steps.sample_size, validates=True),
    ]
    return [
        Analysis(lines_and_model, tissue_page.sections, tissue_page.methods),
        Analysis(panel, page.panel_sections, methods_text.panel_methods),
        Analysis(in_patients, page.patient_sections, methods_text.patient_methods),
        Analysis(search, page.search_sections),
        Analysis([Step(network.interaction_network)], page.network_sections, methods_text.network_methods),
    ]


KIND = Kind(
    ResponseSettings,
    _analyses,
    opening,
    ResponseModel,
    lambda it: "spearman" if it.tissues else "accuracy",
    paper=f"{PAPER}, Cancers 11:270",
)
