"""One assay of a cohort: read, put on its scale and, if its features stand for genes, reduced to those."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.advice import dotted, line, within
from ov_assets.cohorts.assays.assay_types import named_features
from ov_assets.cohorts.assays.meaning import as_expression, scale_of
from ov_assets.cohorts.assays.ready_features import may_be_feature
from ov_assets.cohorts.assays.scales import to_log2, without_misfits
from ov_assets.cohorts.clinical.sheets import possible_ids
from ov_assets.cohorts.cohort import Counts, ProbeValues, Scale
from ov_assets.cohorts.genes.collapsing import gene_columns_of, mapped, single_gene_probes
from ov_assets.cohorts.genes.features import are_transcripts, faults_of, find_features, own_probes
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.probes import possible_probes, probe_map
from ov_assets.cohorts.genes.reference_genes import with_reference_genes
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.matrix_settings import NOT_ABUNDANCES, NOT_GENES, AssayType
from ov_assets.sources.assay import Assay
from ov_assets.sources.matrices import read_annotations, read_assay, read_sheets
from ov_assets.sources.tables.cells import name_key

MEASUREMENT_CHECKS = {
    "scale": "Every sample fits the cohort's scale.",
    "missing_values": "No sample is empty, and at most 5% of the values are missing (of proteins and features, half).",
    "unmapped_probes": "The probe map lists at least half of the matrix's features.",
    "date_symbols": "No gene was lost because a spreadsheet turned its symbol into a date.",
    "qpcr": "In qPCR, replicates agree, negative controls are clear, and every sample has its reference genes.",
    "nanostring": "In NanoString's raw counts, every lane's positive controls and housekeepers are within limits.",
    "not_sequenced": "Every variant is of a known kind.",
}
"""The kinds of finding that `read_measurements` can give as warnings, each with what holds when it gives none."""
_CHECKS_OF: dict[AssayType | None, tuple[str, ...]] = {
    None: ("scale", "unmapped_probes", "date_symbols", "qpcr", "nanostring"),
    "rna": ("scale", "unmapped_probes", "date_symbols", "qpcr"),
    "qpcr": ("scale", "unmapped_probes", "date_symbols", "qpcr"),
    "nanostring": ("scale", "unmapped_probes", "date_symbols", "nanostring"),
    "mirna": ("scale", "unmapped_probes", "qpcr"),
    "protein": ("scale", "unmapped_probes"),
    "mutations": ("not_sequenced",),
}
_MOST_MISSING = {"protein": 0.5, "features": 0.5}
"""Mass spectrometry misses the faint proteins of every sample. Of other assays, 5% may be missing."""


def measurement_checks(kind: AssayType | None) -> dict[str, str]:
    """Those that an assay of a declared type can fail."""
    return {it: text for it, text in MEASUREMENT_CHECKS.items() if it in ("missing_values", *_CHECKS_OF.get(kind, ()))}


@dataclass(frozen=True)
class Measurements:
    """A cohort before its sample sheet. The fields mean what they do in `Cohort`.

    Attributes:
        has_sheet: The matrix's file describes its samples too.
        decided: The lines of ov.toml that would say what the file's format leaves open.
    """

    expression: pd.DataFrame
    scale: Scale
    probes: pd.DataFrame
    findings: list[Finding]
    from_counts: bool = False
    has_sheet: bool = False
    by_probe: ProbeValues = field(default_factory=ProbeValues)
    prior: float = 0.0
    type: AssayType = "rna"
    unit: str = ""
    decided: str = ""
    counts: Counts | None = None

    @classmethod
    def of_samples(cls, samples: Iterable[str], matrix: "Measurements | None" = None) -> Self:
        """Samples without values, which still have the sheet of a matrix's file."""
        nothing = pd.DataFrame(index=pd.Index(list(samples), dtype="str"), columns=pd.Index([], dtype="str"))
        return cls(nothing, "log2", _no_probes(), [], has_sheet=bool(matrix and matrix.has_sheet))


def read_measurements(
    root: Path, name: str, settings: CohortSettings, nomenclature: Nomenclature | None = None
) -> Measurements:
    """Read the matrix and its probe map. The sample sheet only helps to tell the matrix's orientation."""
    if (path := settings.expression) is None:
        raise InputError(f"Cohort {name} has no matrix. Give its path as `expression` in [cohorts.{name}] of ov.toml.")
    if settings.probes and settings.assay in NOT_ABUNDANCES:
        raise InputError(f"{path}: the features of {settings.assay} are not merged into genes. Remove `probes`.")
    maps = read_annotations(root, settings.probes) if settings.probes else []
    known_samples: set[str] = set()
    for sheet in set(settings.samples) - {path}:
        with suppress(InputError):  # The sheet's faults are reported when the cohort is assembled.
            known_samples |= possible_ids(read_sheets(root, sheet))
    known_features = possible_probes(maps) or (nomenclature.known_names if nomenclature else ())

    def expression_in(settings: CohortSettings) -> tuple[Assay, pd.DataFrame | None]:
        assay = read_assay(root, path, known_features, known_samples, settings)
        if path in settings.samples and assay.sheet is None:
            assay = _without_fields(assay, settings)
        if settings.assay == "features" and assay.has_fields:
            is_other = np.array([not may_be_feature(name) for name in assay.matrix.columns.tolist()])
            assay = assay.without_features(is_other, "ids, labels or outcomes")
        declared = probe_map(maps, assay.matrix.columns.tolist(), path) if maps else None
        return as_expression(path, assay, settings, declared), declared

    assay, declared = with_reference_genes(expression_in, settings, nomenclature)
    are_genes = declared is not None or settings.assay not in (*NOT_GENES, *NOT_ABUNDANCES)
    written, authority = scale_of(path, assay, settings)

    with faults_of(path):
        if are_genes:
            declared = own_probes(assay) if declared is None else declared
            matrix, probes, about_names = find_features(assay, declared, nomenclature, settings.scale)
        else:
            (matrix, about_names), probes = named_features(assay, nomenclature), _no_probes()
        is_tpm, about_genes = assay.reads is not None and written == "linear", list[Finding]()
        infinite = int(np.isinf(matrix.to_numpy()).sum())
        matrix, about_misfits = (matrix, []) if settings.scale or assay.scale else without_misfits(matrix, written)
        reads = assay.reads if is_tpm else None
        if is_summed := are_genes and written in ("linear", "counts") and are_transcripts(assay):
            matrix, reads, about_genes = _as_genes(matrix, reads, probes, summed=True)
        unlogged = matrix
        reads = matrix if written == "counts" and not assay.unit else reads
        scale: Scale = "relative" if assay.scale == "relative" else "log2"
        findings: list[Finding] = []
        if not assay.unit:
            is_ratio = assay.is_two_channel
            matrix, scale, findings = to_log2(matrix, written, authority, is_two_channel=is_ratio, is_tpm=is_tpm)
        prior = _prior(unlogged, matrix) if written == "counts" or is_tpm else 0.0
        usable = single_gene_probes(probes)
        by_probe = _rival_probes(matrix, usable)
        if are_genes and nomenclature and len(usable):
            by_probe = replace(by_probe, as_written=_as_written(assay, declared))
        if are_genes and not is_summed:
            matrix, reads, about_genes = _as_genes(matrix, reads, probes, summed=False)
    kind = assay.type or "rna"
    expression, about_gaps = _without_empty(matrix, infinite, kind)
    if expression.empty:
        raise InputError(f"{path}: no gene has a value.")
    counts = None
    if reads is not None:
        counts = Counts(reads.set_axis(matrix.columns, axis=1)[expression.columns]).of(expression.index)
    samples, features = len(assay.matrix), sum(it.shape[1] for it in (assay.matrix, assay.controls) if it is not None)
    read = f"{path} was read as {assay.format}: {features:,} features of {samples:,} samples."
    findings = [
        Finding("source", "info", read),
        *about_misfits,
        *findings,
        *assay.findings,
        *about_names,
        *about_genes,
        *about_gaps,
    ]
    decided = ({} if assay.type else {"assay": kind}) | assay.decided | ({} if assay.scale else {"scale": written})
    return Measurements(
        expression,
        scale,
        usable,
        [replace(finding, cohort=name) for finding in findings],
        from_counts=written == "counts" or is_tpm,
        has_sheet=assay.sheet is not None,
        by_probe=by_probe,
        prior=prior,
        type=kind,
        unit=assay.unit,
        decided="\n".join(starmap(line, decided.items())),
        counts=counts,
    )


def _as_genes(
    matrix: pd.DataFrame, reads: pd.DataFrame | None, probes: pd.DataFrame, *, summed: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None, list[Finding]]:
    columns = gene_columns_of(matrix.columns, probes, summed=summed)
    return columns.collapsed(matrix), None if reads is None else columns.collapsed(reads), columns.findings


def _prior(unlogged: pd.DataFrame, logged: pd.DataFrame) -> float:
    """Each sample's logs are ``log2(factor * value + prior)``, with one prior for all."""
    row = int(logged.count(axis=1).to_numpy().argmax())
    values, powers = unlogged.iloc[row].to_numpy(float), 2 ** logged.iloc[row].to_numpy(float)
    low, high = np.nanargmin(powers), np.nanargmax(powers)
    if values[low] == values[high]:
        return 0.0
    return round(float((powers[low] * values[high] - powers[high] * values[low]) / (values[high] - values[low])), 9)


@contextmanager
def advising_assay(settings: CohortSettings, name: str | None) -> Iterator[None]:
    """The lines that the block's refusals advise become those of one of the cohort's `assays`, if one is named."""
    try:
        yield
    except InputError as error:
        if name is None:
            raise
        declared = settings.assays[name].model_dump(exclude_defaults=True)
        raise InputError(within(str(error), dotted("assays", name), {"path": declared["path"]} | declared)) from None


def _no_probes() -> pd.DataFrame:
    return pd.DataFrame(columns=["probe", "gene"], dtype="str")


def _as_written(assay: Assay, probes: pd.DataFrame | None) -> pd.DataFrame:
    names = list(dict.fromkeys(name.strip() for name in assay.matrix.columns.tolist()))
    genes = names if probes is None or probes.empty else mapped(names, probes)
    return pd.DataFrame({"probe": names, "gene": genes}, dtype="str")


def _rival_probes(matrix: pd.DataFrame, probes: pd.DataFrame) -> ProbeValues:
    measured = probes[among(probes.probe, matrix.columns)]
    probes = measured[~among(measured.probe, probes.gene)]
    is_rival = among(matrix.columns, probes.probe[probes.gene.duplicated(keep=False)]) & ~matrix.columns.duplicated()
    return ProbeValues(matrix.loc[:, is_rival]) if is_rival.any() else ProbeValues()


def _without_fields(assay: Assay, settings: CohortSettings) -> Assay:
    """In one table of samples with both their fields and their genes, an outcome must not pass for a gene."""
    names = {name_key(name) for mapping in settings.fields.values() for name in mapping.columns}
    return assay.without_features(assay.matrix.columns.map(name_key).isin(names), "columns that `fields` names")


def _without_empty(expression: pd.DataFrame, infinite: int, kind: AssayType) -> tuple[pd.DataFrame, list[Finding]]:
    missing, noun = np.isnan(expression.to_numpy()), "features" if kind in NOT_GENES else "genes"
    empty_samples, empty_genes = missing.all(axis=1), missing.all(axis=0)
    findings = [
        Finding("missing_values", "warning", f"Sample {sample} has no values, and was left out.", sample_id=sample)
        for sample in expression.index[empty_samples]
    ]
    if infinite:
        findings.append(Finding("missing_values", "info", f"{infinite:,} infinite values were taken as missing."))
    if empty_genes.any():
        names = listed(expression.columns[empty_genes])
        message = f"{empty_genes.sum():,} {noun} have no values, and were left out: {names}."
        findings.append(Finding("missing_values", "info", message))
    if empty_samples.any() or empty_genes.any():
        expression, missing = expression.loc[~empty_samples, ~empty_genes], missing[~empty_samples][:, ~empty_genes]
    if missing.any():
        genes = expression.columns[missing.any(axis=0)]
        message = (
            f"{missing.sum():,} values ({missing.mean():.2%}) are missing, in {len(genes):,} {noun}: {listed(genes)}."
        )
        findings.append(
            Finding("missing_values", "warning" if missing.mean() > _MOST_MISSING.get(kind, 0.05) else "info", message)
        )
    return expression, findings
