"""What a subtype study did, for a paper's methods section."""

from ov_assets.errors import number_of
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series
from ov_assets.studies.shared.survival.patients import LATE_SEROUS
from ov_assets.studies.shared.survival.section import survival_methods
from ov_assets.studies.subtypes.consensus.group_steps import LEVEL
from ov_assets.studies.subtypes.model_steps import SUPPORT
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import STABLE


def _splits(results: Results, settings: SubtypeSettings) -> str:
    splits = results.table("splits")
    search = (
        f"Two-way splits were sought by ISIS among up to {settings.variable_genes:,} variable genes, from "
        f"{settings.starts:,} starting points, with {settings.split_genes:,} genes to a split and at least "
        f"{settings.min_group:.0%} of the patients in each group. Stability is the agreement of "
        f"{settings.resamples:,} searches in resamples, on the {settings.selection_share:.0%} of patients that were "
        f"held out. Of {number_of(len(splits), 'split')} kept, {(splits.status == 'stable').sum()} counted as stable "
        f"(above {settings.min_stability:g}, with two Gaussians fitting held-out scores better by BIC than one "
        "Gaussian, sinh-arcsinh or beta distribution)."
    )
    mixture = "the given mixture" if settings.mixture else "a mixture of two Gaussians, fitted in training,"
    return paragraph(
        "The study follows Bentink et al. (2012, PLoS ONE 7:e30269).",
        f"A given signature of {number_of(len(results.panel), 'gene')} was applied." if settings.signature else search,
        "Each gene was scaled by its 2.5% and 97.5% quantiles within the cohort, a patient's score is the weighted "
        f"mean, and {mixture} calls the groups.",
    )


def _consensus(results: Results, settings: SubtypeSettings) -> str:
    counts = results.table("group_counts")
    row = counts[counts.is_chosen].iloc[0]
    how = "the largest stable number" if row.status == STABLE else "as the best candidate"
    how = "as was asked for" if settings.groups else how
    return paragraph(
        f"Patients were clustered by k-means into 2 to {counts.groups.max()} groups, on the leading principal "
        f"components of up to {settings.variable_genes:,} variable genes, in {settings.resamples:,} resamples.",
        "A number of groups counted as stable if the adjusted Rand index between resamples exceeded that in "
        f"{settings.nulls:,} Gaussian data sets with the same covariance (p ≤ {LEVEL:g}, allowing for the numbers "
        f"tried), each two groups had fewer patients halfway between them than at their centres (p ≤ {LEVEL:g}), each "
        f"had at least {settings.min_group:.0%} of the patients, none followed batch, and left-out patients kept their "
        f"group in over {settings.min_stability:.0%} of resamples.",
        f"The model has {row.groups} groups, {how}{'' if row.status == STABLE else ', though they were not stable'}.",
        "Each gene was centred, and scaled by its 2.5% and 97.5% quantiles, within the cohort. Patients were called by "
        f"the nearest centroid over {number_of(len(results.panel), 'gene')}, or as unclear with a margin below "
        f"{settings.min_margin:g}, which left them out of survival and exact tests.",
        (
            "Validation patients were also clustered afresh on those genes, and stability there is how often a "
            "left-out patient fell in the group of their nearest centroid."
        )
        * bool(len(results.table("performance", protocol="external", metric="stability"))),
        (
            f"Calls were compared with {series(settings.published_subtypes)} by their agreement under the best "
            "one-to-one matching of groups, and by the adjusted Rand index."
        )
        * bool(len(results.table("agreements"))),
    )


def subtype_methods(results: Results, settings: SubtypeSettings) -> str:
    scored = results.table("split_cohorts", is_lead=True)
    cohorts = series(f"{row.cohort} ({row.patients:,} patients, {row.genes:,} genes)" for row in scored.itertuples())
    return paragraph(
        (_consensus if settings.is_consensus else _splits)(results, settings),
        f"Scores were computed in {cohorts}." * bool(cohorts),
        (
            f"Each split was tested in the second assay, {settings.mirna}, by nearest shrunken centroids under nested "
            f"cross-validation of up to {settings.folds} folds."
        )
        * bool(len(results.table("performance", metric=SUPPORT))),
    )


def outcome_methods(results: Results, settings: SubtypeSettings) -> str:
    covariates = results.table("hazard_ratios", method="multivariate")
    return paragraph(
        survival_methods(results),
        f"The covariates offered were {series(settings.covariates)}." * bool(len(covariates)),
        (
            f"Calls were compared with clinical fields by Fisher's exact test, dividing age at {settings.age_cut:g}, "
            f"in all patients and in any {LATE_SEROUS} ones."
        )
        * bool(len(results.table("cross_tables"))),
    )
