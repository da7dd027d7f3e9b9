"""A small panel of genes that tells two classes apart, after Zhang et al. (2023), doi:10.5220/0012019200003633."""

from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.samples import TRAINING_CHECKS, VALIDATION_SET
from ov_assets.studies.core.verdict import NESTED_CHECKS
from ov_assets.studies.diagnostic import biology_steps, data_steps, methods_text, page, panel_steps, validation_steps
from ov_assets.studies.diagnostic.answer import opening
from ov_assets.studies.diagnostic.model import PanelModel
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.kind import Kind

_TRAINING_CHECKS = TRAINING_CHECKS | {"panel_genes": "Every training cohort measures the genes of a given panel."}


def _analyses(settings: DiagnosticSettings) -> list[Analysis]:
    search = [
        Step(panel_steps.shortlist),
        Step(panel_steps.svm_rfe),
        Step(panel_steps.hsic_lasso),
        Step(panel_steps.mrmr),
        Step(panel_steps.consensus_panel, name="panel"),
    ]
    external = [VALIDATION_SET, Step(validation_steps.external_validation, EXTERNAL_CHECKS, validates=True)]
    panel = [
        Step(data_steps.training_set, _TRAINING_CHECKS, is_quick=True),
        Step(data_steps.batch_correction),
        Step(data_steps.candidate_genes, is_quick=True),
        *([Step(panel_steps.given_panel, name="panel")] if settings.panel else search),
        Step(panel_steps.model),
        Step(validation_steps.nested_validation, NESTED_CHECKS),
        *([Step(validation_steps.cohort_left_out)] if len(settings.train) > 1 else []),
        Step(validation_steps.as_published),
        *(external if settings.validation else []),
    ]
    differential = [Step(data_steps.differential_expression), Step(data_steps.expression_heatmap)]
    return [
        Analysis(panel, page.panel_sections, methods_text.panel_methods),
        Analysis(differential, page.differential_sections, methods_text.differential_methods),
        biology_steps.pathway_analysis(),
        biology_steps.immune_analysis(settings),
    ]


KIND = Kind(
    DiagnosticSettings, _analyses, opening, PanelModel, "auc", paper="Zhang et al. (2023), doi:10.5220/0012019200003633"
)
