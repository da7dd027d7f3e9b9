"""Single cells: how names are compared, and how missing values and numbers are written."""

import re
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

DecimalMark = Literal[".", ","]

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "missing", "?", ".", "-", "--", "---", "'--", "–", "—"}
    | {"#n/a", "#nv", "#num!", "#div/0!", "#value!", "#zahl!", "#wert!", "#n/d", "#n/b", "#valeur!", "#nombre!"}
)
_MISSING_ARRAY = pa.array(sorted(_MISSING))
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|mittelwert|median):?", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\W_]+")
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_SPACE_OR_APOSTROPHE = "[ '’\u00a0\u202f]"  # noqa: RUF001
_WRITTEN_NUMBER = re.compile(rf"[+\-−]?([.,]?\d[\d.,{_SPACE_OR_APOSTROPHE[1:-1]}]*(e[+-]?\d+)?|inf)", re.IGNORECASE)


def name_key(name: str) -> str:
    """A header without its case, spacing and punctuation, so that ``OS (days)`` equals ``os_days``."""
    return _PUNCTUATION.sub("", name.casefold())


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def is_summary(name: str) -> bool:
    """Whether a row or column is one that a spreadsheet's user added up from the others."""
    return _SUMMARY.fullmatch(name) is not None


def are_summaries(names: pd.Index) -> np.ndarray:
    """`is_summary` of each name."""
    return np.asarray(names.str.fullmatch(_SUMMARY.pattern, case=False), bool)


def is_number(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return _WRITTEN_NUMBER.fullmatch(text) is not None


def is_count(text: str) -> bool:
    """Whether the text is a whole number that a file's size could be."""
    return text.isdecimal() and len(text) < 19


def is_word(text: str) -> bool:
    """Whether the text is neither a number nor a missing value."""
    return not (is_missing(text) or is_number(text))


def plain_numbers(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The cells as floats if programs wrote them, else None. It is several times faster than `written_numbers`."""
    try:
        return pc.if_else(pc.is_in(cells, pa.array(["", "NA", "null"])), None, cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def written_numbers(cells: pa.ChunkedArray, mark: DecimalMark) -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats, NaN where they hold none, and which of them hold text that is not a missing value."""
    texts = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), "−", "-")
    missing = pc.is_in(texts, _MISSING_ARRAY)
    other = "," if mark == "." else "."
    separator = f"(?:[{other}]|{_SPACE_OR_APOSTROPHE})"
    grouped = pc.match_substring_regex(texts, _grouped(separator, mark))
    if pc.any(grouped).as_py():
        texts = pc.if_else(grouped, pc.replace_substring_regex(texts, separator, ""), texts)
    one_mark = pc.invert(pc.match_substring(texts, other))
    texts = pc.replace_substring(texts, ",", ".")
    readable = pc.and_(one_mark, pc.match_substring_regex(texts, _NUMBER))
    values = pc.if_else(readable, texts, None).cast(pa.float64())
    return values.to_numpy(), pc.invert(pc.or_(readable, missing)).to_numpy()


def decimal_mark(cells: pa.ChunkedArray, usual: DecimalMark) -> DecimalMark | int:
    """The decimal mark of some numbers or, if it cannot be told, the position of one such as ``1,234``.

    Args:
        usual: The mark that goes with the file's delimiter.
    """
    texts = pc.utf8_trim_whitespace(cells)

    def count(pattern: str) -> int:
        return pc.sum(pc.match_substring_regex(texts, pattern), min_count=0).as_py()

    either = r"^[+\-−]?[1-9]\d{0,2}[.,]\d{3}$"
    commas, points = (
        count(rf"^[+\-−]?[\d{other} ]*[{mark}]\d+([eE][+-]?\d+)?$")
        - count(_grouped(f"[{mark}]", other))
        + count(rf"^[+\-−]?\d+([{other}]\d{{3}}){{2,}}$")
        for mark, other in (",.", ".,")
    )
    if commas or points:
        return "," if commas > points else "."
    doubtful = pc.match_substring_regex(texts, either)
    first = pc.index(doubtful, True).as_py()
    if first < 0:
        return usual
    seen: DecimalMark = "," if "," in texts[first].as_py() else "."
    # Whole numbers in the hundreds beside 1,234 suggest thousands; many values without one suggest three decimals.
    hundreds = count(r"^\d{3}$")
    if seen == usual == "." or (not hundreds and (seen == usual or count(either) >= 20)):
        return seen
    return first


def _grouped(separator: str, mark: str) -> str:
    return rf"^[+\-−]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{mark}]\d*)?$"
