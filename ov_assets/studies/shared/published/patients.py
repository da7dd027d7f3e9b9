"""Patients' pages under a published model."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.reports.page import Fact
from ov_assets.reports.patient_page import PatientPage
from ov_assets.studies.shared.published.catalogue import PublishedModel
from ov_assets.studies.shared.published.reference import features_of, reference_samples, scaling_cohort
from ov_assets.studies.shared.published.rules import SUBTYPES, Profiles
from ov_assets.studies.shared.published.scoring import Scored, score, score_cohort
from ov_assets.studies.shared.reporting.patient_pages import ModelCard, Peers, patient_page
from ov_assets.studies.shared.scoring.explanation import Explanation, signed
from ov_assets.studies.shared.scoring.statistics import Statistics

_MOST_TILES = 14
_NOT_VALIDATED = "The project has not validated it on its own patients."
_MEANINGS = {
    "margin": "The margin is the lead of her subtype over the second. A small one can change with the reference.",
    "votes": "The votes are the subtypers that agree. A call with fewer than three is less sure.",
}
_NO_INTERVAL = "The model gives no interval."
_NO_REFERENCE = "With --cohort, this page would show her among that cohort's patients, and which genes set her apart."


def published_pages(model: PublishedModel, scored: Scored, cohort: Cohort | None, as_cohort: bool) -> list[PatientPage]:
    """For what `score_new_samples` gave. A model of several outputs leads with her most unusual one."""
    assert scored.profiles
    peers, reference = _reference(model, scored.profiles, cohort, as_cohort)
    genes, whom = model.weights.dropna(how="all"), f"patients of {cohort.name}" if cohort else "samples of this file"
    values = scored.profiles.of(genes)
    z_scores = Statistics.of(reference.reindex(columns=genes.index)).scaled(values).values
    others, table, pages = peers.reindex(columns=scored.numbers.columns).astype(float), scored.table(), []
    for at, (_, numbers) in enumerate(scored.numbers.iterrows()):
        shares = ((others < numbers).sum() / others.count()).where(numbers.notna())
        order = (shares[numbers.notna()] - 0.5).abs().fillna(0).sort_values(ascending=False, kind="stable").index
        lead = str(next(iter(numbers.index if "score" in scored.main else order), ""))
        row = table.iloc[at].reindex(["sample_id", "call", "note"])
        result = pd.Series({**row, "score": numbers.get(lead, np.nan)})
        target = next((it for it in (result.call, lead, *order) if it in genes.columns), genes.columns[0])
        explanation = Explanation(
            result,
            effects=_pulls(model, z_scores.iloc[at].dropna(), target),
            facts=[
                Fact(name, signed(numbers[name]), f"above {shares[name]:.0%}" if pd.notna(shares[name]) else "")
                for name in order.drop(lead, errors="ignore")[:_MOST_TILES]
            ],
            uncertainty=[_MEANINGS.get(lead, _NO_INTERVAL), _NO_REFERENCE * reference.empty],
            quality=[f"It has values for {values.iloc[at].count():,} of the model's {len(genes):,} genes."],
            score_name=lead if lead in (*_MEANINGS, "score") else f"{lead} score",
            moved="score" if len(genes.columns) == 1 else f"{target} score",
            about_effects="An effect is a gene's z-score times its relative weight.",
        )
        rows = peers.reindex(columns=[lead, "call"]).set_axis(["score", "call"], axis=1).astype({"score": float})
        shown = Peers.by_call(whom, rows if "call" in peers else rows.assign(call=""))
        about = [model.description, _NOT_VALIDATED]
        pages.append(patient_page(explanation, ModelCard(f"{model.name}, a published model", about, {"": shown})))
    return pages


def _reference(
    model: PublishedModel, profiles: Profiles, cohort: Cohort | None, as_cohort: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outputs and the genes of the samples that a patient is shown among, if there are any."""
    if cohort and not profiles.is_reference.any():  # The model itself needs no reference.
        chosen = reference_samples(model, cohort := scaling_cohort(model, cohort))
        return score_cohort(model, cohort).outputs[chosen], features_of(model).renamed(cohort.expression[chosen])
    chosen = profiles.is_reference | as_cohort
    return score(model, profiles).outputs[chosen], profiles.values[chosen]


def _pulls(model: PublishedModel, z_scores: pd.Series, output: str) -> pd.DataFrame:
    """Most such models rank genes, so these are no parts of a score. A subtype is set against the others."""
    parts = []
    for part in model.parts:
        weights = part.weights.fillna(0)
        rivals = weights.drop(columns=output).mean(axis=1) if output in SUBTYPES else 0
        own = weights[output] - rivals
        parts.append(own[own != 0] / own[own != 0].abs().mean())
    pulls = (pd.concat(parts, axis=1).fillna(0).mean(axis=1) * z_scores).dropna()
    return pd.DataFrame({"value": [f"{signed(it, 1, '+')} SD" for it in z_scores[pulls.index]], "effect": pulls})
