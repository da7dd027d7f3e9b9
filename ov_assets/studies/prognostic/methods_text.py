"""What a prognostic study did, for a paper's methods section."""

from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.sentences import ENDPOINTS, number_of, paragraph, samples_used, series


def methods(results: Results, settings: PrognosticSettings) -> str:
    patients, board = results.table("study_patients"), results.table("leaderboard")
    cohorts = results.table("predictions", protocol="training").cohort.nunique()
    return paragraph(
        f"The endpoint was {ENDPOINTS[settings.endpoint]}, in {number_of(len(patients), 'patient')} with "
        f"{number_of(int(patients.event.sum()), 'event')}, each counted once. Genes were standardised within cohorts.",
        (
            "Each gene was tested by a Cox model with Efron's ties in each training cohort"
            f"{', and the cohorts were combined by meta-analysis' * (cohorts > 1)}. From the best {settings.max_genes} "
            "genes, a meta-analysis score, ridge Cox and elastic-net Cox were fitted, and the best was chosen by "
            f"leaving out {'cohorts' if cohorts >= 3 else f'{settings.folds} folds of patients'} in turn. Nested "
            f"figures repeat all of this without the patients that they score. {samples_used(results)}"
        )
        * bool(cohorts),
        (
            f"Cox models of {series(settings.covariates)}, with and without the score, were compared by Harrell's "
            f"C-index, and by Uno's time-dependent AUC and calibration at {settings.years:g} years."
        )
        * bool(len(results.table("calibration"))),
        (
            f"{number_of(board.signature.nunique(), 'signature')} were each compared with "
            f"{settings.random_signatures:,} random ones of the same size, and tested beside the clinical risk."
        )
        * bool(len(board)),
        "C-indices compare patients within a cohort and batch, with 95% intervals from the infinitesimal jackknife.",
    )
