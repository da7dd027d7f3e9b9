"""A gene's profile in words, for the terminal and the page alike."""

import pandas as pd

from ov_assets.errors import listed, number_of
from ov_assets.gene_profile.profile import Profile
from ov_assets.gene_profile.statistics import POOLED
from ov_assets.studies.core.verdict import SIGNIFICANT
from ov_assets.studies.shared.survival.section import ENDPOINTS

CAPTIONS = {
    "tumour_normal": "Tumour against normal, within cohort and batch. An AUC above 0.5 is higher in tumours.",
    "survival": "Hazard ratios for one standard deviation of expression, within batches. Pooled by random effects.",
    "late_stage": "The same in stages III and IV alone, where a gene of early disease cannot look protective.",
    "drugs": "Spearman's correlation with drug response in cell lines. Above 0, more expression is more sensitive.",
    "neighbours": "Network neighbours, the strongest first.",
    "panels": "Panels that hold it, if their study supports them. final is a registered model's.",
}


def answer(profile: Profile) -> list[str]:
    samples, final = profile.samples, profile.panels[profile.panels.method == "final"]
    sentences = [
        f"{profile.gene} is measured in {number_of(len(samples), 'sample')} of "
        f"{number_of(samples.cohort.nunique(), 'cohort')}.",
        *[f"Only the tumours where {profile.choice.where} count below."] * bool(profile.choice.where),
        _tissue(profile.tumour_normal),
    ]
    for name, rows in profile.survival.groupby("endpoint"):
        sentences.append(_survival(ENDPOINTS[str(name)].lower(), rows))
        if len(late := profile.late_stage[profile.late_stage.endpoint == name]):
            row = late.iloc[-1]
            sentences.append(
                f"In {number_of(row.n, 'patient')} of stage III or IV, the hazard ratio is {_interval(row.hr, row)}."
            )
    if profile.survival.empty:
        sentences.append("No cohort gives it a hazard ratio.")
    if len(drugs := profile.drugs):
        sentences.append(_drugs(drugs))
    return [
        *sentences,
        f"It is in the panel of {listed(final.study, 12)}." if len(final) else "No supported final panel holds it.",
    ]


def _tissue(rows: pd.DataFrame) -> str:
    if rows.empty:
        return "No cohort compares tumours with normal tissue."
    row, cohorts = rows.iloc[-1], rows[rows.cohort != POOLED]
    if sides := _opposed(cohorts, 0.5):
        return f"The cohorts contradict each other: in tumours it is higher in {sides[0]}, and lower in {sides[1]}."
    verdict = "higher" if row.ci_low > 0.5 else "lower" if row.ci_high < 0.5 else "not clearly different"
    return (
        f"In tumours it is {verdict}: AUC {_interval(row.auc, row)}, in {number_of(row.tumours, 'tumour')} and "
        f"{number_of(row.normals, 'normal')} of {number_of(len(cohorts), 'cohort')}."
    )


def _survival(endpoint: str, rows: pd.DataFrame) -> str:
    row, count = rows.iloc[-1], max(len(rows) - 1, 1)
    if sides := _opposed(rows[rows.cohort != POOLED], 1):
        return (
            f"The cohorts contradict each other: more of it goes with shorter {endpoint} in {sides[0]}, and with "
            f"longer in {sides[1]}. Pooled, the hazard ratio is {_interval(row.hr, row)}, with I² {row.i_squared:.0%}."
        )
    verdict = "shorter" if row.ci_low > 1 else "longer" if row.ci_high < 1 else ""
    claim = f"More of it goes with {verdict}" if verdict else "It has no clear link with"
    return (
        f"{claim} {endpoint}: hazard ratio {_interval(row.hr, row)} for a standard deviation, "
        f"in {number_of(row.n, 'patient')} of {number_of(count, 'cohort')}{f', I² {row.i_squared:.0%}' * (count > 1)}."
    )


def _opposed(cohorts: pd.DataFrame, null: float) -> tuple[str, str] | None:
    """The cohorts whose interval lies above ``null``, and those below it, if there are both."""
    above, below = cohorts.cohort[cohorts.ci_low > null], cohorts.cohort[cohorts.ci_high < null]
    return (listed(above), listed(below)) if len(above) and len(below) else None


def _drugs(rows: pd.DataFrame) -> str:
    found = rows[rows.fdr < SIGNIFICANT]
    sides = {"sensitivity": found[found.rho > 0], "resistance": found[found.rho < 0]}
    links = " and with ".join(
        f"{side} to {listed((part.drug + ' in ' + part.cohort).unique())}" for side, part in sides.items() if len(part)
    )
    claim = f"more of it goes with {links}" if links else "none shows a link"
    return f"Of {number_of(len(rows), 'drug screen')}, at an FDR of {SIGNIFICANT:.0%}, {claim}."


def _interval(value: float, row: pd.Series) -> str:
    return f"{value:.2f} (95% CI {row.ci_low:.2f} to {row.ci_high:.2f})"
