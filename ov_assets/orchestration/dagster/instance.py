"""The project's Dagster instance: one history for the command, the UI, the sensor and the schedule."""

import os
import shutil
import sqlite3
import time
import uuid
from contextlib import AbstractContextManager, closing
from pathlib import Path

import dagster as dg
import yaml

from ov_assets.orchestration.dagster.postgres_history import postgres_instance
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.lock import is_busy, is_mine

COMMAND_TAG = "ov/command"
RECHECK_TAG = "ov/recheck"
PRIVATE = {"DAGSTER_DISABLE_TELEMETRY": "1"}
KEPT_RUNS = 30

_UNFINISHED = [
    getattr(dg.DagsterRunStatus, name) for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]
_SECONDS_TO_REACH_THE_LOCK = 120
_CONFIG = b"""\
telemetry: {enabled: false}
nux: {enabled: false}
compute_logs: {module: dagster.core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
python_logs: {python_log_level: CRITICAL}
run_queue: {dequeue_interval_seconds: 1}
retention:
  sensor: {purge_after_days: {skipped: 1, failure: 30, success: 30}}
  schedule: {purge_after_days: 365}
"""


def dagster_home(folder: Folder) -> Path:
    return folder.state / "dagster"


def open_instance(project: Project) -> AbstractContextManager[dg.DagsterInstance]:
    """Create it, or bring it to the installed Dagster's schema. The caller holds the write lock."""
    os.environ.update(PRIVATE)
    if project.dagster.database:
        return postgres_instance(project.folder, project.dagster.database, dagster_home(project.folder), _CONFIG)
    return _sqlite_instance(project.folder)


def _sqlite_instance(folder: Folder) -> dg.DagsterInstance:
    """It is made or migrated on a copy: Dagster cannot open databases whose making was cut short."""
    home, installed = dagster_home(folder), dg.__version__.encode()
    if not ((home / "version").exists() and (home / "version").read_bytes() == installed):
        draft, old = (folder.scratch / uuid.uuid4().hex for _ in range(2))
        home.mkdir(exist_ok=True)
        shutil.copytree(home, draft)
        (draft / "dagster.yaml").write_bytes(_CONFIG)
        with dg.DagsterInstance.from_config(str(draft)) as instance:
            if (draft / "version").exists():
                instance.upgrade()
            instance.get_runs_count(), instance.all_asset_keys(), instance.all_instigator_state()
        (draft / "version").write_bytes(installed)
        home.rename(old)
        draft.rename(home)
    log = {"module": f"{__package__}.event_log", "class": "EventLog", "config": {"base_dir": str(_event_logs(folder))}}
    folder.write(home / "dagster.yaml", _CONFIG + yaml.safe_dump({"event_log_storage": log}).encode())
    return dg.DagsterInstance.from_config(str(home))


def _event_logs(folder: Folder) -> Path:
    return dagster_home(folder) / "history" / "runs"


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.RunRecord]:
    return list(instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)))


def close_dead_runs(instance: dg.DagsterInstance, folder: Folder) -> None:
    """Fail the runs whose process died. A live run has the write lock, or is about to ask for it."""
    suspects = unfinished_runs(instance)
    if is_busy(folder):
        return
    for record in suspects:
        run, waited = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        # A command has the lock before it has a run. If this process has it, other runs may be waiting.
        is_lost = (
            waited > _SECONDS_TO_REACH_THE_LOCK and run.status != dg.DagsterRunStatus.QUEUED and not is_mine(folder)
        )
        if (COMMAND_TAG in run.tags or is_lost) and (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            instance.report_run_failed(now, "Its process ended without a word. What was published is whole.")


def forget_old_runs(instance: dg.DagsterInstance, project: Project, assets: list[dg.AssetKey]) -> None:
    """Dagster's logs hold previews and figures, and the lasting history is MLflow's. Each asset keeps its last run.

    A team's database holds no previews or figures, and keeps every run.
    """
    folder = project.folder
    if project.dagster.database or instance.get_runs_count() <= KEPT_RUNS:
        return
    latest = {event.run_id for event in instance.get_latest_materialization_events(assets).values() if event}
    for run in instance.get_runs()[KEPT_RUNS:]:
        if run.is_finished and run.run_id not in latest:
            instance.delete_run(run.run_id)
            # Dagster empties a run's own database, and leaves the file at its size.
            for path in _event_logs(folder).glob(f"{run.run_id}.db*"):
                path.unlink()
            # It also keeps the run's check results, and has no call that deletes them.
            with closing(sqlite3.connect(_event_logs(folder) / "index.db", timeout=60)) as index, index:
                index.execute("DELETE FROM asset_check_executions WHERE run_id = ?", [run.run_id])
