"""The figures of each contrast."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import as_measured
from ov_assets.errors import suggestion
from ov_assets.findings import Finding
from ov_assets.methods.preprocessing.moments import varying
from ov_assets.methods.preprocessing.pca import leading_components
from ov_assets.reports.picture import Picture
from ov_assets.studies.compare.design import ANY, BY, MODIFIER, SUBJECT
from ov_assets.studies.compare.differential import KEYS, POOLED, TESTS, by_contrast, is_hit
from ov_assets.studies.compare.samples import Compared
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.results import Results

MOST_DRAWN = 15
"""Contrasts that get figures and gene-set tests. Six groups have so many."""
_HEATMAP_GENES, _FORESTS = 40, 2


def tags(contrasts: pd.DataFrame) -> pd.Series:
    """For each row of ``contrasts``, what ends the names of its figures. A lone contrast needs nothing."""
    telling = [key for key in KEYS if contrasts[key].nunique() > 1]
    return pd.Series(
        [_tag(at + 1, *row) if telling else "" for at, row in enumerate(contrasts[telling].to_numpy())], contrasts.index
    )


def _tag(*parts: object) -> str:
    return "_" + re.sub(r"[^A-Za-z0-9]+", "_", " ".join(map(str, parts)))[:80].strip("_")


def drawn(contrasts: pd.DataFrame) -> pd.DataFrame:
    """The rows that get figures, with their ``tag``: the meta-analyses first, and no F-test."""
    rows = contrasts.assign(tag=tags(contrasts))[(contrasts.contrast != ANY) & (contrasts.tested > 0)]
    return rows.sort_values("cohort", key=lambda names: names != POOLED, kind="stable").head(MOST_DRAWN)


def contrast_figures(
    train_assays: list[Cohort],
    compared_samples: Compared,
    differential_expression: Results,
    settings: CompareSettings,
    gene_names: Nomenclature | None = None,
) -> Results:
    """A PCA of each cohort; volcano plots, MA plots and heatmaps of the contrasts; and forest plots of genes."""
    from ov_assets.reports import figures

    contrasts, tests = differential_expression.table("contrasts"), by_contrast(differential_expression)
    cohorts, pictures = {(cohort.name, cohort.assay): cohort for cohort in train_assays}, dict[str, Picture]()
    firsts = contrasts.assign(tag=tags(contrasts)).drop_duplicates(["cohort", "assay"])
    for it in firsts[firsts.cohort != POOLED].head(MOST_DRAWN).itertuples():
        pictures |= {f"pca{it.tag}": each for each in _pca(cohorts[it.cohort, it.assay], compared_samples)}
    for it in drawn(contrasts).itertuples():
        rows, label = tests[it.cohort, it.assay, it.contrast], f"{it.effect}, {it.contrast}"
        if it.cohort == POOLED:
            rows = rows.assign(p_value=rows.replication_p, fdr=rows.replication_fdr.where(rows.replicates))
        pictures[f"volcano{it.tag}"] = figures.volcano_plot(
            rows, it.contrast, it.effect, settings.fdr, settings.min_log2_fc
        )
        if cohort := cohorts.get((it.cohort, it.assay)):
            hits = is_hit(rows, settings)
            level = "Share of patients with a mutation" if cohort.type == "mutations" else "Mean of the tested values"
            pictures[f"ma{it.tag}"] = figures.ma_plot(rows, hits, level, label)
            if genes := rows[hits].nsmallest(_HEATMAP_GENES, "p_value").sort_values("log2_fc").gene.tolist():
                pictures[f"heatmap{it.tag}"] = _heatmap(cohort, compared_samples, genes, it.contrast, it.is_paired)
    forests = _forests(differential_expression, settings, gene_names)
    return Results(pictures=pictures | forests.pictures, findings=forests.findings)


def _pca(cohort: Cohort, compared: Compared) -> Iterator[Picture]:
    from ov_assets.reports.figures import pca_plot

    rows = compared.of(cohort)
    values = cohort.expression.loc[rows.sample_id].set_axis(rows.index)
    if cohort.type != "mutations" and varying(values).sum() > 1:
        name, group = compared.question.by.name, rows[BY]
        if not compared.question.by.levels:
            group = np.where(group > (median := group.median()), f"{name} above {median:.3g}", f"up to {median:.3g}")
        kind = rows.batch if 1 < rows.batch.nunique() <= 6 else group
        yield pca_plot({"": leading_components(values).assign(group=group, kind=kind)})


def _heatmap(cohort: Cohort, compared: Compared, genes: list[str], contrast: str, is_paired: bool) -> Picture:
    from ov_assets.reports.figures import heatmap

    rows, variables = compared.of(cohort), compared.question.variables
    if pair := variables[BY].pairs().get(contrast):
        rows = rows[rows[BY].isin(pair)]

    def places(values: pd.Series) -> pd.Series:
        levels = variables[values.name].levels
        return values.map(levels.index) if levels else values

    rows = rows.sort_values([name for name in (MODIFIER, BY) if name in variables], key=places, kind="stable")
    values = cohort.expression.loc[rows.sample_id, genes].set_axis(rows.index)
    if is_paired:
        subjects = rows[SUBJECT].where(rows[SUBJECT].duplicated(keep=False), -1)
        values = values - values.groupby(subjects).transform("mean")
    tracks = pd.DataFrame({variable.name: rows[name] for name, variable in variables.items()})
    return heatmap(values, tracks.assign(batch=rows.batch) if rows.batch.nunique() > 1 else tracks)


def _forests(results: Results, settings: CompareSettings, gene_names: Nomenclature | None) -> Results:
    """Of `genes`, and of the genes that replicate best."""
    from ov_assets.reports.figures import interval_plot

    tests = results.table(TESTS).dropna(subset="se")
    measured = pd.Index(tests.gene.unique())
    asked, pictures = as_measured(settings.genes, [measured], gene_names), dict[str, Picture]()
    findings = [
        Finding("unknown_gene", "warning", f'`genes`: "{gene}" was not tested. {suggestion(gene, measured)}')
        for gene in asked
        if gene not in measured
    ]
    best = tests[tests.replicates.fillna(False)].sort_values("replication_p", kind="stable").gene.unique()[:_FORESTS]
    effects = results.table("contrasts").groupby("assay").effect.first()
    for gene in dict.fromkeys([*asked, *best]):
        for assay, rows in tests[tests.gene == gene].groupby("assay", sort=False):
            rows = rows.iloc[np.argsort(pd.factorize(rows.contrast)[0], kind="stable")]
            names = rows.cohort.where(rows.cohort != POOLED, "Random effects")
            names = names + ", " + rows.contrast if rows.contrast.nunique() > 1 else names
            kinds = np.where(rows.cohort == POOLED, POOLED, "cohort")
            rows = rows.assign(label=names + " (n = " + rows.n.astype(str) + ")", kind=kinds, value=rows.log2_fc)
            label = f"{gene}: {effects[assay]}" + f", {rows.contrast.iloc[0]}" * (rows.contrast.nunique() == 1)
            label += f" ({assay})" * (len(effects) > 1)
            pictures[f"forest{_tag(len(pictures) + 1, gene)}"] = interval_plot(rows, label, 0)
    return Results(pictures=pictures, findings=findings)
