"""The warehouse's tables, as the files in ``tables/`` declare them. There each column is ``[type, comment]``."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    comment: str
    columns: list[Column]


TABLES = {
    name: Table(table["comment"], [Column(column, *details) for column, details in table["columns"].items()])
    for file in sorted((files("ov_assets.warehouse") / "tables").iterdir(), key=str)
    if file.name.endswith(".toml")
    for name, table in tomllib.loads(file.read_text("utf-8")).items()
}
