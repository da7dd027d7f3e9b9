"""Lines for ``ov.toml`` that messages advise. They are written here alone, so that each works when it is pasted."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence

Value = str | bool | int | float | Sequence["Value"] | Mapping[str, "Value"]

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def line(key: str, value: Value) -> str:
    """One line of TOML.

    >>> line("fields.os_event", {"column": "status", "values": {"1": False, "2": True}})
    'fields.os_event = { column = "status", values = { "1" = false, "2" = true } }'
    """
    return f"{key} = {_written(value)}"


def choices(readings: Mapping[str, str]) -> str:
    """The end of a refusal: for each reading of a file, the line that chooses it, on a line of its own."""
    return "".join(f"\n    {chosen}   # {' '.join(meaning.split())}" for meaning, chosen in readings.items())


def offered(message: str) -> tuple[str, dict[str, str]]:
    """A refusal without the `choices` at its end, and those, as they were given."""
    question, readings = message.split("\n"), {}
    while found := re.fullmatch(r"    (\S.*)   # (.*)", question[-1]):
        readings[found[2]] = found[1]
        question = question[:-1] or [""]
    return "\n".join(question), dict(reversed(readings.items()))


def within(message: str, key: str, declared: Mapping[str, Value]) -> str:
    """A refusal whose `choices` are keys of an inline table, with that table's whole line for each."""
    question, readings = offered(message)
    whole = {meaning: line(key, {**declared, **tomllib.loads(chosen)}) for meaning, chosen in readings.items()}
    return question + choices(whole)


def dotted(table: str, name: str) -> str:
    """The key of one entry of a table, whatever its name."""
    return f"{table}.{_key(name)}"


def sql_text(text: str) -> str:
    """A string for a condition such as ``where``."""
    return "'" + text.replace("'", "''") + "'"


def _written(value: Value) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {_written(each)}" for key, each in value.items()) + " }"
    if isinstance(value, Sequence) and not isinstance(value, str):
        return "[" + ", ".join(map(_written, value)) + "]"
    # JSON's strings, numbers and booleans are TOML's too, but for the control character DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) and not key[0].isdigit() else _written(key)
