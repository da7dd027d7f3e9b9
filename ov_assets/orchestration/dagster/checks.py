"""A node's kinds of warning as asset checks, each named for what holds when it passes."""

from typing import Any

import dagster as dg

from ov_assets.orchestration.dagster.names import asset_key
from ov_assets.orchestration.node import Node

MAY_NOT_APPLY = {"qpcr", "nanostring", "unmapped_probes", "batch_confounded"}
"""These are declared before it is known what a file holds."""
_SHOWN = 10
_NAMES = {
    "batch_confounded": "batches_link_diagnoses",
    "batch_split": "groups_independent_of_batch",
    "cells_not_compared": "cells_compared",
    "clinical_values": "clinical_values_read",
    "date_symbols": "symbols_intact",
    "doubtful_scan": "scans_plausible",
    "drug_response": "screen_is_clear",
    "few_events": "enough_events",
    "few_genes": "enough_genes",
    "frozen_model": "training_data_unchanged",
    "many_lines": "search_is_quick",
    "mislabelled": "labels_consistent",
    "missing_values": "values_complete",
    "no_controls": "controls_found",
    "no_estimate": "all_terms_estimated",
    "no_gsea": "enough_samples_to_permute",
    "not_deconvolved": "all_cohorts_deconvolved",
    "not_scored": "all_files_scored",
    "not_sequenced": "variants_known",
    "not_validated": "all_cohorts_validated",
    "nothing_found": "groups_stable",
    "one_class_batch": "batches_hold_several_classes",
    "outdated_source": "source_current",
    "outliers": "arrays_alike",
    "performance_drop": "performance_holds",
    "repeated_patient": "patients_distinct",
    "repeated_scan": "scans_distinct",
    "shared_patient": "cohorts_distinct",
    "too_few_outcomes": "enough_outcomes",
    "training_patient": "validation_independent",
    "treatment_unknown": "treatment_known",
    "unmapped_probes": "probes_mapped",
    "unmatched_samples": "samples_matched",
    "unusable_scan": "scans_usable",
    "weak_fit": "signature_fits",
    "withheld_calls": "all_samples_called",
}
"""For the kinds that are named after their fault. One that is named after its subject gets ``_ok``."""


def check_name(kind: str) -> str:
    return _NAMES.get(kind, f"{kind}_ok")


def check_specs(node: Node) -> list[dg.AssetCheckSpec]:
    asset = asset_key(node.key)
    return [dg.AssetCheckSpec(check_name(kind), asset=asset, description=text) for kind, text in node.checks.items()]


def check_results(node: Node, output: Any, is_shared: bool) -> list[dg.AssetCheckResult]:
    """A check passes when the output has no warning of its kind. One that does not apply has no result."""
    results = []
    for kind in node.checks:
        warnings = [each.message for each in output.findings if each.kind == kind and each.severity == "warning"]
        first = {} if is_shared else {"first": " ".join(warnings[:_SHOWN])}
        metadata: dict[str, Any] = {"warnings": len(warnings), **first} if warnings else {}
        if warnings or _applies(kind, node, output):
            severity = dg.AssetCheckSeverity.WARN
            results.append(
                dg.AssetCheckResult(
                    check_name=check_name(kind), passed=not warnings, severity=severity, metadata=metadata
                )
            )
    return results


def _applies(kind: str, node: Node, output: Any) -> bool:
    if kind in ("qpcr", "nanostring"):
        return getattr(output, "type", None) == kind or any(each.kind == kind for each in output.findings)
    if kind == "unmapped_probes":
        return any(key.step.endswith("probes_file") for key in node.inputs)
    if kind == "batch_confounded" and hasattr(output, "samples"):
        return bool(output.samples.batch.nunique() > 1 and output.samples.diagnosis.nunique() > 1)
    return True
