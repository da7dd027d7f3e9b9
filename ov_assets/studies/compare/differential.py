"""Every contrast in every cohort and assay, and their meta-analyses."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.project.matrix_settings import ABUNDANCES
from ov_assets.studies.compare.design import ANY, Design, designs
from ov_assets.studies.compare.samples import Compared
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.results import Results, combined
from ov_assets.warehouse.schema import TABLES

POOLED, META, SIMES = "pooled", "random effects", "Simes"
TESTS = "differential_expression"
KEYS = ["cohort", "assay", "contrast"]
FOLD_CHANGE = "log2 fold change"
_EFFECTS = dict.fromkeys(ABUNDANCES, FOLD_CHANGE) | {
    "methylation": "difference in M values",
    "mutations": "log2 odds ratio",
}


def differential_expression(
    train_assays: list[Cohort], compared_samples: Compared, settings: CompareSettings
) -> Results:
    """Every contrast in each cohort by itself, by limma's tests, voom or exact tests, and then their meta-analysis."""
    own = combined(part for cohort in train_assays for part in _of_cohort(cohort, compared_samples, settings))
    whole = combined([own, *_pooled(own, train_assays, settings)])
    tables = {name: whole.table(name) for name in (TESTS, "contrasts")}
    return Results(tables={name: _typed(name, rows) for name, rows in tables.items()}, findings=whole.findings)


def is_hit(tests: pd.DataFrame, settings: CompareSettings) -> pd.Series:
    """An F-test has no estimate, and goes by its FDR alone."""
    return (tests.fdr < settings.fdr) & ~(tests.log2_fc.abs() < settings.min_log2_fc)


def leading(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Of the rows of ``contrasts``, each assay's and contrast's meta-analysis, or else those of its cohorts."""
    is_pooled = contrasts.cohort == POOLED
    return contrasts[is_pooled == is_pooled.groupby([contrasts.assay, contrasts.contrast]).transform("any")]


def by_contrast(results: Results) -> dict[tuple[str, ...], pd.DataFrame]:
    """The tests, under their `KEYS`."""
    return dict(iter(results.table(TESTS).groupby(KEYS, sort=False)))


def _of_cohort(cohort: Cohort, compared: Compared, settings: CompareSettings) -> Iterator[Results]:
    from ov_assets.studies.compare.linear import linear_tests
    from ov_assets.studies.compare.mutations import exact_tests

    question, rows, lost = compared.question, compared.of(cohort), compared.lost
    about = {"cohort": cohort.name, "assay": cohort.assay}
    about["effect"] = _EFFECTS.get(cohort.type, "difference") + " per unit" * (not question.by.levels)
    count = ((lost.cohort == cohort.name) & (lost.assay == cohort.assay)).sum()
    found: dict[str, pd.DataFrame] = {}
    for design in designs(rows, question, cohort.name):
        is_exact = cohort.type == "mutations"
        method, tests = exact_tests(cohort, design, question) if is_exact else linear_tests(cohort, design)
        found |= tests
        for name, each in tests.items():
            yield _results(
                each, settings, **about, lost=count, contrast=name, method=method, **_described(design, name)
            )
    if len(found) > 1 and ANY not in found and not question.modifier:
        sizes = {"samples": len(rows), "patients": rows.patient.nunique(), "lost": count}
        yield _results(_simes(found), settings, **about, contrast=ANY, method=SIMES, **sizes)


def _described(design: Design, contrast: str) -> dict[str, object]:
    return {
        "higher_in": design.contrasts[contrast].higher_in if contrast in design.contrasts else None,
        "adjusted_for": ", ".join(design.terms) or None,
        "is_paired": (design.blocks >= 0).any(),
        "samples": len(design.rows),
        "patients": design.rows.patient.nunique(),
    }


def _simes(tests: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Whether any contrast differs, where no one model holds them all."""
    p_values = pd.concat([rows.p_value for rows in tests.values()], axis=1)
    ranks = p_values.rank(axis=1, method="first")
    p_value = (p_values / ranks).min(axis=1) * p_values.count(axis=1)
    return p_value.to_frame("p_value").assign(fdr=benjamini_hochberg(p_value.to_numpy()))


def _pooled(own: Results, cohorts: list[Cohort], settings: CompareSettings) -> Iterator[Results]:
    from ov_assets.methods.survival.meta import hartung_knapp, replication_p

    contrasts, tests = own.table("contrasts"), by_contrast(own)
    for (assay, contrast), parts in contrasts[contrasts.contrast != ANY].groupby(["assay", "contrast"], sort=False):
        if len(parts) < 2:
            continue
        units = {"log2" if it.type in ABUNDANCES else it.unit for it in cohorts if it.assay == assay}
        if len(units) > 1:
            message = f"The cohorts' {assay} was not pooled, since it comes as {listed(sorted(units))}."
            yield Results(findings=[Finding("not_pooled", "warning", message)])
            continue
        wide = pd.concat(tests.get((it, assay, contrast)) for it in parts.cohort).pivot(
            index="gene", columns="cohort", values=["log2_fc", "se", "p_value", "n"]
        )
        estimates, se, p_values = (wide[name].to_numpy(float).T for name in ("log2_fc", "se", "p_value"))
        rows = hartung_knapp(estimates, se).set_axis(wide.index).rename(columns={"estimate": "log2_fc"})
        replication_fdr = benjamini_hochberg(replication := replication_p(estimates, p_values))
        agree = ~((estimates > 0).any(axis=0) & (estimates < 0).any(axis=0))
        rows = rows.assign(
            fdr=benjamini_hochberg(rows.p_value.to_numpy()),
            n=wide.n.sum(axis=1),
            replication_p=replication,
            replication_fdr=replication_fdr,
            replicates=agree & (replication_fdr < settings.fdr) & (rows.log2_fc.abs() >= settings.min_log2_fc),
        )
        about = parts.iloc[0][["assay", "contrast", "effect", "higher_in"]].to_dict()
        about |= parts[["samples", "patients", "lost"]].sum().to_dict() | {"replicated": rows.replicates.sum()}
        yield _results(rows[rows.cohorts > 1], settings, cohort=POOLED, method=META, **about)


def _results(tests: pd.DataFrame, settings: CompareSettings, **about: object) -> Results:
    """One contrast's tests, and its row of ``contrasts``."""
    tests = tests.assign(log2_fc=tests.get("log2_fc", np.nan), **{key: about[key] for key in KEYS})
    changes = tests.log2_fc[is_hit(tests, settings)]
    counts = {"tested": tests.p_value.count(), "hits": len(changes)}
    counts |= {"higher": (changes > 0).sum(), "lower": (changes < 0).sum()} if about["contrast"] != ANY else {}
    return Results(tables={TESTS: tests.rename_axis("gene").reset_index(), "contrasts": pd.DataFrame([about | counts])})


def _typed(table: str, rows: pd.DataFrame) -> pd.DataFrame:
    """With every column of the warehouse's table but the study."""
    dtypes = {"VARCHAR": "str", "DOUBLE": "float64", "INTEGER": "Int64", "BOOLEAN": "boolean"}
    columns = {column.name: dtypes[column.type] for column in TABLES[table].columns if column.name != "study"}
    return rows.reindex(columns=list(columns)).astype(columns)
