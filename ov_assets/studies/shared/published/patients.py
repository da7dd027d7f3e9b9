"""Patients' pages under a published model."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.reports.page import Fact
from ov_assets.reports.patient_page import PatientPage
from ov_assets.studies.shared.published.catalogue import PublishedModel
from ov_assets.studies.shared.published.rules import CALL, SUBTYPES
from ov_assets.studies.shared.published.scoring import Scored, score
from ov_assets.studies.shared.reporting.patient_pages import ModelCard, Peers, patient_page
from ov_assets.studies.shared.scoring.explanation import Explanation, signed
from ov_assets.studies.shared.scoring.statistics import Statistics

_MOST_TILES = 14
_NOT_VALIDATED = "The project has not validated it on its own patients."
_MARGIN = (
    "A margin is the lead of a subtype's score over the second. A call with a small one can change with the reference."
)
_VOTES = "The votes are the subtypers that agree. A call with fewer than three is less sure."
_NO_INTERVAL = "The model gives no interval."
_NO_REFERENCE = "With --cohort, this page would show her among that cohort's patients, and which genes set her apart."


def published_pages(model: PublishedModel, scored: Scored, cohort: Cohort | None) -> list[PatientPage]:
    """For what `score_new_samples` gave.

    A page leads with the score of her subtype, or else with her most unusual output. The vote has no scores, so its
    page has those of a subtyper that agrees with it.
    """
    profiles = scored.profiles
    assert profiles
    genes, whom = model.weights.dropna(how="all"), f"patients of {cohort.name}" if cohort else "samples of this file"
    values, is_peer = profiles.of(genes), profiles.is_reference
    z_scores, parts = (
        Statistics.of(values[is_peer]).scaled(values).values,
        [score(it, profiles, scored.unfit) for it in model.parts],
    )
    pages, about = [], [model.description, _NOT_VALIDATED]
    for at, row in enumerate(scored.table().reindex(columns=["sample_id", "call", "note", "votes"]).itertuples()):
        voters = {it.name: it.outputs.iloc[at] for it in parts if it.outputs.iloc[at].get(CALL) in SUBTYPES}
        # The last subtyper has the most genes, and the steadiest calls.
        part = max(parts[::-1], key=lambda it: (it.name in voters, it.outputs.iloc[at].get(CALL) == row.call))
        numbers, peers, call = part.numbers.iloc[at], part.numbers[is_peer], part.outputs.iloc[at].get(CALL)
        shares = ((peers < numbers).sum() / peers.count()).where(numbers.notna())
        order = (shares[numbers.notna()] - 0.5).abs().fillna(0).sort_values(ascending=False, kind="stable").index
        lead = str(next((it for it in (call, "score", model.name, *order) if it in numbers.index), ""))
        target = next((it for it in (lead, *order) if it in genes.columns), genes.columns[0])
        tiles = [
            Fact(
                name.replace("_", " "),
                signed(numbers[name]),
                f"above {shares[name]:.0%}" if pd.notna(shares[name]) else "",
            )
            for name in order.drop(lead, errors="ignore")[:_MOST_TILES]
        ]
        name = lead if lead == "score" else f"{lead} score".replace("_", " ")
        if not model.rule:
            tiles = [Fact(name, it[CALL], f"margin {it.margin:.2f}") for name, it in voters.items()]
            tiles, name = [Fact("Votes", f"{row.votes} of {len(voters)}"), *tiles], f"{part.name} {name}"
        has_result = model.rule or pd.notna(row.call)
        explanation = Explanation(
            pd.Series({**row._asdict(), "score": numbers.get(lead, np.nan) if has_result else np.nan}),
            effects=_effects(model, z_scores.iloc[at].dropna(), target),
            facts=tiles,
            uncertainty=[_VOTES * (not model.rule), _MARGIN if voters else _NO_INTERVAL, _NO_REFERENCE * peers.empty],
            quality=[f"It has values for {values.iloc[at].count():,} of the model's {len(genes):,} genes."],
            score_name=name,
            moved="score" if len(genes.columns) == 1 else f"{target} score",
            about_effects="An effect is a gene's z-score times its relative weight.",
        )
        rows = part.outputs[is_peer].reindex(columns=[lead, CALL]).set_axis(["score", "call"], axis=1)
        shown = Peers.by_call(whom, rows if CALL in part.outputs else rows.assign(call=""))
        pages.append(patient_page(explanation, ModelCard(f"{model.name}, a published model", about, {"": shown})))
    return pages


def _effects(model: PublishedModel, z_scores: pd.Series, output: str) -> pd.DataFrame:
    """Most such models rank genes, so these are no parts of a score. A subtype is set against the others."""
    parts = []
    for part in model.parts:
        weights = part.weights.fillna(0)
        rivals = weights.drop(columns=output).mean(axis=1) if output in SUBTYPES else 0
        own = weights[output] - rivals
        parts.append(own[own != 0] / own[own != 0].abs().mean())
    effects = (pd.concat(parts, axis=1).fillna(0).mean(axis=1) * z_scores).dropna()
    return pd.DataFrame({"value": [f"{signed(it, 1, '+')} SD" for it in z_scores[effects.index]], "effect": effects})
