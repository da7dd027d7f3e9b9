"""Held-out risks as groups, and beside the covariates. Importing this module imports matplotlib."""

import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods import survival
from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION, Estimate, Z
from ov_assets.methods.survival.concordance import c_index_gain
from ov_assets.methods.survival.horizon import calibration, time_aucs
from ov_assets.methods.survival.meta import ratio_columns
from ov_assets.reports.figures import calibration_plot
from ov_assets.studies.core import Predictions, Protocol
from ov_assets.studies.core.evaluation import inflation_of, performance_rows, prediction_rows
from ov_assets.studies.core.folds import FEWEST_COHORTS
from ov_assets.studies.core.outcomes.survival import compared, follow_up
from ov_assets.studies.prognostic.chances import YEARS, column
from ov_assets.studies.prognostic.clinical import GROUPS, MODELS, WITH_COVARIATES, calls, with_calls
from ov_assets.studies.prognostic.data_steps import MIN_EVENTS
from ov_assets.studies.prognostic.settings import YEAR, PrognosticSettings
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.patients import cohort_parts
from ov_assets.studies.shared.survival import pictures
from ov_assets.studies.shared.survival.comparison import Comparison

GENE_COUNTS = "gene_counts"
"""Among the predictions: by cohort, how many genes were ``chosen`` and are ``measured``."""
_FEWEST_KNOWN = 10


def described(
    settings: PrognosticSettings, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol
) -> Results:
    """The risk groups' survival, what the genes add to the covariates, and the cohorts that lack too many genes."""
    parts = [risk_groups(samples, predictions["final"].score, protocol, settings)]
    if WITH_COVARIATES in predictions:
        parts.append(added_value(samples, predictions[WITH_COVARIATES], protocol, settings))
        # Folds of patients leave out no cohort, and say nothing of survival in another hospital.
        if protocol == "external" or samples.cohort.nunique() >= FEWEST_COHORTS:
            parts.append(cohort_calibration(samples, predictions[WITH_COVARIATES], protocol))
    if GENE_COUNTS in predictions:
        counts = predictions[GENE_COUNTS]
        for row in (
            counts[counts.measured < settings.min_gene_share * counts.chosen].groupby(level=0).last().itertuples()
        ):
            message = (
                f"{row.Index} measures only {row.measured} of the {row.chosen} genes that were chosen to score it, "
                "which pulls the nested C-index towards 0.5."
            )
            parts.append(Results(findings=[Finding("few_genes", "warning", message, row.Index)]))
    return combined(parts)


def risk_groups(samples: pd.DataFrame, risks: pd.Series, protocol: Protocol, settings: PrognosticSettings) -> Results:
    """Survival of the high against the low group.

    A nested hazard ratio has twice the variance, as the other estimates have. The log-rank test is the plain one.
    """
    endpoint = settings.endpoint
    rows = samples.assign(
        **{f"{endpoint}_days": samples.days, f"{endpoint}_event": samples.event}, patient_id=samples.sample_id
    )
    groups = calls(risks).astype(pd.CategoricalDtype(list(GROUPS))).reindex(samples.index).rename(f"{protocol} risk")
    comparison = Comparison.of(rows, groups, endpoint, samples.cohort.unique())
    found = combined([comparison.curves(), comparison.univariate()])
    if protocol == "nested" and len(ratios := found.table("hazard_ratios")):
        se = ratios.se.to_numpy(float) * CROSS_VALIDATION_INFLATION**0.5
        found.tables["hazard_ratios"] = ratios.assign(**ratio_columns(ratios.log_hr.to_numpy(float), se))
    overall = list(comparison.parts)[-1]
    found.pictures[f"groups_{protocol}"] = pictures.curves(found, {overall: overall}, protocol == "nested")
    return found


def _is_ranked(rows: pd.DataFrame) -> bool:
    return bool(pd.notna(survival.c_index(*compared(rows, rows.clinical.to_numpy())).value))


def added_value(
    samples: pd.DataFrame, predicted: pd.DataFrame, protocol: Protocol, settings: PrognosticSettings
) -> Results:
    """The clinical, gene and combined models on the same patients, from `RiskModels.predict`."""
    rows = samples.join(predicted, how="inner")
    # Where the covariates rank nobody, any score would seem to add to them.
    rows = rows[rows.cohort.isin([name for name, part in rows.groupby("cohort") if _is_ranked(part)])]
    if rows.empty:
        return Results()
    estimates: dict[str, dict[str, dict[str, Estimate]]] = {model: {} for model in MODELS}
    inflation = inflation_of(protocol)
    for name, part in cohort_parts(rows, by_cohort=True).items():
        _, _, risks, within = compared(part, part[list(MODELS)].to_numpy())
        areas, gain = time_aucs(*follow_up(part), risks, within, settings.horizon, settings.seed)
        for model, risk, area in zip(MODELS, risks.T, areas, strict=True):
            shares = {"c_index": survival.c_index(*follow_up(part), risk, within), "time_auc": area}
            estimates[model][name] = {metric: it.inflated(inflation, (0, 1)) for metric, it in shares.items()}
        # Gains keep their intervals: a useless score costs the combined model a little, so they err on the safe side.
        gains = {"c_index_gain": c_index_gain(*follow_up(part), risks[:, [0, -1]], within), "time_auc_gain": gain}
        estimates["combined"][name] |= gains
    overall, bins, count = next(iter(estimates["combined"])), {}, min(5, max(2, len(rows) // 30))
    for model in MODELS[::-1]:
        fit = survival.cox(*compared(rows, rows[[model]])).terms.iloc[0]
        slope = Estimate(fit.log_hr, fit.log_hr - Z * fit.se, fit.log_hr + Z * fit.se, len(rows))
        estimates[model][overall]["calibration_slope"] = slope.inflated(inflation)
        bins[model] = calibration(*follow_up(rows), rows[f"{model} survival"].to_numpy(), settings.horizon, count)
    tables = {
        "predictions": pd.concat(prediction_rows(rows.join(with_calls(rows[it])), it, protocol) for it in MODELS),
        "performance": pd.concat(performance_rows(each, model, protocol) for model, each in estimates.items()),
        "calibration": pd.concat(
            each.assign(model=model, protocol=protocol, years=settings.years) for model, each in bins.items()
        ),
    }
    drawn = {model.capitalize(): each for model, each in bins.items() if len(each)}
    what = f"survival at {settings.years:g} years"
    plots = {f"calibration_{protocol}": calibration_plot(drawn, what)} if drawn else {}
    return Results(tables=tables, pictures=plots)


def cohort_calibration(samples: pd.DataFrame, predicted: pd.DataFrame, protocol: Protocol) -> Results:
    """The combined model's mean chance of survival in each left-out cohort, beside Kaplan and Meier's estimate."""
    found = []
    for cohort, rows in samples.join(predicted, how="inner").groupby("cohort", sort=False):
        days, events = follow_up(rows)
        if events.sum() < MIN_EVENTS or rows.combined.nunique() < 2:
            continue
        fit = survival.cox(*compared(rows, rows[["combined"]])).terms.iloc[0]
        for years in (it for it in YEARS if column(it) in rows):
            if ((days >= years * YEAR) | events).sum() >= _FEWEST_KNOWN:
                seen = calibration(days, events, rows[column(years)].to_numpy(), years * YEAR, bins=1)
                found.append(seen.assign(cohort=cohort, years=float(years), slope=fit.log_hr, slope_se=fit.se))
    if not found:
        return Results()
    # Where all or none have had the event, the estimate has no interval.
    rows = pd.concat(found).query("0 < observed < 1").dropna().assign(protocol=protocol)
    return Results(tables={"cohort_calibration": rows})
