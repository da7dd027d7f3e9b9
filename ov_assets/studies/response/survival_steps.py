"""The steps that compare the survival of the predicted groups, and size a cohort to confirm it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.vocabulary import DAYS
from ov_assets.findings import Finding
from ov_assets.reports.picture import Picture
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.response.patients import Grouped
from ov_assets.studies.response.settings import GROUPS, ResponseSettings
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.survival.section import ENDPOINTS
from ov_assets.studies.shared.survival.terms import clinical_covariates

if TYPE_CHECKING:
    from ov_assets.studies.shared.survival.comparison import Comparison

THREE, EXTREMES, TWO = "group", "extremes", "response"
_LEVELS = {
    THREE: {group: group for group in GROUPS},
    EXTREMES: {"low": "low", "high": "high"},
    TWO: {"low": "low", "medium": "medium or high", "high": "medium or high"},
}
"""For each ``variable`` of the survival tables, the level of each group. The first is the reference."""
_YEARS = (2, 5)


def survival(patient_groups: Grouped) -> Results:
    """Recurrence-free and overall survival of the three groups, and of high against low, with the shares of each group
    past two and five years."""
    rows, parts = patient_groups.patients, []
    for variable in (THREE, EXTREMES):
        for comparison in _comparisons(rows, variable):
            parts.append(results := combined([comparison.curves(), comparison.univariate()]))
            if variable == EXTREMES:
                parts.append(comparison.within_batches())
            else:
                metric = "c_index" if comparison.endpoint == "os" else f"c_index_{comparison.endpoint}"
                estimates = performance_rows(comparison.concordance(-rows.score), "final", "external")
                results.tables["performance"] = estimates.assign(metric=metric)
                results.tables["survival_shares"] = _shares(results.table("survival_curves"))
    whole = combined(parts)
    for endpoint in whole.table("survival_curves").endpoint.unique():
        whole.pictures[endpoint] = _picture(whole, endpoint)
    for cohort in sorted(set(rows.cohort) - set(whole.table("survival_curves").cohort)):
        message = f"{cohort} has no survival: give it os_days and os_event, or those of rfs or pfs."
        whole.findings.append(Finding("no_estimate", "warning", message, cohort))
    return whole


def cox_models(patient_groups: Grouped) -> Results:
    """Cox models of medium or high against low response: alone, and beside debulking, stage, grade and histology."""
    rows = patient_groups.patients

    def split(field: str, from_value: int, names: list[str]) -> pd.Series:
        codes = (rows[field] >= from_value).astype("Int64").fillna(-1).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, names), rows.index, name=field)

    stage, grade = split("stage", 3, ["I–II", "III–IV"]), split("grade", 2, ["1", "2 or more"])
    covariates = clinical_covariates(rows, ["debulking"]).join([stage, grade, rows.histology])
    return combined(
        results
        for each in _comparisons(rows, TWO)
        for results in (each.univariate(), each.covariates_alone(covariates), each.multivariate(covariates))
    )


def sample_size(
    settings: ResponseSettings, patient_groups: Grouped | None = None, cox_models: Results | None = None
) -> Results:
    """The events and patients that a cohort needs: for the planned effect, and for each that was seen in patients."""
    from ov_assets.methods.survival.sample_size import cohort_size

    effects = [("planned", "", settings.planned_hazard_ratio, settings.planned_share, settings.planned_event_rate)]
    if patient_groups and cox_models:
        fits = cox_models.table("hazard_ratios", method="univariate")
        for fit in fits[fits.hr < 1].itertuples():
            rows = patient_groups.patients.dropna(subset=[f"{fit.endpoint}_days", f"{fit.endpoint}_event"])
            calls = rows.call if fit.cohort == "pooled" else rows.call[rows.cohort == fit.cohort]
            effects.append((fit.cohort, fit.endpoint, fit.hr, (calls != "low").mean(), fit.events / fit.n))
    table = pd.DataFrame(effects, columns=["basis", "endpoint", "hr", "share", "event_rate"])
    sizes = [cohort_size(hr, settings.alpha, settings.power, share, rate) for *_, hr, share, rate in effects]
    table[["events", "patients"]] = np.array(sizes, dtype=float)
    table = table.assign(endpoint=table.endpoint.replace("", None), alpha=settings.alpha, power=settings.power)
    return Results(tables={"sample_sizes": table})


def _comparisons(patients: pd.DataFrame, variable: str) -> Iterator["Comparison"]:
    """One for each endpoint that some patient has."""
    from ov_assets.studies.shared.survival.comparison import Comparison

    levels = _LEVELS[variable]
    groups = patients.call.map(levels).astype(pd.CategoricalDtype(list(dict.fromkeys(levels.values()))))
    for endpoint in ("rfs", "pfs", "os"):
        if (comparison := Comparison.of(patients, groups.rename(variable), endpoint, set(patients.cohort))).parts:
            yield comparison


def _picture(results: Results, endpoint: str) -> Picture:
    """High against low in each cohort, and then the three groups."""
    from ov_assets.reports.figures import survival_plot
    from ov_assets.studies.shared.survival.pictures import MOST_PANELS, curve_panel

    panels = {}
    for variable, title in ((EXTREMES, "high and low"), (THREE, "three groups")):
        names = ("survival_curves", "hazard_ratios")
        part = Results(tables={name: results.table(name, endpoint=endpoint, variable=variable) for name in names})
        for cohort in part.table("survival_curves").cohort.unique()[-MOST_PANELS // 2 :]:
            curves, notes = curve_panel(part, cohort)
            panels[f"{cohort}, {title}"] = curves.sort_values("level", key=_falling, kind="stable"), notes
    return survival_plot(panels, ENDPOINTS[endpoint])


def _falling(levels: pd.Series) -> pd.Series:
    return -levels.astype("str").map(GROUPS.index)


def _shares(curves: pd.DataFrame) -> pd.DataFrame:
    """Points of the curves. There is none beyond a group's follow-up, unless no one in it was left."""
    rows = []
    for (cohort, endpoint, level), curve in curves.groupby(["cohort", "endpoint", "level"], sort=False):
        for years in _YEARS:
            point = curve[curve.days <= years * DAYS["years"]].iloc[-1]
            is_known = curve.days.max() >= years * DAYS["years"] or point.survival == 0
            estimate = [point.survival, point.ci_low, point.ci_high] if is_known else [np.nan] * 3
            rows.append((cohort, endpoint, level, curve.at_risk.iloc[0], years, *estimate))
    return pd.DataFrame(rows, columns=["cohort", "endpoint", "response", "n", "years", "share", "ci_low", "ci_high"])
