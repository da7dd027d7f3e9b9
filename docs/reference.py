"""Write the pages under docs/reference from the code. `make docs` runs it, and a test holds the pages to it."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.main import get_command

from ov_assets.api import Project
from ov_assets.cli.main import app
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Document
from ov_assets.project.folder import Folder
from ov_assets.project.study_settings import StudySettings
from ov_assets.reports.terms import TERMS
from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN
from ov_assets.warehouse.schema import TABLES
from ov_assets.warehouse.sql_models import sql_models

FOLDER = Path(__file__).with_name("reference")
NOTICE = "<!-- `make docs` writes this page from the code. -->"
WORDS = {str: "text", int: "integer", float: "number", bool: "`true` or `false`"}
OWN_TERMS = {
    "As published": "a paper's own protocol, which tests on samples that helped to choose the model.",
    "Assay": "one kind of measurement of a cohort's samples, such as RNA, copy number or proteins.",
    "Asset": "one step's result in Dagster, which is computed again when what it depends on has changed.",
    "Call": "the class that a model gives a sample. A score is the number behind it.",
    "Champion": "the version of a study's model that scores new samples.",
    "Cohort": "a set of samples that were measured together, with their assays and their sample sheet.",
    "Field": "a standard clinical variable, such as `stage` or `os_days`. Anything else in a sheet is a column.",
    "Finding": "a repair, an exclusion or a failed check that a run has recorded.",
    "Frozen": "kept at one model version by `freeze`, so that new data only validates it.",
    "Panel": "the few features that a model uses.",
    "Reference cohort": "the cohort against whose means and standard deviations a new sample is scaled.",
    "Stale": "computed from data, settings or code that have changed since.",
    "Study": "one question that is asked of some cohorts, with its report and often a model.",
    "Warehouse": "the DuckDB file `ov.duckdb`, which has all results as tables.",
}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
PUBLIC = {
    "api": "open_project Project predict verify",
    "definitions": "build_definitions",
    "methods.classifiers.centroids": "ShrunkenCentroids",
    "methods.classifiers.lasso": "Lasso",
    "methods.classifiers.ordered_svm": "fit_svm leave_one_out",
    "methods.clustering.bimodality": "bimodality",
    "methods.clustering.isis": "isis",
    "methods.clustering.mixtures": "bics",
    "methods.differential.exact": "fisher_exact odds_ratio_tests",
    "methods.differential.kruskal": "kruskal_wallis",
    "methods.differential.linear_models": "moderated_t two_group_design moderated_fit",
    "methods.differential.strata": "rank_sum_test rank_correlations",
    "methods.differential.voom": "have_enough_reads voom_values voom_weights",
    "methods.enrichment": "",
    "methods.enrichment.deconvolution": "deconvolve",
    "methods.evaluation.delong": "delong",
    "methods.evaluation.folds": "Labels",
    "methods.evaluation.risks": "calibration_groups hosmer_lemeshow net_benefit",
    "methods.examples": "tumours patients",
    "methods.imaging.radiomics": "extract",
    "methods.preprocessing.batch": "remove_batch_effect combat",
    "methods.preprocessing.normalization": "mean_quantiles quantile_normalized",
    "methods.selectors": "",
    "methods.survival": "",
    "methods.survival.cox_screen": "cox_screen",
    "methods.survival.meta": "meta_analyses hartung_knapp",
    "methods.survival.penalised_cox": "CoxLikelihood",
    "methods.survival.sample_size": "cohort_size",
}
"""The public names of each module of ``ov_assets``. Where none is given, they are its ``__all__``."""


def pages() -> dict[Path, str]:
    blocks = {"commands.md": commands(), "settings.md": settings(), "tables.md": tables(), "glossary.md": glossary()}
    blocks["python.md"] = python()
    return {FOLDER / name: "\n\n".join([NOTICE, *each]) + "\n" for name, each in blocks.items()}


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def commands() -> Iterator[str]:
    yield "# Every command\n\n[The manual](../../README.md#manual) says how they are used."
    for name, command in get_command(app).commands.items():
        spelled = {
            it.opts[0] if it.param_type_name == "option" else it.metavar or it.name.upper(): it for it in command.params
        }
        yield "## " + " ".join(["ov", name, *(word for word in spelled if not word.startswith("--"))])
        yield command.help
        if rows := [(f"`{word}`", it.help) for word, it in spelled.items() if it.help]:
            yield table(("Argument", "Meaning"), rows)


def settings() -> Iterator[str]:
    yield "# Every key of ov.toml"
    yield "Paths are relative to the project folder, and may be URLs. A single name may stand in place of a list."
    yield from keys("At the top", "", Document.model_fields)
    yield from keys("Cohorts", "cohorts.NAME.", CohortSettings.model_fields)
    common = StudySettings.model_fields
    yield from keys("Every study", "studies.NAME.", common)
    for name, kind in kinds().items():
        own = {key: it for key, it in kind.settings.model_fields.items() if repr(it) != repr(common.get(key))}
        yield from keys(f"Kind `{name}`", "studies.NAME.", own)


def keys(title: str, prefix: str, fields: dict[str, FieldInfo]) -> Iterator[str]:
    """A table of keys, and then one for each that holds keys of its own."""
    named = {it.alias or key: it for key, it in fields.items()}
    rows = [(f"`{key}`", takes(it), default(it), it.description or "") for key, it in named.items()]
    yield f"## {title}"
    yield table(("Key", "Takes", "Default", "Meaning"), rows)
    for key, field in named.items():
        is_mapping = get_origin(field.annotation) is dict
        for inner in filter(is_table, (field.annotation, *get_args(field.annotation))):
            path = prefix + key + ".NAME" * is_mapping
            yield from keys(f"`[{path}]`", f"{path}.", inner.model_fields)


def is_table(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def takes(field: FieldInfo) -> str:
    bounds = [
        f"{sign} {getattr(it, key):,.10g}" for it in field.metadata for key, sign in BOUNDS.items() if hasattr(it, key)
    ]
    return ", ".join([worded(field.annotation), *bounds])


def worded(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return worded(parts[0])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(worded(part) for part in parts if part is not NoneType))
    if origin is Literal:
        return ", ".join(f"`{json.dumps(part)}`" for part in parts)
    if origin in (tuple, list):
        return f"list of {worded(parts[0])}".replace("of text", "of names").replace("of number", "of numbers")
    return "table" if origin is dict or is_table(annotation) else WORDS[annotation]


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", (), {}) or isinstance(value, BaseModel):
        return ""
    return "`" + re.sub(r"(\.\d{3})\d+", r"\1", json.dumps(value)) + "`"


def tables() -> Iterator[str]:
    yield "# Every table\n\n[The guide to SQL and Python](../python.md) says how to query them."
    for name, each in sorted(TABLES.items()):
        yield f"## {name}\n\n{each.comment}"
        yield table(("Column", "Type", "Holds"), ((f"`{it.name}`", it.type, it.comment) for it in each.columns))
    yield "## Views"
    yield table(("View", "Shows"), ((f"`{it.name}`", it.description) for it in sql_models(Folder(FOLDER))))


def glossary() -> Iterator[str]:
    yield "# Glossary"
    meanings = {term: meaning for term, (_, meaning) in TERMS.items()} | OWN_TERMS
    rows = ((term, meanings[term][0].upper() + meanings[term][1:]) for term in sorted(meanings, key=str.casefold))
    yield table(("Term", "Meaning"), rows)


def public() -> dict[str, Any]:
    """Each public function and class, and the members of a project, by the full name that the manual gives it."""
    found = {}
    for path, names in PUBLIC.items():
        module = import_module(f"ov_assets.{path}")
        for name in names.split() or module.__all__:
            found[f"ov_assets.{path}.{name}"] = it = getattr(module, name)
            if it is Project:
                found |= {f"ov_assets.{path}.{name}.{key}": each for key, each in vars(it).items() if key[0] != "_"}
    return found


def parameters(it: Any) -> inspect.Signature | None:
    """Without annotations. A property has none, and neither has a record that users get and do not construct."""
    if isinstance(it, property) or is_dataclass(it):
        return None
    own = [each for each in inspect.signature(it).parameters.values() if each.name != "self"]
    return inspect.Signature([each.replace(annotation=each.empty) for each in own])


def python() -> Iterator[str]:
    yield "# Every Python function"
    yield (
        "Each example takes `import numpy as np`, `import pandas as pd` and the import of its own function for "
        "granted. Those of `api` and `definitions` run in the folder that `ov demo` makes."
    )
    module = ""
    for path, it in public().items():
        place, name = re.fullmatch(r"(.+?)\.((?:Project\.)?\w+)", path).groups()
        if place != module:
            yield f"## {(module := place)}"
        yield f"### {name}"
        if (signature := parameters(it)) is not None:
            yield "`" + f"{name}{signature}".replace(repr(UNKNOWN_ORIGIN), "Origin()") + "`"
        for paragraph in inspect.getdoc(it).replace("``", "`").split("\n\n"):
            yield section(paragraph)


def section(paragraph: str) -> str:
    """A paragraph of a docstring in Google's style, as Markdown."""
    title, _, body = paragraph.partition(":\n")
    body = dedent(body)
    if title == "Example":
        return f"```pycon\n{body}\n```"
    if title in ("Args", "Attributes"):
        entries = (line.split(": ", 1) for line in re.sub(r"\n +", " ", body).splitlines())
        header = "Parameter" if title == "Args" else "Attribute"
        return table((header, "Meaning"), ((f"`{name}`", meaning) for name, meaning in entries))
    return f"**{title}:** {' '.join(body.split())}" if title in ("Returns", "Raises") else paragraph


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
