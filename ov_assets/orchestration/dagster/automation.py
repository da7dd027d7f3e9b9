"""What starts runs without a command: the sensor and the schedule."""

import json
import time
from dataclasses import asdict, dataclass, field

import dagster as dg

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.dagster.assets import JOB, asset_key
from ov_assets.orchestration.dagster.instance import RECHECK_TAG, close_dead_runs, unfinished_runs
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.file_watch import Sighting, arriving
from ov_assets.orchestration.graph import definition_digest, load_project
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.planner import current_cache_key, plan, with_descendants
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.project.lock import is_busy

_TICK_SECONDS = 5
_FIRST_RETRY_SECONDS = 60


@dataclass
class Memory:
    """The sensor's cursor.

    Attributes:
        work: A digest of the last work that it asked for, ``attempts`` times, most recently ``asked_at``.
    """

    sightings: dict[str, Sighting] = field(default_factory=dict)
    work: str = ""
    attempts: int = 0
    asked_at: float = 0


def new_data_sensor(project: Project, graph: Graph) -> dg.SensorDefinition:
    @dg.sensor(job_name=JOB, minimum_interval_seconds=_TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
    def new_data(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs what a changed file or an edit of ov.toml has made stale, once the file is complete."""
        memory = Memory(**json.loads(context.cursor or "{}"))
        complaint = ""
        try:
            if definition_digest(load_project(project.folder)) != loaded:
                return dg.SkipReason("The project was edited. Waiting for the definitions to be reloaded.")
        except (InputError, OSError) as error:
            complaint = f"{explained(error)} The last valid settings stay in use. "
        outcome = _next_work(project, graph, memory, context.instance)
        context.update_cursor(json.dumps(asdict(memory)))
        if isinstance(outcome, str):
            return dg.SkipReason(complaint + outcome)
        return dg.RunRequest(asset_selection=[asset_key(key) for key in outcome])

    loaded = definition_digest(project)
    return new_data


def _next_work(project: Project, graph: Graph, memory: Memory, instance: dg.DagsterInstance) -> list[Key] | str:
    """The nodes to run now, or why there are none."""
    watched = {key: [*node.watched, *node.listed()] for key, node in graph.items()}
    paths = {path for each in watched.values() for path in each}
    waiting = arriving(paths, memory.sightings, project.refresh.quiet_seconds)
    close_dead_runs(instance, project.folder)
    if is_busy(project.folder) or unfinished_runs(instance):
        return "A run is under way."

    held = with_descendants(graph, (key for key in graph if waiting.intersection(watched[key])))
    ready, records = {key: node for key, node in graph.items() if key not in held}, Records(project.folder)
    statuses = plan(ready, records)
    failures = {key: records.failure(key) for key, status in statuses.items() if status.state == "failed"}
    again = with_descendants(ready, (key for key, failure in failures.items() if failure and not failure.is_lasting))
    due = [key for key, status in statuses.items() if status.state == "stale" or key in again]
    if not due:
        memory.work = ""
        reasons = [f"{key} failed, and waits for a change." for key in failures]
        names = ["a file" if project.dagster.database else path.name for path in sorted(waiting)[:5]]
        reasons += [f"Waiting for {name} to be complete." for name in dict.fromkeys(names)]
        return " ".join(reasons) or "All is fresh."

    # The same work again means that its run died, or failed for a cause outside its inputs.
    work = digest([(key, current_cache_key(graph[key], records)) for key in due])
    attempts = memory.attempts if work == memory.work else 0
    if attempts and time.time() < memory.asked_at + _FIRST_RETRY_SECONDS * 4 ** (attempts - 1):
        return f"This work was tried {attempts} times. Each try waits longer than the last."
    memory.work, memory.attempts, memory.asked_at = work, attempts + 1, time.time()
    return due


def recheck_schedule(cron: str) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        "recheck_sources",
        job_name=JOB,
        cron_schedule=cron,
        execution_timezone="UTC",
        tags={RECHECK_TAG: "true"},
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Asks remote sources whether they have changed, and tries failed steps again.",
    )
