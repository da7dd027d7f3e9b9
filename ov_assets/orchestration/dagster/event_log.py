"""Dagster's SQLite event log, with the connections of a run kept open. ``dagster.yaml`` names it."""

import os
from contextlib import AbstractContextManager
from typing import Any, Self

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage  # The name that Dagster's docs give for it.
from sqlalchemy import Connection, Engine, create_engine, event

_INDEX = "index"


class EventLog(SqliteEventLogStorage):
    """Dagster connects, compiles its SQL and syncs the disk anew for each event, which takes longer than most steps."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._cached: dict[str | None, Engine] = {}
        self._tables: set[str] = set()
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)  # A run's first event makes its database.
        if event.run_id not in self._cached:
            self._close()
            self._cached = {shard: self._engine(shard) for shard in (_INDEX, event.run_id)}
        # The UI follows a run by watching this file, and SQLite has written only to its log.
        os.utime(self.path_for_shard(event.run_id))

    def run_connection(self, run_id: str | None = None) -> Any:
        return engine.begin() if (engine := self._cached.get(run_id)) else super().run_connection(run_id)

    def index_connection(self) -> AbstractContextManager[Connection]:
        return engine.begin() if (engine := self._cached.get(_INDEX)) else super().index_connection()

    def has_table(self, table_name: str) -> bool:
        """Dagster asks for most events, and never drops a table."""
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        self._close()
        super().dispose()

    def _engine(self, shard: str) -> Engine:
        engine = create_engine(self.conn_string_for_shard(shard), connect_args={"timeout": 60})
        # With a write-ahead log, a power cut can then lose the last events, but damage nothing.
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL").close())
        return engine

    def _close(self) -> None:
        cached, self._cached = self._cached, {}
        for engine in cached.values():
            engine.dispose()
