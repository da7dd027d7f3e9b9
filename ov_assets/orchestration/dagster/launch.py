"""A Dagster run in this process, recorded in the project's own history."""

import signal
import threading
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from ov_assets.errors import InputError
from ov_assets.orchestration.dagster.alignment import repeat_results
from ov_assets.orchestration.dagster.assets import asset_definitions
from ov_assets.orchestration.dagster.history import close_dead_runs
from ov_assets.orchestration.dagster.instance import open_instance
from ov_assets.orchestration.dagster.names import COMMAND_TAG, JOB, RECHECK_TAG, asset_selection
from ov_assets.orchestration.dagster.sqlite_history import syncing_once
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.interrupts import noticing_interrupts, was_interrupted
from ov_assets.orchestration.node import Key
from ov_assets.project.config import Project

_CANCELLED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)
_SECONDS_BETWEEN_LOOKS = 1


def launch(
    project: Project, executor: Executor, selection: Collection[Key], recheck: bool = False, command: str = "ov run"
) -> None:
    """The executor then knows what was computed, and what failed. The caller holds the write lock."""
    graph, run_id = executor.graph, str(uuid.uuid4())
    job, problem = _job(asset_definitions(project, graph, lambda: executor)), ""
    with (
        open_instance(project) as instance,
        syncing_once(project.folder, run_id),
        noticing_interrupts(),
        _heeding_terminate(instance, run_id),
    ):
        close_dead_runs(instance, project.folder)
        # Pipes warns of a call that Dagster itself makes, about which a lab can do nothing.
        warnings.filterwarnings("ignore", category=dg.PreviewWarning, module=r"dagster\.")
        try:
            result = job.execute_in_process(
                {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                instance,
                raise_on_error=False,
                asset_selection=asset_selection(graph, selection),
                run_id=run_id,
                # The UI shows `user` as who launched a run.
                tags={"user": command, COMMAND_TAG: "true", **({RECHECK_TAG: "true"} if recheck else {})},
            )
            is_success = any(it.event_type == dg.DagsterEventType.RUN_SUCCESS for it in result.all_events)
            problem = "" if is_success or executor.failed else _first_error(result)
            if not is_success:
                repeat_results(instance, project, graph)
        except dg.DagsterInvalidConfigError as error:
            problem = " ".join(each.message for each in error.errors) or str(error)
        finally:
            if was_interrupted() and (run := instance.get_run_by_id(run_id)) and not run.is_success:
                if run.status != dg.DagsterRunStatus.CANCELED:
                    instance.report_run_canceled(run, "It was interrupted.")
                raise InputError("The run was cancelled. What is published is whole, and `ov run` goes on from there.")
    # A resource or a setting that one of the project's own assets lacks stops the run before any step.
    unrun = [key for key in selection if graph[key].own and key not in executor.computed] if problem else []
    for key in unrun:
        executor.record(key, graph[key].observe(), f"defs.py: {problem}", is_lasting=False)
    if problem and not unrun:
        raise InputError(f"The run stopped: {problem}")


def _job(definitions: dg.Definitions) -> dg.JobDefinition:
    """The repository has the name that the servers give theirs, so that the UI links the run to its job."""
    parts = {name: getattr(definitions, name) for name in ("assets", "asset_checks", "jobs", "resources")}
    return dg.create_repository_using_definitions_args("__repository__", **parts).get_job(JOB)


def _first_error(result: dg.ExecuteInProcessResult) -> str:
    errors = [getattr(event.event_specific_data, "error", None) for event in result.all_events]
    error = next(filter(None, errors), None)
    while error and error.cause:
        error = error.cause
    return error.message.strip() if error else "it was interrupted."


@contextmanager
def _heeding_terminate(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """The UI's Terminate cannot reach a process that it did not start, and only marks the run."""
    is_over, running = threading.Event(), threading.current_thread()

    def watch() -> None:
        while not (is_over.wait(_SECONDS_BETWEEN_LOOKS) or was_interrupted()):
            with suppress(Exception):  # The run itself reports a database that is down.
                if (run := instance.get_run_by_id(run_id)) and run.status in _CANCELLED and not is_over.is_set():
                    signal.pthread_kill(running.ident or 0, signal.SIGINT)

    if running is threading.main_thread():
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
