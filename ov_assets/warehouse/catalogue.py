"""Build ``ov.duckdb`` from the manifests, and swap it in whole."""

import shutil
from pathlib import Path

import duckdb

from ov_assets.errors import InputError
from ov_assets.project.folder import Folder
from ov_assets.warehouse.manifests import Manifest, all_published, published
from ov_assets.warehouse.query import literal, offline_connection, quoted, require_select
from ov_assets.warehouse.readers import watch_readers
from ov_assets.warehouse.schema import MATRICES, TABLES, Table
from ov_assets.warehouse.sql_models import SqlModel, sql_models

PORTABLE = "STORAGE_VERSION 'v1.0.0'"
"""Older DuckDB clients cannot open the default storage format."""
_last_built: dict[Path, tuple[str, list[int]]] = {}
"""A run asks for the catalogue after each study and again at its end, when mostly nothing more has been published."""


def build_catalogue(folder: Folder) -> None:
    """Result tables are copied in. The stored matrices are read through views, and each SQL model is a view.

    A model that fails is left out, and its error kept in ``meta.model_errors``. The caller holds the write lock.
    """
    manifests = [it for it in all_published(folder) if not it.value]
    recipe = repr((manifests, models := sql_models(folder), published(folder, "defs")))
    if _last_built.get(folder.root) == (recipe, _file_times(folder)):
        return
    with folder.replacing(folder.catalogue) as draft:
        with offline_connection() as connection:
            # A draft that is cut short is never used, so it needs no log.
            connection.execute(f"ATTACH {literal(draft)} AS ov ({PORTABLE}, RECOVERY_MODE 'no_wal_writes')")
            connection.execute("USE ov; CREATE SCHEMA meta; BEGIN")
            connection.execute("CREATE TABLE meta.model_errors (model VARCHAR, message VARCHAR)")
            for name in TABLES:
                _create_table(connection, folder, name, manifests)
            connection.execute("COMMIT")
            for name, own in published(folder, "defs").items():
                if own.tables and own.is_whole(folder) and name not in (*TABLES, *(it.name for it in models)):
                    source = f"read_parquet({_stored(folder, own.tables[name])}, hive_partitioning = false)"
                    connection.execute(f"CREATE TABLE {quoted(name)} AS FROM {source}")
                    connection.execute(f"COMMENT ON TABLE {quoted(name)} IS 'Returned by an asset of defs.py.'")
            for model in models:
                _create_view(connection, model)
            connection.execute("CHECKPOINT ov")
        matrices = [file for manifest in manifests for file in manifest.matrices.values()]
        with folder.replacing(folder.own_catalogue) as copy:
            shutil.copyfile(draft, copy)
            watch_readers(folder, [draft, copy], matrices)
        # A log left by a client that wrote to the old file would be replayed into the new one.
        folder.catalogue.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    if all(it.is_whole(folder) for it in published(folder, "defs").values()):
        _last_built[folder.root] = (recipe, _file_times(folder))


def _file_times(folder: Folder) -> list[int]:
    paths = (folder.catalogue, folder.own_catalogue, folder.catalogue.with_suffix(".duckdb.wal"))
    return [path.stat().st_ctime_ns if path.exists() else 0 for path in paths]


def _stored(folder: Folder, file: str) -> str:
    """DuckDB reads a path as a pattern; brackets make its special characters plain."""
    return literal("".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(folder.store / file)))


def _create_table(connection: duckdb.DuckDBPyConnection, folder: Folder, name: str, manifests: list[Manifest]) -> None:
    table = TABLES[name]
    paths = [_stored(folder, each.tables[name]) for each in manifests if name in each.tables]
    parts = [
        _long_matrix(connection, each.name, assay, _stored(folder, file))
        for each in (manifests if name in MATRICES else ())
        for assay, file in each.matrices.items()
        if name in ("measurements", assay)
    ]
    if is_view := bool(parts):
        shown = "cohort, assay, sample_id, gene AS feature" if name == "measurements" else "cohort, sample_id, gene"
        connection.execute(f'CREATE VIEW {name} AS SELECT {shown}, "value" FROM ({" UNION ALL ".join(parts)})')
    else:
        columns = ", ".join(f'"{column.name}" {column.type}' for column in table.columns)
        connection.execute(f"CREATE TABLE {name} ({columns})")
        if paths:
            source = f"read_parquet([{', '.join(paths)}], union_by_name = true, hive_partitioning = false)"
            connection.execute(f"INSERT INTO {name} BY NAME FROM {source}")
    comment_on(connection, "VIEW" if is_view else "TABLE", name, table)


def comment_on(connection: duckdb.DuckDBPyConnection, kind: str, name: str, table: Table) -> None:
    comments = [f"COMMENT ON {kind} {name} IS {literal(table.comment)}"]
    comments += [f"COMMENT ON COLUMN {name}.{quoted(it.name)} IS {literal(it.comment)}" for it in table.columns]
    connection.execute("; ".join(comments))


def _long_matrix(connection: duckdb.DuckDBPyConnection, cohort: str, assay: str, path: str) -> str:
    ((samples,),) = connection.execute(
        f"SELECT from_json(decode(value), '[\"VARCHAR\"]') FROM parquet_kv_metadata({path}) WHERE key = 'samples'"
    ).fetchall()
    return f"""
        SELECT * FROM (
            SELECT {literal(cohort)} AS cohort, {literal(assay)} AS assay,
                unnest([{", ".join(map(literal, samples))}]) AS sample_id,
                gene, unnest("values") AS "value"
            FROM read_parquet({path}, hive_partitioning = false)
        ) WHERE NOT isnan("value")"""


def _create_view(connection: duckdb.DuckDBPyConnection, model: SqlModel) -> None:
    try:
        if model.problem:
            raise InputError(model.problem)
        require_select(connection, model.sql)
        connection.execute(f'CREATE VIEW "{model.name}" AS {model.sql}')
        connection.execute(f'COMMENT ON VIEW "{model.name}" IS {literal(model.description)}')
    except (duckdb.Error, InputError) as error:
        message = " ".join(str(error).split("\n\n")[0].split())
        connection.execute("INSERT INTO meta.model_errors VALUES (?, ?)", [model.name, message])
