"""The keys of ``[cluster]`` and ``[dagster]``: a team's servers. They are no part of any result's cache key."""

import re

from pydantic import Field, field_validator

from ov_assets.project.settings import Settings

_HOST = r"([\w.-]+|\[[0-9A-Fa-f:]+\])"
_DATABASE = rf"postgres(ql)?(\+psycopg2)?://([\w.%-]+@)?{_HOST}?(:\d{{1,5}})?/[\w.%-]+(\?[^\s@]*)?"


class ClusterSettings(Settings):
    scheduler: str | None = Field(
        None, description="A Dask scheduler, as tcp://HOST:PORT or tls://HOST:PORT. Patient data goes to its workers."
    )

    @field_validator("scheduler")
    @classmethod
    def _is_a_scheduler(cls, address: str) -> str:
        found = re.fullmatch(rf"(tcp|tls)://{_HOST}:(\d{{1,5}})/?", address.strip())
        if not found or int(found[3]) >= 2**16:
            raise ValueError('write it as "tls://HOST:8786" or "tcp://HOST:8786", with no user or password')
        return found[0].rstrip("/")


class DagsterSettings(Settings):
    database: str | None = Field(
        None, description="Keeps Dagster's runs, as postgresql://USER@HOST:PORT/NAME. The password is in PGPASSWORD."
    )

    @field_validator("database")
    @classmethod
    def _is_a_database(cls, address: str) -> str:
        if re.search(r"://[^@]*:.*@|password\s*=", address, re.IGNORECASE):
            raise ValueError("take the password out of ov.toml, and put it in the variable PGPASSWORD or in ~/.pgpass")
        if not re.fullmatch(_DATABASE, address.strip()):
            raise ValueError('write it as "postgresql://USER@HOST:5432/NAME"')
        return address.strip()
