"""Keep a step's output, a dataclass, in the store. Its stored name is its data version."""

import json
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import pandas as pd

from ov_assets.warehouse.store import Store

T = TypeVar("T")

_MATRICES = ("expression", "reads")
_ASSAYS, _WIDE = "assays", 500
"""A `Dataset`'s assays may have any name. The wide ones are stored as matrices too."""
LONG_TEXT = 4096
"""Figures and models have files of their own, so that reading one field does not read them all."""


def save_output(store: Store, output: Any) -> tuple[str, list[str]]:
    """The output's version, and all the stored files that it needs."""
    files: list[str] = []

    def encoded(value: Any, name: str = "") -> Any:
        if isinstance(value, pd.DataFrame) and name == _ASSAYS and _is_wide(value):
            files.append(store.put_matrix(value))
            return {"matrix": files[-1]}
        if isinstance(value, pd.DataFrame):
            files.append(store.put_matrix(value) if name in _MATRICES else store.put_frame(value))
            return files[-1]
        if isinstance(value, bytes):
            files.append(store.put(value, ".bin"))
            return files[-1]
        if isinstance(value, str) and len(value) > LONG_TEXT:
            files.append(store.put_text(value, ".txt"))
            return {"file": files[-1]}
        if is_dataclass(value):
            return {field.name: encoded(getattr(value, field.name), field.name) for field in fields(value)}
        if isinstance(value, dict):
            return {
                key: encoded(item, name if name == _ASSAYS and key not in _MATRICES else key)
                for key, item in value.items()
            }
        return [encoded(item) for item in value] if isinstance(value, list) else value

    version = store.put_text(json.dumps(encoded(output)), ".json")
    return version, sorted({version, *files})


def _is_wide(frame: pd.DataFrame) -> bool:
    return frame.shape[1] > _WIDE and bool((frame.dtypes == "float64").all())


def load_output(store: Store, version: str, kind: type[T]) -> T:
    def decoded(value: Any, hint: Any, name: str = "") -> Any:
        if isinstance(hint, UnionType) and value is not None:
            hint = get_args(hint)[0]
        if hint is pd.DataFrame and isinstance(value, dict):
            return store.matrix(value["matrix"])
        if hint is pd.DataFrame:
            return store.matrix(value) if name in _MATRICES else store.frame(value)
        if hint is bytes:
            return store.path(value).read_bytes()
        if isinstance(hint, type) and is_dataclass(hint):
            hints = get_type_hints(hint)
            return hint(**{field: decoded(value[field], hints[field], field) for field in hints if field in value})
        if get_origin(hint) is dict:
            return {key: decoded(item, get_args(hint)[1], key) for key, item in value.items()}
        if get_origin(hint) is list:
            return [decoded(item, get_args(hint)[0]) for item in value]
        return store.text(value["file"]) if isinstance(value, dict) else value

    output: T = decoded(json.loads(store.text(version)), kind)
    return output
