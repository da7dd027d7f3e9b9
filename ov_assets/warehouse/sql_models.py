"""SQL models: those in ``dbt_like_sql`` and in a project's own ``sql/`` folder."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files

import sqlglot
from sqlglot import exp

from ov_assets.project.folder import Folder
from ov_assets.warehouse.schema import TABLES


@dataclass(frozen=True)
class SqlModel:
    """A view, named after its file.

    Attributes:
        reads: The other models that it selects from, and ``tables`` all else that it does.
        problem: Why it can be no view. It then fails by itself, and holds up no cohort or study.
    """

    name: str
    file: str
    sql: str
    reads: tuple[str, ...] = ()
    problem: str = ""
    tables: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """The comment lines that the file opens with."""
        opening = re.match(r"(?:\s*--.*\n)*", self.sql)
        return " ".join(opening[0].replace("--", " ").split()) if opening else ""


def sql_models(folder: Folder) -> list[SqlModel]:
    """All models, each after those that it reads."""
    models: dict[str, SqlModel] = {}
    for layer in ("staging", "marts"):
        for file in sorted((files("dbt_like_sql") / layer).iterdir(), key=lambda file: file.name):
            name = file.name.removesuffix(".sql")
            models[name] = SqlModel(name, f"{layer}/{file.name}", file.read_text(encoding="utf-8"))
    for path in sorted((folder.root / "sql").glob("[!.]*.sql")):
        name, problem = path.stem.lower(), ""
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            problem = "a model's name has only letters, digits and _. Rename the file."
        elif name in models or name in TABLES:
            problem = f'the warehouse has a table or model "{name}" already. Rename the file.'
        name = f"_misnamed_{len(models)}" if problem else name
        sql = path.read_text(encoding="utf-8-sig", errors="replace")
        models[name] = SqlModel(name, f"sql/{path.name}", sql, problem=problem)

    named = {name: _tables_in(each.sql) for name, each in models.items()}
    models = {name: replace(it, tables=tuple(sorted(named[name] - models.keys()))) for name, it in models.items()}
    reads = {name: tuple(sorted(named[name] & models.keys() - {name})) for name in models}
    while True:
        try:
            return [replace(models[name], reads=reads[name]) for name in TopologicalSorter(reads).static_order()]
        except CycleError as error:
            circle = error.args[1]
            problem = f"these models read each other in a circle: {' -> '.join(circle)}."
            models[circle[0]], reads[circle[0]] = replace(models[circle[0]], problem=problem), ()


@lru_cache(maxsize=256)
def _tables_in(sql: str) -> frozenset[str]:
    """A file that does not parse reads nothing here; DuckDB says what is wrong with it when the view is made."""
    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return frozenset()
    own = {common.alias.lower() for common in query.find_all(exp.CTE)}
    return frozenset(table.name.lower() for table in query.find_all(exp.Table)) - own
