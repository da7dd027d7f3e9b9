"""Dagster connects to SQLite anew for each event, and so would wait for the disk a thousand times in a small run."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import Engine, event

from ov_assets.orchestration.dagster.instance import dagster_home
from ov_assets.project.folder import Folder


@contextmanager
def syncing_once(folder: Folder, run_id: str) -> Iterator[None]:
    """A run's events reach the disk together, at the end. A kill loses none, and a power cut only the last ones.

    SQLite folds its write-ahead log into the database whenever the last connection closes, so one is held open.
    """
    logs = {(dagster_home(folder) / "history" / "runs" / f"{name}.db").resolve() for name in ("index", run_id)}
    held = set[Path]()

    def on_connect(connection: object, _: object) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        path = Path(connection.execute("PRAGMA database_list").fetchone()[2])
        if path in logs and connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            connection.execute("PRAGMA synchronous = NORMAL")
            if path not in held:
                held.add(path)
                holder = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
                holder.execute("PRAGMA schema_version").fetchall()

    with ExitStack() as stack:
        event.listen(Engine, "connect", on_connect)
        try:
            yield
        finally:
            event.remove(Engine, "connect", on_connect)
