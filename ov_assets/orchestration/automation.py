"""What starts runs without a command: the sensor and the schedule."""

import json
import time
from dataclasses import asdict, dataclass, field

import dagster as dg

from ov_assets.errors import InputError, explained, listed
from ov_assets.orchestration.arrival import Sighting, arriving
from ov_assets.orchestration.assets import JOB, asset_key
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.graph import build_graph, graph_digest, load_project
from ov_assets.orchestration.instance import RECHECK_TAG, close_dead_runs, unfinished_runs
from ov_assets.orchestration.node import Graph
from ov_assets.orchestration.planner import current_basis, plan, with_descendants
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
        complaint: What it last said of a broken ``ov.toml``.
    """

    sightings: dict[str, Sighting] = field(default_factory=dict)
    work: str = ""
    attempts: int = 0
    asked_at: float = 0
    complaint: str = ""


def new_data_sensor(project: Project, graph: Graph) -> dg.SensorDefinition:
    @dg.sensor(job_name=JOB, minimum_interval_seconds=_TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING)
    def new_data(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs what a changed file or an edit of ov.toml has made stale, once the file is complete."""
        memory = Memory(**json.loads(context.cursor or "{}"))
        outcome = _config_news(project, graph, memory, context) or _request(project, graph, memory, context.instance)
        context.update_cursor(json.dumps(asdict(memory)))
        return outcome

    return new_data


def _config_news(
    project: Project, graph: Graph, memory: Memory, context: dg.SensorEvaluationContext
) -> dg.SkipReason | None:
    try:
        now = load_project(project.folder)
        is_loaded = now.text == project.text and graph_digest(build_graph(now)) == graph_digest(graph)
    except (InputError, OSError) as error:
        if memory.complaint != explained(error):
            context.log.warning(f"{explained(error)} The last valid settings stay in use.")
        memory.complaint = explained(error)
        return None
    memory.complaint = ""
    return None if is_loaded else dg.SkipReason("The project was edited. Waiting for the definitions to be reloaded.")


def _request(
    project: Project, graph: Graph, memory: Memory, instance: dg.DagsterInstance
) -> dg.RunRequest | dg.SkipReason:
    paths = {path for node in graph.values() for path in node.watched}
    waiting = arriving(paths, memory.sightings, project.refresh.quiet_seconds)
    close_dead_runs(instance, project.folder)
    if is_busy(project.folder) or unfinished_runs(instance):
        return dg.SkipReason("A run is under way.")

    held = with_descendants(graph, (key for key, node in graph.items() if waiting.intersection(node.watched)))
    ready, records = {key: node for key, node in graph.items() if key not in held}, Records(project.folder)
    statuses = plan(ready, records)
    stale = [key for key, status in statuses.items() if status.state == "stale"]
    if not stale:
        memory.work = ""
        failures = [
            f"{key} failed, and waits for a change." for key, each in statuses.items() if each.state == "failed"
        ]
        arrivals = [f"Waiting for {listed(sorted(path.name for path in waiting))} to be complete."] * bool(waiting)
        return dg.SkipReason(" ".join([*filter(None, [memory.complaint]), *arrivals, *failures]) or "All is fresh.")

    # The same work again means that its run died before it could record a failure.
    work = digest([(key, current_basis(graph[key], records)) for key in stale])
    attempts = memory.attempts if work == memory.work else 0
    if attempts and time.time() < memory.asked_at + _FIRST_RETRY_SECONDS * 4 ** (attempts - 1):
        return dg.SkipReason(f"{attempts} runs did not finish this work. The next waits longer.")
    memory.work, memory.attempts, memory.asked_at = work, attempts + 1, time.time()
    return dg.RunRequest(asset_selection=[asset_key(key) for key in stale])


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
