"""Ct and ΔCt fall as expression rises, so they must never pass for log2 values."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.assays.scale_evidence import MOST_ASSAYS, written_scale
from ov_assets.cohorts.genes.abundance import direction
from ov_assets.cohorts.genes.features import faults_of
from ov_assets.cohorts.genes.probes import own_map
from ov_assets.errors import InputError, listed
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay
from ov_assets.sources.formats.qpcr.comparative import comparative_ct
from ov_assets.sources.formats.qpcr.exports import plates_of, usual_references

_CODES = (0, -1, 999)
"""What instruments write for a well that never crossed the threshold."""
_EARLIEST_MEDIAN = 10
"""Even after preamplification, most assays cross later."""
_LATEST_DELTA = 35
_CT_IN_NAME = re.compile(r"(?i)^c[tq][ _.]+|[ _.]+\(?c[tq]\)?$")
_QPCR = re.compile(r"(?i)(?<![^\W_])(undet\w*|no\s*(c[tqp]|amp\w*)|(q|rt)pcr|taqman)(?![^\W_])")
_DELTA_CT = re.compile(r"(?i)(?<![^\W_])(?:(?:[dδ∆]|delta[ _.-]?){1,2}|[δ∆] )c[tq](?![^\W_])")
_TURNED = re.compile(r"(?i)(?:neg(?:ative)?|minus|(?<![^\W_])[-−–])[ _.(]*(?:[dδ∆]|delta[ _.-]?){1,2} ?c[tq]|2\^")
_SAY_WHICH = "Say which in the cohort's table of ov.toml, which `ov predict` takes from the cohort that --cohort names:"


def rising_with_expression(path: str, assay: Assay, settings: MatrixSettings, probes: pd.DataFrame | None) -> Assay:
    """Ct and declared ΔCt become −ΔCt. Other values that may fall as expression rises are refused.

    Args:
        probes: The map that is declared for its features, if any.
    """
    if settings.delta_ct:
        return _from_delta_ct(path, assay)
    if assay.scale or settings.scale:
        return assay
    if settings.reference_genes:
        return _from_cycles(path, assay, settings)
    matrix, kind = assay.matrix, assay.type
    if assay.is_two_channel or kind not in (None, "qpcr", "rna", "mirna") or not len(values := _measured(matrix)):
        return assay
    runs = direction(matrix.set_axis(_bare(matrix), axis=1), own_map(assay.annotation) if probes is None else probes)
    is_panel = matrix.shape[1] <= MOST_ASSAYS
    is_qpcr = kind == "qpcr" or (is_panel and bool(_QPCR.search(assay.label) or _most(matrix, _CT_IN_NAME.search)))
    like_cycles = _are_like_cycles(values)
    with faults_of(path):
        scale = "log2" if like_cycles else written_scale(matrix, kind=kind, label=assay.label)
    may_be_cycles = scale == "log2" and values.min() > 0 and np.median(values) >= _EARLIEST_MEDIAN
    if may_be_cycles and runs < 1 and (is_qpcr or like_cycles) and (is_panel or is_qpcr or runs < 0):
        if _references_are_early(matrix):
            return _from_cycles(path, assay, settings)
        lines = {"for Ct values; name your own reference genes": line("reference_genes", _likely_references(matrix))}
        lines["for log2 expression"] = line("scale", "log2")
        raise InputError(
            f"{path}: the values, from {values.min():.4g} to {values.max():.4g}, may be Ct values, of which a higher "
            f"one means less, or log2 expression. The genes are {listed(_bare(matrix).unique(), 12)}. {_SAY_WHICH}"
            + choices(lines)
        )
    if scale in ("linear", "counts"):
        if runs < 0:
            raise InputError(
                f"{path}: genes that are usually abundant have the low values, as in 2^ΔCt. Give 2^−ΔCt, or say in the "
                f"cohort's table that they are right:{choices({'if a higher value means more': line('scale', scale)})}"
            )
        return assay
    if reason := _reason_for_delta_ct(assay, runs, is_qpcr):
        lines = {"for ΔCt, whose sign is then changed": line("delta_ct", True)}
        lines["if a higher value means more"] = line("scale", "relative" if is_qpcr else scale)
        if may_be_cycles:
            lines["for Ct values; name your own reference genes"] = line("reference_genes", _likely_references(matrix))
        raise InputError(
            f"{path}: the values may be ΔCt, of which a higher one means less, since {reason}. {_SAY_WHICH}"
            + choices(lines)
        )
    return assay


def resembles_cycles(matrix: pd.DataFrame) -> bool:
    """Arrays and sequencing give lower logs, and linear values spread further. Mass spectrometry does lie here."""
    return _are_like_cycles(_measured(matrix))


def _are_like_cycles(values: np.ndarray) -> bool:
    return bool(len(values) and ((values > 5) & (values <= 50)).mean() > 0.98 and np.median(values) > 17)


def resembles_delta_ct(matrix: pd.DataFrame) -> bool:
    """Its genes are so headed, or its reference genes average 0 in every sample and the others lie above them."""
    if matrix.shape[1] > MOST_ASSAYS:
        return False
    if _most(matrix, lambda name: _says_delta_ct(name) and name.upper() != "DCT"):
        return True
    names = matrix.columns.astype(str)
    is_reference = names.isin(usual_references(names))
    if is_reference.all() or not is_reference.any():
        return False
    references, others = matrix.loc[:, is_reference].astype(float), matrix.loc[:, ~is_reference].astype(float)
    is_zero = references.assign(mean=references.mean(axis=1)).abs().max() < 0.02
    return bool(is_zero.any() and others.median().median() > 1 and others.max(axis=None) < _LATEST_DELTA)


def _reason_for_delta_ct(assay: Assay, runs: int, is_qpcr: bool) -> str:
    if runs < 0:
        return "genes that are usually abundant have the low ones"
    if resembles_delta_ct(assay.matrix):
        return "their headers or their reference genes are those of ΔCt"
    if runs == 0 and assay.matrix.shape[1] <= MOST_ASSAYS and _says_delta_ct(assay.label):
        return "the file calls them so"
    # −ΔCt lies below zero for all but the most abundant genes.
    is_open = runs == 0 and is_qpcr and not _TURNED.search(assay.label) and np.median(_measured(assay.matrix)) > -1
    return "they come from qPCR" if is_open else ""


def _says_delta_ct(name: str) -> bool:
    return bool(_DELTA_CT.search(name) and not _TURNED.search(name))


def _most(matrix: pd.DataFrame, holds: Callable[[str], object]) -> bool:
    return bool(np.mean([bool(holds(str(name))) for name in matrix.columns[:MOST_ASSAYS]]) > 0.5)


def _references_are_early(matrix: pd.DataFrame) -> bool:
    """Reference genes are abundant, so among cycles they have the low values."""
    is_reference = _bare(matrix).isin(usual_references(_bare(matrix)))
    references, others = (_measured(matrix.loc[:, chosen]) for chosen in (is_reference, ~is_reference))
    return bool(len(references) and len(others) and references.mean() < np.median(others))


def _likely_references(matrix: pd.DataFrame) -> list[str]:
    targets = _bare(matrix)
    earliest = matrix.mask(matrix.isin(_CODES)).fillna(np.inf).mean().to_numpy().argmin()
    return usual_references(targets.unique()) or [targets[earliest]]


def _from_cycles(path: str, assay: Assay, settings: MatrixSettings) -> Assay:
    """The matrix as one plate. A name that repeats is a replicate."""
    matrix = assay.matrix
    values = _measured(matrix)
    if len(values) and (values.min() < 0 or np.median(values) < _EARLIEST_MEDIAN):
        raise InputError(
            f"{path}: the values, from {values.min():.4g} to {values.max():.4g}, are too low for Ct values. Give the "
            "cycles themselves. For values that are normalised already, such as −ΔCt, leave `reference_genes` out."
        )
    names = {"sample": matrix.index.repeat(matrix.shape[1]), "target": np.tile(_bare(matrix), len(matrix))}
    wells = pd.DataFrame(names).assign(ct=matrix.to_numpy().ravel(), delta_ct=np.nan, plate=path, well="")
    relative = comparative_ct(path, plates_of(wells), settings)
    return replace(
        assay,
        matrix=relative.matrix.rename_axis(index="sample_id"),
        format=f"{assay.format}, of Ct values; then as {relative.format}",
        scale="relative",
        type="qpcr",
        findings=assay.findings + relative.findings,
        decided=assay.decided | relative.decided,
    )


def _from_delta_ct(path: str, assay: Assay) -> Assay:
    if assay.scale:
        raise InputError(f"{path} is {assay.format}, and no grid of ΔCt. Remove `delta_ct` from ov.toml.")
    matrix = 0 - assay.matrix.set_axis(_bare(assay.matrix), axis=1)
    return replace(
        assay, matrix=matrix, format=f"{assay.format}, of ΔCt with its sign changed", scale="relative", type="qpcr"
    )


def _bare(matrix: pd.DataFrame) -> pd.Index:
    """The genes of headers such as ``TP53 Ct`` and ``MYC (ddCt)``."""
    names = matrix.columns.astype("str")
    if not names.str.contains(r"(?i)c[tq]\b|c[tq]_").any():
        return names

    def bare(name: str) -> str:
        return (
            _CT_IN_NAME.sub("", _DELTA_CT.sub("", name, count=1).strip(" _.()") if _DELTA_CT.search(name) else name)
            or name
        )

    return pd.Index(
        [bare(name) if not name.replace("-", "").isalnum() else name for name in names.tolist()], dtype="str"
    )


def _measured(matrix: pd.DataFrame) -> np.ndarray:
    values = matrix.iloc[:, :: 1 + matrix.size // 2_000_000].to_numpy(dtype=float)
    return np.asarray(values[np.isfinite(values) & ~np.isin(values, _CODES)])
