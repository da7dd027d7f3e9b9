"""The report's opening: the panel, the honest estimate, and what limits it."""

from ov_assets.errors import listed, number_of
from ov_assets.studies.core import Opening, Outcome, model_opening
from ov_assets.studies.core.opening import weak_calls
from ov_assets.studies.core.verdict import is_found, leading_protocol, verdict
from ov_assets.studies.diagnostic.data_steps import is_differential
from ov_assets.studies.diagnostic.random_panels import MEDIAN
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.diagnostic.validation_steps import COHORT_LEFT_OUT
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts

_EASY = 0.8


def opening(results: Results, settings: DiagnosticSettings) -> Opening:
    size, outcome = number_of(len(results.panel), "gene"), settings.target
    panel = f"{'The given' if settings.panel else 'A'} panel of {size} ({listed(results.panel)})"
    return model_opening(
        results,
        outcome,
        f"Diagnostic study: {' against '.join(settings.class_names)}",
        [verdict(results, outcome, panel, besides=_differences(results, settings))],
        headline_facts(results, "auc", {"AUC, a cohort left out": COHORT_LEFT_OUT}),
        _limits(results, outcome) if is_found(results) else (),
        "panel",
    )


def _differences(results: Results, settings: DiagnosticSettings) -> str:
    tests = results.table("differential_expression")
    if (found := tests[is_differential(tests, settings)]).empty:
        return ""
    return (
        f"The classes do differ in {number_of(len(found), 'gene')} with an FDR below {settings.fdr:g} "
        f"({listed(found.sort_values('p_value').gene, 3)})."
    )


def _limits(results: Results, outcome: Outcome) -> list[str]:
    protocol = leading_protocol(results, outcome)
    limits = [weak_calls(results, COHORT_LEFT_OUT, "nested", "With their cohort left out of training")]
    if (median := results.overall(protocol).value.get(MEDIAN, 0)) >= _EASY:
        limits.append(
            f"Half of all random panels of its size reach an AUC of {median:.2f}: these genes are one choice of many."
        )
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    if cohorts := dict.fromkeys(finding.cohort for finding in warnings if finding.kind == "withheld_calls"):
        limits.append(
            f"The cut-off between the classes does not apply to some or all samples of {listed(cohorts)}, "
            "which get a score but no class."
        )
    return limits + [each.message for each in warnings if each.kind in ("panel_genes", "not_validated", "frozen_model")]
