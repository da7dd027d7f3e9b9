"""How reports word and tabulate survival."""

import pandas as pd

from ov_assets.reports.columns import MISSING
from ov_assets.reports.page import Table
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series

ENDPOINTS = {"os": "Overall survival", "rfs": "Recurrence-free survival", "pfs": "Progression-free survival"}
WITHIN_BATCHES = "within_batches"
METHODS = {
    "univariate": "Univariate",
    WITHIN_BATCHES: "Within batches",
    "covariate_alone": "Univariate",
    "multivariate": "Multivariate",
    "fixed_effect": "Fixed effect",
    "random_effects": "Random effects",
}
CHECKS = {
    "no_estimate": "Every term of every Cox model has an estimate.",
    "few_events": "Every Cox model has five events for each term.",
}


def headline_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one variable's ``hazard_ratios``, those of all patients: within batches, or else univariate."""
    if rows.empty:
        return rows
    rows = rows[rows.method.isin(["univariate", WITHIN_BATCHES]) & (rows.population == "all")]
    is_within = rows.method == WITHIN_BATCHES
    return rows[is_within == is_within.groupby([rows.cohort.to_numpy(), rows.endpoint.to_numpy()]).transform("any")]


def within(row: pd.Series) -> str:
    return " within batches" * (row.method == WITHIN_BATCHES)


def ratio_text(row: pd.Series) -> str:
    return MISSING if pd.isna(row.hr) else f"{row.hr:.2f} ({row.ci_low:.2f} to {row.ci_high:.2f})"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def hazard_table(rows: pd.DataFrame, caption: str, collapsed: bool = False) -> Table:
    """Rows of ``hazard_ratios``. Of the columns that tell them apart, only those that vary are shown."""
    labels = {"Cohort": rows.cohort, "Endpoint": rows.endpoint.map(ENDPOINTS), "Patients": rows.population}
    labels |= {"Model": rows.method.map(METHODS), "Term": rows.term}
    columns = {heading: values for heading, values in labels.items() if values.nunique() > 1} | {
        "HR (95% CI)": [ratio_text(row) for row in rows.itertuples()],
        "p": rows.p_value,
        "n": rows.n,
        "Events": rows.events,
        **({"Lost": rows.lost} if rows.lost.any() else {}),
        "PH p": rows.get("ph_p_value"),
    }
    notes = "".join(f" {name}: {labels[name].iloc[0]}." for name in ("Cohort", "Term") if name not in columns)
    notes += " Lost are patients with a missing covariate." * bool(rows.lost.any())
    return Table(pd.DataFrame(columns), f"{caption}{notes} PH p tests proportional hazards.", collapsed=collapsed)


def survival_methods(results: Results) -> str:
    """Sentences of a methods paragraph, on the models that were fitted."""
    rows = results.table("hazard_ratios")
    ran = set(rows.method)
    endpoints = series(ENDPOINTS[name].lower() for name in rows.endpoint.unique())
    return paragraph(
        (
            f"Groups were compared for {endpoints} by Kaplan–Meier curves, log-rank tests and Cox models with "
            "Efron's ties, counting each patient once."
        )
        * ("univariate" in ran),
        "Where a cohort has batches, the leading comparison also allowed for them." * ("within_batches" in ran),
        "Multivariate models used the patients with every covariate." * ("multivariate" in ran),
        (
            "Pooled models were stratified by cohort, and the cohorts' hazard ratios were also combined by "
            "fixed-effect and by DerSimonian and Laird's random-effects meta-analysis."
        )
        * ("random_effects" in ran),
    )
