"""Survival by a variable, in words."""

from collections.abc import Sequence

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.studies.shared.survival.comparison import POOLED
from ov_assets.studies.shared.survival.markers import ADJUSTED, CONTINUOUS, GROUPS, PER_SD, Cut, Marker, overall_rows
from ov_assets.studies.shared.survival.section import ENDPOINTS, p_text, ratio_text


def km_answer(
    marker: Marker, ratios: pd.DataFrame, cut: Cut | None, where: str | None, adjust: Sequence[str]
) -> list[str]:
    """``cut`` is None for a variable's own groups."""
    patients, name, rows = marker.patients, marker.name, overall_rows(ratios)
    cohorts, groups = patients.cohort.unique(), rows[rows.analysis == GROUPS]
    place = cohorts[0] if len(cohorts) == 1 else f"{number_of(len(cohorts), 'cohort')}, compared within each"
    sizes = ", ".join(f"{level} (n = {count:,})" for level, count in patients.group.value_counts(sort=False).items())
    if len(flat := patients.cohort[patients.group.isna()]):
        sizes += f", and in no group {len(flat):,} of {listed(flat.unique(), 8)}, where {name} does not vary"
    test = "".join(f" The log-rank test gives {p_text(it)}." for it in groups.log_rank_p.dropna()[:1])
    sentences = [
        f"{ENDPOINTS[marker.endpoint]} by {name}{f', where {where}' * bool(where)}: "
        f"{number_of(len(patients), 'patient')} with {number_of(patients.event.sum(), 'event')} in {place}.",
        f"{_how(cut, len(cohorts))}: {sizes}.{test}",
        *(_ratio(name, row, ratios) for _, row in rows[rows.analysis.isin([GROUPS, CONTINUOUS])].iterrows()),
        *(
            _ratio(name, row, ratios, f"Adjusted for {listed(adjust, 12)}, in {number_of(row.n, 'patient')}, ")
            for _, row in rows[rows.analysis == ADJUSTED].iterrows()
        ),
    ]
    if "batch" not in map(str.casefold, adjust) and len(batched := marker.within_batches()):
        within = "; ".join(f"{_contrast(name, row)} {ratio_text(row)}" for _, row in batched.iterrows())
        sentences.append(f"These figures take no account of batches. Within them, the hazard ratio is: {within}.")
    return sentences


def shown_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that a reader needs."""
    shown = {
        "HR (95% CI)": [ratio_text(row) for row in rows.itertuples()],
        "p": rows.p_value.map("{:.2g}".format, na_action="ignore"),
    }
    terms = [row.term[len(row.variable) + 2 :] + ", adjusted" * (row.analysis == ADJUSTED) for row in rows.itertuples()]
    return rows[["cohort"]].assign(term=terms, **shown, n=rows.n, events=rows.events)


def _how(cut: Cut | None, cohorts: int) -> str:
    if cut is None:
        return "Groups"
    if isinstance(cut, str):
        return f"Cut at the {cut}" if cohorts == 1 else f"Cut at each cohort's {cut}"
    return f"Cut at {cut:g}, from which a value is high"


def _contrast(name: str, row: pd.Series) -> str:
    return "for one standard deviation more" if row.term == name + PER_SD else f"for {row.term[len(name) + 2 :]}"


def _ratio(name: str, row: pd.Series, ratios: pd.DataFrame, start: str = "") -> str:
    opening = f"{start}{'the' if start else 'The'} hazard ratio {_contrast(name, row)}"
    if pd.isna(row.hr):
        return f"{opening} cannot be estimated."
    who = "those with more" if row.term == name + PER_SD else "the former"
    verdict = "worse" if row.ci_low > 1 else "better" if row.ci_high < 1 else ""
    claim = f"{who} do {verdict}" if verdict else "no clear difference"
    own = ratios[(ratios.cohort != POOLED) & (ratios.analysis == row.analysis) & (ratios.term == row.term)]
    if len(worse := own.cohort[own.ci_low > 1]) and len(better := own.cohort[own.ci_high < 1]):
        verdict = ""
        claim = (
            f"the cohorts contradict each other, as {who} do worse in {listed(worse)}, and better in {listed(better)}"
        )
    text = f"{opening} is {row.hr:.2f} (95% CI {row.ci_low:.2f} to {row.ci_high:.2f}), {p_text(row.p_value)}: {claim}."
    if verdict and row.random_ci_low < 1 < row.random_ci_high:
        text += f" It may not hold in another cohort: random effects give {p_text(row.random_p_value)}."
    return text
