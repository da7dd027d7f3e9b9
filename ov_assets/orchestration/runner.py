"""``ov run``: plan, and hand what is stale to Dagster. With nothing to do, Dagster is not even imported."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.ahead import Ahead
from ov_assets.orchestration.champions import restore_champions
from ov_assets.orchestration.code_versions import keep_versions
from ov_assets.orchestration.damage import keep_inventory, mend
from ov_assets.orchestration.digests import keep_digests
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import DEFS, REFERENCE, WAREHOUSE, Graph, Key, Node
from ov_assets.orchestration.planner import Status, first_stage, plan, with_ancestors, with_descendants
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.shown import recall_shown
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
    """Bring the named cohorts, studies and assets of ``defs.py``, or all, up to date.

    Args:
        force: Compute their steps even where the last output would serve.
        recheck: First ask remote sources whether they have changed.
        on_start: Is told of each step, and of how many the run has.
    """
    load_project(folder)  # A mistake is reported before waiting for the lock.
    with writing(folder):
        mend(folder)
        project = load_project(folder)
        graph, records = build_graph(project), Records(folder)
        restore_champions(records)
        named, wanted = _wanted(graph, names)
        forced = named if force else set()
        asked = forced | {key for key in wanted if recheck and not graph[key].own}
        command = " ".join(["ov run", *names, *["--force"] * force, *["--recheck"] * recheck])
        computed, failed, tries = 0, dict[Key, str](), Counter[Key]()
        while True:
            statuses, shown = plan(graph, records), recall_shown(folder, graph)
            due = {key for key, it in statuses.items() if it.state != "fresh" or key in asked} - tries.keys()
            if failed:  # Dagster skips whatever lies below a failed asset, and the warehouse must follow the rest.
                due |= {key for key in tries if key.group == WAREHOUSE and statuses[key].state == "stale"}
                due -= {key for key, count in tries.items() if count > 1}
            due -= (held := with_descendants(graph, failed, needing=True))
            due = with_descendants(graph, due & wanted) | (shown.keys() - tries.keys())
            if not (stage := first_stage(graph, (due & wanted) - held)):
                break

            def announce(node: Node, total: int = len(stage)) -> None:
                on_start(node, total)

            run = Executor(graph, Records(folder), forced - tries.keys(), announce)
            with Ahead(project, run, stage) as run.ahead:  # They work while Dagster is imported.
                from ov_assets.orchestration.dagster.launch import launch

                launch(project, run, stage, recheck and not tries, command)
            computed, failed = computed + len(run.computed), failed | run.failed
            tries.update(stage)
        if not tries:
            keep_digests(folder)
            keep_versions()
            keep_inventory(folder)
        statuses |= {key: Status("failed", message) for key, message in failed.items()}
        return Outcome(graph, computed, {key: status for key, status in statuses.items() if key in wanted})


def _wanted(graph: Graph, names: Collection[str]) -> tuple[set[Key], set[Key]]:
    """The named nodes; and those with all of the cohorts that they need, and the warehouse."""
    known = dict.fromkeys(node.owner for key, node in graph.items() if key.group not in (WAREHOUSE, REFERENCE))
    for name in names:
        if name not in known:
            raise InputError(f'The project has no cohort, study or asset "{name}". {suggestion(name, known)}')
    named = {key for key, node in graph.items() if not names or node.owner in names}
    needed = with_ancestors(graph, named)
    groups = {WAREHOUSE, *(key.group for key in needed)} - {REFERENCE, DEFS}
    unasked = with_descendants(graph, (key for key in graph if graph[key].own and key not in needed), needing=True)
    return named, with_ancestors(graph, needed | {key for key in graph if key.group in groups} - unasked)
