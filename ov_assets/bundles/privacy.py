"""What may leave the project. ``shareable.toml`` decides, and a search for the cohorts' ids checks what it lets by."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from html import unescape
from importlib.resources import files
from typing import Any, TypeVar

import pandas as pd

from ov_assets.reports.page import Figure

T = TypeVar("T")

WITHHELD = "(withheld)"
ID_FIELDS = ("sample_id", "patient_id", "image", "mask", "second_mask")
NOT_DECLARED, NAMES_SAMPLES = "It may show single patients.", "It names samples."

_SHAREABLE = tomllib.loads(files("ov_assets.bundles").joinpath("shareable.toml").read_text("utf-8"))
_WORD = re.compile(r"[^\W_]+")
_MEDIAN_AND_RANGE = re.compile(r"\S+ \(\S+–\S+\)")
_SHORT_NUMBER = re.compile(r"[\d.,]{0,5}")


class Ids:
    """Finds ids in text, as whole words. Short numbers cannot be told from counts, and are sought only on request."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._words = {it: words for it in ids if (words := set(_WORD.findall(it)))}

    def found(self, text: str, numbers: bool = False) -> bool:
        return self.removed(text, WITHHELD, numbers) != text

    def removed(self, text: str, mark: str = WITHHELD, numbers: bool = False) -> str:
        words = set(_WORD.findall(text))
        near = [it for it, own in self._words.items() if own <= words and (numbers or not _SHORT_NUMBER.fullmatch(it))]
        either = "|".join(map(re.escape, sorted(near, key=len, reverse=True)))
        return re.sub(rf"(?<![^\W_])(?<!\d\.)({either})(?![^\W_])", mark, text) if near else text


def with_texts(value: T, change: Callable[[str], str]) -> T:
    """Text, or lists, tables of keys and dataclasses of it, with each text changed."""
    parts: Any = value
    if isinstance(value, str):
        parts = change(value)
    elif isinstance(value, list | tuple):
        parts = [with_texts(it, change) for it in value]
    elif isinstance(value, dict):
        parts = {key: with_texts(it, change) for key, it in value.items()}
    elif is_dataclass(value):
        parts = replace(parts, **with_texts(vars(value), change))
    changed: T = parts
    return changed


def table_objection(name: str, rows: pd.DataFrame, ids: Ids) -> str:
    """Why a table stays out, if it does."""
    if name not in _SHAREABLE["tables"].split():
        return NOT_DECLARED
    texts = (str(it) for _, column in rows.select_dtypes(exclude="number").items() for it in column.unique())
    return NAMES_SAMPLES * (not rows.columns.intersection(ID_FIELDS).empty or ids.found("\n".join(texts)))


def figure_objection(figure: Figure, ids: Ids) -> str:
    family = re.sub(r"_(nested|external|as_published(_training)?|\d+(_.*)?)$", "", figure.name)
    if family not in _SHAREABLE["figures"].split():
        return NOT_DECLARED
    words = unescape(re.sub(r"<style.*?</style>|<[^>]*>", "\n", figure.picture.svg, flags=re.DOTALL))
    return NAMES_SAMPLES * ids.found(f"{figure.name}\n{words}")


def forgetful(part: T) -> T:
    """A model that no longer knows the samples of its reference cohorts, nor its markers' extremes."""
    changed: Any = part
    if isinstance(part, Mapping):
        changed = {key: forgetful(it) for key, it in part.items()}
    elif isinstance(part, list) and part and is_dataclass(part[0]):
        changed = list(map(forgetful, part))
    elif is_dataclass(part):
        emptied = _SHAREABLE["emptied"].get(type(part).__name__, "").split()
        own = {it.name: getattr(part, it.name) for it in fields(part)}
        changed = replace(changed, **{key: type(it)() if key in emptied else forgetful(it) for key, it in own.items()})
    result: T = changed
    return result


def without_medians(cell: str) -> str:
    """A cell of a table of characteristics. A range is two patients' values, and a median is often a third's."""
    return WITHHELD if _MEDIAN_AND_RANGE.fullmatch(cell) else cell


def undeclared(part: object, place: str = "") -> Iterator[str]:
    """The fields of a `forgetful` model that are not known to be free of single patients."""
    children: Mapping[Any, object] = {}
    if is_dataclass(part):
        place = type(part).__name__
        emptied = _SHAREABLE["emptied"].get(place, "").split()
        children = {key: it for key, it in vars(part).items() if key not in emptied or it}
    elif isinstance(part, Mapping):
        children = part
    elif isinstance(part, list | tuple) and part and is_dataclass(part[0]):
        children = dict(enumerate(part))
    known: Collection[object] = children
    if is_dataclass(part) or place in _SHAREABLE["model"]:
        known = _SHAREABLE["model"].get(place, "").split()
    for key, child in children.items():
        yield from undeclared(child, f"{place}.{key}") if key in known else [f"{place}.{key}"]
