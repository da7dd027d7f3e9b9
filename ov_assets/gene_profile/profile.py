"""Gather the evidence on one gene."""

from dataclasses import dataclass, field

import duckdb
import pandas as pd

from ov_assets.errors import listed
from ov_assets.gene_profile import statistics
from ov_assets.lookup.samples import TUMOUR, Choice, notes_on
from ov_assets.lookup.variables import published_variables
from ov_assets.orchestration.node import REFERENCE, Key
from ov_assets.orchestration.out_of_date import results_digest
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.studies.references import Interactions

_SCREENS = """
    SELECT cohort, sample_id, drug, 'activity area' AS measure, activity_area AS response, 1 AS sign FROM drug_response
    UNION SELECT cohort, sample_id, drug, measure, value, if(sensitive = 'higher', 1, -1) FROM response_groups
    WHERE (cohort, lower(drug)) NOT IN (SELECT (cohort, lower(drug)) FROM drug_response) OR measure != 'ActArea'
"""
_EDGES = """
    SELECT study || ': ' || network AS network, if(upper(source) = $1, target, source) AS neighbour, weight
    FROM network_edges WHERE network NOT IN ('samples', 'interactions') AND $1 IN (upper(source), upper(target))
"""
_PANELS = """
    SELECT study, method, rank, count(*) OVER (PARTITION BY study, method) AS genes, stability, weight
    FROM panels WHERE study NOT IN (
        SELECT study FROM provenance WHERE kind = 'setting' AND name = 'kind' AND value = '"imaging"'
    ) AND study NOT IN (SELECT study FROM findings WHERE kind = 'nothing_found' AND study IS NOT NULL)
    AND (study, method) NOT IN (SELECT (study, model) FROM splits WHERE status IN ('unstable', 'follows batch'))
    QUALIFY upper(feature) = $1 ORDER BY method != 'final', study, genes, method
"""
"""A search returns a panel on any data, so one that its own study does not support is no evidence."""


@dataclass(frozen=True)
class Profile:
    """All that a project says of a gene. docs/reference/lookups.md describes the tables.

    Attributes:
        samples: Those with a ``value``, with their clinical fields, ``tissue`` and a ``patient`` code.
        lines: The ``value`` and ``response`` of each cell line in each drug screen.
        notes: On what was left out.
        data_version: A digest of the published data and results that it was read from.
    """

    gene: str
    tumour_normal: pd.DataFrame
    survival: pd.DataFrame
    late_stage: pd.DataFrame
    drugs: pd.DataFrame
    neighbours: pd.DataFrame
    panels: pd.DataFrame
    notes: list[str]
    choice: Choice = field(repr=False)
    samples: pd.DataFrame = field(repr=False)
    lines: pd.DataFrame = field(repr=False)
    data_version: str = field(repr=False)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("tumour_normal", "survival", "late_stage", "drugs", "neighbours", "panels")
        return {name: getattr(self, name) for name in names}


def gene_profile(folder: Folder, typed: str, choice: Choice) -> Profile:
    version = results_digest(folder)
    with published_variables(folder, choice) as variables:
        warehouse, measured, samples = variables.warehouse, variables.genes, variables.samples
        gene = measured.symbol(typed)
        tissue = samples.tissue.where((samples.tissue != TUMOUR) | variables.meeting(choice.where))
        samples = samples.assign(tissue=tissue).merge(measured.values(gene))
        notes, lines = notes_on(folder, samples) + variables.notes_on(choice.where), _lines(warehouse, samples)
        edges, panels = (warehouse.execute(sql, [gene.upper()]).df() for sql in (_EDGES, _PANELS))
    tissues, (survival, too_few) = statistics.tumour_against_normal(samples), statistics.hazard_ratios(samples)
    has_both = samples.groupby("cohort").tissue.nunique().loc[lambda count: count > 1].index
    reasons = {
        "Not measured in": [cohort for cohort in measured.files if cohort not in samples.cohort.unique()],
        "No batch of its own patients holds both tumours and normals in": has_both.difference(tissues.cohort).tolist(),
        "No hazard ratio can be estimated in": too_few,
    }
    notes += [f"{reason} {listed(cohorts, 12)}." for reason, cohorts in reasons.items() if cohorts]
    neighbours = pd.concat([edges, *_interactions(folder, gene)])
    neighbours = neighbours.sort_values("neighbour").sort_values("weight", key=abs, ascending=False, kind="stable")
    late, drugs = statistics.late_stage_ratios(samples), statistics.drug_correlations(lines)
    neighbours = neighbours.reset_index(drop=True)
    return Profile(gene, tissues, survival, late, drugs, neighbours, panels, notes, choice, samples, lines, version)


def _lines(warehouse: duckdb.DuckDBPyConnection, samples: pd.DataFrame) -> pd.DataFrame:
    """A line's replicates are averaged."""
    screens = warehouse.execute(_SCREENS).df().astype({"cohort": "str", "sample_id": "str"}).dropna()
    means = samples[["cohort", "sample_id", "patient"]].assign(
        value=samples.groupby(["cohort", "patient"]).value.transform("mean")
    )
    lines = (
        screens.merge(means).groupby(["cohort", "drug", "measure", "patient"], as_index=False).mean(numeric_only=True)
    )
    return lines.assign(sensitivity=lines.response * lines.sign).drop(columns=["patient", "sign"])


def _interactions(folder: Folder, gene: str) -> list[pd.DataFrame]:
    """Those of ``[reference] interactions``, if it is declared."""
    records, key = Records(folder), Key(REFERENCE, "interactions")
    if not records.success(key):
        return []
    edges = records.load(key, Interactions).edges
    ends = (("source", "target"), ("target", "source"))
    found = [edges[edges[own].str.upper() == gene.upper()].rename(columns={other: "neighbour"}) for own, other in ends]
    return [rows[["neighbour", "weight"]].assign(network="known interactions") for rows in found]
