"""The steps that say what the differences mean: pathways and immune cells. None feeds the model.

The analyses are imported when they run, since they load numba and matplotlib.
"""

from ov_assets.cohorts.cohort import Cohort
from ov_assets.studies.core import Analysis, Dataset, Step
from ov_assets.studies.core.samples import Training
from ov_assets.studies.diagnostic.data_steps import is_differential
from ov_assets.studies.diagnostic.panel_steps import Panels
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.references import CellSignature
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.immune import fractions
from ov_assets.studies.shared.immune.section import immune_methods, immune_section
from ov_assets.studies.shared.pathways import collections
from ov_assets.studies.shared.pathways.collections import MeasuredSets
from ov_assets.studies.shared.pathways.section import pathway_methods, pathway_section

_GSEA_CHECKS = {"no_gsea": "There are enough samples to permute."}
_CELL_CHECKS = {"cells_not_compared": "Enough samples fit the signature to be compared."}


def pathway_analysis() -> Analysis:
    steps = [
        collections.MEASURED_SETS,
        Step(over_representation),
        Step(preranked_gsea),
        Step(phenotype_gsea, _GSEA_CHECKS),
        Step(panel_gsea, _GSEA_CHECKS),
        Step(gene_set_scores),
    ]
    return Analysis(steps, lambda results, it: [pathway_section(results, it, it.class_names[0])], pathway_methods)


def immune_analysis(settings: DiagnosticSettings) -> Analysis:
    steps = [
        Step(cell_fractions, fractions.CHECKS),
        Step(cell_tests, _CELL_CHECKS),
        Step(cell_correlations, _CELL_CHECKS),
        *([Step(validation_cell_fractions, fractions.CHECKS)] if settings.validation else []),
    ]
    return Analysis(steps, lambda results, it: [immune_section(results, it, it.class_names[0])], immune_methods)


def over_representation(
    differential_expression: Results, measured_sets: MeasuredSets, settings: DiagnosticSettings
) -> Results:
    """Hypergeometric tests of the higher and of the lower genes in each set, against all the genes tested."""
    from ov_assets.studies.shared.pathways import analyses

    tests = differential_expression.table("differential_expression").dropna(subset="p_value").set_index("gene")
    tests = tests.sort_values("p_value", kind="stable")
    changes = tests.log2_fc.where(is_differential(tests, settings), 0)
    return analyses.over_representation(changes, measured_sets, settings.class_names, settings)


def preranked_gsea(
    differential_expression: Results, measured_sets: MeasuredSets, settings: DiagnosticSettings
) -> Results:
    """GSEA of the genes ranked by their moderated t, against random sets."""
    from ov_assets.studies.shared.pathways import analyses

    statistics = differential_expression.table("differential_expression").set_index("gene").t
    return analyses.preranked(statistics, measured_sets, settings.class_names, settings)


def phenotype_gsea(training_set: Training, measured_sets: MeasuredSets, settings: DiagnosticSettings) -> Results:
    """GSEA of one class against the other, with the classes permuted within cohort, batch and matched patient."""
    from ov_assets.studies.shared.pathways import analyses

    values, samples = training_set.expression, training_set.samples
    return analyses.between_classes(values, samples, measured_sets, settings.class_names, settings)


def panel_gsea(
    training_set: Training, panel: Panels, measured_sets: MeasuredSets, settings: DiagnosticSettings
) -> Results:
    """GSEA of high against low expression of each panel gene, in the positive class and within cohort and batch."""
    from ov_assets.studies.shared.pathways import analyses

    cases = training_set.samples.is_positive
    values, samples = training_set.expression[cases], training_set.samples[cases]
    return analyses.by_gene(values, samples, panel.genes["final"], measured_sets, settings)


def gene_set_scores(
    training_set: Training, phenotype_gsea: Results, measured_sets: MeasuredSets, settings: DiagnosticSettings
) -> Results:
    """Each training sample's ssGSEA score in the leading sets of each collection."""
    from ov_assets.studies.shared.pathways import analyses

    tests = phenotype_gsea.table("enrichment")
    return analyses.sample_scores(training_set.expression, training_set.samples, tests, measured_sets, settings)


def cell_fractions(
    train: list[Cohort], training_set: Dataset, cell_signature: CellSignature, settings: DiagnosticSettings
) -> Results:
    """Each training sample's shares of the signature's cell types, by nu-SVR, with a permutation p-value."""
    found = fractions.cell_fractions(train, training_set.samples, cell_signature, settings)
    return combined([Results(findings=cell_signature.findings), found])


def validation_cell_fractions(
    validation: list[Cohort], validation_set: Dataset, cell_signature: CellSignature, settings: DiagnosticSettings
) -> Results:
    """The validation samples' shares of the signature's cell types, for the warehouse. No test uses them."""
    return fractions.cell_fractions(validation, validation_set.samples, cell_signature, settings)


def cell_tests(training_set: Dataset, cell_fractions: Results, settings: DiagnosticSettings) -> Results:
    """Rank tests of each cell type between the classes, within cohort, batch and matched patient."""
    from ov_assets.studies.shared.immune import comparisons

    return comparisons.between_classes(cell_fractions.table("cell_fractions"), training_set.samples, settings)


def cell_correlations(
    training_set: Training,
    panel: Panels,
    cell_fractions: Results,
    cell_signature: CellSignature,
    settings: DiagnosticSettings,
) -> Results:
    """Correlations of the cell types with each other and with the panel's genes, within cohort, batch and class."""
    from ov_assets.studies.shared.immune import comparisons

    genes = training_set.expression[panel.genes["final"]]
    found = comparisons.correlations(cell_fractions.table("cell_fractions"), training_set.samples, genes, settings)
    if found.tables:
        found.findings.extend(comparisons.circular_genes(genes.columns, cell_signature))
    return found
