"""The warehouse as a DuckDB file of plain tables. A view may read files, so each is stored as its rows."""

from pathlib import Path

from ov_assets.exports.selection import Selection, exporting
from ov_assets.warehouse.catalogue import PORTABLE, comment_on
from ov_assets.warehouse.query import literal


def write_database(selection: Selection, path: Path) -> list[str]:
    connection, tables = selection.warehouse, selection.tables()
    connection.execute(f"SET temp_directory = {literal(path.with_name('spill'))}")
    connection.execute(f"ATTACH {literal(path)} AS export ({PORTABLE})")
    rows = 0
    for name, (table, query) in tables.items():
        with exporting(name):
            rows += connection.execute(f'CREATE TABLE export."{name}" AS {query}').fetchall()[0][0]
        comment_on(connection, "TABLE", f'export.main."{name}"', table)
    connection.execute("CHECKPOINT export; DETACH export")
    return [f"{len(tables)} tables with {rows:,} rows"]
