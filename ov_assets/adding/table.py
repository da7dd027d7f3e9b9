"""A cohort's table as keys, as text, and at the end of ``ov.toml``."""

import tomllib
from typing import Any

from ov_assets.advice import dotted, line
from ov_assets.errors import InputError
from ov_assets.orchestration.graph import load_project
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import ConfigError, Project, read_config
from ov_assets.project.folder import Folder

Keys = dict[str, Any]

_LONG_FORMS = {"assays": "path", "fields": "column"}
"""The tables whose entries may be a bare string, with the key that it stands for."""


def parsed(text: str) -> Keys:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f'{text} is no line for ov.toml ({error}). Write it as in: scale = "log2"') from None


def merged(keys: Keys, more: Keys) -> Keys:
    """``more`` comes first. A field's line replaces the field's, and an assay's adds to the assay's."""
    result = keys | more
    for table in _LONG_FORMS:
        if isinstance(old := keys.get(table), dict) and isinstance(new := more.get(table), dict):
            result[table] = old | new
            for name in old.keys() & new.keys() if table == "assays" else ():
                result[table][name] = _long(old[name]) | _long(new[name])
    return result


def rendered(name: str, keys: Keys) -> str:
    """A line for each key, each assay and each field."""
    lines = [f"[{dotted('cohorts', name)}]"]
    try:
        for key, value in sorted(
            keys.items(), key=lambda item: ["", *_LONG_FORMS].index(item[0] * (item[0] in _LONG_FORMS))
        ):
            if key in _LONG_FORMS and isinstance(value, dict):
                lines += [line(dotted(key, entry), _short(key, entry, it)) for entry, it in value.items()]
            else:
                lines.append(line(key, value))
    except TypeError:
        raise InputError("No key of a cohort takes a date. Put it in quotes.") from None
    return "\n".join(lines) + "\n"


def settings_of(folder: Folder, name: str, keys: Keys) -> CohortSettings:
    return load_project(folder, rendered(name, keys)).cohorts[name]


def with_cohort(folder: Folder, name: str, keys: Keys) -> Project:
    """The project as it would be. Its other tables may have faults, such as a study of cohorts yet to be added."""
    text = read_config(folder)
    try:
        project = load_project(folder, text)
    except ConfigError as error:
        project = error.rest
    if name in tomllib.loads(text).get("cohorts", {}):
        raise InputError(f"ov.toml has a cohort {name} already. Choose another name, or remove its table.")
    try:
        project = load_project(folder, f"{text}\n{rendered(name, keys)}")
    except ConfigError as error:
        if own := error.of_cohorts.get(name):
            raise InputError("\n".join(own)) from None
    return project


def append_cohort(folder: Folder, name: str, keys: Keys) -> None:
    """What is in the file stays byte for byte, and the new lines end as its own do."""
    with_cohort(folder, name, keys)
    before = folder.config.read_bytes()
    end = "\r\n" if b"\r\n" in before else "\n"
    gap = 2 - min(2, before[len(before.rstrip(b"\r\n")) :].count(b"\n")) if before else 0
    with folder.config.open("a", encoding="utf-8", newline=end) as config:
        config.write("\n" * gap + rendered(name, keys))


def _long(assay: object) -> Keys:
    return assay if isinstance(assay, dict) else {"path": assay}


def _short(table: str, name: str, entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    entry = {key: value for key, value in entry.items() if (key, value) != ("assay", name)}
    return entry[_LONG_FORMS[table]] if list(entry) == [_LONG_FORMS[table]] else entry
