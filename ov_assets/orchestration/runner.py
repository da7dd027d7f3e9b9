"""``ov run``: plan, and hand what is stale to Dagster. With nothing to do, Dagster is not even imported."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.code_versions import keep_versions
from ov_assets.orchestration.digests import keep_digests
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import REFERENCE, WAREHOUSE, Graph, Key, Node
from ov_assets.orchestration.planner import Status, plan, with_ancestors, with_descendants
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing


@dataclass(frozen=True)
class Outcome:
    """The nodes that were asked for: how many were computed, and how each stands now."""

    graph: Graph
    computed: int
    statuses: dict[Key, Status]


def run_project(
    folder: Folder,
    names: Collection[str] = (),
    force: bool = False,
    recheck: bool = False,
    on_start: Callable[[Node, int], None] = lambda *_: None,
) -> Outcome:
    """Bring the named cohorts and studies, or all, up to date.

    Args:
        force: Compute their steps even where the last output would serve.
        recheck: First ask remote sources whether they have changed.
        on_start: Is told of each step, and of how many the run has.
    """
    load_project(folder)  # A mistake is reported before waiting for the lock.
    with writing(folder):
        project = load_project(folder)
        graph, records = build_graph(project), Records(folder)
        named, wanted = _wanted(project, graph, names)
        forced = named if force else set()
        selection = wanted if recheck else wanted & with_descendants(graph, forced | _not_fresh(graph, records))
        if not selection:
            keep_digests(folder)
            keep_versions(folder)
            return Outcome(graph, 0, {key: Status("fresh") for key in wanted})

        from ov_assets.orchestration.dagster.launch import launch

        run = launch(project, graph, selection, forced, recheck, lambda node: on_start(node, len(selection)))
        failed, computed = dict(run.failed), len(run.computed)
        # Dagster skips whatever lies below a failed asset, and the warehouse must follow the rest.
        if failed and (rest := {key for key in _not_fresh(graph, records) - failed.keys() if key.group == WAREHOUSE}):
            failed |= launch(project, graph, rest, set(), False, lambda _: None).failed
        statuses = plan(graph, records) | {key: Status("failed", message) for key, message in failed.items()}
        return Outcome(graph, computed, {key: status for key, status in statuses.items() if key in wanted})


def _not_fresh(graph: Graph, records: Records) -> set[Key]:
    return {key for key, status in plan(graph, records).items() if status.state != "fresh"}


def _wanted(project: Project, graph: Graph, names: Collection[str]) -> tuple[set[Key], set[Key]]:
    """The named nodes; and those with all of the cohorts that they need, and the warehouse."""
    known = [*project.cohorts, *project.studies]
    for name in names:
        if name not in known:
            raise InputError(f'ov.toml has no cohort or study "{name}". {suggestion(name, known)}')
    named = {key for key, node in graph.items() if not names or node.owner in names}
    needed = with_ancestors(graph, named)
    groups = {WAREHOUSE, *(key.group for key in needed)} - {REFERENCE}
    return named, with_ancestors(graph, needed | {key for key in graph if key.group in groups})
