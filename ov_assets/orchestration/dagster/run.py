"""One Dagster run: what its steps share, and what is done before the first and after the last."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from typing import Any

import dagster as dg

from ov_assets.errors import InputError, explained, listed, number_of
from ov_assets.methods.processes import keeping_processes
from ov_assets.orchestration.ahead import Ahead
from ov_assets.orchestration.champions import restore_champions
from ov_assets.orchestration.cleanup import collect_garbage
from ov_assets.orchestration.code_versions import keep_versions
from ov_assets.orchestration.dagster import forking, names
from ov_assets.orchestration.dagster.history import forget_old_runs, forget_removed_assets, is_shared
from ov_assets.orchestration.dagster.own_definitions import declared_keys, own_definitions
from ov_assets.orchestration.dagster.sqlite_history import syncing_once
from ov_assets.orchestration.damage import keep_inventory, mend
from ov_assets.orchestration.digests import digest, keep_digests
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import definition_digest, last_valid_project, load_project
from ov_assets.orchestration.interrupts import noticing_interrupts, was_interrupted
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.nodes.own import DEFS_PY, table_name, withdraw
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP, catch_up
from ov_assets.orchestration.notices import add_notice, notices
from ov_assets.orchestration.out_of_date import CATALOGUE
from ov_assets.orchestration.planner import with_descendants
from ov_assets.orchestration.shown import keep_shown, recall_shown
from ov_assets.project.config import Project
from ov_assets.project.lock import writing
from ov_assets.project.own_code import located
from ov_assets.tracking.database import prepare_database

UNTOLD = "It failed, and `ov status` says why."
"""All that a shared database is told, since a message may name a patient."""
_Event = dg.DagsterEventType


class Run:
    """The resource that all assets compute through.

    Attributes:
        selection: The nodes whose assets Dagster has planned.
        reported: The nodes that the run has shown in some state.
        open: What has to be closed at its end.
    """

    def __init__(self, project: Project, executor: Executor, instance: dg.DagsterInstance, run_id: str) -> None:
        self.project, self.executor, self.instance, self.run_id = project, executor, instance, run_id
        self.graph, self.nodes = executor.graph, names.nodes_by_asset(executor.graph)
        self.is_shared = is_shared(instance, project)
        planned = [event.asset_key for event in self._events(_Event.ASSET_MATERIALIZATION_PLANNED)]
        self.selection = {self.nodes[key] for key in planned if key in self.nodes}
        self.shown = recall_shown(project.folder, self.graph)
        self.shown |= dict.fromkeys(self.selection, "unreported")
        self.reported = set[Key]()
        self.open = ExitStack()
        self._planned = {tuple(key.path) for key in planned}
        self._observed = {key: node.observe() for key, node in self.graph.items() if node.own}

    def show(self, key: Key, state: Any = None) -> None:
        """Note that the UI has a node's current result, or else the given state."""
        self.reported.add(key)
        self.shown = {it: old for it, old in self.shown.items() if it != key} | ({key: state} if state else {})

    def tell_failure(self, name: object, message: str) -> str:
        """Put the reason among the run's tags, where the list of runs shows it. Returns what Dagster may know."""
        told = UNTOLD if self.is_shared else message
        named = told if told.startswith((f"{name}:", f"{name},")) else f"{name}: {told}"
        self.instance.add_run_tags(self.run_id, {names.FAILURE_TAG: " ".join(named.split())[:500]})
        return told

    def record_own_steps(self) -> None:
        """Give the executor the outcomes of the project's own steps, which only Dagster's events hold."""
        waiting = {it.own.name: it for key, it in self.graph.items() if it.own and key not in self.reported}
        kinds = _Event.STEP_SUCCESS, _Event.STEP_FAILURE, _Event.HANDLED_OUTPUT, _Event.ASSET_CHECK_EVALUATION
        events = self._events(*kinds) if waiting else []
        for name, node in waiting.items():
            its = [event for event in events if event.step_key.partition(".")[0] == name]
            own = {event.event_type: event for event in its}
            if failure := own.get(_Event.STEP_FAILURE):
                if not was_interrupted():
                    message, is_lasting = self._explained(failure.event_specific_data.error)
                    self.executor.record(node.key, self._observed[node.key], message, is_lasting)
                    self.tell_failure(name, message)
                    self.show(node.key, "failed")
                    needing = with_descendants(self.graph, [node.key], needing=True)
                    for key in (needing & self.selection) - self.reported:
                        self.show(key, "waiting")
            elif _Event.STEP_SUCCESS in own and node.own and self._planned.issuperset(node.own.makes):
                if _Event.HANDLED_OUTPUT not in own:
                    withdraw(self.project.folder, list(map(table_name, node.own.makes)))
                self.executor.record(node.key, self._observed[node.key])
                self.show(node.key)
                for check in (it.event_specific_data for it in its if it.event_type == _Event.ASSET_CHECK_EVALUATION):
                    if not check.passed:
                        add_notice(self.project.folder, f"The check {check.check_name}, of defs.py, did not pass.")

    def _explained(self, error: Any) -> tuple[str, bool]:
        while error.cause and error.cls_name.startswith("Dagster"):
            error = error.cause
        message = error.message.removeprefix(f"{InputError.__module__}.{InputError.__name__}: ")
        message = message.replace(f"{dg.Failure.__module__}.", "").partition("\nStack Trace")[0]
        return located(self.project.folder.root, "".join(error.stack), message), "[Errno 28]" not in message

    def _events(self, *kinds: dg.DagsterEventType) -> list[Any]:
        records = self.instance.get_records_for_run(self.run_id, of_type=set(kinds)).records
        return [record.event_log_entry.dagster_event for record in records]


def inputs_digest(project: Project, graph: Graph) -> str:
    """Of all that a person can change. The work of a cancelled run waits while it stays the same."""
    return digest(definition_digest(project), [node.observe() for node in graph.values() if node.watched])[:12]


def run_resource(project: Project, make_executor: Callable[[], Executor]) -> dg.ResourceDefinition:
    """It holds the write lock from the run's start to its end."""
    folder = project.folder

    @dg.resource(description="The project's write lock, and the record of what each step was computed from.")
    def resource(context: dg.InitResourceContext) -> Iterator[Run]:
        assert context.run is not None
        assert context.instance is not None
        assert context.log is not None
        with writing(folder), noticing_interrupts():
            mend(folder, within_dagster=True)
            run = Run(project, make_executor(), context.instance, context.run.run_id)
            _begin(run, context.run)
            if forking.is_forked():
                run.executor.ahead = Ahead(project, run.executor, run.selection, forks=True)
            with (
                run.executor.ahead
                or nullcontext(),  # It ends here, since nothing may write while the store is cleaned.
                syncing_once(folder, run.run_id),
                keeping_processes(),
                ThreadPoolExecutor(1) as background,
                run.open,
            ):
                if project.studies:  # It takes seconds the first time. Registering tries again, and reports an error.
                    background.submit(prepare_database, folder)
                yield run
            _end(run, context.log)

    return resource


def _begin(run: Run, started: dg.DagsterRun) -> None:
    project, executor, tags = run.project, run.executor, started.tags
    keep_shown(project.folder, run.shown)
    is_automatic = {"dagster/sensor_name", "dagster/schedule_name"} & tags.keys() and not started.parent_run_id
    try:
        now = (last_valid_project if is_automatic else load_project)(project.folder)
        # Otherwise a run that waited for the lock could put older settings' results over newer ones.
        if now.text != project.text:
            raise InputError("ov.toml has changed since this run was launched, so it did nothing. Run again.")
    except (InputError, OSError) as error:
        raise dg.Failure(run.tell_failure("ov.toml", explained(error))) from None
    project.folder.write(project.folder.last_valid_config, project.text.encode())
    marks = {names.PROJECT_TAG: project.folder.identity, names.INPUTS_TAG: inputs_digest(project, run.graph)}
    run.instance.add_run_tags(run.run_id, marks)
    executor.records.run_id, executor.is_unattended = run.run_id, bool(is_automatic)
    executor.rechecks = names.RECHECK_TAG in tags
    executor.forced = run.selection if names.FORCE_TAG in tags else executor.forced
    restore_champions(executor.records)


def _end(run: Run, log: dg.DagsterLogManager) -> None:
    project, executor = run.project, run.executor
    run.record_own_steps()
    # Inputs that were brought along, where no step could say so.
    run.shown |= dict.fromkeys(executor.computed.keys() - run.reported, "unreported")
    keep_shown(project.folder, run.shown)
    if CATALOGUE not in executor.computed and any(key.step == PUBLISHED_STEP for key in executor.computed):
        catch_up(project)
    reused = [key for key in run.graph if key in run.reported - executor.computed.keys() - run.shown.keys()]
    log.info(f"Computed {number_of(len(executor.computed), 'step')}. Reused: {listed(reused, 50) or 'none'}.")
    for notice in notices(project.folder):
        log.warning(notice)
    keep_digests(project.folder)
    keep_versions()
    collect_garbage(run.graph, executor.records)
    own = own_definitions(run.graph)
    if own or DEFS_PY not in run.graph:  # While defs.py does not load, nobody knows which assets it has.
        forget_removed_assets(run.instance, project, {*run.nodes, *(declared_keys(own) if own else ())})
    forget_old_runs(run.instance, project, list(run.nodes))
    keep_inventory(project.folder)
