"""The warehouse's tables, as ``tables.toml`` declares them."""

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
    for name, table in tomllib.loads((files("ov_assets.warehouse") / "tables.toml").read_text("utf-8")).items()
}
