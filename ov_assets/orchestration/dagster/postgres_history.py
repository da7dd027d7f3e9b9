"""Dagster's history in PostgreSQL. Each project has a schema, since Dagster takes all that it finds for its own."""

import errno
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from ov_assets.orchestration.dagster.migration import migrate
from ov_assets.project.folder import Folder
from ov_assets.tracking.postgres import taking_turns, with_driver


@contextmanager
def postgres_instance(
    folder: Folder, database: str, home: Path, config: bytes, opened: Callable[[Path], dg.DagsterInstance]
) -> Iterator[dg.DagsterInstance]:
    """The schema's comment is the version of Dagster that finished making or migrating it."""
    schema = f"ov_{folder.identity}"
    with taking_turns(database, "Dagster's") as connection:
        folder.write(home / "dagster.yaml", config + _storage(database, schema))
        made_by = connection.exec_driver_sql(f"SELECT obj_description(to_regnamespace('{schema}'))").scalar()
        if not made_by:  # Dagster cannot open tables whose making was cut short.
            connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
        instance = opened(home)
        if made_by and made_by != dg.__version__:
            migrate(home)
        instance.get_run_records(limit=1), instance.get_asset_keys(limit=1)
        connection.exec_driver_sql(f"COMMENT ON SCHEMA {schema} IS '{dg.__version__}'")

    from dagster_postgres.utils import DagsterPostgresException
    from sqlalchemy.exc import OperationalError

    logging.getLogger().addFilter(_is_no_retry)
    try:
        with instance:
            yield instance
    except (DagsterPostgresException, OperationalError):
        message = "Dagster's PostgreSQL database stopped answering. Finished steps are kept. Run again when it is back"
        raise OSError(errno.EIO, message) from None


def _storage(database: str, schema: str) -> bytes:
    from sqlalchemy import make_url

    url = make_url(with_driver(database)).update_query_dict({"options": f"-csearch_path={schema}"})
    return f"storage: {json.dumps({'postgres': {'postgres_url': str(url)}})}\n".encode()


def _is_no_retry(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith("Retrying failed database connection")
