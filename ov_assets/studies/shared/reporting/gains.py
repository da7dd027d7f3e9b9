"""What a report says of several models on the same patients, from the table ``gains``."""

import pandas as pd

from ov_assets.reports.page import Block, Figure
from ov_assets.studies.core.gains import CLINICAL, COMBINED, overall_gains, without
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.core.verdict import beats_chance
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting.estimates import interval, with_interval
from ov_assets.studies.shared.reporting.sentences import paragraph, series


def titled(models: list[str]) -> str:
    return series("the covariates" if name == CLINICAL else name for name in models)


def which_matters(results: Results, outcome: Outcome, parts: list[str]) -> str:
    """Which models beat chance alone, and which the combined one clearly cannot do without."""
    gains = overall_gains(results, "nested")
    alone = {name: it for name in parts if (it := results.estimate(outcome.metric, "nested", name)) is not None}
    if len(alone) < 2:
        return ""
    if not (good := sorted((it for it in alone if beats_chance(alone[it], outcome)), key=lambda it: -alone[it].value)):
        if len(parts) == 2:
            return f"Taken alone, neither {titled(parts[:1])} nor {titled(parts[1:])} clearly beats chance."
        return f"Taken alone, none of its parts ({titled(parts)}) clearly beats chance."
    # Of two models, the stack without one is the other.
    rest = {name: without(name) if len(parts) > 2 else parts[parts.index(name) - 1] for name in parts}
    losses = {name: gains.loc[COMBINED, other] for name, other in rest.items() if (COMBINED, other) in gains.index}
    needed = [
        f"Leaving out {titled([name])} makes the combined model worse: its {METRICS[outcome.metric]} falls by "
        f"{it.value:.3f} (95% CI {interval(it)})."
        for name, it in losses.items()
        if it.ci_low > 0
    ]
    return paragraph(
        f"Alone, {titled(good[:1])} {'do' if good[0] == CLINICAL else 'does'} best, at {with_interval(alone[good[0]])}"
        + f"; {titled(good[1:])} also beat{'s' * (len(good) == 2 and good[1] != CLINICAL)} chance" * (len(good) > 1)
        + ".",
        *needed or ["Leaving out any one part does not clearly make the combined model worse."],
    )


def gain_blocks(results: Results, outcome: Outcome) -> list[Block]:
    from ov_assets.reports.figures import interval_plot

    if (rows := pd.concat(overall_gains(results, it) for it in ("external", "nested")).reset_index()).empty:
        return []
    labels = [f"{it.model} vs {it.baseline} (n = {it.n:,})" for it in rows.itertuples()]
    label = f"Gain in {METRICS[outcome.metric]}"
    caption = (
        "Each model against another on the samples that both score, with paired 95% intervals. "
        '"Without" is the combined model, fitted again without that part.'
    )
    return [Figure("gains", interval_plot(rows.assign(label=labels, kind=rows.protocol), label, 0), caption)]
