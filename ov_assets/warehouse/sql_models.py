"""SQL models: those in ``dbt_like_sql`` and in a project's own ``sql/`` folder."""

import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files

import sqlglot
from sqlglot import exp

from ov_assets.errors import InputError
from ov_assets.project.folder import Folder
from ov_assets.warehouse.schema import TABLES


@dataclass(frozen=True)
class SqlModel:
    """A view, named after its file. ``reads`` are the other models that it selects from."""

    name: str
    layer: str
    sql: str
    reads: tuple[str, ...]

    @property
    def description(self) -> str:
        """The comment lines that the file opens with."""
        opening = re.match(r"(?:\s*--.*\n)*", self.sql)
        return " ".join(opening[0].replace("--", " ").split()) if opening else ""


def sql_models(folder: Folder) -> list[SqlModel]:
    """All models, each after those that it reads."""
    texts = {
        file.name.removesuffix(".sql"): (layer, file.read_text(encoding="utf-8"))
        for layer in ("staging", "marts")
        for file in sorted((files("dbt_like_sql") / layer).iterdir(), key=lambda file: file.name)
    }
    for path in sorted((folder.root / "sql").glob("[!.]*.sql")):
        name = path.stem.lower()
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(f"sql/{path.name}: a model's name has only letters, digits and _. Rename the file.")
        if name in texts or name in TABLES:
            raise InputError(f'sql/{path.name}: the warehouse has a table or model "{name}" already. Rename the file.')
        texts[name] = ("sql", path.read_text(encoding="utf-8-sig", errors="replace"))
    reads = {name: tuple(sorted(_tables_in(sql) & texts.keys() - {name})) for name, (_, sql) in texts.items()}
    try:
        return [SqlModel(name, *texts[name], reads[name]) for name in TopologicalSorter(reads).static_order()]
    except CycleError as error:
        raise InputError(f"sql/: these models read each other in a circle: {' -> '.join(error.args[1])}.") from None


def _tables_in(sql: str) -> set[str]:
    """A file that does not parse reads nothing here; DuckDB says what is wrong with it when the view is made."""
    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return set()
    own = {common.alias.lower() for common in query.find_all(exp.CTE)}
    return {table.name.lower() for table in query.find_all(exp.Table)} - own
