"""What pydantic finds wrong with a table of ``ov.toml``, in sentences of our own."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ov_assets.errors import listed, suggestion

Problem = Mapping[str, Any]
_NEEDS = {
    "greater_than": "above {gt:,}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "below {lt:,}",
    "less_than_equal": "at most {le:,}",
    "too_short": "a list of {min_length} or more",
    "too_long": "a list of {max_length} or fewer",
    "missing": "a longer list",
    "string_too_short": "some text",
    "finite_number": "a finite number",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text in quotes",
    "tuple": "a list in square brackets",
    "list": "a list in square brackets",
    "dict": "a table of keys",
    "model": "a table of keys",
}
"""By the type of pydantic's error, or by the first word of that type."""


def key_problems(
    model: type[BaseModel], table: Mapping[str, Any], error: ValidationError, kinds: Mapping[str, type[BaseModel]]
) -> list[str]:
    """A sentence for each key at fault. ``kinds`` are the kinds of study that a stray key may belong to."""
    by_path = defaultdict(list)
    for problem in error.errors():
        by_path[_path(table, problem)].append(problem)
    return [_sentence(model, path, problems, kinds) for path, problems in by_path.items()]


def _path(table: Any, problem: Problem) -> tuple[str, ...]:
    """The keys as they are written. pydantic's own path also has positions, and the types that a value may have."""
    path = []
    for part in problem["loc"]:
        if isinstance(table, Mapping) and part in table:
            path.append(part)
            table = table[part]
    is_missing = problem["type"] == "missing" and isinstance(problem["loc"][-1], str)
    return (*path, problem["loc"][-1]) if is_missing else tuple(path)


def _sentence(
    model: type[BaseModel], path: tuple[str, ...], problems: Sequence[Problem], kinds: Mapping[str, type[BaseModel]]
) -> str:
    key, first = ".".join(path), problems[0]
    if own := next((it for it in problems if it["type"] == "value_error"), None):
        return f"{key}: {str(own['ctx']['error']).removesuffix('.')}.".removeprefix(": ")
    if first["type"] == "extra_forbidden":
        if owners := [f'"{name}"' for name, kind in kinds.items() if key in _keys(kind, ())]:
            return f'"{key}" is a key of another kind of study ({listed(owners, len(owners))}). Remove it here.'
        return f'unknown key "{key}". {suggestion(path[-1], _keys(model, path[:-1]))}'
    if first["type"] == "missing" and isinstance(first["loc"][-1], str):
        return f'the key "{key}" is missing.'
    if first["type"] == "literal_error":
        what = f'unknown key "{key}"' if "[key]" in first["loc"] else f'{key} cannot be "{first["input"]}"'
        others = "".join(f" It may also be {need}." for need in _needs(problems, first))
        choices = [choice.strip("'") for choice in re.split(", | or ", first["ctx"]["expected"])]
        return f"{what}. {suggestion(str(first['input']), choices)}{others}"
    needs = _needs(problems, first)
    if needs == [_NEEDS["dict"]]:
        return f"{key} must be a table of keys. In its place, write a line that starts with `{key}.` for each key."
    is_entry = isinstance(first["loc"][-1], int) and first["type"] != "missing"
    wrong = f"{key} cannot {'hold' if is_entry else 'be'} {_as_written(first['input'])}."
    return f"{wrong} It must be {' or '.join(needs)}." if needs else f"{wrong} The reference of settings has its form."


def _needs(problems: Sequence[Problem], first: Problem) -> list[str]:
    """What the first wrong value could be instead. A key that takes several types has a problem for each."""
    needs = (
        _NEEDS.get(it["type"], _NEEDS.get(it["type"].partition("_")[0], "")).format(**it.get("ctx", {}))
        for it in problems
        if it["input"] is first["input"]
    )
    return [need for need in dict.fromkeys(needs) if need]


def _as_written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _keys(model: type[BaseModel], path: Sequence[str]) -> list[str]:
    """The keys allowed in the table at ``path`` below ``model``."""
    for part in path:
        if part in model.model_fields:
            annotation = model.model_fields[part].annotation
            options = (annotation, *get_args(annotation))
            model = next((kind for kind in options if isinstance(kind, type) and issubclass(kind, BaseModel)), model)
    return [field.alias or name for name, field in model.model_fields.items()]
