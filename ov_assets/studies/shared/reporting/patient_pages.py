"""Patients' pages, for every kind of model: from each sample's `Explanation`, and what is known of the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import proportion
from ov_assets.reports.page import Fact
from ov_assets.reports.patient_page import Mover, PatientPage, Placing
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.explanation import Explanation, is_called, signed

_MOVERS = 10
_FEWEST_NEAR, _SHARE_NEAR = 20, 0.25
_LEAST_EFFECT = 5e-4
_PARTIAL = (
    "She lacks some of the model's inputs, so the whole model's validation, below, may overstate her result's accuracy."
)


@dataclass(frozen=True)
class Peers:
    """Patients among whom a new one is shown, and who they are, as in ``patients of archive``.

    Attributes:
        rows: Their ``score``, and the ``group`` that colours them.
        grouped_by: What the groups are, such as ``call``.
    """

    whom: str
    rows: pd.DataFrame
    grouped_by: str = "call"

    @classmethod
    def by_call(cls, whom: str, scored: pd.DataFrame) -> "Peers":
        return cls(whom, scored.assign(group=scored.call))


@dataclass(frozen=True)
class ModelCard:
    """What a patient's page says of the model.

    Attributes:
        name: With its version.
        about: Sentences on what it learned from, and how it was validated.
        peers: By an explanation's ``reference``.
        held_out: ``score``, ``call`` and ``truth`` of samples that it had not seen, if it predicts classes.
        warning: What no reader may miss, such as that it has not been shown to work.
        alone: For each of several inputs, a sentence on how well it does by itself.
    """

    name: str
    about: Sequence[str]
    peers: Mapping[str, Peers] = field(default_factory=dict)
    held_out: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["score", "call", "truth"]))
    warning: str = ""
    alone: Mapping[str, str] = field(default_factory=dict)


def patient_page(explanation: Explanation, card: ModelCard) -> PatientPage:
    result, subtitle = explanation.result, f"{card.name} · {date.today().isoformat()}"
    note = result.note if isinstance(result.note, str) else ""
    is_partial = not all(explanation.inputs.values())
    alone = [card.alone.get(name, "") for name, has in explanation.inputs.items() if has]
    record = [_PARTIAL, *alone] if is_partial else [_record(result, card.held_out)]
    paragraphs = {
        "Uncertainty": paragraph(*record, *explanation.uncertainty),
        "The sample's quality": paragraph(*explanation.quality, "It has no flag or note." * (not note)),
        "The model": paragraph(*card.about),
    }
    if pd.isna(result.score):
        return PatientPage(
            result.sample_id, subtitle, ["This sample has no result.", note], [], None, "", [], "", paragraphs
        )
    placing, rank = _placing(explanation, card.peers.get(explanation.reference))
    name, number = explanation.score_name, signed(result.score)
    verdict = f"{result.call} {explanation.called}".strip()
    call = f"The call is {verdict}." * is_called(result)
    summary = [paragraph(call, rank or f"Her {name}: {number}."), paragraph(card.warning, note)]
    facts = [Fact("Call", verdict)] if is_called(result) else []
    facts += [Fact(_capital(name), number), *explanation.facts]
    return PatientPage(result.sample_id, subtitle, summary, facts, placing, *_movers(explanation), paragraphs)


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]


def _placing(explanation: Explanation, peers: Peers | None) -> tuple[Placing | None, str]:
    if peers is None or (rows := peers.rows.dropna(subset="score")).empty:
        return None, ""
    name, score = explanation.placed or (explanation.score_name, explanation.result.score)
    rows = rows.assign(group="") if explanation.placed else rows  # Their calls are not of the same kind as hers.
    by_group = rows.score.groupby(rows.group.astype("str").fillna("no call"))
    groups = {str(it): by_group.get_group(it).to_numpy(float) for it in by_group.median().sort_values().index}
    whom = f"the {len(rows):,} {peers.whom}"
    caption = f"{_capital(whom)}{f', by {peers.grouped_by}' * any(groups)}."
    rank = f"By her {name}, she lies above {(rows.score < score - 1e-9).mean():.0%} of {whom}."
    return Placing(score, groups, _capital(name), caption), rank


def _movers(explanation: Explanation) -> tuple[str, list[Mover], str]:
    effects = explanation.effects
    sizes = effects.effect.astype(float).abs().reset_index(drop=True)
    top = effects.iloc[sizes[sizes >= _LEAST_EFFECT].nlargest(_MOVERS).index]
    movers = [
        Mover(str(it.Index), it.value, signed(it.effect, 3, "+"), it.effect / sizes.max()) for it in top.itertuples()
    ]
    return (
        explanation.moved,
        movers,
        (
            f"The {len(top)} largest effects, of {len(effects):,}. {explanation.about_effects} "
            "It describes the model, and not a cause."
        ),
    )


def _record(result: pd.Series, held_out: pd.DataFrame) -> str:
    """How often such a call was right, at such a score."""
    alike = held_out[held_out.call == result.call].dropna(subset=["score", "truth"])
    if alike.empty or pd.isna(result.score) or result.call not in set(held_out.truth):
        return ""
    near = alike.iloc[np.argsort((alike.score - result.score).abs().to_numpy(), kind="stable")]
    near = near.head(max(_FEWEST_NEAR, round(_SHARE_NEAR * len(alike))))
    right = proportion((near.call == near.truth).to_numpy(), np.ones(len(near)))
    return (
        f"Of the {len(near):,} held-out samples with this call and the nearest scores ({signed(near.score.min())} to "
        f"{signed(near.score.max())}), {right.value:.0%} were truly {result.call} (95% CI {right.ci_low:.0%} to "
        f"{right.ci_high:.0%}). That share depends on how common each class was in the study."
    )
