"""What a subtype study did, for a paper's methods section."""

from ov_assets.studies import sentences
from ov_assets.studies.results import Results
from ov_assets.studies.sentences import number_of, paragraph, series
from ov_assets.studies.subtypes.model_steps import SUPPORT
from ov_assets.studies.subtypes.settings import SubtypeSettings


def methods(results: Results, settings: SubtypeSettings) -> str:
    splits, scored = results.table("splits"), results.table("split_cohorts", is_lead=True)
    search = (
        f"Two-way splits were sought by ISIS among up to {settings.variable_genes:,} variable genes, from "
        f"{settings.starts:,} starting points, with {settings.split_genes:,} genes to a split and at least "
        f"{settings.min_group:.0%} of the patients in each group. Stability is the agreement of "
        f"{settings.resamples:,} searches in resamples, on the {settings.selection_share:.0%} of patients that were "
        f"held out. Of {number_of(len(splits), 'split')} kept, {(splits.status == 'stable').sum()} counted as stable "
        f"(above {settings.min_stability:g})."
    )
    mixture = "the given mixture" if settings.mixture else "a mixture of two Gaussians, fitted in training,"
    cohorts = series(f"{row.cohort} ({row.patients:,} patients, {row.genes:,} genes)" for row in scored.itertuples())
    covariates = results.table("hazard_ratios", method="multivariate")
    return paragraph(
        "The study follows Bentink et al. (2012, PLoS ONE 7:e30269).",
        f"A given signature of {number_of(len(results.panel), 'gene')} was applied." if settings.signature else search,
        "Each gene was scaled by its 2.5% and 97.5% quantiles within the cohort, a patient's score is the weighted "
        f"mean, and {mixture} calls the groups.",
        f"Scores were computed in {cohorts}." * bool(cohorts),
        (
            f"Each split was tested in the second assay, {settings.mirna}, by nearest shrunken centroids under nested "
            f"cross-validation of up to {settings.folds} folds."
        )
        * bool(len(results.table("performance", metric=SUPPORT))),
        sentences.survival(results),
        f"The covariates offered were {series(settings.covariates)}." * bool(len(covariates)),
        f"Calls were compared with clinical fields by Fisher's exact test, dividing age at {settings.age_cut:g}."
        * bool(len(results.table("cross_tables"))),
        sentences.gene_sets(results, settings),
    )
