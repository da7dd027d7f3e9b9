"""The paper's panel is the registered model, ``final``, or `PANEL` if the study learns from all tissues."""

from dataclasses import replace
from typing import TypeVar

from ov_assets.studies.core.verdict import NOTHING_FOUND
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results

PANEL = "panel"
_NO_PANEL = "no_panel"
_MODEL_COLUMNS = {"performance": "model", "predictions": "model", "panels": "method"}

Kind = TypeVar("Kind", bound=Results)


def learned_from_all(results: Results) -> bool:
    """By the results, since a frozen version's may differ from what ov.toml now says."""
    return "response_weights" in results.tables


def in_its_role(results: Kind, settings: ResponseSettings) -> Kind:
    """A step's results on the panel. Beside another model, they have no part in the verdict."""
    if not settings.tissues:
        return results
    findings = [
        replace(it, kind=_NO_PANEL, severity="info") if it.kind == NOTHING_FOUND else it for it in results.findings
    ]
    return replace(_renamed(results, "final", PANEL), findings=findings)


def of_panel(results: Results) -> Results:
    """The study's results as they would be with the panel as its model."""
    if not learned_from_all(results):
        return results
    others = (it for it in results.findings if it.kind != NOTHING_FOUND)
    findings = [replace(it, kind=NOTHING_FOUND) if it.kind == _NO_PANEL else it for it in others]
    return replace(_renamed(results, PANEL, "final"), findings=findings)


def _renamed(results: Kind, old: str, new: str) -> Kind:
    tables = dict(results.tables)
    for name in tables.keys() & _MODEL_COLUMNS:
        rows, column = tables[name], _MODEL_COLUMNS[name]
        tables[name] = rows[rows[column] != new].replace({column: {old: new}})
    return replace(results, tables=tables)
