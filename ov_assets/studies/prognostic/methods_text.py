"""What a prognostic study did, for a paper's methods section."""

from ov_assets.errors import number_of
from ov_assets.studies.core.outcomes.base import BATCHES
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, samples_used, series
from ov_assets.studies.shared.survival.section import ENDPOINTS


def score_methods(results: Results, settings: PrognosticSettings) -> str:
    patients = results.table("study_patients")
    cohorts = results.table("predictions", protocol="training").cohort.nunique()
    metrics = set(results.table("performance").metric)
    timed = f", and by Uno's time-dependent AUC and calibration at {settings.years:g} years"
    return paragraph(
        f"The endpoint was {ENDPOINTS[settings.endpoint].lower()}, in {number_of(len(patients), 'patient')} with "
        f"{number_of(int(patients.event.sum()), 'event')}, each counted once. Genes were standardised within cohorts.",
        (
            "Each gene was tested by a Cox model with Efron's ties, allowing for batch, in each training cohort"
            f"{', and the cohorts were combined by meta-analysis' * (cohorts > 1)}. From up to {settings.max_genes} "
            "of the best genes, a meta-analysis score, ridge Cox and elastic-net Cox were fitted, and the best was "
            f"chosen by leaving out {'cohorts' if cohorts >= 3 else f'{settings.folds} folds of patients'} in turn. "
            f"Nested estimates repeat all of this without the patients that they score. {samples_used(results)}"
        )
        * bool(cohorts),
        *results.messages("repeated_folds"),
        (
            f"Cox models of {series(settings.covariates)}, where recorded, were compared with and without the score by "
            f"Harrell's C-index{timed * ('time_auc' in metrics)}."
        )
        * ("c_index_gain" in metrics),
        f"{BATCHES} C-indices have 95% intervals from the infinitesimal jackknife.",
        "The variance of nested estimates, but for gains, was doubled." * bool(cohorts),
    )


def signature_methods(results: Results, settings: PrognosticSettings) -> str:
    tested = results.table("leaderboard", cohort="pooled")
    is_adjusted = "adjusted_hr" in tested and bool(tested.adjusted_hr.notna().any())
    return (
        f"{number_of(len(tested), 'signature')} {'was' if len(tested) == 1 else 'were each'} compared with "
        f"{settings.random_signatures:,} random ones of the same size"
        f"{', and tested beside the clinical risk' * is_adjusted}."
    ) * bool(len(tested))
