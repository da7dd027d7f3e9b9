"""Figures of one `Comparison`, from its results. Importing this module imports matplotlib."""

import pandas as pd

from ov_assets.reports import figures
from ov_assets.reports.picture import Picture
from ov_assets.studies.results import Results
from ov_assets.studies.shared.survival.section import ENDPOINTS, METHODS, p_text, ratio_text

MOST_PANELS = 12


def curves(results: Results, cohorts: dict[str, str], is_nested: bool = False) -> Picture:
    """A panel of Kaplan-Meier curves for each cohort, under the given title, for up to `MOST_PANELS` of them."""
    panels = {}
    for cohort, title in list(cohorts.items())[:MOST_PANELS]:
        panels[title] = curve_panel(results, cohort, is_nested)
    return figures.survival_plot(panels, ENDPOINTS[results.table("survival_curves").endpoint.iloc[0]])


def curve_panel(results: Results, cohort: str, is_nested: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """A cohort's curves, and lines on its tests. A nested hazard ratio allows for cross-validation; log-rank cannot."""
    tests = results.table("hazard_ratios", cohort=cohort, method="univariate")
    notes = [f"HR {ratio_text(tests.iloc[0])}"] if len(tests) == 1 and tests.hr.notna().all() else []
    notes = [f"{note}, {p_text(tests.p_value.iloc[0])}" if is_nested else note for note in notes]
    test = "stratified log-rank" if cohort == "pooled" else "log-rank"
    notes += [f"{test} {p_text(p_value)}" for p_value in tests.get("log_rank_p", pd.Series()).dropna()[:1]]
    return results.table("survival_curves", cohort=cohort), notes


def forest(results: Results, term: str, roles: dict[str, str]) -> Picture:
    """One term in each cohort and pooled. ``roles`` colours the cohorts, as training or validation."""
    rows = results.table("hazard_ratios", term=term)
    is_pooled = rows.cohort == "pooled"
    rows = pd.concat([rows[~is_pooled & (rows.method == "univariate")], rows[is_pooled]])
    names = rows.cohort.where(rows.cohort != "pooled", rows.method.map(METHODS | {"univariate": "Stratified Cox"}))
    sizes = [f" ({row.events:,} of {row.n:,})" for row in rows.itertuples()]
    rows = rows.assign(label=names + sizes, kind=rows.cohort.map(roles).fillna("pooled"), value=rows.hr)
    return figures.interval_plot(rows, f"Hazard ratio, {term} (events of patients)", 1, ratios=True)
