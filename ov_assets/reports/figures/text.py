"""Users' names, made to fit the room that a figure has for them. Widths are in inches."""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from ov_assets.reports.figures.style import SMALL

UNKNOWN = "unknown"


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=72)
    return text_to_path.get_text_width_height_descent(character, font, ismath=False)[0] / 72**2


def width_of(text: str, size: float = SMALL) -> float:
    """An estimate on the wide side, since the reader's font is not known."""
    return size * sum(map(_advance, text))


def fit(name: object, width: float, size: float = SMALL) -> str:
    """One line that XML can hold. A long name loses its middle, since names often differ only at the end."""
    text = shown = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(name))
    kept = min(len(text) // 2, 100)
    while kept and width_of(shown, size) > width:
        shown = f"{text[:kept]}…{text[-kept:]}"
        kept -= 1
    return shown


def fit_all(names: Iterable[object], width: float, size: float = SMALL) -> tuple[list[str], float]:
    """Fitted names, and the width of the widest."""
    texts = [fit(name, width, size) for name in names]
    return texts, max((width_of(text, size) for text in texts), default=0)


def wrap(name: object, width: float, size: float) -> list[str]:
    """One line, or two when it is long."""
    words = str(name).split()
    cut = len(words)
    while cut > 1 and width_of(" ".join(words[:cut]), size) > width:
        cut -= 1
    return [fit(" ".join(line), width, size) for line in (words[:cut], words[cut:]) if line]


def named(values: pd.Series) -> pd.Series:
    """Categories as text, so that a missing one is drawn and counted like any other."""
    return values.astype(object).map(str, na_action="ignore").fillna(UNKNOWN)


def in_order(names: Iterable[str]) -> list[str]:
    """Distinct names with batch2 before batch10. Sorting gives a class the same colour in every figure."""

    def key(name: str) -> tuple[bool, str, str]:
        return name == UNKNOWN, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name

    return sorted(set(names), key=key)


def counted(name: object, count: int) -> str:
    return f"{name} (n = {count:,})"
