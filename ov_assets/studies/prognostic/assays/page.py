"""The report and the methods of a study of several assays, from its results alone."""

import pandas as pd

from ov_assets.reports.page import Block, Paragraph, Section, Table
from ov_assets.studies.core import Opening, model_opening
from ov_assets.studies.core.assays import ASSAY_LEFT_OUT
from ov_assets.studies.core.gains import CLINICAL, COMBINED, gain_sentence
from ov_assets.studies.core.outcomes.base import BATCHES
from ov_assets.studies.core.verdict import verdict
from ov_assets.studies.prognostic.assays.predictor import ASSAYS
from ov_assets.studies.prognostic.page import PROTOCOLS, cell, chance_blocks, cohort_figure, group_blocks, study_limits
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts
from ov_assets.studies.shared.reporting.gains import gain_blocks, titled, which_matters
from ov_assets.studies.shared.reporting.sentences import paragraph, samples_used, series


def _parts(results: Results, settings: PrognosticSettings) -> list[str]:
    return [name for name in (CLINICAL, *settings.assay_names) if name in set(results.table("performance").model)]


def opening(results: Results, settings: PrognosticSettings) -> Opening:
    outcome, parts = settings.target, _parts(results, settings)
    subject = f"A model of {titled(parts)}"
    summary = [
        verdict(results, outcome, subject),
        paragraph(*(gain_sentence(results, it) for it in PROTOCOLS), which_matters(results, outcome, parts)),
    ]
    others = {f"{name}, nested": name for name in parts if len(parts) > 1}
    facts, limits = headline_facts(results, outcome.metric, others), study_limits(results, ASSAY_LEFT_OUT)
    return model_opening(results, outcome, f"Prognostic study: {outcome.title}", summary, facts, limits)


def sections(results: Results, settings: PrognosticSettings) -> list[Section]:
    weights = results.table("panels")[["method", "feature", "weight"]].set_axis(["Assay", "Feature", "Weight"], axis=1)
    largest = Table(weights, "Each assay's largest ridge weights, for one standard deviation.", collapsed=True)
    return [
        Section("The risk score", [cohort_figure(results), *group_blocks(results), largest]),
        Section("What each model adds", [*_models(results, settings), *gain_blocks(results, settings.target)]),
        Section("Chances of survival", chance_blocks(results)),
    ]


def _models(results: Results, settings: PrognosticSettings) -> list[Block]:
    rows = [
        (protocol, model, found.n["c_index"], cell(found, "c_index"))
        for protocol in PROTOCOLS
        for model in (*_parts(results, settings), ASSAYS, COMBINED)
        if "c_index" in (found := results.overall(protocol, model)).index
    ]
    text = (
        "Each model is evaluated on the patients who have its assay, so two rows compare only through their gain. "
        f'"{ASSAYS}" is the stack of all assays, and "{COMBINED}" adds the covariates. A nested interval has twice the '
        "usual variance, since the folds train each other."
    )
    table = Table(pd.DataFrame(rows, columns=["Protocol", "Model", "n", "C-index"]), "Estimates, with 95% intervals.")
    return [Paragraph(paragraph(*results.messages("risk_model", "candidate_genes"), text)), table]


def methods(results: Results, settings: PrognosticSettings) -> str:
    assays = [it for it in _parts(results, settings) if it != CLINICAL]
    return paragraph(
        f"The endpoint was {settings.target.title}, and each patient counted once. Abundances were standardised within "
        "cohorts, and skewed features were replaced by normal scores of their ranks.",
        f"For {series(assays)}, ridge regression was fitted to the log-rank scores, "
        "with its penalty chosen in inner folds. A Cox model with positive weights stacked the held-out scores, and a "
        "missing assay's score was estimated from the others.",
        f"The combined model was a Cox model of that stack and of {series(settings.covariates)}, where recorded."
        * (CLINICAL in _parts(results, settings)),
        "Nested estimates repeat all of this without the patients that they score.",
        *results.messages("risk_model", "repeated_folds"),
        samples_used(results),
        f"{BATCHES} C-indices and their paired differences have 95% intervals from the infinitesimal jackknife. The "
        "variance of nested estimates was doubled.",
    )
