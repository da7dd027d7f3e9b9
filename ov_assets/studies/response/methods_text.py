"""What a response study did, for a paper's methods section."""

from ov_assets.errors import number_of
from ov_assets.studies.response.panel_results import of_panel
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, samples_used
from ov_assets.studies.shared.survival.section import survival_methods


def panel_methods(results: Results, settings: ResponseSettings) -> str:
    results = of_panel(results)
    lines, tests = results.table("response_groups"), results.table("response_genes")
    first, size = lines.iloc[0], number_of(len(results.panel), "gene")
    groups = "at {:g} and {:g}".format(*settings.cutoffs) if settings.cutoffs else "by thirds"
    search = (
        f"Of {number_of(tests.gene.nunique(), 'gene')}, those with a Kruskal–Wallis p < {settings.p_value:g} were "
        f"kept, and at least five times the panel's size ({tests.in_pool.sum():,} in all), each by its most variable "
        f"probe. A genetic algorithm ({settings.population:,} panels, {number_of(settings.generations, 'generation')}) "
        f"chose {size} by leave-one-out accuracy."
    )
    return paragraph(
        f"The study follows Lu et al. (2019, Cancers 11:270). {number_of(len(lines), 'cell line')} were split {groups} "
        f"into low, medium and high response to {first.drug}, by {first.measure} ({first.sensitive} is sensitive).",
        f"Their expression was {'quantile normalised, given 200 features or more, and ' * settings.quantile_normalize}"
        "turned into z-scores.",
        f"The panel of {size} was given beforehand." if settings.panel else search,
        f"The classifier is a three-class SVM with a {settings.svm_kernel} kernel (C = {settings.svm_cost:g}).",
        f"The whole procedure was repeated inside up to {settings.folds} folds, and compared with ridge regression of "
        f"the continuous response and with {results.overall('nested').n['permutation_p']} shuffles of the groups.",
        f"The paper's leave-one-out accuracy was compared with {settings.random_panels:,} random panels.",
        samples_used(results),
    )


def patient_methods(results: Results, settings: ResponseSettings) -> str:
    patients = (
        f"Patients not recorded as untreated, nor as followed for {settings.min_survival_days:g} days or less, were "
        "called from z-scores within their cohort."
    )
    return paragraph(
        patients * bool(len(results.table("predictions", protocol="external"))),
        survival_methods(results),
        "The covariates are debulking, stage, grade and histology." * bool(len(results.table("hazard_ratios"))),
    )


def network_methods(results: Results, settings: ResponseSettings) -> str:
    return (
        f"The panel's network has the interactions that score {settings.min_confidence:g} or more, and up to "
        f"{number_of(settings.linking_genes, 'linking gene')}."
    ) * bool(len(results.table("network_nodes")))
