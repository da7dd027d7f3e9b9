"""The objects that R saved. The file is parsed as data: no R runs, and functions in it are skipped."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rdata import parser
from rdata.parser import RObject, RObjectType

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.files import damaged, reading, survey, unpacked
from ov_assets.sources.formats.containers import R_STARTS

MEND = 'Save a matrix with row and column names, or a data frame, by itself: saveRDS(x, "cohort.rds")'
NUMBERS = (RObjectType.REAL, RObjectType.INT, RObjectType.LGL)


@contextmanager
def saved_objects(root: Path, path: str) -> Iterator[dict[str, RObject]]:
    """The named objects of `save`, or the one of `saveRDS` as ``x``. Damage that the block meets is an `InputError`."""
    with reading(root, path) as file:
        survey(file, path)
        with unpacked(file, path) as (stream, _):
            if not (content := stream.read(5)).startswith((*R_STARTS, b"X\n", b"A\n", b"A\r", b"B\n")):
                raise damaged(path, "it is not an R file")
            content += stream.read()
        try:
            top = _parsed(path, content)
            del content
            yield _pairs(top) if top.info.type == RObjectType.LIST else {"x": top}
        except InputError:
            raise
        # The parser trusts its input, so damage shows as any of these.
        except (AssertionError, AttributeError, LookupError, OverflowError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{path} is damaged or cut off, or holds what cannot be read here. {MEND}") from None


def with_list_members(saved: dict[str, RObject]) -> dict[str, RObject]:
    """The objects, and the members of those that are plain lists, under the names that R would give them."""
    found = dict(saved)
    for name, it in saved.items():
        if it.info.type == RObjectType.VEC and not classes(it):
            keys = strings(slots(it).get("names")) or [""] * len(it.value)
            for at, (key, member) in enumerate(zip(keys, it.value, strict=True), start=1):
                found[f"{name}${key}" if key else f"{name}[[{at}]]"] = _resolved(member)
    return found


def slots(saved: RObject) -> dict[str, RObject]:
    """The attributes of an object, or the slots of an S4 one."""
    return _pairs(saved.attributes)


def members(saved: RObject) -> dict[str, RObject]:
    """The variables of an environment, or the members of a list or of S4Vectors' List. Nameless ones are numbered."""
    if "listData" in slots(saved):
        return members(slots(saved)["listData"])
    if saved.info.type == RObjectType.ENV:
        table = _resolved(saved.value.hash_table)
        chains = [saved.value.frame, *(table.value if table.info.type == RObjectType.VEC else [])]
        return {name: member for chain in chains for name, member in _pairs(chain).items()}
    if saved.info.type != RObjectType.VEC:
        return {}
    return dict(_named(saved))


def at(saved: RObject | None, *steps: str) -> RObject | None:
    """What lies at the end of some slots or members, if all are there."""
    for step in steps:
        saved = None if saved is None else slots(saved).get(step) or members(saved).get(step)
    return saved


def classes(saved: RObject) -> list[str]:
    return strings(slots(saved).get("class"))


def strings(saved: RObject | None) -> list[str]:
    """Empty for anything but a character vector, such as NULL."""
    saved = saved and _resolved(saved)
    return list(map(_string, saved.value)) if saved and saved.info.type == RObjectType.STR else []


def is_frame(saved: RObject) -> bool:
    return not {"data.frame", "DFrame", "DataFrame"}.isdisjoint(classes(saved))


def row_names(frame: RObject) -> list[str]:
    """Empty where the rows are only numbered."""
    return strings(slots(frame).get("row.names") or slots(frame).get("rownames"))


def frame_columns(frame: RObject) -> list[tuple[str, np.ndarray]]:
    """The columns that are plain vectors. Their names may repeat."""
    columns = _named(slots(frame).get("listData", frame))
    found = ((name, vector(column)) for name, column in columns if len(dimensions(column)) < 2)
    return [(name, column) for name, column in found if column is not None]


def dimensions(saved: RObject) -> list[int]:
    sizes = slots(saved).get("Dim" if is_sparse(saved) else "dim")
    return list(map(int, sizes.value)) if sizes else []


def is_sparse(saved: RObject) -> bool:
    return "dgCMatrix" in classes(saved)


def dense(saved: RObject) -> np.ndarray:
    """A sparse matrix's values, with its zeros."""
    from scipy.sparse import csc_array

    parts = slots(saved)
    matrix = csc_array((numbers(parts["x"]), parts["i"].value, parts["p"].value), shape=dimensions(saved))
    matrix.check_format()  # Positions outside it would be written outside its memory.
    return np.asarray(matrix.toarray())


def numbers(saved: RObject) -> np.ndarray:
    values = np.ma.filled(saved.value.astype(np.float64, copy=False), np.nan)
    # R's NA is a signalling NaN, which would raise a warning at each later sum.
    values[np.isnan(values)] = np.nan
    return np.asarray(values)


def vector(saved: RObject) -> np.ndarray | None:
    """An atomic vector, with a factor's labels and dates in ISO form. Only numbers give an array of floats."""
    saved = _resolved(saved)
    if saved.info.type == RObjectType.STR:
        return np.array(strings(saved), dtype=object)
    if saved.info.type not in NUMBERS:
        return None
    values = numbers(saved)
    is_logical = saved.info.type == RObjectType.LGL
    if levels := ["False", "True"] if is_logical else strings(slots(saved).get("levels")):
        return np.array([levels[int(it) - (not is_logical)] if it == it else "" for it in values], dtype=object)
    if "Date" in classes(saved):
        return np.array([str(np.datetime64(int(day), "D")) if np.isfinite(day) else "" for day in values], dtype=object)
    # bit64 keeps its integers in the bits of doubles.
    return None if "integer64" in classes(saved) else values


def _parsed(path: str, content: bytes) -> RObject:
    def bounded(name: bytes) -> Any:
        def expand(state: RObject) -> Any:
            limits.check_limit(path, int(state.value[0]), limits.MAX_ROWS, "rows")
            return parser.DEFAULT_ALTREP_MAP[name](state)

        return expand

    # R saves 1:n as three numbers, however large n is.
    constructors = {**parser.DEFAULT_ALTREP_MAP, **{it: bounded(it) for it in (b"compact_intseq", b"compact_realseq")}}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return parser.parse_data(content, altrep_constructor_dict=constructors).object


def _named(saved: RObject) -> list[tuple[str, RObject]]:
    names = strings(slots(saved).get("names")) or [str(at) for at in range(1, len(saved.value) + 1)]
    return list(zip(names, map(_resolved, saved.value), strict=True))


def _pairs(chain: RObject | None) -> dict[str, RObject]:
    """A pairlist, which is how R keeps attributes, slots and saved objects."""
    pairs = {}
    while chain is not None and chain.info.type == RObjectType.LIST:
        if chain.tag is not None:
            pairs[_string(_resolved(chain.tag).value)] = _resolved(chain.value[0])
        chain = chain.value[1]
    return pairs


def _resolved(saved: RObject) -> RObject:
    return saved.referenced_object or saved


def _string(char: RObject) -> str:
    is_latin1 = char.info.gp & parser.CharFlags.LATIN1
    return (char.value or b"").decode("latin-1" if is_latin1 else "utf-8", errors="replace")
