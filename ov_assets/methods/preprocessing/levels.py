"""A sample's overall level. In TPM or unnormalised arrays it shifts all genes alike, and would pass for a subtype."""

import zlib
from collections.abc import Callable, Collection, Iterable

import pandas as pd

from ov_assets.methods.preprocessing.summaries import blended_medians

Medians = Callable[[pd.DataFrame], pd.Series]

_CANDIDATES, _LEAST_CANDIDATES, _LEAST_ANCHORS = 1000, 150, 30


def drawn_genes(genes: Iterable[str], count: int) -> list[str]:
    """An arbitrary draw, which is much the same in any cohort."""
    return sorted(genes, key=lambda gene: zlib.crc32(gene.encode()))[:count]


def anchors_of(
    expression: pd.DataFrame, excluded: Collection[str] = (), medians_of: Medians = blended_medians
) -> dict[str, float]:
    """The medians of well-expressed `drawn_genes`. A small panel has none, since its level may be biology."""
    genes = drawn_genes(expression.columns.difference(list(excluded)).tolist(), _CANDIDATES)
    medians = medians_of(expression[genes]).dropna()
    return medians[medians >= medians.median()].to_dict() if len(medians) >= _LEAST_CANDIDATES else {}


def levels(expression: pd.DataFrame, anchors: dict[str, float]) -> pd.Series:
    """Each sample's median distance from the anchors, or 0 where it has few of them."""
    distances = expression.reindex(columns=list(anchors)).astype(float) - list(anchors.values())
    return distances.median(axis=1).where(distances.count(axis=1) >= _LEAST_ANCHORS, 0.0)
