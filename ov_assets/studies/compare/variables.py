"""A column that is compared: groups in an order, or a number."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed, suggestion
from ov_assets.studies.compare.settings import MOST_GROUPS, Groups, value_key

_REFERENCE = re.compile(
    r"pre([ _-].*|treatment|chemo)?|before.*|baseline|control|ctrl|vehicle|dmso|untreated|normal|healthy|benign|primary"
    r"|wt|wild[ _-]?type|false|negative|none|low|sensitive|optimal"
)


@dataclass(frozen=True)
class Variable:
    """``levels`` has the reference first, and is empty for a number."""

    name: str
    levels: list[str]

    def basis(self, values: pd.Series) -> np.ndarray:
        """Its columns of a design: one for each level, or the centred number."""
        if self.levels:
            return (values.to_numpy(object)[:, None] == np.array(self.levels, object)).astype(float)
        return (values - values.mean()).to_numpy(float)[:, None]

    def pairs(self, values: pd.Series | None = None) -> dict[str, tuple[str, str]]:
        """Each later level and each earlier one, perhaps only of those among ``values``, by their contrast's name."""
        present = [level for level in self.levels if values is None or (values == level).any()]
        return {f"{later} vs {earlier}": (later, earlier) for earlier, later in combinations(present, 2)}

    def contrasts(self, values: pd.Series) -> dict[str, np.ndarray]:
        """Over the columns of `basis`. Those against the first level that is present come first."""
        if not self.levels:
            return {self.name: np.ones(1)}
        return {name: [1, -1] @ self.basis(pd.Series(pair)) for name, pair in self.pairs(values).items()}


def read_variable(name: str, values: pd.Series, groups: Groups, key: str) -> tuple[Variable, pd.Series]:
    """The variable, and each sample's level or number. ``key`` is that of ``groups`` in ov.toml."""
    distinct = values.dropna().unique()
    if not len(distinct):
        raise InputError(f'No sample has a value of "{name}". Check the sample sheet, and the study\'s `where`.')
    if groups is None and is_number(values) and len(distinct) > 2:
        return Variable(name, []), values.astype(float)
    written = as_text(values)
    spelling = {value_key(text): text for text in reversed(written.dropna().unique().tolist())}
    if groups is None:
        if not 2 <= len(spelling) <= MOST_GROUPS:
            raise InputError(
                f'A comparison takes 2 to {MOST_GROUPS} groups, and "{name}" has {len(spelling):,}: '
                f"{listed(text[:30] for text in spelling.values())}. Check the column, or choose some as `{key}`."
            )
        groups = tuple((spelling[each],) for each in sorted(spelling, key=_place))
    for group in groups:
        if not any(value_key(value) in spelling for value in group):
            hint = suggestion(group[0], spelling.values())
            raise InputError(f'ov.toml, `{key}`: no sample has the value "{group[0]}" of "{name}". {hint}')
    names = ["+".join(value for value in group if value_key(value) in spelling) for group in groups]
    levels = {value_key(value): level for level, group in zip(names, groups, strict=True) for value in group}
    return Variable(name, names), keys_of(written).map(levels).astype("str")


def is_number(values: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values))


def as_text(values: pd.Series) -> pd.Series:
    """A stage of 3.0 is "3"."""
    return values.convert_dtypes().astype("str")


def keys_of(values: pd.Series) -> pd.Series:
    return as_text(values).map(value_key, na_action="ignore").astype("str")


def _place(key: str) -> tuple[bool, list[str | float]]:
    """A usual name of a reference comes first, and day 2 before day 10."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", key)
    return not _REFERENCE.fullmatch(key), [float(part) if at % 2 else part for at, part in enumerate(parts)]
