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
_GAP_IN_LOGS = 3
_PROTEINS = re.compile(r"(?i)lfq|ibaq|uniprot|prote(ins?(?!.?coding)|om)")
_UNIPROT = r"(sp\|)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?([;|].*|_HUMAN)?"


def without_codes(assay: Assay, settings: MatrixSettings) -> Assay:
    """A code lies at the end of the values' range, with a gap to the rest that no measurement leaves."""
    values = assay.matrix.to_numpy()
    if "counts" in (assay.scale, settings.scale) or not np.isfinite(values).any():
        return assay
    some = values[:, :: 1 + values.size // 2_000_000]
    codes = _far_codes(values) if not assay.scale else []
    is_protein = (assay.type or _seems_protein(assay, some)) == "protein"
    may_be_zero = (
        "relative" in (assay.scale, settings.scale) or settings.delta_ct or assay.type not in (None, "protein", "qpcr")
    )
    if not may_be_zero and _zero_is_missing(some[:, np.isfinite(some).any(axis=0)], codes, is_protein):
        codes, is_protein = [*codes, 0.0], is_protein or np.nanmax(some) > 100_000
    if is_protein and assay.type != "protein":
        assay = replace(assay, type="protein").deciding(assay="protein")
    if not (is_code := np.isin(values, codes) if codes else np.zeros(0)).any():
        return assay
    shown = " or ".join(f"{code:g}" for code in codes)
    message = f"The value {shown} lies apart from all others, and was taken as missing (cells: {is_code.sum():,})."
    finding = Finding("source", "info", message)
    return replace(assay, matrix=assay.matrix.mask(is_code), findings=[*assay.findings, finding])


def _seems_protein(assay: Assay, some: np.ndarray) -> str | None:
    """By its ids, or by its words where no value is a single read."""
    is_called_so = _PROTEINS.search(assay.label) and not ((some > 0) & (some <= 2)).mean() > 0.005
    ids = assay.matrix.columns[:: 1 + assay.matrix.shape[1] // 200]
    return "protein" if is_called_so or ids.str.fullmatch(_UNIPROT).mean() > 0.9 else None


def _far_codes(values: np.ndarray) -> list[float]:
    def ends(among: np.ndarray) -> tuple[float, float]:
        return float(np.fmin.reduce(among, axis=None)), float(np.fmax.reduce(among, axis=None))

    def may_be_code(value: float) -> bool:
        """By its digits, or because it is a whole number that recurs."""
        return bool(_CODE.fullmatch(f"{value:.10g}") or (value and value.is_integer() and (values == value).sum() >= 3))

    if not any(may_be_code(end) or np.isinf(end) for end in ends(values)):
        return []
    rest, taken = values[np.isfinite(values)], list[float]()
    while len(taken) < _MOST_CODES and (candidates := list(filter(may_be_code, ends(rest)))):
        if not (others := rest[rest != (code := max(candidates, key=abs))]).size:
            break
        rest, taken = others, [*taken, code]
    low, high = ends(rest)
    # Whole numbers beside one that recurs may be counts, or a small linear table.
    are_logs = high <= _HIGHEST_LOG and bool((rest[:100_000] % 1).any())

    def is_apart(code: float) -> bool:
        is_spelt_so = bool(_CODE.fullmatch(f"{code:.10g}"))
        if code < 0:  # log2(0 + 0.5) is -1, but then the next values are near.
            is_alone = is_spelt_so and low >= 0 and (low - code > _GAP_IN_LOGS or high > _HIGHEST_LOG)
            return is_alone or code < min(2 * low, -_HIGHEST_LOG)
        is_common = is_spelt_so and (high <= _HIGHEST_LOG or (values == code).sum() >= 5)
        return code > 2 * max(high, 25) and (is_common or (are_logs and len(rest) >= 100))

    return [code for code in taken if is_apart(code)]


def _zero_is_missing(values: np.ndarray, codes: list[float], is_protein: bool) -> bool:
    """A count of 0 has counts of 1 and 2 beside it. An intensity of 0 is far below the faintest that was detected."""
    zeros, others = values == 0, values[np.isfinite(values) & ~np.isin(values, [0, *codes])]
    if not (zeros.any() and others.size) or others.min() < 0:
        return False
    least, faint, median, high = np.quantile(others, [0, 0.01, 0.5, 0.99])
    # A failed library and a silent gene are zero throughout.
    zeros = zeros[zeros.mean(axis=1) < 0.9]
    zeros = zeros[:, ~zeros.all(axis=0)]
    is_widespread = is_protein or zeros.any(axis=0).sum() >= max(5, values.shape[1] / 20)
    if high <= _HIGHEST_LOG:
        return bool(least > (_GAP_IN_LOGS if is_widespread else 10))
    # Detection fades out. Values that were cut off at a threshold crowd just above it.
    has_gap = is_widespread and (others <= 3).sum() < zeros.sum() / 50 and (median > 1_000 or faint > 1.5 * least)
    return bool(is_protein or least > 1_000 or has_gap)
