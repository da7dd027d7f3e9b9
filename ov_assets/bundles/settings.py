"""The ``ov.toml`` of a bundle: one study and its cohorts, with no path of the authors' machine and no patient's id."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from ov_assets.advice import dotted, line
from ov_assets.bundles.archive import SETTINGS, Bundle
from ov_assets.bundles.privacy import ID_FIELDS, WITHHELD, Ids, with_texts
from ov_assets.errors import InputError
from ov_assets.project.config import Project
from ov_assets.project.signatures import is_accession

Document = dict[str, Any]
Place = tuple[str, ...]

_SECTIONS = ("reference", "cohorts", "studies")
_NAME_SAMPLES = ("calibrator", "ignore_columns")
_MOST_CODES = 20


def study_document(project: Project, study: str, paths: Mapping[str, str]) -> Document:
    """``paths`` has what takes the place of a declared one. A rerun trains, so `freeze` is not among the keys."""

    def moved(text: str) -> str:
        name = re.match(r"([\w -]+=\s*)?", text)  # As in `scores`.
        path = text[name.end() if name else 0 :]
        return paths.get(text) or text.removesuffix(path) + paths.get(path, path)

    own = tomllib.loads(project.text)["studies"][study]
    keys: dict[str, Any] = {"mode": "json", "exclude_unset": True, "exclude_none": True}
    document = {
        "reference": project.reference.model_dump(**keys),
        "cohorts": {name: project.cohorts[name].model_dump(**keys) for name in project.studies[study].cohorts},
        "studies": {study: {key: value for key, value in own.items() if key not in ("freeze", "watch")}},
    }
    names = [name.casefold() for name in document["cohorts"]]
    for trained_on in (cohort.get("trained_on", {}) for cohort in document["cohorts"].values()):
        for model, sources in trained_on.items():
            trained_on[model] = [it for it in sources if it.casefold() in names or is_accession(it)]
    return with_texts(document, moved)


def is_portable(path: str) -> bool:
    """Whether it leads to a visible file or folder below a project's own."""
    parts = PurePosixPath(path).parts
    return bool(parts) and not re.search(r"^[/~]|://|\x00", path) and not any(it.startswith(".") for it in parts)


def entries(document: Document) -> Iterator[tuple[Place, dict[str, Any]]]:
    """Each key of a cohort, of its fields and assays, or of a study; and the table that has it."""
    for section in ("cohorts", "studies"):
        for name, table in document[section].items():
            for key, value in list(table.items()):
                if (section, key) == ("cohorts", "assays"):
                    yield from (((section, name, key, at, it), value[at]) for at in value for it in list(value[at]))
                elif (section, key) == ("cohorts", "fields"):
                    yield from (((section, name, key, field), value) for field in list(value))
                else:
                    yield (section, name, key), table


def withheld(document: Document) -> list[tuple[Place, dict[str, Any]]]:
    return [(place, table) for place, table in entries(document) if table[place[-1]] == WITHHELD]


def withhold(document: Document, ids: Ids, identifying: Collection[str]) -> list[Any]:
    """Put `WITHHELD` in the place of each value that may name a patient, and return those values."""
    values = []
    for (*_, parent, key), table in entries(document):
        value = table[key]
        codes = {**value.get("values", {}), **value.get("patterns", {})} if isinstance(value, dict) else {}
        if (
            ids.found(json.dumps(value, ensure_ascii=False))
            or (key in _NAME_SAMPLES and value)
            or (key == "where" and compared_with(value, identifying) is not None)
            or (parent == "fields" and len(codes) > (0 if key in ID_FIELDS else _MOST_CODES))
        ):
            values.append(value)
            table[key] = WITHHELD
    return values


def identifying_columns(sample_columns: pd.DataFrame) -> set[str]:
    """The fields of ids, and the columns of sheets whose many words or whole numbers could be such."""
    whole = sample_columns[~(sample_columns.number % 1 > 0)].groupby(["cohort", "name"]).value
    is_varied = whole.nunique() > whole.count().div(2).clip(upper=_MOST_CODES)
    return {*ID_FIELDS, *(name.casefold() for _, name in is_varied.index[is_varied])}


def compared_with(where: str, columns: Collection[str]) -> list[str] | None:
    """The values that a condition compares any of these columns with. None if it surely names none of them."""
    import sqlglot
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(where, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return []
    named = [it for it in tree.find_all(exp.Column) if it.name.casefold().rpartition(":")[2] in columns]
    tests = [it.find_ancestor(exp.Predicate) or tree for it in named]
    return [it.name for test in tests for it in test.find_all(exp.Literal)] if named else None


def hiding(values: Sequence[object]) -> Callable[[str], str]:
    """Takes withheld conditions out of a text that quotes them."""

    def hidden(text: str) -> str:
        for value in sorted((it for it in values if isinstance(it, str) and not it.isalnum()), key=len, reverse=True):
            text = text.replace(value, WITHHELD)
        return text

    return hidden


def as_toml(document: Document) -> str:
    tables = {"reference": document.get("reference", {})}
    tables |= {dotted(section, name): it for section in _SECTIONS[1:] for name, it in document[section].items()}
    blocks = (
        "\n".join([f"[{header}]", *(line(dotted("", key)[1:], value) for key, value in table.items())])
        for header, table in tables.items()
        if table
    )
    return "\n\n".join(blocks) + "\n"


def document_of(bundle: Bundle) -> Document:
    """It may declare its study and that study's data, and nothing that serves, watches or computes elsewhere."""
    with bundle.reading(SETTINGS) as text:
        document, study = tomllib.loads(text), bundle.record.study
        if others := sorted({*document, *document["studies"][study].keys() & {"watch", "freeze"}} - {*_SECTIONS}):
            raise InputError(f"It has `{others[0]}`, which no bundle has.")
        if list(document["studies"]) != [study]:
            raise InputError("It has more than one study.")
        withheld(document), as_toml(document)
    return document
