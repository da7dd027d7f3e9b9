"""An ExpressionSet or a matrix that R saved. The file is parsed as data: no R runs, and functions in it are skipped."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdata import parser
from rdata.parser import RObject, RObjectType

from ov_assets.errors import InputError, listed
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import damaged, reading, survey, unpacked
from ov_assets.sources.frames import as_texts, typed_table
from ov_assets.sources.tables import Table

_STARTS = (b"RDX", b"RDA", b"RDB", b"X\n", b"A\n", b"A\r", b"B\n")
_NUMBERS = (RObjectType.REAL, RObjectType.INT, RObjectType.LGL)
_MEND = 'Save an ExpressionSet, or a matrix with row and column names, by itself: saveRDS(x, "cohort.rds")'


def read_r_data(root: Path, path: str) -> Assay:
    """Read the one ExpressionSet of an ``.rda`` or ``.rds`` file, or else its one matrix of features by samples."""
    with reading(root, path) as file:
        survey(file, path)
        with unpacked(file, path) as (stream, _):
            if not (content := stream.read(3)).startswith(_STARTS):
                raise damaged(path, "it is not an R file")
            content += stream.read()
        try:
            return _assay(path, dict(_saved(_parsed(path, content))))
        except InputError:
            raise
        # The parser trusts its input, so damage shows as any of these.
        except (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{path} is damaged or cut off, or holds what cannot be read here. {_MEND}") from None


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


def _saved(top: RObject) -> Iterator[tuple[str, RObject]]:
    """The named objects of `save`, or the one of `saveRDS`, with the members of plain lists."""
    for name, saved in (_pairs(top) if top.info.type == RObjectType.LIST else {"x": top}).items():
        if saved.info.type == RObjectType.VEC and not _classes(saved):
            yield from ((f"{name}[[{at}]]", _resolved(member)) for at, member in enumerate(saved.value, start=1))
        else:
            yield name, saved


def _assay(path: str, saved: dict[str, RObject]) -> Assay:
    sets = {name: it for name, it in saved.items() if "assayData" in _pairs(it.attributes)}
    found = sets or {name: it for name, it in saved.items() if it.info.type in _NUMBERS and _is_matrix(it)}
    if len(found) != 1:
        kinds = [f"{name} ({listed(_classes(it)) or it.info.type.name.lower()})" for name, it in saved.items()]
        raise InputError(f"{path} holds {'several data sets' if found else 'no matrix'}: {listed(kinds)}. {_MEND}")
    (chosen,) = found.values()
    if not sets:
        return Assay(labelled(*_matrix(path, chosen)), "an R matrix")
    slots = _pairs(chosen.attributes)
    assays = _members(slots["assayData"])
    if "exprs" not in assays:
        raise InputError(f"{path} has no exprs, but {listed(assays) or 'nothing'}. {_MEND}")
    values, samples, features = _matrix(path, assays["exprs"])
    return Assay(
        labelled(values, samples, features),
        "an ExpressionSet",
        _table(path, "sample_id", samples, slots.get("phenoData")),
        _table(path, "feature", features, slots.get("featureData")),
    )


def _is_matrix(saved: RObject) -> bool:
    return "dim" in (attributes := _pairs(saved.attributes)) and len(attributes["dim"].value) == 2


def _matrix(path: str, saved: RObject) -> tuple[np.ndarray, list[str], list[str]]:
    attributes = _pairs(saved.attributes)
    names = [_vector(side) for side in attributes["dimnames"].value] if "dimnames" in attributes else []
    height, width = map(int, attributes["dim"].value)
    limits.check_matrix(path, width, height)
    if saved.info.type not in _NUMBERS or len(names) != 2 or names[0] is None or names[1] is None:
        raise InputError(f"{path}: the matrix lacks numbers, or the names of its rows or columns. {_MEND}")
    values = np.ma.filled(saved.value.astype(np.float64, copy=False), np.nan)
    # R's NA is a signalling NaN, which would raise a warning at each later sum.
    values[np.isnan(values)] = np.nan
    return values.reshape((height, width), order="F"), as_texts(names[1]), as_texts(names[0])


def _table(path: str, id_header: str, ids: list[str], annotated: RObject | None) -> Table | None:
    """The data frame of an AnnotatedDataFrame, whose rows Biobase keeps in the matrix's order."""
    frame = _pairs(annotated.attributes).get("data") if annotated else None
    columns = {name: _vector(column) for name, column in _members(frame).items()} if frame else {}
    return typed_table(path, id_header, ids, columns)


def _vector(saved: RObject) -> np.ndarray | None:
    """An atomic vector, with a factor's labels and dates in ISO form."""
    saved = _resolved(saved)
    if saved.info.type == RObjectType.STR:
        return np.array([_string(each) for each in saved.value], dtype=object)
    if saved.info.type not in _NUMBERS:
        return None
    values = np.ma.filled(saved.value.astype(object), np.nan)
    if "levels" in (attributes := _pairs(saved.attributes)):
        levels = [_string(each) for each in attributes["levels"].value]
        return np.array([levels[code - 1] if code == code else "" for code in values], dtype=object)
    if "Date" in _classes(saved):
        return np.array([str(np.datetime64(int(day), "D")) if day == day else "" for day in values], dtype=object)
    return values


def _members(saved: RObject) -> dict[str, RObject]:
    """The variables of an environment, or the members of a named list."""
    if saved.info.type == RObjectType.ENV:
        table = _resolved(saved.value.hash_table)
        chains = [saved.value.frame, *(table.value if table.info.type == RObjectType.VEC else [])]
        return {name: member for chain in chains for name, member in _pairs(chain).items()}
    names = _pairs(saved.attributes).get("names")
    return (
        {_string(it): _resolved(member) for it, member in zip(names.value, saved.value, strict=True)} if names else {}
    )


def _pairs(chain: RObject | None) -> dict[str, RObject]:
    """A pairlist, which is how R keeps attributes, slots and saved objects."""
    pairs = {}
    while chain is not None and chain.info.type == RObjectType.LIST:
        if chain.tag is not None:
            pairs[_string(_resolved(chain.tag).value)] = _resolved(chain.value[0])
        chain = chain.value[1]
    return pairs


def _classes(saved: RObject) -> list[str]:
    classes = _pairs(saved.attributes).get("class")
    return [_string(each) for each in classes.value] if classes else []


def _resolved(saved: RObject) -> RObject:
    return saved.referenced_object or saved


def _string(char: RObject) -> str:
    is_latin1 = char.info.gp & parser.CharFlags.LATIN1
    return (char.value or b"").decode("latin-1" if is_latin1 else "utf-8", errors="replace")
