"""Numbers that stand for a missing value, such as 999 among logs or 0 among protein intensities."""

import re
from dataclasses import replace

import numpy as np

from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay

_CODE = re.compile(r"-?([789])\1+(\.\1+)?|-[19]|-?10{3,}")
_MOST_CODES = 3
_HIGHEST_LOG = 50
_PROTEINS = re.compile(r"(?i)lfq|ibaq|uniprot|prote(ins?(?!.?coding)|om)")
_UNIPROT = r"(sp\|)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-;|_].*)?"


def without_codes(assay: Assay, settings: MatrixSettings) -> Assay:
    """A code lies at the end of the values' range, with a gap to the rest that no measurement leaves."""
    values = assay.matrix.to_numpy()
    if "counts" in (assay.scale, settings.scale) or not np.isfinite(values).any():
        return assay
    some = values[:, :: 1 + values.size // 2_000_000]
    codes = _far_codes(values) if not assay.scale else []
    is_protein = (assay.type or _seems_protein(assay)) == "protein"
    may_be_zero = (
        "relative" in (assay.scale, settings.scale) or settings.delta_ct or assay.type in ("rna", "mirna", "nanostring")
    )
    if not may_be_zero and _zero_is_missing(some[:, np.isfinite(some).any(axis=0)], codes, is_protein):
        codes, is_protein = [*codes, 0.0], is_protein or np.nanmax(some) > 100_000
    if is_protein:
        assay = replace(assay, type="protein")
    if not (is_code := np.isin(values, codes) if codes else np.zeros(0)).any():
        return assay
    shown = " or ".join(f"{code:g}" for code in codes)
    message = f"The value {shown} lies apart from all others, and was taken as missing (cells: {is_code.sum():,})."
    finding = Finding("source", "info", message)
    return replace(assay, matrix=assay.matrix.mask(is_code), findings=[*assay.findings, finding])


def _seems_protein(assay: Assay) -> str | None:
    ids = assay.matrix.columns[:: 1 + assay.matrix.shape[1] // 200]
    return "protein" if _PROTEINS.search(assay.label) or ids.str.fullmatch(_UNIPROT).mean() > 0.9 else None


def _far_codes(values: np.ndarray) -> list[float]:
    def ends(among: np.ndarray) -> tuple[float, float]:
        return float(np.fmin.reduce(among, axis=None)), float(np.fmax.reduce(among, axis=None))

    def is_spelt_so(value: float) -> bool:
        return bool(_CODE.fullmatch(f"{value:.10g}"))

    if not any(is_spelt_so(end) or np.isinf(end) for end in ends(values)):
        return []
    rest, taken = values[np.isfinite(values)], list[float]()
    while len(taken) < _MOST_CODES and (ends_found := [end for end in ends(rest) if is_spelt_so(end)]):
        if not (others := rest[rest != (code := max(ends_found, key=abs))]).size:
            break
        rest, taken = others, [*taken, code]
    low, high = ends(rest)

    def is_apart(code: float) -> bool:
        if code < 0:
            return (code < min(2 * low, -_HIGHEST_LOG)) or (low >= 0 and (code < -1 or high > _HIGHEST_LOG))
        return code > 2 * max(high, 25) and (high <= _HIGHEST_LOG or (values == code).sum() >= 5)

    return [code for code in taken if is_apart(code)]


def _zero_is_missing(values: np.ndarray, codes: list[float], is_protein: bool) -> bool:
    """A count of 0 has counts of 1 and 2 beside it. An intensity of 0 is far below the faintest that was detected."""
    zeros, others = values == 0, values[np.isfinite(values) & ~np.isin(values, [0, *codes])]
    if not (zeros.any() and others.size) or others.min() < 0:
        return False
    if np.quantile(others, 0.99) <= _HIGHEST_LOG:
        return bool(others.min() > 10 or (is_protein and others.min() > 3))
    is_widespread = zeros.any(axis=0).sum() >= max(5, values.shape[1] / 20)
    has_gap = is_widespread and np.median(others) > 1_000 and (others <= 20).sum() < zeros.sum() / 50
    return bool(is_protein or others.min() > 1_000 or has_gap)
