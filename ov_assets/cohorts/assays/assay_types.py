"""The assays that measure no abundance. Their values are never logged, and their features never merged."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import approved_names
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.assay import Assay

MUTATED = "mutated (1) or not (0)"
_ROUNDING = 1e-3


def on_own_scale(path: str, assay: Assay) -> Assay:
    """The assay with the `unit` of its type. Methylation becomes beta values, and a grid of mutations 0 and 1."""
    matrix = assay.matrix.mask(np.isinf(assay.matrix))
    values = matrix.to_numpy()
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isnan(low):
        raise InputError(f"{path}: there is no finite value.")
    start, change = f"Values run from {low:.4g} to {high:.4g}", "were left alone"
    match assay.type:
        case "methylation":
            unit = "beta values"
            if low < -20 or high > (20 if low < 0 else 100):
                raise InputError(f"{path}: {start.lower()}, which fits neither beta values, M values nor percentages.")
            if low < -_ROUNDING:
                matrix, change = 1 / (1 + 2**-matrix), "were made from M values"
            elif high > 1 + _ROUNDING:
                matrix, change = matrix / 100, "were made from percentages"
        case "copy_number":
            unit = _copy_number_unit(path, values, low, high)
        case "mutations":
            unit = MUTATED
            if low < 0 or np.nansum(values % 1):
                raise InputError(f"{path}: {start.lower()}. Give a MAF, or a table of 1 for mutated and 0 for not.")
            matrix = matrix.clip(upper=1)
            change = "were made from counts of mutations" if high > 1 else "are missing where that is unknown"
        case _:
            unit = "numbers as written"
    finding = Finding("scale", "info", f"{start}. They are {unit}, and {change}.")
    return replace(assay, matrix=matrix, scale="relative", unit=unit, findings=[finding, *assay.findings])


def _copy_number_unit(path: str, values: np.ndarray, low: float, high: float) -> str:
    if max(-low, high) > 10_000:
        raise InputError(
            f"{path}: values reach {max(-low, high):,.0f}, as positions on a chromosome do. Give copy number by gene, "
            "such as GISTIC's all_data_by_genes.txt, and not by segment."
        )
    if low >= 0 and np.nanmedian(values[:, :: 1 + values.size // 2_000_000]) >= 1.5:
        return "numbers of copies"
    if low >= 0 and np.nansum(values % 1):
        return "ratios to the usual copy number, or their log2(x + 1)"
    is_called = low >= -2 and high <= 2 and not np.nansum(values % 0.5)
    return "calls from −2 (deep deletion) to 2 (amplification)" if is_called else "log ratios to the normal copy number"


def named_features(assay: Assay, nomenclature: Nomenclature | None) -> tuple[pd.DataFrame, list[Finding]]:
    """The matrix with a name of its own for each feature. Only the genes of alterations get approved symbols."""
    written = [name.strip() or "unnamed" for name in assay.matrix.columns.tolist()]
    are_genes = assay.type in ("copy_number", "mutations")
    names, findings = approved_names(written, nomenclature if are_genes else None, distinct=True), []
    if changed := [f"{old} → {new}" for old, new in zip(written, names, strict=True) if old != new]:
        message = f"Given their approved symbols ({len(changed):,}): {listed(changed)}."
        findings.append(Finding("gene_names", "info", message))
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    if repeated := [name for name, count in seen.items() if count > 1]:
        message = f"{len(repeated):,} names stand on several rows, which were numbered: {listed(repeated)}."
        findings.append(Finding("source", "info", message))
    return assay.matrix.set_axis(pd.Index(distinct, dtype="str"), axis=1), findings
