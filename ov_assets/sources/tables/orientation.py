"""Whether the rows or the columns of a table are its samples."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.headers import FEATURE_ID, SAMPLE_ID

_SAMPLE_NAME = re.compile(r"GSM\d+|TCGA[-.]\w\w[-.]|[SE]RR\d+|(sample|patient)[\W_]*\d", re.IGNORECASE)
_NUMBERED = re.compile(r"[A-Za-z]\d{1,2}")
_MORE_THAN_ANY_COHORT = 3_000
_ENOUGH_KNOWN = 0.25
_NAMES_COMPARED = 5_000


class KnownNames:
    """The genes, probes and samples that a file may hold, by the project's other files."""

    def __init__(self, features: Collection[str] = (), samples: Collection[str] = ()) -> None:
        self.features, self.samples = _keys(frozenset(features)), _keys(frozenset(samples))

    def is_feature(self, name: str) -> bool:
        return _key(name) in self.features

    def is_sample(self, name: str) -> bool:
        return _key(name) in self.samples

    def share(self, names: list[str]) -> float:
        """How many of some names are known as either."""
        return max(_share(names, self.features), _share(names, self.samples))


def features_are_rows(path: str, table: pd.DataFrame, known: KnownNames, are_genes: bool = True) -> bool:
    """The first kind of evidence that favours one side decides. The table's axes are named by their headers, if any.

    Args:
        are_genes: False for features that, unlike genes, may well be fewer than the samples.
    """
    rows, columns = (axis.tolist() for axis in table.axes)

    def by(weigh: Callable[[list[str]], float], least: float) -> bool | None:
        return _larger(weigh(rows), weigh(columns), least)

    evidence: tuple[Callable[[], bool | None], ...] = (
        lambda: _opposite(by(lambda names: _share(names, known.samples), _ENOUGH_KNOWN)),
        lambda: by(lambda names: _share(_telling(names), known.features), _ENOUGH_KNOWN),
        lambda: _opposite(by(lambda names: all(map(_SAMPLE_NAME.match, filter(None, names[:50]))), 1)),
        # Some producers write "sample" in the corner to label the header, above thousands of genes.
        lambda: len(rows) > len(columns) if max(table.shape) > _MORE_THAN_ANY_COHORT else None,
        lambda: _larger(_says_features(table.index.name), _says_features(table.columns.name), 1),
        lambda: _larger(*_spreads_of_levels(table), 0, times=5),
        lambda: True if len(rows) >= len(columns) and are_genes else False if len(columns) > 10 * len(rows) else None,
    )
    if (found := next((it for weigh in evidence if (it := weigh()) is not None), None)) is not None:
        return found
    lines = {
        f"if {names[0]} is a sample": line("samples_in", side) for side, names in (("rows", rows), ("columns", columns))
    }
    raise InputError(
        f"{path}: either its {len(rows):,} rows or its {len(columns):,} columns could be the samples. Write "
        f'"gene" or "sample_id" in the first cell of the header, or say which in the cohort\'s table:{choices(lines)}'
    )


@lru_cache(maxsize=4)
def _keys(names: frozenset[str]) -> frozenset[str]:
    """Most files are read against the same names of genes, which take longer to index than a small file to read."""
    return frozenset(map(_key, names))


def _key(name: str) -> str:
    """Without its case, or an Ensembl id's version."""
    return (name.partition(".")[0] if name.startswith("ENS") else name).casefold()


def _share(names: list[str], known: frozenset[str]) -> float:
    """The overlap, as a share of the smaller side."""
    if not (names and known):
        return 0.0
    if len(known) > len(names) > _NAMES_COMPARED:
        names = names[:: len(names) // _NAMES_COMPARED]
    return len(set(map(_key, names)) & known) / min(len(names), len(known))


def _telling(names: Iterable[str]) -> list[str]:
    """C2 and F3 are genes, but samples are numbered so far more often."""
    return [name if not _NUMBERED.fullmatch(name) else "" for name in names]


def _larger(first: float, second: float, least: float, times: float = 2) -> bool | None:
    """Whether the first is clearly the larger, or None if neither is."""
    is_clear = max(first, second) >= least and max(first, second) > times * min(first, second)
    return first > second if is_clear else None


def _opposite(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _says_features(header: object) -> int:
    """Highest for a header of features and lowest for one of samples, with any other well apart from both."""
    key = name_key(str(header or ""))
    return 9 if FEATURE_ID.fullmatch(key) else 0 if SAMPLE_ID.fullmatch(key) else 3


def _spreads_of_levels(table: pd.DataFrame) -> tuple[float, float]:
    """The variance between rows' mean ranks, and between columns'. Genes differ in level far more than samples do."""
    values = table.iloc[:300, :300]
    if min(values.shape) < 5:
        return 0.0, 0.0
    ranks = pd.DataFrame(np.reshape(pd.Series(values.to_numpy().ravel()).rank(pct=True), values.shape))
    # Chance alone gives a mean of n ranks the variance 1 / 12n.
    by_row, by_column = (max(ranks.mean(axis=axis).var(), 1 / (4 * min(values.shape))) for axis in (1, 0))
    return by_row, by_column
