"""The report's opening: the panel, the honest estimate, and what limits it."""

from ov_assets.errors import listed, number_of
from ov_assets.studies.core import Opening, Outcome
from ov_assets.studies.core.verdict import advice_if_unproven, common_limits, is_found, leading_protocol, verdict
from ov_assets.studies.diagnostic.data_steps import is_differential
from ov_assets.studies.diagnostic.random_panels import MEDIAN
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.diagnostic.validation_steps import COHORT_LEFT_OUT
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts

_EASY = 0.8
_SOUND_CALLS = 0.85


def opening(results: Results, settings: DiagnosticSettings) -> Opening:
    size, outcome = number_of(len(results.panel), "gene"), settings.target
    panel = f"{'The given' if settings.panel else 'A'} panel of {size} ({listed(results.panel)})"
    useless = advice_if_unproven(results, outcome, "panel")
    answer = verdict(results, outcome, panel, besides=_differences(results, settings))
    return Opening(
        f"Diagnostic study: {' against '.join(settings.class_names)}",
        [answer, " ".join(_limits(results, outcome)) if is_found(results) else useless],
        headline_facts(results, "auc", {"AUC, a cohort left out": COHORT_LEFT_OUT}),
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
    limits, protocol = common_limits(results, outcome), leading_protocol(results, outcome)
    if (median := results.overall(protocol).value.get(MEDIAN, 0)) >= _EASY:
        limits.append(f"Half of all random panels of its size reach {median:.2f}: these genes are one choice of many.")
    warnings = [finding for finding in results.findings if finding.severity == "warning"]
    if cohorts := dict.fromkeys(finding.cohort for finding in warnings if finding.kind == "withheld_calls"):
        limits.append(
            f"The cut-off between the classes does not apply to some or all samples of {listed(cohorts)}, "
            "which get a score but no class."
        )
    limits += _weak_calls(results, "final", "external", "In validation")
    limits += _weak_calls(results, COHORT_LEFT_OUT, "nested", "With their cohort left out of training")
    return limits + [each.message for each in warnings if each.kind in ("panel_genes", "not_validated", "frozen_model")]


def _weak_calls(results: Results, model: str, protocol: str, opening: str) -> list[str]:
    """The class and cohort that were called worst. An AUC of 1 can hide that every control is called a case."""
    called = results.table("predictions", model=model, protocol=protocol).dropna(subset="call")
    right = (called.call == called.truth).groupby([called.cohort, called.truth]).agg(["mean", "sum", "size"])
    return [
        f"{opening}, {row['sum']:.0f} of the {row['size']:.0f} {truth} samples of {cohort} were called right."
        for (cohort, truth), row in right[right["mean"] < _SOUND_CALLS].sort_values("mean").head(1).iterrows()
    ]
