"""Find stored files that were cut off or spoilt, and take them out of the way. A run then makes what is missing.

A file that looks as it did at the end of the last run is trusted, so the search costs one ``stat`` for each.
"""

import hashlib
import json
import os
import sqlite3
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import duckdb

from ov_assets.errors import InputError, listed
from ov_assets.orchestration import notices
from ov_assets.project.folder import Folder
from ov_assets.project.lock import is_busy, writing
from ov_assets.warehouse.query import literal, offline_connection, quoted

_INVENTORY, _ASIDE = ".ov/files.json", ".ov/damaged"
_PASSING = (".ov/tmp/*", f"{_ASIDE}/*", f".ov/{notices.FILE}", ".ov/readers/*.duckdb", "*.log", "*lock", "*.db-*")
_WRITTEN_ONCE = (".ov/artifacts/*", ".ov/cache/*", ".ov/token")
_HISTORY = ".ov/dagster/*.db"
_DUCKDB_HEADERS, _DUCKDB_BLOCK = 3 * 4096, 256 * 1024

_LOST = {
    ".ov/versions/*": "A study's current version is stored again; an earlier one can no longer be frozen or used.",
    ".ov/predictions/*": "Its samples are scored again by the present champion, if their file is still being watched.",
    ".ov/mlflow.db": "A new registry gets every model version, but not the earlier runs. Restart `ov ui`, if it is up.",
    ".ov/artifacts/*": "Models and the latest run's files are made again; an earlier run's figures are not.",
    _HISTORY: "That part of Dagster's history starts anew. Restart `ov ui`, if it is up.",
    ".ov/downloads/*": "It is downloaded again.",
    ".ov/token": "The project gets new names on a shared server.",
}
"""What may not be made again as it was, and so is set aside."""


class _Looks(NamedTuple):
    size: int
    modified: int
    inode: int


def damaged(folder: Folder) -> list[str]:
    """Paths from the project's folder. Only while no run is writing is the answer sure."""
    inventory, found = dict[str, _Looks](), []
    with suppress(OSError, ValueError):
        inventory = {
            name: _Looks(*looks) for name, looks in json.loads((folder.root / _INVENTORY).read_bytes()).items()
        }
    for name, now in _stored(folder).items():
        then = inventory.get(name)
        if then and then[:2] == now[:2]:
            continue
        if is_whole := next((test for pattern, test in _TESTS.items() if fnmatchcase(name, pattern)), None):
            with suppress(FileNotFoundError):
                found += [] if _passes(is_whole, folder.root / name, now) else [name]
        # Other files are only ever replaced, never shortened in place.
        elif then and now.size < then.size and (now.inode == then.inode or _is_among(name, _WRITTEN_ONCE)):
            found.append(name)
    return found


def require_whole(folder: Folder) -> None:
    if folder.state.exists() and (names := damaged(folder)) and not is_busy(folder):
        raise InputError(f"{_named(names)} `ov run` makes again what it can, and sets the rest aside.")


def _named(names: list[str]) -> str:
    return f"{listed(names, 20)} {'is' if len(names) == 1 else 'are'} damaged or cut off."


def mend(folder: Folder, within_dagster: bool = False) -> None:
    """Remove or set aside each damaged file, with a notice. Dagster's own processes leave their history alone."""
    with writing(folder):
        names = [name for name in damaged(folder) if not (within_dagster and fnmatchcase(name, _HISTORY))]
        aside = f"{_ASIDE}/{time.strftime('%Y-%m-%dT%H%M%S')}-{time.time_ns() % 10**6:06}"
        for pattern, consequence in _LOST.items():
            if lost := [name for name in names if fnmatchcase(name, pattern)]:
                notices.add_notice(folder, f"{_named(lost)} Set aside in {aside}. {consequence}")
                for name in lost:
                    _set_aside(folder, name, folder.root / aside)
        if others := [name for name in names if not _is_among(name, tuple(_LOST))]:
            notices.add_notice(folder, f"{_named(others)} Removed, and made again when needed.")
            for name in others:
                (folder.root / name).unlink(missing_ok=True)
        folder.prepare()


def keep_inventory(folder: Folder) -> None:
    """After `mend`, under the same lock, so that all is whole. Databases may change at any time, and stay out."""
    looks = {name: it for name, it in _stored(folder).items() if name != _INVENTORY and not fnmatchcase(name, _HISTORY)}
    with suppress(OSError):  # It mostly saves time, and a full disk must not fail a run for it.
        folder.write(folder.root / _INVENTORY, json.dumps(looks, sort_keys=True).encode())


def lost_files(folder: Folder, run_id: str) -> bool:
    """Whether files of an MLflow run, other than its model's, were set aside."""
    return any(path.is_file() for path in (folder.root / _ASIDE).glob(f"*/artifacts/*/{run_id}/artifacts/*"))


def _stored(folder: Folder) -> dict[str, _Looks]:
    paths = [os.path.join(parent, file) for parent, _, files in os.walk(folder.state) for file in files]  # noqa: PTH118
    found, start = {}, len(str(folder.root)) + 1
    for path in (*paths, str(folder.catalogue)):
        if not _is_among(path[start:], _PASSING):
            with suppress(FileNotFoundError):
                status = os.stat(path)  # noqa: PTH116
                found[path[start:]] = _Looks(status.st_size, status.st_mtime_ns, status.st_ino)
    return found


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _set_aside(folder: Folder, name: str, aside: Path) -> None:
    """A database goes with its journal. Dagster's go together, but for the log of one run."""
    path = folder.root / name
    is_shared = fnmatchcase(name, _HISTORY) and not _is_run_log(path)
    for each in [folder.state / "dagster"] if is_shared else [path, *path.parent.glob(f"{path.stem}.db-*")]:
        if each.exists():
            (target := aside / each.relative_to(folder.state)).parent.mkdir(parents=True, exist_ok=True)
            each.rename(target)


def _is_run_log(path: Path) -> bool:
    return path.parent.name == "runs" and path.stem != "index"


@lru_cache(maxsize=4096)
def _passes(test: Callable[[Path], bool], path: Path, _looks: _Looks) -> bool:
    return test(path)


def _has_its_digest(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32] == path.stem


def _is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return False
    return True


def _is_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error):
        return False


def _is_sqlite(path: Path) -> bool:
    """SQLite itself refuses a file that is shorter than its header says, but for a part of the last page."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=60)) as connection:
            connection.execute("PRAGMA table_list").fetchall()
            (page,) = connection.execute("PRAGMA page_size").fetchone()
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    size = path.stat().st_size
    return size % page == 0 and (size > 0 or _is_run_log(path))  # Dagster may be making that at this moment.


def _is_duckdb(path: Path) -> bool:
    """Reading every table verifies each block's checksum. A file that a notebook is writing to is left alone."""
    if (path.stat().st_size - _DUCKDB_HEADERS) % _DUCKDB_BLOCK:
        return False
    try:
        with offline_connection() as connection:
            connection.execute(f"ATTACH {literal(path)} AS ov (READ_ONLY)")
            for (table,) in connection.execute(
                "SELECT table_name FROM duckdb_tables() WHERE database_name = 'ov' AND schema_name = 'main'"
            ).fetchall():
                connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM ov.{quoted(table)}").fetchall()
    except duckdb.Error as error:
        return "Could not set lock" in str(error)
    return True


_TESTS: dict[str, Callable[[Path], bool]] = {
    ".ov/store/*": _has_its_digest,
    ".ov/versions/*.zip": _is_zip,
    ".ov/predictions/*.zip": _is_zip,
    "*.duckdb": _is_duckdb,
    ".ov/mlflow.db": _is_sqlite,
    _HISTORY: _is_sqlite,
    **dict.fromkeys((".ov/steps/*.json", ".ov/published/*.json", ".ov/readers/*.json"), _is_json),
    **{f".ov/{name}.json": _is_json for name in ("code", "digests", "files", "ports", "shown")},
}
