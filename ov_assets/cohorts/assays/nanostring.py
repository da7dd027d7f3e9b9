"""NanoString's raw counts: checked by their control probes, and scaled by their housekeeping genes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scale_evidence import written_scale
from ov_assets.cohorts.genes.features import faults_of
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay

_LEVEL = 1_000
"""Of every lane's housekeepers. nSolver takes the cohort's mean, by which one sample depends on the others."""
_FEWEST_HOUSEKEEPERS = 3
_POSITIVE_FACTORS, _HOUSEKEEPING_FACTORS = (0.3, 3), (0.1, 10)
"""nSolver's limits."""


def by_housekeepers(path: str, assay: Assay, settings: MatrixSettings) -> Assay:
    """Raw counts on log2, relative to the geometric mean of each lane's housekeepers. Other values stay as they are.

    Scaling by the positive controls first would cancel out, so they serve only as a check.
    """
    matrix, named = assay.matrix, settings.reference_genes or ()
    with faults_of(path):
        is_raw = (settings.scale or assay.scale or written_scale(matrix, label=assay.label)) == "counts"
    if not (is_raw or named):
        return assay
    assay = replace(assay, findings=[*assay.findings, *_about_controls(assay)])
    own = [name for name in matrix.columns.unique() if assay.classes.get(name, "").casefold() == "housekeeping"]
    if not named and (settings.scale or len(own) < _FEWEST_HOUSEKEEPERS):
        return assay
    if absent := [name for name in named if name not in matrix]:
        raise InputError(f'{path} has no probe "{absent[0]}" of `reference_genes`. {suggestion(absent[0], matrix)}')
    if matrix.min(axis=None) < 0 or matrix.max(axis=None) < 30:
        raise InputError(f"{path} holds logs, and housekeepers scale counts. Remove `reference_genes` from ov.toml.")
    housekeepers = list(named or own)
    levels = _mean_log(matrix[housekeepers])
    message = (
        f"The counts were put on log2, with 0 taken as 1, and each lane was scaled so that the geometric mean of its "
        f"{len(housekeepers):,} housekeepers is {_LEVEL:,}: {listed(housekeepers)}. No background was subtracted."
    )
    findings = [Finding("scale", "info", message), *assay.findings]
    findings += _outside(levels, _HOUSEKEEPING_FACTORS, "housekeepers", "It may have had too little RNA, or too much.")
    logs = np.log2(matrix.clip(lower=1)).sub(levels - np.log2(_LEVEL), axis=0)
    assay = assay.deciding(reference_genes=housekeepers)
    return replace(assay, matrix=logs, scale="log2", unit="log2 counts scaled by housekeepers", findings=findings)


def _mean_log(counts: pd.DataFrame) -> pd.Series:
    return np.log2(counts.clip(lower=1)).mean(axis=1, skipna=False)


def _about_controls(assay: Assay) -> Iterator[Finding]:
    if (controls := assay.controls) is None:
        return
    # POS_F lies at the limit of detection.
    positive, negative = (controls.filter(regex=f"(?i)^{it}") for it in ("POS_[A-E]", "NEG_"))
    if positive.shape[1]:
        yield from _outside(_mean_log(positive), _POSITIVE_FACTORS, "positive controls", "Its lane may have failed.")
    if negative.shape[1] > 1:
        is_faint = assay.matrix.le(negative.mean(axis=1) + 2 * negative.std(axis=1), axis=0).mean(axis=1)
        message = (
            f"{is_faint.mean():.0%} of the counts, and at most {is_faint.max():.0%} of a lane's, lie within the "
            "background: the mean of the lane's negative controls, and two standard deviations."
        )
        yield Finding("nanostring", "info", message)


def _outside(levels: pd.Series, limits: Sequence[float], probes: str, meaning: str) -> Iterator[Finding]:
    factors = (2**levels).mean() / 2**levels
    for sample, factor in factors[~factors.between(*limits) & factors.notna()].items():
        message = f"By its {probes}, {sample} needs a factor of {factor:.2g}, outside {limits[0]} to {limits[1]}."
        yield Finding("nanostring", "warning", f"{message} {meaning} It was kept.", sample_id=sample)
