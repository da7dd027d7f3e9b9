"""From ``ov.toml`` to the graph of nodes: one group for each cohort and study, and one for the warehouse."""

import re

from ov_assets.errors import InputError
from ov_assets.orchestration.code_versions import recall_versions
from ov_assets.orchestration.digests import digest, recall_digests
from ov_assets.orchestration.losses import guarded
from ov_assets.orchestration.node import DEFS, REFERENCE, WAREHOUSE, Graph, Key
from ov_assets.orchestration.nodes.cohorts import cohort_nodes
from ov_assets.orchestration.nodes.features import FEATURES_STEP
from ov_assets.orchestration.nodes.genes import gene_nodes
from ov_assets.orchestration.nodes.leaderboards import leaderboard_nodes
from ov_assets.orchestration.nodes.overlap import overlap_node
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP
from ov_assets.orchestration.nodes.references import reference_nodes
from ov_assets.orchestration.nodes.scans import scan_nodes
from ov_assets.orchestration.nodes.studies import study_nodes
from ov_assets.orchestration.nodes.warehouse import warehouse_nodes
from ov_assets.orchestration.nodes.watching import watch_nodes
from ov_assets.orchestration.pages import page_path
from ov_assets.project.config import Project, parse_project, read_config
from ov_assets.project.folder import Folder
from ov_assets.project.own_code import DEFS_FILE, sources_digest
from ov_assets.studies.kind import kinds
from ov_assets.warehouse.sql_models import sql_models


def load_project(folder: Folder, text: str | None = None) -> Project:
    settings = {name: kind.settings for name, kind in kinds().items()}
    return parse_project(folder, read_config(folder) if text is None else text, settings)


def last_valid_project(folder: Folder) -> Project:
    """The project as it is or, while an edit has broken ``ov.toml``, as it was at the last run."""
    try:
        return load_project(folder)
    except (InputError, OSError):
        if not folder.last_valid_config.exists():
            raise
        return load_project(folder, folder.last_valid_config.read_text(encoding="utf-8"))


def build_graph(project: Project) -> Graph:
    """With the nodes of the project's ``defs.py``, which is run to find them."""
    graph = declared_graph(project)
    if not (project.folder.root / DEFS_FILE).exists():
        return graph

    from ov_assets.orchestration.dagster.own_definitions import with_own_definitions

    return with_own_definitions(project.folder, graph)


def declared_graph(project: Project) -> Graph:
    recall_digests(project.folder)
    recall_versions()
    study_groups, cohort_groups = group_names(project)
    nodes = [*gene_nodes(project), *reference_nodes(project)]
    nodes += [guarded(it) for name in project.cohorts for it in cohort_nodes(project, name, cohort_groups[name])]
    nodes += [node for name in project.cohorts for node in scan_nodes(project, name, cohort_groups[name])]
    # Before the studies, so that the catalogue which is built for the last of them is the run's last.
    nodes.append(overlap := overlap_node(project, [node.key for node in nodes if node.key.step == PUBLISHED_STEP]))
    nodes += [
        node for name in project.studies for node in study_nodes(project, name, study_groups[name], cohort_groups)
    ]
    publishers = [node.key for node in nodes if node.key.step in (PUBLISHED_STEP, FEATURES_STEP)]
    spanning = [
        it for name in project.studies for it in leaderboard_nodes(project, name, study_groups[name], publishers)
    ]
    spanning += [it for name in project.studies for it in watch_nodes(project, name, study_groups[name])]
    graph = {node.key: node for node in nodes}
    pages = {Key(group, PUBLISHED_STEP): page_path("cohorts", name) for name, group in cohort_groups.items()}
    pages |= {Key(group, PUBLISHED_STEP): page_path("studies", name) for name, group in study_groups.items()}
    pages |= {key: page_path("features", graph[key].owner) for key in publishers if key.step == FEATURES_STEP}
    nodes += [
        *spanning,
        *warehouse_nodes(project, [*publishers, *(it.key for it in (overlap, *spanning))], graph, pages),
    ]
    if project.cluster.scheduler:
        from ov_assets.orchestration.cluster import Cluster

        nodes = list(map(Cluster(project.cluster.scheduler).behind, nodes))
    return {node.key: node for node in nodes}


def definition_digest(project: Project) -> str:
    """Of what Dagster has to reload to see: ``ov.toml``, and the project's SQL models and code."""
    return digest(project.text, sql_models(project.folder), sources_digest(project.folder.root))


def group_names(project: Project) -> tuple[dict[str, str], dict[str, str]]:
    """The group of each study, and of each cohort."""
    taken = {WAREHOUSE, REFERENCE, DEFS}
    studies = {name: _group_name(name, "study", taken) for name in sorted(project.studies)}
    return studies, {name: _group_name(name, "cohort", taken) for name in sorted(project.cohorts)}


def _group_name(name: str, role: str, taken: set[str]) -> str:
    """Dagster takes only ASCII letters, digits and underscores."""
    group = re.sub(r"[^A-Za-z0-9_]", "_", name)
    while group.casefold() in taken:
        group += f"_{role}"
    taken.add(group.casefold())
    return group
