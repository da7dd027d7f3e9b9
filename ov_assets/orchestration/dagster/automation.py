"""What starts runs without a command: the sensor and the schedule."""

import json
import time
from dataclasses import asdict, dataclass, field
from math import inf
from pathlib import Path
from typing import Any

import dagster as dg

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.champions import moved_champions
from ov_assets.orchestration.dagster import names
from ov_assets.orchestration.dagster.alignment import last_failed_run, repeat_results
from ov_assets.orchestration.dagster.history import cancelled_assets, close_dead_runs, is_shared, unfinished_runs
from ov_assets.orchestration.dagster.run import inputs_digest
from ov_assets.orchestration.damage import damaged, mend
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.file_watch import Sighting, arriving, have_changed, seconds_until_quiet
from ov_assets.orchestration.graph import definition_digest, load_project
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.planner import current_cache_key, first_stage, plan, with_descendants
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.shown import misshown, recall_shown
from ov_assets.project.config import Project
from ov_assets.project.lock import is_busy

_TICK_SECONDS = 5
"""Dagster's daemon comes round no sooner, and skips every other round of a sensor that asks for just this interval."""
_FIRST_RETRY_SECONDS = 60


@dataclass
class Memory:
    """The sensor's cursor.

    Attributes:
        work: A digest of the last work that it asked for, ``attempts`` times, most recently ``asked_at``.
        complaint: A digest of what is wrong with ``ov.toml``, once a run has shown it.
        failed_run: The last failed run after which the checks' results were repeated.
    """

    sightings: dict[str, Sighting] = field(default_factory=dict)
    looked_at: float = 0
    work: str = ""
    attempts: int = 0
    asked_at: float = 0
    complaint: str = ""
    failed_run: str = ""


def settings_job(project: Project) -> dg.JobDefinition:
    """A failed run is what Dagster's first screen shows. The definitions themselves stay as they last were valid."""

    @dg.op
    def ov_toml(context: dg.OpExecutionContext) -> None:
        if complaint := _complaint(project, context.instance):
            context.log.error(complaint)
            raise dg.Failure(complaint, allow_retries=False)

    @dg.job(name=names.SETTINGS_JOB, executor_def=dg.in_process_executor)
    def job() -> None:
        """Fails, and says why, if an edit has broken ov.toml."""
        ov_toml()

    return job


def _complaint(project: Project, instance: dg.DagsterInstance) -> str:
    try:
        load_project(project.folder)
    except (InputError, OSError) as error:
        reason = "ov.toml is broken, and `ov check` says why." if is_shared(instance, project) else explained(error)
        return f"{reason} The last valid settings stay in use."
    return ""


def new_data_sensor(project: Project, graph: Graph, jobs: list[Any]) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.SENSOR,
        jobs=jobs,
        minimum_interval_seconds=_TICK_SECONDS - 2,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_data(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs what a changed file or an edit of ov.toml has made stale, once the file is complete."""
        memory = Memory(**json.loads(context.cursor or "{}"))
        complaint = _complaint(project, context.instance)
        if not complaint and definition_digest(load_project(project.folder)) != loaded:
            return dg.SkipReason("The project was edited. Waiting for the definitions to be reloaded.")
        outcome: dg.RunRequest | str
        if complaint and digest(complaint) != memory.complaint:
            tags = {names.FAILURE_TAG: " ".join(complaint.split())[:500]}
            outcome = dg.RunRequest(job_name=names.SETTINGS_JOB, tags=tags)
        else:
            outcome = _next_work(project, graph, memory, context.instance, is_broken=bool(complaint))
        memory.complaint = digest(complaint) if complaint else ""
        context.update_cursor(json.dumps(asdict(memory)))
        return dg.SkipReason(f"{complaint} {outcome}".strip()) if isinstance(outcome, str) else outcome

    loaded = definition_digest(project)
    return new_data


def _next_work(
    project: Project, graph: Graph, memory: Memory, instance: dg.DagsterInstance, is_broken: bool
) -> dg.RunRequest | str:
    """The run to start now, or why there is none."""
    folder, is_private = project.folder, is_shared(instance, project)
    watched = {key: [*node.watched, *node.listed()] for key, node in graph.items()}
    paths = {path for each in watched.values() for path in each}
    waiting = _still_arriving(paths, memory, project.refresh.quiet_seconds)
    close_dead_runs(instance, folder)
    if is_busy(folder) or unfinished_runs(instance, folder):
        return "A run is under way."
    if damaged(folder) and not is_busy(folder):
        mend(folder, within_dagster=True)
    if (failed := last_failed_run(instance, folder)) != memory.failed_run:
        repeat_results(instance, project, graph)
        memory.failed_run = failed

    held = with_descendants(graph, (key for key in graph if waiting.intersection(watched[key])))
    ready, records = {key: node for key, node in graph.items() if key not in held}, Records(folder)
    statuses = plan(ready, records)
    failures = {key: it for key in ready if statuses[key].state == "failed" and (it := records.failure(key))}
    wanted = with_descendants(ready, (key for key, failure in failures.items() if not failure.is_lasting))
    wanted |= {key for key, status in statuses.items() if status.state == "stale"}
    # While ov.toml is broken, a run that failed for that reason is to stay the last.
    wanted |= set() if is_broken else misshown(ready, statuses, recall_shown(folder, ready))
    inputs = inputs_digest(project, graph) if wanted and not waiting else ""
    cancelled = wanted & _cancelled(project, graph, instance, inputs) if inputs else set()
    due = first_stage(ready, wanted - cancelled)
    if not due:
        memory.work = ""
        reasons = [
            f"{key} failed, and waits for a change. {'' if is_private else it.message}" for key, it in failures.items()
        ]
        files = ["a file" if is_private else path.name for path in sorted(waiting)[:5]]
        reasons += [f"Waiting for {name} to be complete." for name in dict.fromkeys(files)]
        reasons += ["A run was cancelled. Its work waits for a change, or for you to ask."] * bool(cancelled)
        return " ".join(each.strip() for each in (*reasons, *moved_champions(records).values())) or "All is fresh."

    # The same work again means that its run died, or failed for a cause outside its inputs.
    work = digest([(key, current_cache_key(graph[key], records)) for key in due])
    if have_changed(paths - waiting, memory.sightings):
        return "A file changed while the work was being planned. Waiting for it to be complete."
    attempts = memory.attempts if work == memory.work else 0
    if attempts and time.time() < memory.asked_at + _FIRST_RETRY_SECONDS * 4 ** (attempts - 1):
        return f"This work was tried {attempts} times. Each try waits longer than the last."
    memory.work, memory.attempts, memory.asked_at = work, attempts + 1, time.time()
    causes = [f"{key}: {statuses[key].reason}" for key in due if statuses[key].state == "stale"]
    tags = {names.CAUSE_TAG: (*causes, "a failure is tried again, or was undone")[0]}
    tags |= {names.INPUTS_TAG: inputs} if inputs else {}
    return dg.RunRequest(job_name=names.JOB, asset_selection=names.asset_selection(graph, due), tags=tags)


def _still_arriving(paths: set[Path], memory: Memory, quiet_seconds: float) -> set[Path]:
    """A quiet period that ends before the next tick is waited out in this one."""

    def look() -> set[Path]:
        last_look, memory.looked_at = memory.looked_at or inf, time.time()
        return arriving(paths, memory.sightings, quiet_seconds, last_look)

    waiting = look()
    if not waiting or (seconds := seconds_until_quiet(memory.sightings, quiet_seconds)) > _TICK_SECONDS:
        return waiting
    time.sleep(max(seconds, 0))  # It may have ended during the look, and files that were saved together share a run.
    return look()


def _cancelled(project: Project, graph: Graph, instance: dg.DagsterInstance, inputs: str) -> set[Key]:
    """What a cancelled run has left undone, and all below it."""
    nodes, shown = names.nodes_by_asset(graph), recall_shown(project.folder, graph)
    if not (keys := {nodes[it] for it in cancelled_assets(instance, project.folder, inputs) if it in nodes}):
        return set()
    statuses = plan(graph, Records(project.folder))
    return with_descendants(graph, (key for key in keys if statuses[key].state == "stale" or key in shown))


def recheck_schedule(project: Project, graph: Graph) -> dg.ScheduleDefinition:
    @dg.schedule(
        project.refresh.cron or "",
        name=names.SCHEDULE,
        job_name=names.JOB,
        execution_timezone="UTC",
        tags={names.RECHECK_TAG: "true"},
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def recheck(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Asks remote sources whether they have changed, and tries failed steps again."""
        cancelled = _cancelled(project, graph, context.instance, inputs_digest(project, graph))
        # The project's own assets would be computed whether or not anything has changed, so the sensor has those.
        later = with_descendants(graph, (key for key, node in graph.items() if node.own))
        records = Records(project.folder)
        later -= {key for key, status in plan(graph, records).items() if status.state != "fresh"}
        keys = [key for key, node in graph.items() if node.recheck or key not in cancelled | later]
        if not keys:
            return dg.SkipReason("A run was cancelled, and nothing has changed since.")
        return dg.RunRequest(asset_selection=names.asset_selection(graph, keys), tags={names.RECHECK_TAG: "true"})

    return recheck
