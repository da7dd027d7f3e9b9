"""What a comparison found, and how, in sentences."""

import re

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.page import Fact
from ov_assets.studies.compare.design import ANY
from ov_assets.studies.compare.differential import META, POOLED, SIMES, by_contrast, is_hit, leading
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.core import Opening
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_MOST_TOLD, _NAMED, _FEW = 4, 4, 20
_METHODS = {
    "limma": "limma's moderated tests (Smyth 2004)",
    "limma-trend": "limma's moderated tests with a mean–variance trend (Law et al. 2014)",
    "voom": "voom and limma's moderated tests (Law et al. 2014), after removing genes of low counts by edgeR's rule "
    "and scaling the libraries by TMM",
    "exact": "exact conditional tests of the genes that are mutated in at least three samples",
}


def opening(results: Results, settings: CompareSettings) -> Opening:
    contrasts, tests = results.table("contrasts"), by_contrast(results)
    lead = leading(contrasts[contrasts.tested > 0] if contrasts.tested.any() else contrasts)
    if not (lead.cohort == POOLED).any():
        lead = lead.sort_values("contrast", key=lambda names: names != ANY, kind="stable")
    elif (lead.contrast != ANY).any():
        lead = lead[lead.contrast != ANY]
    summary, facts = [], []
    for it in lead.head(_MOST_TOLD).itertuples():
        name = "Any difference" if it.contrast == ANY else it.contrast
        name += f", {it.assay}" * (len(settings.assays) > 1)
        name += f", {it.cohort}" * (len(settings.train) > 1 and it.cohort != POOLED)
        summary.append(f"{name}: {finding_of(it, tests.get((it.cohort, it.assay, it.contrast)), settings)}")
        count, verb = (it.replicated, "replicate") if it.cohort == POOLED else (it.hits, "differ")
        facts.append(Fact(name, f"{count:,}", f"of {it.tested:,} features {verb}"))
    summary.append(f"{len(lead) - _MOST_TOLD} more contrasts follow below." * (len(lead) > _MOST_TOLD))
    if len(lead):
        facts.append(Fact("Patients", f"{lead.patients.max():,}", number_of(lead.samples.max(), "sample")))
    subtitle = f"Comparison by {settings.by}" + f" and {settings.interaction}" * bool(settings.interaction)
    trust, advice = _standing(lead, settings)
    limits = results.messages("missing_covariate", "mixed_specimens", "not_pooled")[:_MOST_TOLD]
    return Opening(subtitle, summary, facts, paragraph(trust, *limits), advice)


def _standing(lead: pd.DataFrame, settings: CompareSettings) -> tuple[str, str]:
    """How far to trust the leading rows of ``contrasts``, and what to do next."""
    is_pooled = lead.cohort == POOLED
    few = f"It rests on only {number_of(lead.patients.max(), 'patient')}." if lead.patients.max() < _FEW else ""
    if not lead.replicated.where(is_pooled, lead.hits).fillna(0).any():
        return (
            paragraph("That does not show that the groups are alike: small differences can be missed.", few),
            "Do not pick features from the top of the table. Add patients, or look at the gene sets, which can show "
            "a shift that no single feature does.",
        )
    chance = f"About {settings.fdr:.0%} of such findings are expected to be false."
    cause = "They go with the groups, which does not show that one causes the other."
    if is_pooled.any():
        return (
            paragraph("The findings were seen in more than one cohort.", chance, cause, few),
            "Start from the features that replicate, and read each one's forest plot.",
        )
    return (
        paragraph("It is provisional, since each finding comes from one cohort.", chance, cause, few),
        "Check the leading features in an independent cohort: add one to `cohorts` in ov.toml.",
    )


def finding_of(it: pd.Series, tests: pd.DataFrame | None, settings: CompareSettings) -> str:
    """A sentence or three on a row of ``contrasts``."""
    if tests is None or not it.tested:
        return "No feature could be tested."
    limit = f"FDR < {settings.fdr:g}" + f" and an estimate beyond ±{settings.min_log2_fc:g}" * bool(
        settings.min_log2_fc
    )
    tested, patients = number_of(it.tested, "feature"), number_of(it.patients, "patient")
    if it.cohort == POOLED:
        found = tests[tests.replicates.astype(bool)].sort_values("replication_p", kind="stable")
        return paragraph(
            f"{_count(len(found))} of {tested} replicate across {tests.cohorts.max()} cohorts ({patients}): they have "
            f"one direction in all, and evidence in at least two, at {limit}.",
            _sides(found, it),
            f"The random-effects test, which is strict with few cohorts, finds {it.hits or 'none'} at that FDR. The "
            f"median I² is {tests.i_squared.median():.0%}.",
        )
    found = tests[is_hit(tests, settings)].sort_values("p_value", kind="stable")
    return paragraph(
        f"{_count(len(found))} of {tested} differ at {limit}, {'within' if is_paired(it) else 'in'} {patients}.",
        f"They are led by {series(found.gene[:_NAMED])}." * bool(len(found)) if it.contrast == ANY else "",
        _sides(found, it),
    )


def is_paired(it: pd.Series) -> bool:
    """Of a row of ``contrasts``. One that combines others does not say."""
    return bool(pd.notna(it.is_paired) and it.is_paired)


def _count(count: int) -> str:
    return f"{count:,}" if count else "None"


def _sides(found: pd.DataFrame, it: pd.Series) -> str:
    sides = {f"Higher in {it.higher_in}": found.gene[found.log2_fc > 0], "Lower": found.gene[found.log2_fc < 0]}
    if sides[f"Higher in {it.higher_in}"].empty:
        sides = {f"Lower in {it.higher_in}": sides["Lower"]}
    return paragraph(*(f"{side}: {listed(genes, _NAMED)}." for side, genes in sides.items() if len(genes)))


def hit_counts(results: Results) -> dict[str, float]:
    """For MLflow: ``hits`` of all leading contrasts, and each contrast's counts as ``COHORT/ASSAY/CONTRAST/NAME``."""
    contrasts = results.table("contrasts")
    counts = {"hits": float(leading(contrasts).query("contrast != @ANY").hits.sum())}
    for _, it in contrasts.iterrows():
        # MLflow's names take few signs.
        parts = (it[key].replace("+", " plus ") for key in ("cohort", "assay", "contrast"))
        path = "/".join(re.sub(r"[^\w-]+", "_", part).strip("_")[:70] or "_" for part in parts)
        numbers = it[["hits", "higher", "lower", "replicated", "tested", "samples"]].dropna()
        counts |= {f"{path}/{name}": float(count) for name, count in numbers.items()}
    return counts


def contrast_methods(results: Results, settings: CompareSettings) -> str:
    contrasts = results.table("contrasts")
    own = contrasts.assign(method=contrasts.method.str.partition(",")[0])
    own = own[own.method.isin(list(_METHODS))]
    asked = f"the interaction of {settings.by} and {settings.interaction}" if settings.interaction else settings.by
    tests = [
        f"The {series(rows.assay.unique())} of {series(rows.cohort.unique())} was tested for {asked} by "
        f"{_METHODS[str(method)]}{f', with terms for {terms}' if isinstance(terms, str) else ''}."
        for (method, terms), rows in own.groupby(["method", "adjusted_for"], sort=False, dropna=False)
    ]
    return paragraph(
        *tests,
        "Methylation was tested as M values." * bool(own.effect.str.contains("M values").any()),
        "A patient's samples in one group were averaged." * bool(results.messages("replicates")),
        "The averages were weighted by their precision." * bool(contrasts.method.str.endswith("weighted").any()),
        "Missing values were not imputed.",
        "Any difference among the groups was tested by the moderated F-test."
        * bool(((own.contrast == ANY) & (own.method != "exact")).any()),
        "The p-values of the pairwise contrasts were combined by Simes's method." * (SIMES in set(contrasts.method)),
        (
            "The cohorts' estimates were combined by random-effects meta-analysis (REML, with Hartung and Knapp's "
            "intervals). A feature was taken to replicate if it had one direction in all cohorts, and passed the test "
            "of partial conjunction in two (Benjamini and Heller 2008)."
        )
        * (META in set(contrasts.method)),
        f"P-values were adjusted within each contrast by Benjamini and Hochberg's method (FDR < {settings.fdr:g}).",
    )
