"""The project's Dagster instance: one history for the command, the UI, the sensor and the schedule."""

import glob
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from ov_assets.errors import InputError
from ov_assets.orchestration.dagster.migration import migrate
from ov_assets.orchestration.dagster.postgres_history import postgres_instance
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder

PRIVATE = {"DAGSTER_DISABLE_TELEMETRY": "1"}

_STORAGE = {"storage", "run_storage", "event_log_storage", "schedule_storage"}
_DEFAULTS = yaml.safe_load("""
telemetry: {enabled: false}
nux: {enabled: false}
compute_logs: {module: dagster.core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
python_logs: {python_log_level: INFO}
run_queue: {dequeue_interval_seconds: 1}
retention:
  sensor: {purge_after_days: {skipped: 1, failure: 30, success: 30}}
  schedule: {purge_after_days: 365}
""")


def dagster_home(folder: Folder) -> Path:
    return folder.state / "dagster"


@contextmanager
def plain_path(home: Path) -> Iterator[Path]:
    """Dagster reads the path of its settings as a pattern, so one such as ``[v2]`` is reached through a link."""
    if glob.escape(str(home)) == str(home):
        yield home
        return
    with tempfile.TemporaryDirectory(prefix="ov-") as elsewhere:
        (link := Path(elsewhere) / "dagster").symlink_to(home)
        yield link


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    """Create it, or bring it to the installed Dagster's schema. The caller holds the write lock."""
    os.environ.update(PRIVATE)
    folder, own = project.folder, _own_settings(project.folder)
    # Dagster takes either key, but not both.
    defaults = {key: it for key, it in _DEFAULTS.items() if key != "run_queue" or "run_coordinator" not in own}
    settings = _merged(defaults, own)
    with plain_path(dagster_home(folder)) as home:
        if project.dagster.database:
            text = yaml.safe_dump({key: it for key, it in settings.items() if key not in _STORAGE}).encode()
            dagster_home(folder).mkdir(exist_ok=True)
            opened = postgres_instance(folder, project.dagster.database, home, text, _from_settings)
        else:
            _prepare_sqlite(folder)
            folder.write(dagster_home(folder) / "dagster.yaml", yaml.safe_dump(settings).encode())
            opened = _from_settings(home)
        with opened as instance:
            yield instance


def names_its_storage(folder: Folder) -> bool:
    return not _STORAGE.isdisjoint(_own_settings(folder))


def _own_settings(folder: Folder) -> dict[str, Any]:
    path = folder.root / "dagster.yaml"
    try:
        settings = (yaml.safe_load(path.read_bytes()) if path.exists() else None) or {}
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise InputError(f"dagster.yaml, line {line}, is not valid YAML: {getattr(error, 'problem', '')}.") from None
    if not isinstance(settings, dict):
        raise InputError("dagster.yaml must hold keys and their values, such as `telemetry: {enabled: false}`.")
    return settings


def _merged(defaults: Any, own: Any) -> Any:
    if not (isinstance(defaults, dict) and isinstance(own, dict)):
        return own
    return defaults | {key: _merged(defaults.get(key), value) for key, value in own.items()}


def _from_settings(home: Path) -> Any:
    try:
        return dg.DagsterInstance.local_temp(str(home))  # Given a folder, it reads the settings there, and keeps it.
    except dg.DagsterInvalidConfigError as error:
        problems = " ".join(each.message.partition(" Expected: ")[0] for each in error.errors)
        raise InputError(f"dagster.yaml: {problems or error}") from None


def _prepare_sqlite(folder: Folder) -> None:
    """It is made or migrated on a copy: Dagster cannot open databases whose making was cut short."""
    home, installed = dagster_home(folder), dg.__version__.encode()
    if (home / "version").exists() and (home / "version").read_bytes() == installed:
        return
    draft, old = (folder.scratch / uuid.uuid4().hex for _ in range(2))
    home.mkdir(exist_ok=True)
    shutil.copytree(home, draft)
    (draft / "dagster.yaml").write_text(yaml.safe_dump(_DEFAULTS))
    with plain_path(draft) as path:
        if (home / "history").exists():
            migrate(path)
        with _from_settings(path) as instance:
            instance.get_run_records(limit=1), instance.get_asset_keys(limit=1)
    (draft / "version").write_bytes(installed)
    home.rename(old)
    draft.rename(home)
