"""The project's leaderboard: the study's signatures, and the other studies' panels on the same patients."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.cohorts.genes.symbols import as_measured
from ov_assets.reports.page import Page
from ov_assets.studies.kind import ProjectResults
from ov_assets.studies.prognostic.board_section import board_page
from ov_assets.studies.prognostic.data_steps import standardised_cohorts
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.results import Results, combined

if TYPE_CHECKING:
    from ov_assets.studies.prognostic.leaderboard import Entry


def project_board(name: str, settings: PrognosticSettings, published: ProjectResults) -> tuple[Page, Results]:
    from ov_assets.studies.prognostic.leaderboard import Board, panel_entry

    own = published.studies[name][1] if name in published.studies else Results()
    patients = own.table("study_patients")
    entries = [
        panel_entry(study, results, declared, patients, published.shared_patients)
        for study, (declared, results) in published.studies.items()
        if study != name and results.panel and len(patients) and not declared.reads_scans
    ]
    matrices: dict[str, pd.DataFrame] = {}
    for cohort, ids in patients.sample_id.groupby(patients.cohort) if entries else ():
        # After a failure, the study's patients may be older than the cohort.
        if (matrix := published.expression(cohort)) is not None:
            matrices[cohort] = matrix.reindex(ids)
    entries = [_as_measured(it, [matrix.columns for matrix in matrices.values()]) for it in entries]
    board = Board(patients, standardised_cohorts(patients, matrices), settings)
    added = combined(board.tested(it, "panel") for it in entries if matrices)
    return board_page(name, combined([own, added]), settings), added


def _as_measured(entry: "Entry", measured: list[pd.Index]) -> "Entry":
    """A frozen study's panel has the names that its cohorts had then."""
    if all(entry.weights.index.isin(genes).all() for genes in measured):
        return entry
    genes = as_measured(entry.weights.index, measured, packaged_nomenclature())
    return replace(entry, weights=entry.weights.groupby(pd.Index(genes), sort=False).sum(min_count=1))
