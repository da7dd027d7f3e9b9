"""The comparative Ct method: wells become log2 expression relative to reference genes, and perhaps to a calibrator.

Every assay is taken to double its product in each cycle, so a cycle is one unit of log2.
"""

from collections.abc import Iterator

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay
from ov_assets.sources.formats.qpcr.exports import Plates, usual_references

_MOST_SPREAD = 1.0
"""Cycles between replicates: a factor of two."""
_CLEAR_OF_CONTROL = 5.0
"""Cycles between a sample and a negative control, whose signal is then 3% of the sample's."""
_MOST_SHOWN = 20
_UNIT = ["plate", "sample", "target"]


class AbsentReference(InputError):
    """No reference gene, or not every one, is among the ``targets``."""

    targets: list[str]


def comparative_ct(path: str, plates: Plates, settings: MatrixSettings) -> Assay:
    """Samples by targets: −ΔCt or, with a calibrator, −ΔΔCt. What was undetermined is missing."""
    # Some instruments write 0 or -1 for a well that never crossed the threshold.
    wells = plates.wells.assign(ct=plates.wells.ct.where(plates.wells.ct.between(0, settings.max_ct, "neither")))
    used = wells[(wells.role == "sample") & (wells["sample"] != "") & (wells.target != "")]
    if used.ct.isna().all():
        raise InputError(f"{path}: no well has a sample's name, a target and a Ct. Name the wells, or add a layout.")
    cts = used.groupby(_UNIT, sort=False).ct.mean()
    findings = [_census(wells, used), *_about_replicates(used), *_about_controls(wells, cts)]
    samples, targets = (list(used[field].unique()) for field in ("sample", "target"))

    references = list(settings.reference_genes or plates.endogenous or usual_references(targets))
    if not settings.reference_genes and set(references).isdisjoint(targets) and used.delta_ct.notna().any():
        deltas = used.groupby(_UNIT, sort=False).delta_ct.mean()
        message = f"{path} has no well of a reference gene, so the instrument's own ΔCt was taken."
        findings.append(Finding("qpcr", "warning", message))
    else:
        references = _checked(path, references, targets)
        deltas = _less(cts, cts.unstack("target")[references], "sample")
        findings += _about_references(references, deltas, is_guess=not (settings.reference_genes or plates.endogenous))
    if settings.calibrator:
        deltas = _calibrated(path, deltas, settings.calibrator, samples)
    by_plate = deltas.groupby(["sample", "target"])
    if len(apart := by_plate.mean().index[by_plate.max() - by_plate.min() > _MOST_SPREAD]):
        message = f"Plates differ by over a cycle, after normalising, for {_pairs(apart)}. Their mean was taken."
        findings.append(Finding("qpcr", "warning", message))
    matrix = 0 - by_plate.mean().unstack().reindex(index=samples, columns=targets).rename_axis(columns=None)
    name = (
        f"qPCR, in log2 relative quantities against {settings.calibrator}" if settings.calibrator else "qPCR, in −ΔCt"
    )
    assay = Assay(matrix, name, scale="relative", type="qpcr", findings=findings)
    return assay.deciding(reference_genes=references) if set(references) & set(targets) else assay


def _checked(path: str, references: list[str], targets: list[str]) -> list[str]:
    spelled = {target.casefold(): target for target in targets}
    absent = [gene for gene in references if gene.casefold() not in spelled]
    if absent or not references:
        problem = (
            f"no sample was run for the reference gene {listed(absent)}" if absent else "no reference gene is named"
        )
        present = [spelled[gene.casefold()] for gene in references if gene not in absent]
        others = dict.fromkeys([*usual_references(targets), *targets])
        offered = [present] * bool(present) + [[target] for target in others if [target] != present][:_MOST_SHOWN]
        readings = {f"to normalise against {listed(genes)}": line("reference_genes", genes) for genes in offered}
        error = AbsentReference(
            f"{path}: {problem}. The targets are {listed(targets, _MOST_SHOWN)}. Put all the plates in one folder, or "
            f"set `reference_genes` in the cohort's table of ov.toml:{choices(readings)}"
        )
        error.targets = targets
        raise error
    return [spelled[gene.casefold()] for gene in references]


def _less(values: pd.Series, baselines: pd.DataFrame, level: str) -> pd.Series:
    """Subtract the mean of some columns that are indexed by plate and ``level``.

    Each is taken from the same plate, which cancels that plate's shift, or else from the plates that have it.
    """
    on_plate = baselines.reindex(values.index.droplevel("target" if level == "sample" else "sample"))
    anywhere = baselines.groupby(level).mean().reindex(on_plate.index.get_level_values(level))
    return values - on_plate.where(on_plate.notna(), anywhere.to_numpy()).to_numpy().mean(axis=1)


def _calibrated(path: str, deltas: pd.Series, calibrator: str, samples: list[str]) -> pd.Series:
    if calibrator not in samples:
        raise InputError(f'{path} has no sample "{calibrator}" for `calibrator`. {suggestion(calibrator, samples)}')
    own = deltas.xs(calibrator, level="sample")
    if lacking := sorted(set(deltas.dropna().index.unique("target")) - set(own.dropna().index.unique("target"))):
        raise InputError(
            f"{path}: the calibrator {calibrator} has no ΔCt for {listed(lacking)}. Name another, or none."
        )
    return _less(deltas, own.to_frame(), "target")


def _census(wells: pd.DataFrame, used: pd.DataFrame) -> Finding:
    roles = wells.role.value_counts()
    unnamed = (wells.role == "sample") & wells.ct.notna() & ~wells.index.isin(used.index)
    others = {"negative controls": roles.get("negative"), "standards or other controls": roles.get("control")}
    others |= {"omitted": roles.get("omitted"), "without a name": unnamed.sum()}
    aside = listed(f"{count:,} {name}" for name, count in others.items() if count)
    plates = wells.plate.nunique()
    message = f"{len(used):,} wells of {plates:,} plate{'s' * (plates > 1)} hold samples. Set aside: {aside or 'none'}."
    if len(names := wells["sample"][wells.role.isin(["negative", "control"]) & (wells["sample"] != "")].unique()):
        message += f" The controls are {listed(names, 12)}."
    return Finding("qpcr", "info", message)


def _about_replicates(used: pd.DataFrame) -> Iterator[Finding]:
    cts = used.groupby(_UNIT, sort=False).ct.agg(["size", "count", "min", "max"]).droplevel("plate")
    if len(none := cts.index[cts["count"] == 0]):
        message = f"Every well was undetermined, so the value is missing, for {_pairs(none)}."
        yield Finding("qpcr", "info", message)
    if len(some := cts.index[cts["count"].between(0, cts["size"], "neither")]):
        message = f"Some replicates were undetermined, and the mean of the others was taken, for {_pairs(some)}."
        yield Finding("qpcr", "info", message)
    if len(apart := cts.index[cts["max"] - cts["min"] > _MOST_SPREAD]):
        message = (
            f"Replicates differ by over a cycle for {_pairs(apart)}. All were used: omit a failed well and export."
        )
        yield Finding("qpcr", "warning", message)


def _about_controls(wells: pd.DataFrame, cts: pd.Series) -> Iterator[Finding]:
    earliest = wells[wells.role == "negative"].groupby(["plate", "target"]).ct.min().dropna()
    for (plate, target), ct in earliest.items():
        on_plate = cts[cts.index.droplevel("sample").isin([(plate, target)])]
        if len(near := on_plate.index[on_plate > ct - _CLEAR_OF_CONTROL].unique("sample")):
            message = (
                f"{plate}: a negative control of {target} amplified at cycle {ct:.1f}. The signal of {listed(near)} is "
                f"not {_CLEAR_OF_CONTROL:g} cycles earlier, and may be contamination."
            )
            yield Finding("qpcr", "warning", message)


def _about_references(references: list[str], deltas: pd.Series, is_guess: bool) -> Iterator[Finding]:
    why = ", as the usual ones among the targets. `reference_genes` names others" if is_guess else ""
    yield Finding("qpcr", "info", f"The reference genes are {listed(references, 10)}{why}.")
    counts = deltas.groupby("sample", sort=False).count()
    for sample in counts.index[counts == 0]:
        message = f"{sample} has no values, since it lacks a Ct of {' or '.join(references)}."
        yield Finding("qpcr", "warning", message, sample_id=sample)


def _pairs(index: pd.MultiIndex) -> str:
    return listed((f"{target} in {sample}" for sample, target in index), 8)
