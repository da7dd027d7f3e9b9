"""The report's opening: the panel, the honest estimate beside the paper's, and what became of the patients."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.reports.page import Fact
from ov_assets.studies.core import Opening
from ov_assets.studies.core.verdict import SIGNIFICANT, is_found
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.response.survival_steps import EXTREMES
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import headline_facts, interval, with_interval
from ov_assets.studies.shared.survival.section import headline_ratios, p_text, ratio_text, within

_EVENTS = {"rfs": "recurrence or death", "pfs": "progression or death", "os": "death"}


def opening(results: Results, settings: ResponseSettings) -> Opening:
    subtitle = f"Response study: {results.table('response_groups').drug.iloc[0]}"
    ratios = [
        Fact(f"HR, {_EVENTS[it.endpoint]}", f"{it.hr:.2f}", f"{interval(it, 2)}, high vs low")
        for it in _high_against_low(results).itertuples()
    ]
    accuracies = headline_facts(results, "accuracy", {"Ridge baseline": "ridge"}, digits=2)
    return Opening(subtitle, [_lines(results, settings), _patients(results)], accuracies + ratios)


def _lines(results: Results, settings: ResponseSettings) -> str:
    nested, published = results.overall("nested"), results.overall("as_published").value["accuracy"]
    accuracy, drug, size = nested.loc["accuracy"], results.table("response_groups").drug.iloc[0], len(results.panel)
    p_value, shuffles = nested.value["permutation_p"], nested.n["permutation_p"]
    floor = f", the least that {shuffles:,} shuffles allow" if p_value <= 1 / (shuffles + 1) else ""
    estimate = (
        f"{with_interval(accuracy, 2)} in {accuracy.n} cell lines, where shuffled labels give "
        f"{nested.value['permutation_accuracy']:.2f} ({p_text(p_value)}{floor})"
    )
    if is_found(results):
        panel = f"{'The given' if settings.panel else 'A'} panel of {size} gene{'s' * (size > 1)}"
        ridge = results.overall("nested", "ridge").value["accuracy"]
        first = (
            f"{panel} ({listed(results.panel, 3)}) predicts response to {drug} with a nested accuracy of {estimate}."
        )
        verdict = "does as well or better" if ridge >= accuracy.value else "gives less"
        second = f"Ridge regression {verdict} ({ridge:.2f}), and the paper's optimistic protocol gives {published:.2f}."
    else:
        subject = "the given panel does not predict" if settings.panel else "no panel predicts"
        first = f"Nothing was found: {subject} response to {drug} clearly above chance, the nested accuracy being "
        first += f"{estimate}."
        if p_value <= SIGNIFICANT:
            first = f"Borderline: the evidence for response to {drug} is not clear. The nested "
            first += f"accuracy is {estimate}. {results.messages('nothing_found')[0]}"
        second = f"The paper's protocol gives {published:.2f}" + (
            "." if settings.panel else ", as it can on pure noise, since it tests on the lines that chose the genes."
        )
    return f"{first} {second}"


def _patients(results: Results) -> str:
    if (ratios := _high_against_low(results)).empty:
        reasons = results.messages("not_validated", "no_estimate")
        return f"No cohort of patients has tested it{': ' + reasons[0] if reasons else '.'}"
    cohorts = results.table("hazard_ratios", variable=EXTREMES).cohort
    hazards = " and ".join(f"{ratio_text(row)} for {_EVENTS[row.endpoint]}{within(row)}" for row in ratios.itertuples())
    if not ((ratios.ci_high < 1) | (ratios.ci_low > 1)).any():
        verdict = "which is no clear difference"
    elif not is_found(results):
        verdict = "which a panel that is unproven in cell lines cannot attribute to the drug"
    elif (ratios.ci_low > 1).any():
        verdict = "which is against the prediction"
    else:
        verdict = "a sign of prognosis under treatment but no proof of benefit from the drug"
    where = listed(cohorts[cohorts != "pooled"].unique())
    return f"Patients called high against low ({where}) have a hazard ratio of {hazards}, {verdict}."


def _high_against_low(results: Results) -> pd.DataFrame:
    """A row for each endpoint: pooled, or of the one cohort that has it."""
    rows = headline_ratios(results.table("hazard_ratios", variable=EXTREMES)).dropna(subset="hr")
    return rows[(rows.cohort == "pooled") | ~rows.endpoint.duplicated(keep=False)]
