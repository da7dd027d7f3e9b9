"""The report's opening: the panel, the honest estimate beside the paper's, and what became of the patients."""

from dataclasses import replace

import pandas as pd

from ov_assets.errors import listed
from ov_assets.reports.page import Fact
from ov_assets.studies.core import Opening
from ov_assets.studies.core.opening import shortened
from ov_assets.studies.core.verdict import NOTHING_FOUND, SIGNIFICANT, beats_chance, is_found, verdict
from ov_assets.studies.response.panel_results import PANEL, learned_from_all, of_panel
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.response.survival_steps import EXTREMES
from ov_assets.studies.response.tissue_page import subject
from ov_assets.studies.response.tissue_steps import sensitivity_to
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import facts, headline_facts, interval, with_interval
from ov_assets.studies.shared.survival.section import headline_ratios, p_text, ratio_text, within

PAPER = "Lu et al. (2019)"
_EVENTS = {"rfs": "recurrence or death", "pfs": "progression or death", "os": "death"}


def opening(results: Results, settings: ResponseSettings) -> Opening:
    subtitle = f"Response study: {results.table('response_groups').drug.iloc[0]}"
    ratios = [
        Fact(f"HR, {_EVENTS[it.endpoint]}", f"{it.hr:.2f}", f"{interval(it, 2)}, high vs low")
        for it in _high_against_low(results).itertuples()
    ]
    if learned_from_all(results):
        labels = {"Nested Spearman": "final", "Ridge, ovarian lines alone": "ridge", "The paper's panel": PANEL}
        estimates = facts({label: results.estimate("spearman", "nested", it) for label, it in labels.items()}, 2)
        beside = f"The method of {PAPER} learns from the ovarian lines alone. {_lines(of_panel(results), settings)}"
        return Opening(
            subtitle, [_all_tissues(results), _patients(results), beside], estimates + ratios, *_standing(results)
        )
    accuracies = headline_facts(results, "accuracy", {"Ridge baseline": "ridge"}, digits=2)
    return Opening(subtitle, [_lines(results, settings), _patients(results)], accuracies + ratios, *_standing(results))


def _standing(results: Results) -> tuple[str, str]:
    """How far to trust it, and what to do next."""
    ratios = _high_against_low(results)
    if not is_found(results):
        other = "another screen" if learned_from_all(results) else 'the lines of all tissues, with `tissues = "all"`'
        what = "model" if learned_from_all(results) else "panel"
        trust = f"The {what} is unproven even in cell lines: chance could explain the result."
        return trust, f"Do not use the {what}. Try more cell lines, or {other}."
    if ratios.empty:
        trust = "It is shown in cell lines only, and what holds there often fails in patients."
        return trust, "Test it on patients who got the drug: name their cohort under `validate` in ov.toml."
    if (ratios.ci_low > 1).any() or not (ratios.ci_high < 1).any():
        trust = "It holds in cell lines, but the patients did not confirm it."
        return trust, "Do not use it for patients. Test it on a larger cohort, all of whom got the drug."
    return (
        "It holds in cell lines, and patients whom it expects to respond did better. They might have done so without "
        "the drug, too.",
        "Do not choose treatment by it. Only a comparison with patients who did not get the drug can show a benefit.",
    )


def _all_tissues(results: Results) -> str:
    lines = results.table("response_groups")
    in_lines = replace(results, findings=[it for it in results.findings if it.kind == NOTHING_FOUND])
    answer = verdict(in_lines, sensitivity_to(lines.drug.iloc[0]), subject(results))
    return f"{answer} That is in the {len(lines):,} ovarian lines, each scored by a fit that had not seen it."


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
        relation = "does as well or better" if ridge >= accuracy.value else "gives less"
        second = (
            f"Ridge regression {relation} ({ridge:.2f}), and the optimistic protocol of {PAPER} gives {published:.2f}."
        )
    else:
        ridge = results.estimate("spearman", "nested", "ridge")
        has_signal = beats_chance(ridge, sensitivity_to(drug))
        lead = "No panel was found" if has_signal or learned_from_all(results) else "Nothing was found"
        none = "the given panel does not predict" if settings.panel else "no panel predicts"
        first = f"{lead}: {none} response to {drug} clearly above chance, the nested accuracy being {estimate}."
        if p_value <= SIGNIFICANT:
            first = f"Borderline: the evidence for response to {drug} is not clear. The nested "
            first += f"accuracy is {estimate}. {results.messages('nothing_found')[0]}"
        second = f"The protocol of {PAPER} gives {published:.2f}" + (
            "." if settings.panel else ", as it can on pure noise, since it tests on the lines that chose the genes."
        )
        if has_signal:
            second += (
                f" Ridge regression does predict it, with a nested Spearman correlation of {with_interval(ridge, 2)}."
            )
    return f"{first} {second}"


def _patients(results: Results) -> str:
    if (ratios := _high_against_low(results)).empty:
        reasons = results.messages("not_validated", "no_estimate")
        return " ".join(["No cohort of patients has tested it.", *map(shortened, reasons[:1])])
    cohorts = results.table("hazard_ratios", variable=EXTREMES).cohort
    hazards = " and ".join(f"{ratio_text(row)} for {_EVENTS[row.endpoint]}{within(row)}" for row in ratios.itertuples())
    if not ((ratios.ci_high < 1) | (ratios.ci_low > 1)).any():
        meaning = "so neither group clearly does better"
    elif not is_found(results):
        meaning = (
            "but that is no evidence on the drug: the model is unproven even in cell lines, and genes picked by "
            "chance often predict survival too"
        )
    elif (ratios.ci_low > 1).any():
        meaning = "so the high group does worse, which is against the prediction"
    else:
        meaning = "so the high group does better"
    where = listed(cohorts[cohorts != "pooled"].unique())
    lost = {it.cohort for it in results.findings if it.kind in ("not_validated", "no_estimate") and it.cohort}
    lost -= set(cohorts)
    untested = f" Validation on {listed(sorted(lost))} was not possible; the findings say why." * bool(lost)
    return (
        f"Patients called high against low ({where}) have a hazard ratio of {hazards}, {meaning}. High means that the "
        f"model expects a response.{untested}"
    )


def _high_against_low(results: Results) -> pd.DataFrame:
    """A row for each endpoint: pooled, or of the one cohort that has it."""
    rows = headline_ratios(results.table("hazard_ratios", variable=EXTREMES)).dropna(subset="hr")
    return rows[(rows.cohort == "pooled") | ~rows.endpoint.duplicated(keep=False)]
