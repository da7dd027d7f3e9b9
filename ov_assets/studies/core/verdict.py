"""Whether a study found anything, and the sentences with which its report says so."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.metrics import Estimate, Z
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting.estimates import with_interval

NOTHING_FOUND = "nothing_found"
NESTED_CHECKS = {NOTHING_FOUND: "The nested estimate is clearly above chance."}
REPEATED = "repeated_folds"
RANDOM_SHARE = "random_panels_as_good"
"""A metric: the share of random panels, of the model's size, that do as well as its own."""
SIGNIFICANT = 0.05
_BORDERLINE = 1.2816
"""Standard errors above chance, from which an 80% interval excludes it."""


def beats_chance(estimate: pd.Series | None, outcome: Outcome) -> bool:
    return estimate is not None and bool(estimate.ci_low > outcome.chance)


def errors_above_chance(estimate: Estimate | pd.Series, outcome: Outcome) -> float:
    """By how many standard errors, as the lower half of its interval gives them."""
    return float(Z * (estimate.value - outcome.chance) / max(estimate.value - estimate.ci_low, 1e-12))


def against_chance(results: Results, outcome: Outcome) -> list[Finding]:
    """The warning that nothing was found, unless the nested interval lies above chance."""
    if beats_chance(nested := results.estimate(outcome.metric, "nested"), outcome):
        return []
    message = f"The nested {METRICS[outcome.metric]} is {with_interval(nested, 2)}, which does not exclude chance."
    if nested is None:
        message = f"Cross-validation gives no {METRICS[outcome.metric]}, so nothing was tested."
    return [Finding(NOTHING_FOUND, "warning", message)]


def against_splits(estimates: list[Estimate], typical: Estimate, outcome: Outcome) -> list[Finding]:
    """The same warning where the typical split's interval lies above chance, but another seed's might well not."""
    leads = pd.Series([errors_above_chance(it, outcome) for it in estimates])
    if not typical.ci_low > outcome.chance or leads.min() > Z or not leads.mean() - 2 * leads.sem() <= Z:
        return []
    message = f"The interval includes chance in {(leads <= Z).sum()} of {len(leads)} splits into folds."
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


def is_borderline(results: Results, outcome: Outcome) -> bool:
    nested = results.estimate(outcome.metric, "nested")
    return not is_found(results) and nested is not None and errors_above_chance(nested, outcome) > _BORDERLINE


def is_refuted(results: Results, outcome: Outcome) -> bool:
    """Whether no estimate speaks for the model: neither the nested one, nor an external one beyond random panels'."""
    share = results.estimate(RANDOM_SHARE, "external")
    holds = beats_chance(results.estimate(outcome.metric, "external"), outcome)
    holds &= share is None or bool(share.value <= SIGNIFICANT)
    return not (is_found(results) or is_borderline(results, outcome) or holds)


def advice_if_unproven(results: Results, outcome: Outcome, what: str) -> str:
    """For a model that was not found. ``what`` is shown below, such as "panel"."""
    if is_refuted(results, outcome):
        return f"The report shows a {what} only because the procedure returns one on any data. Do not use it."
    return f"The {what} is a candidate, to be tested on more patients before any use."


def leading_protocol(results: Results, outcome: Outcome) -> str:
    return "nested" if results.estimate(outcome.metric, "external") is None else "external"


def verdict(results: Results, outcome: Outcome, subject: str, promising: float | None = None, besides: str = "") -> str:
    """The report's first sentences, on whether the ``subject`` does its task, such as "A panel of 3 genes".

    Args:
        promising: For studies of very few samples: a nested estimate from which validation alone may decide, though
            its own interval includes chance.
        besides: A sentence on what else the study found, for when the model fails.
    """
    nested, external = (results.estimate(outcome.metric, protocol) for protocol in ("nested", "external"))
    (verb, task), metric = outcome.task, METRICS[outcome.metric]
    rows = results.table("performance", model="final", protocol="external", metric=outcome.metric)
    cohorts = listed(rows.cohort[rows.cohort != "pooled"])
    is_promising = promising is not None and nested is not None and nested.value >= promising
    if not is_found(results) and not is_promising:
        sentences = [_unproven(results, outcome, bool(besides)), _outside(results, outcome, cohorts), besides]
    elif external is None and not is_found(results):
        sentences = [
            f"The samples are too few to show that the model {verb}s {task} better than chance, though the nested "
            f"{metric} is {with_interval(nested)}."
        ]
    elif external is None:
        sentences = [f"{subject} {verb}s {task} with a nested {metric} of {with_interval(nested)}."]
    elif pd.isna(external.ci_low):
        sentences = [
            f"{subject} has a nested {metric} of {with_interval(nested)}. Too few patients of {cohorts} could be "
            "compared to confirm or refute it."
        ]
    elif beats_chance(external, outcome):
        sentences = [f"{subject} {verb}s {task} with an external {metric} of {with_interval(external)} on {cohorts}."]
    else:
        sentences = [
            f"{subject} was not confirmed: its external {metric} on {cohorts} is {with_interval(external)}, against a "
            f"nested {metric} of {with_interval(nested)} in training."
        ]
    lost = {it.cohort for it in results.findings if it.kind == "not_validated" and it.cohort} - set(rows.cohort)
    sentences += [f"Validation on {listed(sorted(lost))} was not possible; the findings say why."] * bool(lost)
    return " ".join(filter(None, sentences))


def _unproven(results: Results, outcome: Outcome, has_other_findings: bool) -> str:
    """On a nested estimate that does not exclude chance."""
    (verb, task), metric = outcome.task, METRICS[outcome.metric]
    if (nested := results.estimate(outcome.metric, "nested")) is None or pd.isna(nested.ci_low):
        return f"There is no verdict: cross-validation compared too few patients for the {metric} to have an interval."
    estimate = f"The nested {metric} is {with_interval(nested)}."
    if beats_chance(nested, outcome):
        estimate = f"{estimate} {results.messages(NOTHING_FOUND)[0]}"
    if is_borderline(results, outcome):
        return (
            f"Borderline: the model may {verb} {task} better than chance, but the training cohorts do not show it "
            f"clearly. {estimate}"
        )
    if not is_refuted(results, outcome):
        lead = "The nested and external results disagree"
    else:
        lead = "No model was found" if has_other_findings else "Nothing was found"
    return f"{lead}: the model does not {verb} {task} clearly better than chance in the training cohorts. {estimate}"


def _outside(results: Results, outcome: Outcome, cohorts: str) -> str:
    """On the external estimate of an unproven model. Genes move together, so random ones often leave chance too."""
    if (external := results.estimate(outcome.metric, "external")) is None:
        return ""
    estimate = f"On {cohorts} it is {with_interval(external)}"
    if not beats_chance(external, outcome):
        return f"{estimate}, which is not clearly above chance either."
    if (share := results.estimate(RANDOM_SHARE, "external")) is None:
        return f"{estimate}, but a chance model can land far from chance, and no random ones were tried."
    if share.value <= SIGNIFICANT:
        return f"{estimate}, which is more than chance: {share.value:.1%} of random signatures do as well there."
    return f"{estimate}, but {share.value:.0%} of random signatures do as well there."
