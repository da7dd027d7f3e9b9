"""The study's report, from its results alone."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.methods.clustering.bimodality import TWO_GROUPS
from ov_assets.reports.page import Block, Paragraph, Section, Table
from ov_assets.studies.references import how_to_add
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways.leading import ORA_UP, PRERANKED, leaders
from ov_assets.studies.shared.pathways.section import preranked_blocks
from ov_assets.studies.shared.reporting.sections import figures
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES
from ov_assets.studies.shared.survival.patients import LATE_SEROUS
from ov_assets.studies.subtypes.answer import lead_of, theme
from ov_assets.studies.subtypes.model_steps import SUPPORT
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import SIGNATURE

_TOP_SETS = 8
_ORDER = "Patients are in the order of the leading score. Genes are standardised in each cohort; grey is missing."


def split_sections(results: Results, settings: SubtypeSettings) -> list[Section]:
    lead = lead_of(results)
    return [
        Section("The signature" if lead == SIGNATURE else "The splits", _splits(results, lead, settings)),
        Section("Support from a second assay", _support(results) if settings.mirna else []),
        Section("On other platforms", _transfer(results, lead, settings)),
    ]


def _splits(results: Results, lead: str, settings: SubtypeSettings) -> list[Block]:
    genes = results.table("panels", method="final").rename(columns={"feature": "gene"})
    genes = genes.filter(["gene", "weight", "stability"]).dropna(axis=1, how="all").rename(columns=str.capitalize)
    heatmap = figures(results, {"modules_training": f"Each split's calls, over its genes. {_ORDER}"})
    weights = Table(genes, f"The {len(genes)} genes of {lead}. The warehouse's panels table has all.", collapsed=True)
    if lead == SIGNATURE:
        given = "The genes and weights were given in ov.toml, and nothing was discovered here."
        return [Paragraph(" ".join([given, *results.messages("signature")])), *heatmap, weights]
    splits, calls = results.table("splits"), results.table("predictions", protocol="training")
    columns = {
        "Split": splits.model,
        "Status": splits.status,
        "Stability": splits.stability,
        "Bimodality": splits.bimodality,
        "ISIS score": splits.isis_score,
        **{group: splits.model.map(calls.model[calls.call == group].value_counts()) for group in ("g0", "g1")},
        "g1 is": [theme(results, split) for split in splits.model],
    }
    text = (
        f"Stability is how often {settings.resamples} new searches, each on a part of the searched patients, call the "
        "others as the split does. The most stable of many candidates were kept, so it is somewhat optimistic. "
        "Bimodality is how much better two groups fit the scores of held-out patients than one group of any shape, by "
        f"BIC: below {TWO_GROUPS}, a split may be a cut through a continuum. The ISIS score is no evidence: noise "
        "scores as high. Survival had no part in any choice."
    )
    caption = "The leading split is shaded. g0 and g1 count the training samples in the larger and the smaller group."
    table = Table(pd.DataFrame(columns), caption, [list(splits.model).index(lead)])
    return [table, Paragraph(" ".join([*results.messages("variable_genes"), text])), *heatmap, weights]


def _support(results: Results) -> list[Block]:
    rows = []
    for estimate in results.table("performance", metric=SUPPORT).query("model != 'final'").itertuples():
        calls = results.table("predictions", model=f"mirna_{estimate.model}")
        consensus = results.table("panels", method=f"mirna_{estimate.model}").feature
        about = [f"{estimate.value:.2f} ({estimate.ci_low:.2f} to {estimate.ci_high:.2f})", listed(consensus, 12)]
        for group, part in calls.groupby("truth"):
            right = (part.call == group).sum()
            rows.append((estimate.model, group, right, len(part) - right, 1 - right / len(part), *about))
            about = [" ", " "]
    headings = ["Split", "Group", "Called so", "Called the other", "Error", "Balanced accuracy", "Kept in every fold"]
    text = (
        "Nearest shrunken centroids predict each split from the second assay, with the shrinkage chosen inside each "
        "fold. Of the splits whose interval lies above 0.5, the best leads; if there is none, the most stable one."
    )
    table = Table(pd.DataFrame(rows, columns=headings), "Confusion tables of nested cross-validation.")
    return [Paragraph(" ".join([*results.messages("second_assay", "no_support"), text])), *[table] * bool(rows)]


def enrichment_sections(results: Results, settings: SubtypeSettings) -> list[Section]:
    unit = "group" if settings.is_consensus else "split"
    return [Section("What the genes do", [*_enrichment(results, settings, unit), *_gsea(results, settings)])]


def _gsea(results: Results, settings: SubtypeSettings) -> list[Block]:
    said: list[Block] = [*map(Paragraph, results.messages("no_gsea"))]
    if (rows := results.table("enrichment", method=PRERANKED)).empty:
        return said
    text = (
        f"All genes are also ranked by their difference between the groups of {rows.contrast.iloc[0]}, in the training "
        "patients. The groups come from those values, so this describes them, and is no evidence that they exist."
    )
    return [Paragraph(text), *preranked_blocks(results, settings, "the smaller group"), *said]


def _enrichment(results: Results, settings: SubtypeSettings, unit: str) -> list[Block]:
    if (rows := results.table("enrichment").loc[lambda rows: rows.method != PRERANKED]).empty:
        hint = how_to_add('gene_sets.go = "go_bp"', "GO's biological processes", "any GMT file", settings)
        return [Paragraph(f"No gene sets were tested. {' '.join(results.messages('gene_sets')) or hint}")]
    top = leaders(rows).groupby(["contrast", "method"]).head(_TOP_SETS).sort_values("contrast", kind="stable")
    text = (
        f"A {unit}'s higher and lower genes are tested for over-representation, against the genes that it could have "
        f"had. {'No set is significant' if top.empty else 'These sets are significant'} at FDR < {settings.ora_fdr:g}."
    )
    columns = {
        unit.capitalize(): top.contrast,
        "In the smaller group" if unit == "split" else "In it": (top.method == ORA_UP).map(
            {True: "higher", False: "lower"}
        ),
        "Set": top.label,
        "Fold": top.score,
        "FDR": top.fdr,
        "Genes": top.genes.map(lambda genes: listed(genes.split(", "), 8)),
    }
    caption = "The sets of {}. (+n) counts the similar sets that a row stands for."
    dots = figures(results, {f"enrichment_{split}": caption.format(split) for split in rows.contrast.unique()})
    table = Table(pd.DataFrame(columns), "The best sets. The warehouse's enrichment table has all.", collapsed=True)
    return [Paragraph(text), *dots, *[table] * bool(len(top))]


def _transfer(results: Results, lead: str, settings: SubtypeSettings) -> list[Block]:
    cohorts = results.table("split_cohorts", model=lead).set_index("cohort")
    calls, fits = results.table("predictions", model=lead), results.table("mixture_fits", population="all")
    bics = fits.pivot(index="cohort", columns="groups", values="bic")
    table = pd.concat(
        [
            cohorts[["genes", "patients", "late_serous"]].set_axis(["Genes", "Patients", "Late serous"], axis=1),
            pd.crosstab(calls.cohort, calls.call),
            bics.sub(bics.min(axis=1), axis=0).add_prefix("ΔBIC, "),
            fits.groupby("cohort").bimodality.first().rename("Bimodality"),
        ],
        axis=1,
    )
    text = (
        "In each cohort, every gene is scaled so that its central 95% spans a range of 2, and so is the weighted "
        "score, to [−1, 1]. One mixture of two Gaussians calls all cohorts. This takes a cohort to be an unselected "
        "mix of both groups."
    )
    caption = (
        f"The genes of {lead} that each cohort measures, its patients and those known to be {LATE_SEROUS}, its "
        "samples' calls, and how much worse each number of Gaussians fits than the best. Several also fit one skewed "
        f"group, so only a bimodality of {TWO_GROUPS} or more shows two. In a cohort where the split was found, two "
        "groups fit by construction."
    )
    unscored = [it.message for it in results.findings if (it.kind, it.subject) == ("not_scored", lead)]
    captions = {
        "scores": "Scores by call, under the mixture that calls them.",
        "scores_late_serous": f"The same for {LATE_SEROUS} patients, where there are {MIN_SAMPLES} or more.",
        "modules_validation": f"The genes of {lead} in the validation patients. {_ORDER}",
        "modules_late_serous": f"The same for {LATE_SEROUS} patients.",
    }
    blocks: list[Block] = [Paragraph(" ".join([text, *unscored[:10]])), Table(table.rename_axis("Cohort"), caption)]
    return blocks + figures(results, captions)
