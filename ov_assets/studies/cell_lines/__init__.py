"""Genes that tell cancer lines from controls, and the groups that the lines form, after the cell-line paper."""

from ov_assets.studies.cell_lines import (
    alteration_steps,
    data_steps,
    ddpcr_steps,
    laboratory_sections,
    methods_text,
    model_steps,
    network_steps,
    page,
    panel_steps,
)
from ov_assets.studies.cell_lines.answer import PAPER, opening
from ov_assets.studies.cell_lines.model import LineModel
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import OVERLAP_CHECKS
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.kind import Kind
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.section import pathway_methods

_TRAINING_CHECKS = {
    "no_controls": "There are control lines, or no diagnosis that `negative` could have been meant for.",
    "one_class_batch": "Every cohort and batch holds both classes.",
}
_DDPCR_CHECKS = {
    "ddpcr_wells": "Every well has enough droplets, is neither saturated nor contaminated, and equals its export.",
    "ddpcr_names": "Every well is of one of the study's lines and genes.",
}


def _analyses(settings: CellLineSettings) -> list[Analysis]:
    groups = [
        Step(data_steps.training_set, _TRAINING_CHECKS, is_quick=True),
        Step(network_steps.sample_network, {"unstable_groups": "Every group of lines recurs under resampling."}),
        Step(network_steps.group_markers),
    ]
    external = [
        Step(data_steps.validation_set, OVERLAP_CHECKS, validates=True, is_quick=True),
        Step(model_steps.external_validation, EXTERNAL_CHECKS, validates=True),
    ]
    panel = [
        Step(data_steps.candidate_genes, is_quick=True),
        Step(panel_steps.line_means),
        Step(panel_steps.variance),
        Step(panel_steps.pruning),
        Step(panel_steps.f_test),
        Step(panel_steps.forest_importance),
        Step(panel_steps.svm_rfe),
        Step(panel_steps.lasso),
        Step(panel_steps.panel, {"empty_consensus": "Some genes survive the cascade in every fold."}),
        Step(panel_steps.differential_expression),
        Step(panel_steps.panel_figures),
        Step(model_steps.model),
        Step(model_steps.nested_validation, NESTED_CHECKS),
        Step(model_steps.as_published),
        *(external if settings.validation else []),
    ]
    coexpression = [
        Step(network_steps.gene_network),
        collections.MEASURED_SETS,
        Step(network_steps.community_enrichment),
    ]
    laboratory = [
        Step(alteration_steps.alterations, {"not_sequenced": "Every cancer line has data."}, is_quick=True),
        Step(alteration_steps.oncoprint),
        Step(ddpcr_steps.ddpcr, _DDPCR_CHECKS, is_quick=True),
        Step(ddpcr_steps.ddpcr_agreement),
    ]
    return [
        Analysis(groups, page.group_sections, methods_text.group_methods),
        Analysis(panel, page.panel_sections, methods_text.panel_methods),
        Analysis(coexpression, page.network_sections, pathway_methods),
        Analysis(laboratory, laboratory_sections.sections, methods_text.laboratory_methods),
        Analysis(sections=page.sample_sections),
    ]


KIND = Kind(CellLineSettings, _analyses, opening, LineModel, "auc", paper=f"{PAPER}, doi:10.3390/cancers17213509")
