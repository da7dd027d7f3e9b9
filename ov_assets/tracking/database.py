"""Where MLflow keeps a project's runs, and the care of its embedded database. MLflow itself is not imported here."""

import errno
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from ov_assets.project import user_cache
from ov_assets.project.folder import Folder
from ov_assets.sources.remote.addresses import without_login
from ov_assets.tracking.outside import outside_file, outside_uri, uploads
from ov_assets.tracking.postgres import is_postgres, taking_turns

PRIVATE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}
"""Environment for every process that imports MLflow: nothing that connects to other machines."""

MODEL_PAGES = "workflowType=machine_learning"
"""Without this query, MLflow's UI shows its pages for language models."""

_PREPARING = threading.Lock()
_ARTIFACTS = "/.ov/artifacts/"
_MODEL_FILES = ("MLmodel", "data/model.json.gz", "conda.yaml", "python_env.yaml", "requirements.txt")
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def registered_name(folder: Folder, study: str) -> str:
    """Of the study's experiment and model. An outside store may hold other projects, and refuses some signs.

    An experiment keeps the place for its files for good, so each place has a name of its own.
    """
    if not outside_uri():
        return study
    return re.sub(r"[^\w .+-]", "_", f"{folder.root.name}-{folder.identity}{'-uploaded' * uploads()}.{study}")


def database(folder: Folder) -> Path:
    return folder.state / "mlflow.db"


def tracking_uri(folder: Folder) -> str:
    return outside_uri() or _sqlite_uri(database(folder))


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{path}"


def artifact_root(folder: Folder) -> str:
    """In the project, even if a server keeps the runs. Another SQLite database has them beside it."""
    if path := outside_file():
        return f"{path.with_name(f'{path.stem}-artifacts').as_uri()}/"
    return _own_artifacts(folder)


def _own_artifacts(folder: Folder) -> str:
    return f"{folder.root.as_uri()}{_ARTIFACTS}"


def has_run(folder: Folder, run_id: str) -> bool:
    """Whether the embedded database and its artifacts still hold a run. Other stores are trusted to."""
    if outside_uri():
        return True
    if not database(folder).exists():
        return False
    with closing(sqlite3.connect(database(folder), timeout=60)) as connection:
        row = connection.execute("SELECT artifact_uri FROM runs WHERE run_uuid = ?", [run_id]).fetchone()
    return row is not None and any((folder.state / "artifacts").glob(f"*/{run_id}/artifacts"))


def logged_inputs(folder: Folder, cohort: str, data_version: str) -> list[set[str]]:
    """For each run in the embedded database that had this version of a cohort, the SHA-256 of the cohort's files."""
    if not database(folder).exists():
        return []
    query = (
        "SELECT group_concat(params.value) FROM params JOIN tags USING (run_uuid) "
        "WHERE tags.key = ? AND tags.value = ? AND instr(params.key, ?) = 1 GROUP BY run_uuid"
    )
    name = cohort.replace("+", "_")
    with closing(sqlite3.connect(database(folder), timeout=60)) as connection:
        rows = connection.execute(query, [f"ov.data_version.{name}", data_version, f"sha256.{name}."]).fetchall()
    return [set(digests.split(",")) for (digests,) in rows]


def other_champion(folder: Folder, study: str, model_version: int) -> int | None:
    """If the embedded database holds this version of a study but not as its champion: the one that is, or 0."""
    if outside_uri() or not database(folder).exists():
        return None
    query = (
        "SELECT coalesce((SELECT version FROM registered_model_aliases WHERE name = ?1 AND alias = 'champion'), 0)"
        " FROM model_versions WHERE name = ?1 AND version = ?2 AND current_stage != 'Deleted_Internal'"
    )
    with closing(sqlite3.connect(database(folder), timeout=60)) as connection:
        found = [int(number) for (number,) in connection.execute(query, [study, model_version])]
    return next((number for number in found if number != model_version), None)


def incomplete_models(folder: Folder, study: str) -> dict[int, Path]:
    """The versions in the embedded database whose folder lacks one of a model's files."""
    if outside_uri() or not database(folder).exists():
        return {}
    query = "SELECT version, source FROM model_versions WHERE name = ? AND source LIKE 'file:%'"
    with closing(sqlite3.connect(database(folder), timeout=60)) as connection:
        sources = connection.execute(query, [study]).fetchall()
    paths = {int(number): Path(url2pathname(urlparse(source).path)) for number, source in sources}
    own = {number: path for number, path in paths.items() if path.is_relative_to(folder.state)}
    return {number: path for number, path in own.items() if not all((path / it).exists() for it in _MODEL_FILES)}


def relocate(folder: Folder) -> None:
    """Point artifact paths, which MLflow keeps absolute, at this folder: it may be a moved project, or a copy."""
    if not database(folder).exists():
        return
    with closing(sqlite3.connect(database(folder), timeout=60)) as connection, connection:
        for table, column in _PATH_COLUMNS:
            for (old,) in connection.execute(f"SELECT {column} FROM {table} WHERE {column} LIKE 'file:%'").fetchall():
                new = _own_artifacts(folder) + old.rpartition(_ARTIFACTS)[2]
                if _ARTIFACTS in old and new != old:
                    connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [new, old])


def prepare_database(folder: Folder) -> None:
    """Create the database, or bring it to the installed MLflow's schema. The caller holds the write lock."""
    if is_postgres(outside_uri()):
        _prepare_postgres()
    if outside_uri():
        return
    marker, installed = folder.state / "mlflow.version", version("mlflow")
    with _PREPARING:
        if not (database(folder).exists() and marker.exists() and marker.read_bytes() == installed.encode()):
            _upgrade(folder)
            folder.write(marker, installed.encode())
        relocate(folder)


def _upgrade(folder: Folder) -> None:
    """On a copy: a migration that is cut short leaves a database that MLflow cannot open."""
    blank = f"mlflow-{version('mlflow')}.db"  # Making one takes seconds.
    with folder.replacing(database(folder)) as draft:
        if is_used := database(folder).exists():
            shutil.copyfile(database(folder), draft)
        elif content := user_cache.recall(blank):
            draft.write_bytes(content)
            return
        _python(".ov/mlflow.db", "-m", "mlflow", "db", "upgrade", _sqlite_uri(draft))
        if not is_used:
            user_cache.remember(blank, draft.read_bytes())


def _prepare_postgres() -> None:
    """Fill an empty database. One that others use is never migrated, since they may have an older MLflow."""
    with taking_turns(outside_uri(), "MLflow's") as connection:
        if not connection.exec_driver_sql("SELECT to_regclass('experiments')").scalar():
            _python("The PostgreSQL database", "-c", "import mlflow; mlflow.MlflowClient().search_experiments()")


def _python(store: str, *arguments: str) -> None:
    done = subprocess.run([sys.executable, *arguments], env=os.environ | PRIVATE, capture_output=True, text=True)
    if done.returncode:
        errors = re.findall(r"^[\w.]+: .*", done.stderr, re.MULTILINE) or [done.stderr.strip().rpartition("\n")[2]]
        raise OSError(
            errno.EIO, f"{store} could not be prepared for MLflow {version('mlflow')}: {without_login(errors[-1])}"
        )
