"""Upkeep of Dagster's runs and assets. In another deployment's instance, only the project's own runs are touched."""

import time
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

import dagster as dg

from ov_assets.orchestration.dagster.instance import dagster_home, names_its_storage
from ov_assets.orchestration.dagster.names import COMMAND_TAG, INPUTS_TAG, PROJECT_TAG
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.lock import is_busy, is_mine

KEPT_RUNS = 30

_UNFINISHED = [
    getattr(dg.DagsterRunStatus, name) for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]
_SECONDS_TO_REACH_THE_LOCK = 120


def is_own(instance: dg.DagsterInstance, folder: Folder) -> bool:
    """Whether it holds this project and nothing else."""
    if names_its_storage(folder):
        return False
    return Path(instance.root_directory).resolve() == dagster_home(folder).resolve()


def is_shared(instance: dg.DagsterInstance, project: Project) -> bool:
    """Whether its events may leave this machine. Dagster's own storage is SQLite or memory; all other is a plugin's."""
    return bool(project.dagster.database) or not type(instance.event_log_storage).__module__.startswith("dagster.")


def unfinished_runs(instance: dg.DagsterInstance, folder: Folder) -> list[dg.RunRecord]:
    tags = None if is_own(instance, folder) else {PROJECT_TAG: folder.identity}
    return list(instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED, tags=tags)))


def close_dead_runs(instance: dg.DagsterInstance, folder: Folder) -> None:
    """End the runs whose process died. A live run has the write lock, or is about to ask for it."""
    suspects = unfinished_runs(instance, folder)
    if is_busy(folder):
        return
    for record in suspects:
        run, waited = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        # A command has the lock before it has a run. If this process has it, other runs may be waiting.
        is_lost = (
            waited > _SECONDS_TO_REACH_THE_LOCK and run.status != dg.DagsterRunStatus.QUEUED and not is_mine(folder)
        )
        is_dead = COMMAND_TAG in run.tags or (is_lost and is_own(instance, folder))
        if is_dead and (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            end = instance.report_run_canceled if now.status.value == "CANCELING" else instance.report_run_failed
            end(now, "Its process ended without a word. What was published is whole.")


def cancelled_assets(instance: dg.DagsterInstance, folder: Folder, inputs: str) -> set[dg.AssetKey]:
    """Those of the runs that were cancelled since the project's inputs became what they are."""
    records = instance.get_run_records(dg.RunsFilter(tags={PROJECT_TAG: folder.identity}), limit=KEPT_RUNS)
    runs = takewhile(lambda run: run.tags.get(INPUTS_TAG, inputs) == inputs, (it.dagster_run for it in records))
    return {
        record.event_log_entry.get_dagster_event().asset_key or dg.AssetKey("")
        for run in runs
        if run.status == dg.DagsterRunStatus.CANCELED and INPUTS_TAG in run.tags
        for record in instance.get_records_for_run(
            run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
        ).records
    }


def forget_removed_assets(instance: dg.DagsterInstance, project: Project, declared: Collection[dg.AssetKey]) -> None:
    if is_own(instance, project.folder) and (gone := [it for it in instance.get_asset_keys() if it not in declared]):
        instance.wipe_assets(gone)


def forget_old_runs(instance: dg.DagsterInstance, project: Project, assets: list[dg.AssetKey]) -> None:
    """Dagster's logs hold previews and figures, and the lasting history is MLflow's. Each asset keeps its last run.

    A team's database holds no previews or figures, and keeps every run.
    """
    if project.dagster.database or not is_own(instance, project.folder):
        return
    if old := [record.dagster_run for record in instance.get_run_records()[KEPT_RUNS:]]:
        latest = {event.run_id for event in map(instance.get_latest_materialization_event, assets) if event}
        for run in old:
            if run.is_finished and run.run_id not in latest:
                instance.delete_run(run.run_id)
                # Dagster empties a run's own database, and leaves the file at its size.
                for path in (dagster_home(project.folder) / "history" / "runs").glob(f"{run.run_id}.db*"):
                    path.unlink()
