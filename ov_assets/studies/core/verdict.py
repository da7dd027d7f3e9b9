"""Whether a study found anything, and the sentences with which its report says so."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting.estimates import with_interval

NOTHING_FOUND = "nothing_found"
NESTED_CHECKS = {NOTHING_FOUND: "The nested estimate is clearly above chance."}
SIGNIFICANT = 0.05
_FEW_SAMPLES = 20


def beats_chance(estimate: pd.Series | None, outcome: Outcome) -> bool:
    return estimate is not None and bool(estimate.ci_low > outcome.chance)


def against_chance(results: Results, outcome: Outcome) -> list[Finding]:
    """The warning that nothing was found, unless the nested interval lies above chance."""
    if beats_chance(nested := results.estimate(outcome.metric, "nested"), outcome):
        return []
    message = f"The nested {METRICS[outcome.metric]} is {with_interval(nested, 2)}, which does not exclude chance."
    return [Finding(NOTHING_FOUND, "warning", message)]


def against_shuffles(matches: int, shuffles: int, p_value: float, can_go_on: bool) -> list[Finding]:
    """The same warning from a permutation test, unless the p-value of all possible shuffles is surely `SIGNIFICANT`.

    That takes its exact one-sided 95% bound, from the ``matches`` that did as well as the true outcomes.
    """
    from scipy.special import bdtr

    if bdtr(matches, shuffles, SIGNIFICANT) <= 0.05:
        return []
    message = f"{matches} of {shuffles} shuffles of the labels reached the nested accuracy"
    if p_value > SIGNIFICANT:
        message += ": nothing was found."
    else:
        message += f", which leaves it open whether p is below {SIGNIFICANT}."
        message += " More permutations may settle it." * can_go_on
    return [Finding(NOTHING_FOUND, "warning", message)]


def is_found(results: Results) -> bool:
    return not results.messages(NOTHING_FOUND)


def leading_protocol(results: Results, outcome: Outcome) -> str:
    return "nested" if results.estimate(outcome.metric, "external") is None else "external"


def verdict(results: Results, outcome: Outcome, subject: str, promising: float | None = None) -> str:
    """The report's first sentences, on whether the ``subject`` does its task, such as "A panel of 3 genes".

    Args:
        promising: For studies of very few samples: a nested estimate from which validation alone may decide, though
            its own interval includes chance.
    """
    nested, external = (results.estimate(outcome.metric, protocol) for protocol in ("nested", "external"))
    (verb, task), metric = outcome.task, METRICS[outcome.metric]
    cohorts = listed(results.table("predictions", protocol="external").cohort.unique())
    is_promising = promising is not None and nested is not None and nested.value >= promising
    if not is_found(results) and not is_promising:
        outside = f" On {cohorts} it is {with_interval(external)}, but a chance model can land far from chance."
        return (
            f"Nothing was found: the model does not {verb} {task} clearly better than chance in the training cohorts. "
            f"The nested {metric} is {with_interval(nested)}.{outside * (external is not None)}"
        )
    if external is None and not is_found(results):
        return (
            f"The samples are too few to show that the model {verb}s {task} better than chance, though the nested "
            f"{metric} is {with_interval(nested)}."
        )
    if external is None:
        return f"{subject} {verb}s {task} with a nested {metric} of {with_interval(nested)}."
    if beats_chance(external, outcome):
        return f"{subject} {verb}s {task} with an external {metric} of {with_interval(external)} on {cohorts}."
    return (
        f"{subject} was not confirmed: its external {metric} on {cohorts} is {with_interval(external)}, against a "
        f"nested {metric} of {with_interval(nested)} in training."
    )


def common_limits(results: Results, outcome: Outcome) -> list[str]:
    """Sentences on what the leading estimate lacks: an independent cohort, or enough samples of a class."""
    protocol = leading_protocol(results, outcome)
    sentences = ["No independent cohort has tested it; expect less on one."] * (protocol == "nested")
    counts = results.table("predictions", model="final", protocol=protocol).dropna(subset="score").truth.value_counts()
    if len(counts) and counts.min() < _FEW_SAMPLES:
        sentences.append(f"The estimate rests on {counts.min()} {counts.idxmin()} samples.")
    return sentences
