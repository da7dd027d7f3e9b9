"""The opening of a report on a model, in plain words: what was found, how far to trust it, and what to do next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.reports.page import Fact
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.core.verdict import advice_if_unproven, beats_chance, is_found, is_refuted, leading_protocol
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.flags import UNCLEAR

VALIDATE = "Test it on an independent cohort: name one under `validate` in ov.toml."
_FEW_SAMPLES = 20
_SOUND_CALLS = 0.85
_SMALL_LEAD = 65
_PAIRS = {"auc": "two samples of different classes", "c_index": "two patients with different survival"}
_LONG_LIST = re.compile(r"(: (?:[^\s,]+, ){4}[^\s,]+)(?:, [^\s,]+){5,}(?: and [\d,]+ more| and \S+)?\.$")
_PLACES = {"external": "In validation", "nested": "In cross-validation"}


class Opening(NamedTuple):
    """The top of a report. The page explains the terms that it uses.

    Attributes:
        summary: What was found, a paragraph an item.
        trust: How far to trust it.
        advice: What to do next.
    """

    subtitle: str
    summary: Sequence[str]
    facts: Sequence[Fact] = ()
    trust: str = ""
    advice: str = ""


def model_opening(
    results: Results,
    outcome: Outcome,
    subtitle: str,
    summary: Sequence[str],
    facts: Sequence[Fact],
    limits: Sequence[str] = (),
    what: str = "model",
    promising: float | None = None,
) -> Opening:
    """With the trust and the advice that the estimates allow.

    Args:
        summary: It opens with the `verdict`, which was given the same ``promising``.
        limits: The kind's own sentences on how far to trust it.
        what: What the report shows below, such as "panel".
    """
    limits = list(map(shortened, limits))
    nested, external = (results.estimate(outcome.metric, protocol) for protocol in ("nested", "external"))
    is_promising = promising is not None and nested is not None and nested.value >= promising
    protocol = leading_protocol(results, outcome)
    if not (is_found(results) or (is_promising and external is not None)):
        trust = "It is unproven: chance could still explain it."
        advice = advice_if_unproven(results, outcome, what)
        if is_promising:
            advice = VALIDATE
        elif is_refuted(results, outcome):
            trust = (
                f"Do not trust the {what}: nothing shows that it beats guessing. A weak effect could still be missed."
            )
            advice += " Try more patients, or other measurements."
        return Opening(subtitle, summary, facts, paragraph(trust, *_few(results, protocol), *limits), advice)
    if external is None:
        trust, advice = "It is provisional. No independent cohort has tested it; expect less on one.", VALIDATE
    elif beats_chance(external, outcome):
        trust = f"It beat chance in {number_of(external.n, 'sample')} that had no part in building it."
        advice = "Keep this version with `freeze` in ov.toml, and test it on new patients. It is for research only."
    else:
        trust = f"It is unconfirmed: it did not clearly beat chance in {number_of(external.n, 'independent sample')}."
        advice = "Do not use it on other patients. Validate on a larger cohort, or one more like the training cohorts."
        return Opening(subtitle, summary, facts, paragraph(trust, *_few(results, protocol), *limits), advice)
    # A validation cohort of one class gives no estimate, and can still be called wrongly.
    weak = next(filter(None, (weak_calls(results, "final", it, _PLACES[it]) for it in ("external", protocol))), "")
    return Opening(
        subtitle,
        [*summary, _in_pairs(results, outcome, what)],
        facts,
        paragraph(trust, weak, *_few(results, protocol), *limits),
        paragraph("Go by its scores rather than by its calls." * bool(weak), advice),
    )


def shortened(finding: str) -> str:
    """With a long list at its end cut short, such as the genes that a cohort lacks. The findings have it whole."""
    return _LONG_LIST.sub(r"\1 and others.", finding)


def weak_calls(results: Results, model: str, protocol: str, place: str) -> str:
    """On each class that was called badly. An AUC of 1 can hide that every control is called a case."""
    called = _labelled(results, model, protocol).dropna(subset="call")
    right = (called.call == called.truth).groupby([called.cohort, called.truth]).agg(["mean", "sum", "size"])
    unclear = (called.call == UNCLEAR).groupby([called.cohort, called.truth]).sum()
    weak = right[right["mean"] < _SOUND_CALLS].sort_values("mean", kind="stable")
    is_worst = ~weak.index.get_level_values(1).duplicated()
    clauses = [
        f"{int(row['size'] - row['sum'] - unclear[cohort, truth]) or 'none'} of the "
        f"{number_of(int(row['size']), f'{truth} sample')} of {cohort}"
        + f", and left {unclear[cohort, truth]:,} unclear"
        * bool(unclear[cohort, truth])
        for (cohort, truth), row in weak[is_worst].iterrows()
    ]
    others = listed(f"the {truth} samples of {cohort}" for cohort, truth in weak.index[~is_worst])
    return paragraph(
        *(f"Warning: its calls can mislead. {place}, it gave a wrong call to {it}." for it in clauses[:1]),
        *(f"It gave a wrong call to {it}." for it in clauses[1:]),
        f"It also often missed {others}." * (not is_worst.all()),
    )


def _labelled(results: Results, model: str, protocol: str) -> pd.DataFrame:
    rows = results.table("predictions", model=model, protocol=protocol)
    return rows.reindex(columns=["cohort", "score", "call", "truth"]).dropna(subset=["score", "truth"])


def _few(results: Results, protocol: str) -> list[str]:
    counts = _labelled(results, "final", protocol).truth.value_counts().sort_values(kind="stable")
    few = counts[counts < _FEW_SAMPLES].head(1)
    return [f"The estimate rests on only {number_of(count, f'{name} sample')}." for name, count in few.items()]


def _in_pairs(results: Results, outcome: Outcome, what: str) -> str:
    if outcome.metric not in _PAIRS or (estimate := results.headline(outcome.metric)) is None:
        return ""
    right = min(round(100 * estimate.value), 100 if estimate.value == 1 else 99)
    return (
        f"In plain words: given {_PAIRS[outcome.metric]}, the {what} puts them in the right order {right} times in "
        f"100, where guessing gets 50.{' That is a small lead.' * (right < _SMALL_LEAD)}"
    )
