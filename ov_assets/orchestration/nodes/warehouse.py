"""The assets that span cohorts and studies. They read what is published, and feed no study."""

from dataclasses import dataclass, field

import duckdb
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import WAREHOUSE, Context, Graph, Key, Node
from ov_assets.orchestration.nodes.publishing import declared_manifests, follow_manifests, missing_files
from ov_assets.orchestration.out_of_date import CATALOGUE
from ov_assets.orchestration.pages import WITH_PAGES, page_path
from ov_assets.orchestration.planner import plan, with_ancestors
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.own_code import DEFS_FILE
from ov_assets.warehouse.manifests import Manifest, published
from ov_assets.warehouse.query import reading
from ov_assets.warehouse.schema import MATRICES, TABLES
from ov_assets.warehouse.sql_models import SqlModel, sql_models

PREVIEW_ROWS = 10


@dataclass(frozen=True)
class Content:
    """What the outputs of these nodes and of the project's own assets have in common."""

    content: str
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Catalogue:
    content: str
    rows: dict[str, int]
    behind: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class View:
    content: str
    rows: dict[str, int]
    preview: pd.DataFrame


def warehouse_nodes(project: Project, publishers: list[Key], graph: Graph, pages: dict[Key, str]) -> list[Node]:
    """``pages`` has the nodes of the ``graph`` that publish one, which says so if they are not fresh."""
    folder, models = project.folder, sql_models(project.folder)

    def behind() -> dict[str, list[str]]:
        statuses = plan(graph, Records(folder))
        return {
            page: sorted({graph[it].owner for it in with_ancestors(graph, [key]) if statuses[it].state == "failed"})
            for key, page in pages.items()
            if statuses[key].state != "fresh"
        }

    def content() -> str:
        return digest(declared_manifests(project), behind(), (folder.root / DEFS_FILE).exists())

    def build(_: Context) -> Catalogue:
        if damaged := missing_files(project):
            raise InputError(f"Stored files of {listed(damaged)} were deleted, and could not be made again.")
        follow_manifests(project, late := behind())
        with reading(folder) as warehouse:
            counts = {name: _count(warehouse, name) for name in TABLES if name not in MATRICES}
        return Catalogue(digest(content(), models), counts, late)

    def is_intact(_: Context) -> bool:
        names = [
            page_path(of, name)
            for of in WITH_PAGES
            for name, it in published(folder, of).items()
            if it.study or it.page
        ]
        reports = [folder.reports / name for name in ("index.html", *names)]
        return all(path.exists() for path in (folder.catalogue, folder.own_catalogue, *reports))

    catalogue = Node(
        CATALOGUE,
        WAREHOUSE,
        "ov.duckdb, the reports and their index, from all that is published.",
        build,
        Catalogue,
        after=tuple(publishers),
        settings=repr((project.title, project.notice, list(project.cohorts), list(project.studies), models)),
        observe=content,
        is_intact=is_intact,
        tools=("duckdb",),
    )
    return [catalogue, *(_model_node(folder, model) for model in models)]


def _model_node(folder: Folder, model: SqlModel) -> Node:
    def own() -> list[Manifest]:
        return [manifest for name, manifest in published(folder, "defs").items() if name in model.tables]

    def look(context: Context) -> View:
        with reading(folder) as warehouse:
            error = warehouse.execute("SELECT message FROM meta.model_errors WHERE model = ?", [model.name]).fetchone()
            try:
                if not error:
                    preview = warehouse.execute(f'FROM "{model.name}" LIMIT {PREVIEW_ROWS}').df()
                    rows = {"preview": _count(warehouse, model.name)}
                    return View(digest([context.load(key, Content).content for key in inputs], own()), rows, preview)
            except duckdb.Error as failure:
                error = (str(failure).partition("\n")[0],)
        raise InputError(f"{model.file}: {error[0]}")

    inputs = (CATALOGUE, *(Key(WAREHOUSE, name) for name in model.reads))
    description = f"{model.description}\n\n```sql\n{model.sql}```"
    return Node(Key(WAREHOUSE, model.name), WAREHOUSE, description, look, View, inputs, tools=("sql", "duckdb"))


def _count(warehouse: duckdb.DuckDBPyConnection, table: str) -> int:
    return int(warehouse.execute(f'SELECT count(*) FROM "{table}"').fetchall()[0][0])
