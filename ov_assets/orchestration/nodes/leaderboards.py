"""The leaderboard of each study whose kind has one. It reads what is published, and feeds no study."""

from dataclasses import dataclass, replace

import pandas as pd

from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import WAREHOUSE, Context, Key, Node
from ov_assets.orchestration.nodes.overlap import OVERLAP
from ov_assets.orchestration.nodes.publishing import is_published, stored_tables
from ov_assets.project.config import Project
from ov_assets.reports.page import render
from ov_assets.studies.kind import ProjectResults, kinds
from ov_assets.studies.results import Results
from ov_assets.warehouse.manifests import Manifest, PageOutputs, commit, published
from ov_assets.warehouse.store import Store

_READ = (
    "study_patients",
    "leaderboard",
    "leaderboard_scores",
    "panels",
    "predictions",
    "expression",
    "shared_patients",
)


@dataclass(frozen=True, kw_only=True)
class Leaderboard(Results):
    files: list[str]


def leaderboard_nodes(project: Project, name: str, group: str, publishers: list[Key]) -> list[Node]:
    folder, store, settings = project.folder, Store(project.folder), project.studies[name]
    if (compare := kinds()[settings.kind].leaderboard) is None:
        return []
    key = Key(WAREHOUSE, f"leaderboard_{group}")

    def sources() -> tuple[dict[str, Manifest], dict[str, Manifest], dict[str, Manifest]]:
        studies = {study: it for study, it in published(folder, "studies").items() if study in project.studies}
        return studies, published(folder, "cohorts"), published(folder, "project")

    def observe() -> str:
        return digest(
            [(name, [it.tables.get(table) for table in _READ]) for of in sources() for name, it in of.items()]
        )

    def tables(manifest: Manifest | None) -> Results:
        files = manifest.tables if manifest else {}
        return Results(tables={table: store.frame(files[table]) for table in files.keys() & _READ})

    def build(_: Context) -> Leaderboard:
        studies, cohorts, spanning = sources()

        def expression(cohort: str) -> pd.DataFrame | None:
            file = cohorts[cohort].tables.get("expression") if cohort in cohorts else None
            return store.matrix(file) if file else None

        results = {study: (project.studies[study], tables(manifest)) for study, manifest in studies.items()}
        shared = tables(spanning.get(OVERLAP.step)).table("shared_patients")
        page, found = compare(name, settings, ProjectResults(results, shared, expression))
        page = replace(page, notice=project.notice)
        outputs = PageOutputs(page.answer, store.put_text(render(page), ".txt"))
        manifest = Manifest(name, stored_tables(store, name, found), page=outputs)
        commit(folder, manifest, "leaderboards")
        return Leaderboard(files=manifest.files, tables=found.tables)

    def is_intact(context: Context) -> bool:
        return is_published(folder, "leaderboards", name, context.load(key, Leaderboard).files)

    node = Node(
        key,
        WAREHOUSE,
        "The study's signatures and the other studies' panels, as risk scores on the same patients.",
        build,
        Leaderboard,
        after=(*publishers, OVERLAP),
        settings=repr((name, project.notice, settings, {study: it.train for study, it in project.studies.items()})),
        observe=observe,
        is_intact=is_intact,
    )
    return [node]
