"""All that Dagster's servers load for a project."""

import dagster as dg

from ov_assets.orchestration.code_versions import keep_versions
from ov_assets.orchestration.dagster.assets import asset_definitions, asset_job
from ov_assets.orchestration.dagster.automation import new_data_sensor, recheck_schedule, settings_job
from ov_assets.orchestration.dagster.names import FORCE_TAG, RECOMPUTE_JOB
from ov_assets.orchestration.dagster.own_definitions import own_definitions
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, last_valid_project
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder


def build_definitions(folder: Folder, is_alone: bool = False) -> dg.Definitions:
    """``is_alone`` if no other assets share the code location, whose default executor may then be set."""
    project = last_valid_project(folder)
    graph, refresh = build_graph(project), project.refresh
    assets = asset_definitions(project, graph, lambda: Executor(graph, Records(folder)))
    keep_versions()  # For the runs, each of which builds the definitions again.
    own, (job,) = own_definitions(graph) or dg.Definitions(), assets.jobs or ()
    description = "Computes the selected steps again, even where their last result would serve."
    recompute, reading = (
        asset_job(project, graph, RECOMPUTE_JOB, description, {FORCE_TAG: "true"}),
        settings_job(project),
    )
    others = dg.Definitions(
        jobs=[recompute, reading, *(own.jobs or ())],
        sensors=[*([new_data_sensor(project, graph, [job, reading])] if refresh.sensor else []), *(own.sensors or ())],
        schedules=[*([recheck_schedule(project, graph)] if refresh.cron else []), *(own.schedules or ())],
        loggers=own.loggers,
        executor=dg.in_process_executor if is_alone else None,
    )
    return dg.Definitions.merge(assets, others)
