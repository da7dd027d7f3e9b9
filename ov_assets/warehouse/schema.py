"""The warehouse's tables, as ``tables/`` and each kind's ``tables.toml`` declare them.

There each column is ``[type, comment]``.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    comment: str
    columns: list[Column]


MATRICES = ("expression", "measurements")
"""The tables that are views of stored matrices, with a row for each value."""

TABLES = {
    name: Table(table["comment"], [Column(column, *details) for column, details in table["columns"].items()])
    for pattern in ("warehouse/tables/[!.]*.toml", "studies/*/tables.toml")
    for file in sorted(Path(__file__).parents[1].glob(pattern))
    for name, table in tomllib.loads(file.read_text("utf-8")).items()
}
