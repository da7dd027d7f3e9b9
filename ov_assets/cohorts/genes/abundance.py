"""How abundant each gene usually is. Most of that order holds in any tissue and on any platform."""

from functools import cache
from importlib.resources import files
from math import sqrt, tanh

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.collapsing import mapped
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature

PACKAGED_TABLE = files(__package__) / "abundance.parquet"

_GENES_COMPARED = 2_000
_FEWEST_GENES = 6
_LEAST_CORRELATION = 0.2
_LEAST_AROUND_ZERO = 0.35
"""Log ratios against a pool of other tissues reach -0.26."""
_BEYOND_CHANCE = 1.96
"""Standard errors."""


@cache
def usual_abundance() -> pd.Series:
    """log2 CPM by approved symbol."""
    return pd.read_parquet(str(PACKAGED_TABLE)).set_index("gene")["log2_cpm"]


def direction(matrix: pd.DataFrame, probes: pd.DataFrame | None = None) -> int:
    """1 if abundant genes have the high values of samples by features, -1 if the low ones, and 0 if that is unclear.

    It is unclear where few features are human genes, and for log ratios and z-scores.
    """
    some = matrix.iloc[:, :: 1 + matrix.shape[1] // _GENES_COMPARED].iloc[:: 1 + len(matrix) // 100]
    if some.shape[1] < _FEWEST_GENES or are_centred(some):
        return 0
    names = [str(name).strip() for name in some.columns]
    matches = packaged_nomenclature().match_all(names if probes is None else mapped(names, probes))
    usual = usual_abundance().reindex([match.gene for match in matches]).to_numpy()
    levels = pd.DataFrame({"own": some.median().to_numpy(), "usual": usual}).replace([np.inf, -np.inf], np.nan).dropna()
    if len(levels) < _FEWEST_GENES or levels.nunique().min() < 2:
        return 0
    correlation = levels.corr("spearman").iloc[0, 1]
    least = _LEAST_AROUND_ZERO if 0.15 < (levels["own"] < 0).mean() < 0.85 else _LEAST_CORRELATION
    # Fisher's transformation, with the variance that Fieller gives for a rank correlation.
    by_chance = tanh(_BEYOND_CHANCE * sqrt(1.06 / (len(levels) - 3)))
    return int(np.sign(correlation)) if abs(correlation) > max(least, by_chance) else 0


def are_centred(matrix: pd.DataFrame) -> bool:
    """Whether the genes of samples by genes differ less in level than each varies between samples."""
    values = matrix.where(np.isfinite(matrix))
    is_low = abs(values.mean().median()) < 1.5
    return len(values) >= 5 and bool(
        is_low and values.mean().std() < values.std().median() and values.min().median() < 0
    )
