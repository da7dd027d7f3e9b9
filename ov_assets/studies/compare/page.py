"""The report's sections on the contrasts."""

import pandas as pd

from ov_assets.reports.page import Block, Figure, Paragraph, Section, Table
from ov_assets.studies.compare.answer import finding_of, is_paired
from ov_assets.studies.compare.design import ANY
from ov_assets.studies.compare.differential import POOLED, by_contrast
from ov_assets.studies.compare.pictures import MOST_DRAWN, drawn, tags
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import figures, headed, long_table

_TOP = 25
_OVERVIEW = {
    "cohort": "Cohort",
    "assay": "Assay",
    "contrast": "Contrast",
    "method": "Test",
    "adjusted_for": "Adjusted for",
    "samples": "Samples",
    "patients": "Patients",
    "lost": "Lost",
    "tested": "Tested",
    "hits": "Differ",
    "replicated": "Replicate",
}
_TESTS = {
    "gene": "Feature",
    "log2_fc": "Estimate",
    "ci_low": "Lower 95%",
    "ci_high": "Upper 95%",
    "f": "F",
    "p_value": "p",
    "fdr": "FDR",
    "cohorts": "Cohorts",
    "i_squared": "I²",
    "replication_fdr": "Replication FDR",
}


def contrast_sections(results: Results, settings: CompareSettings) -> list[Section]:
    contrasts, tests = results.table("contrasts"), by_contrast(results)
    contrasts = contrasts.assign(tag=tags(contrasts))
    titles = contrasts.contrast.replace(ANY, "Any difference")
    for key in ("cohort", "assay"):
        titles = titles + ", " + contrasts[key] if contrasts[key].nunique() > 1 else titles
    shown = [*drawn(contrasts).index, *contrasts.index[contrasts.contrast == ANY][:MOST_DRAWN]]
    sections = [Section("Design", _overview(results, contrasts, len(shown) < len(contrasts)))]
    for it in contrasts.loc[shown].itertuples():
        rows = tests.get((it.cohort, it.assay, it.contrast), pd.DataFrame(columns=list(_TESTS)))
        blocks = [Paragraph(finding_of(it, rows, settings)), *figures(results, _captions(it)), *_best(it, rows)]
        sections.append(Section(titles[it.Index], blocks))
    caption = "Each estimate with its 95% interval; n counts a patient once in each group of the model."
    forests = [Figure(name, it, caption) for name, it in results.pictures.items() if name.startswith("forest_")]
    sections.insert(1 + (contrasts.loc[shown].cohort == POOLED).sum(), Section("Single genes", forests))
    return sections


def _overview(results: Results, contrasts: pd.DataFrame, is_cut: bool) -> list[Block]:
    told = {key: heading for key, heading in _OVERVIEW.items() if contrasts[key].notna().any()}
    told = {key: it for key, it in told.items() if key not in ("cohort", "assay") or contrasts[key].nunique() > 1}
    caption = "Samples and patients are those of the whole model. Lost are further samples that lack a covariate."
    caption += f" Only the first {MOST_DRAWN} contrasts have figures and gene-set tests." * is_cut
    pca = {
        f"pca{it.tag}": f"Principal components of the most variable features, unadjusted: {it.cohort}, {it.assay}."
        for it in contrasts.itertuples()
    }
    return [long_table(contrasts, told, caption), *figures(results, pca)]


def _captions(it: pd.Series) -> dict[str, str]:
    centred = ", less each patient's mean" if is_paired(it) else ""
    test = "its p-value of replication, in colour if it replicates" if it.cohort == POOLED else "its p-value"
    return {
        f"volcano{it.tag}": f"Each feature's {it.effect} against {test}.",
        f"ma{it.tag}": f"Each feature's {it.effect} against its mean.",
        f"heatmap{it.tag}": f"The features with the smallest p-values{centred}. They were chosen on these samples, so "
        "the pattern is no further evidence.",
    }


def _best(it: pd.Series, rows: pd.DataFrame) -> list[Block]:
    order = "replication_p" if it.cohort == POOLED else "p_value"
    if (top := rows.dropna(subset=order).sort_values([order, "p_value"]).head(_TOP)).empty:
        return []
    caption = (
        f"The {len(top)} features {'that replicate best' if it.cohort == POOLED else 'with the smallest p-values'}."
    )
    caption += f" The estimate is the {it.effect}." * (it.contrast != ANY)
    frame = headed(top, _TESTS).dropna(axis=1, how="all")
    return [Table(frame, f"{caption} The warehouse's differential_expression table has all.", collapsed=True)]
