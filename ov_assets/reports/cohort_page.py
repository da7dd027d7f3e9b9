"""A cohort's report: where it came from, whom it holds, how its values look, and all that was done to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed, number_of
from ov_assets.findings import Finding
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.methods.preprocessing.pca import leading_components
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.matrix_settings import NOT_ABUNDANCES, NOT_GENES, TRANSCRIPTS
from ov_assets.reports.assay_tables import assay_tables, mutated_genes
from ov_assets.reports.characteristics import characteristics
from ov_assets.reports.index import ALL_PASSED
from ov_assets.reports.page import Block, Bullets, Fact, Figure, Page, Paragraph, Section, Table

_MOST_WARNINGS = 4
_MOST_BATCHES = 12
_MOST_RENAMED = 3_000
_AXES = {"methylation": "Beta value", "copy_number": "Copy number"}


def cohort_page(
    cohort: Cohort,
    source: Table,
    checks: Mapping[str, str],
    notice: str | None = None,
    others: Sequence[Cohort] = (),
    everyone: pd.DataFrame | None = None,
) -> Page:
    """The page of a cohort and its ``others`` assays, which together measured ``everyone``.

    Args:
        checks: For each kind of warning, what holds when there is none.
    """
    assays = [cohort] * bool(cohort.expression.size) + list(others)
    samples = cohort.samples if everyone is None else everyone
    findings = cohort.findings + [finding for assay in others for finding in assay.findings]
    warnings = [finding for finding in findings if finding.severity == "warning"]
    failed = [kind.replace("_", " ") for kind in dict.fromkeys(finding.kind for finding in warnings)]
    verdict = f"Warnings: {listed(failed, 10)}." if failed else ALL_PASSED
    table = Table(
        characteristics(samples), "All samples, and the commonest diagnoses. Shares are of the column's samples."
    )
    checks = _applicable(checks, samples, assays, findings)
    sections = [Section("Checks", _checks(warnings, checks)), Section("Characteristics", [table])]
    sections += [Section("Assays", assay_tables(assays, len(samples)))] if others else []
    sections += [Section("Expression", _figures(cohort))] if cohort.expression.size else []
    sections += [
        Section(f"Assay {it.assay}", [*_figures(it), *_repairs([each.plain for each in it.findings])]) for it in others
    ]
    sections += [
        Section("Repairs and exclusions", [*_repairs(cohort.findings), *_renamed(cohort)]),
        Section("Source", [source]),
    ]
    summary = [f"{_census(samples, assays)} {verdict}"]
    return Page(cohort.name, "Cohort", summary, _facts(samples, assays), sections, notice, home="../index.html")


def _census(samples: pd.DataFrame, assays: list[Cohort]) -> str:
    diagnoses = listed(f"{count:,} {name}" for name, count in samples["diagnosis"].value_counts().items())
    who = f"{number_of(len(samples), 'sample')} of {number_of(samples['patient_id'].nunique(), 'patient')}"
    measured = assays[0].contents if assays else "no expression values"
    if len(assays) > 1:
        measured = f"{len(assays)} assays: {listed((it.assay for it in assays), 10)}"
    return f"{who}{f' ({diagnoses})' * bool(diagnoses)}, with {measured}."


def _facts(samples: pd.DataFrame, assays: list[Cohort]) -> list[Fact]:
    facts = [Fact("Samples", f"{len(samples):,}", number_of(samples["patient_id"].nunique(), "patient"))]
    if len(assays) > 1:
        complete = set.intersection(*(set(it.samples.index) for it in assays))
        facts.append(Fact("Assays", str(len(assays)), f"{number_of(len(complete), 'sample')} with all"))
    elif assays and (values := assays[0].expression.to_numpy()).size:
        title = "Features" if assays[0].type in NOT_GENES else "Genes"
        facts.append(Fact(title, f"{values.shape[1]:,}", f"{np.isnan(values).mean():.1%} of values missing"))
    for endpoint, label in (("os", "Deaths"), ("rfs", "Recurred or died"), ("pfs", "Progressed or died")):
        followed = samples.dropna(subset=[f"{endpoint}_days", f"{endpoint}_event"]).drop_duplicates("patient_id")
        if len(followed):
            note = f"of {number_of(len(followed), 'patient')} with a time"
            facts.append(Fact(label, f"{followed[f'{endpoint}_event'].sum():,}", note))
    return facts


def _applicable(
    checks: Mapping[str, str], samples: pd.DataFrame, assays: list[Cohort], findings: list[Finding]
) -> dict[str, str]:
    """A check that had nothing to look at has not passed."""
    idle = {"qpcr", "nanostring"} - {finding.kind for finding in findings}  # Their controls are always reported.
    if not assays:
        idle.add("unmatched_samples")
    if all(it.type in NOT_ABUNDANCES for it in assays):
        idle.add("outliers")
    if all(it.type in NOT_ABUNDANCES or it.assay != EXPRESSION for it in assays):
        idle.add("repeated_patient")
    if samples["batch"].isna().all() or samples["diagnosis"].nunique() < 2:
        idle.add("batch_confounded")
    if not any(it.has_probe_map for it in assays):
        idle.add("unmapped_probes")
    if samples.drop(columns="patient_id").isna().all(axis=None):
        idle |= {"unmatched_samples", "clinical_values"}
    idle -= {finding.kind for finding in findings if finding.severity == "warning"}
    return {kind: condition for kind, condition in checks.items() if kind not in idle}


def _checks(warnings: list[Finding], checks: Mapping[str, str]) -> list[Block]:
    by_kind = {
        kind: [it.message for it in warnings if it.kind == kind] for kind in [*checks, *(w.kind for w in warnings)]
    }
    shown = []
    for kind, messages in by_kind.items():
        shown += messages[:_MOST_WARNINGS]
        if (more := len(messages) - _MOST_WARNINGS) > 0:
            shown.append(f"{more:,} more of the kind {kind} are listed further down.")
    rows = [
        (kind, number_of(len(by_kind[kind]), "warning") if by_kind[kind] else "passed", condition)
        for kind, condition in checks.items()
    ]
    table = Table(
        pd.DataFrame(rows, columns=["Check", "Result", "Passes when"]),
        "Each is an asset check in Dagster, and a kind in the warehouse's findings table.",
        [at for at, kind in enumerate(checks) if by_kind[kind]],
    )
    return [Bullets(shown), table] if shown else [table]


def _figures(cohort: Cohort) -> list[Block]:
    from ov_assets.reports.figures import pca_plot, spread_plot
    from ov_assets.reports.figures.expression.spread import QUANTILES

    expression, samples = cohort.expression, cohort.samples
    if expression.empty:
        return [Paragraph("None of its samples is in the cohort.")]
    if cohort.type == "mutations":
        return [mutated_genes(cohort)]
    if cohort.type == "features":  # Each has a unit of its own, so no distribution spans them.
        return []
    suffix = f"_{cohort.assay}" * (cohort.assay != EXPRESSION)
    level = "log2 expression" if cohort.type in TRANSCRIPTS else "log2 abundance"
    ylabel = _AXES.get(cohort.type, "Relative value" if cohort.scale == "relative" else level)
    outliers = [finding.sample_id for finding in cohort.findings if finding.kind == "outliers"]
    quantiles = [np.nanquantile(row, list(QUANTILES.values())) for row in expression.to_numpy()]
    spreads = pd.DataFrame(quantiles, samples.index, list(QUANTILES))
    spreads = spreads.assign(kind=samples["diagnosis"], is_marked=samples.index.isin(outliers))
    figures: list[Block] = [
        Figure(
            f"distributions{suffix}",
            spread_plot(spreads, ylabel),
            "Each sample's values. The line is the median, the box spans the quartiles, and its pale ends reach the "
            "5th and 95th percentiles.",
        )
    ]
    if len(expression) > 2 and varying(expression).sum() >= 2:
        by_batch = 1 < samples["batch"].nunique() <= _MOST_BATCHES
        components = leading_components(expression).assign(kind=samples["diagnosis"])
        components["group"] = "batch " + samples["batch"] if by_batch else samples["diagnosis"]
        noun = "features" if cohort.type in NOT_GENES else "genes"
        caption = (
            f"Principal components of the most variable {noun}, coloured by {'batch' if by_batch else 'diagnosis'}."
        )
        figures.append(Figure(f"pca{suffix}", pca_plot({"": components}), f"{caption} Nothing is corrected for batch."))
    return figures


def _repairs(findings: list[Finding]) -> list[Block]:
    general = [it.message for it in findings if it.sample_id is None and it.severity == "info"]
    rest = [it for it in findings if it.sample_id is not None or it.severity == "warning"]
    rest.sort(key=lambda finding: finding.severity != "warning")
    blocks: list[Block] = [Bullets(general)] if general else []
    if rest:
        rows = [(it.severity, it.kind, it.message) for it in rest]
        caption = "Warnings, and findings about single samples."
        blocks.append(Table(pd.DataFrame(rows, columns=["Severity", "Kind", "Message"]), caption, collapsed=True))
    return blocks or [Paragraph("Nothing was repaired or left out.")]


def _renamed(cohort: Cohort) -> list[Block]:
    """The findings give examples only. A whole platform's probes would outweigh the rest of the page."""
    if not 0 < len(cohort.probes) <= _MOST_RENAMED:
        return []
    names = cohort.probes[["probe", "gene"]].set_axis(["Written", "Gene"], axis=1)
    return [Table(names, "Each probe, id or old symbol, and the gene that it stands for.", collapsed=True)]
