"""Which gene each feature of a file stands for. Cohorts and new samples both pass through here."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from ov_assets.cohorts.genes.collapsing import are_among, mapped
from ov_assets.cohorts.genes.identifiers import are_transcript_ids
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.probes import own_map, probe_map
from ov_assets.cohorts.genes.symbols import approved_map
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.sources.assay import Assay


def find_features(
    assay: Assay, declared: pd.DataFrame | None, nomenclature: Nomenclature | None, scale: WrittenScale | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """The matrix, the map that `to_genes` needs for it, and what was found on the way.

    Args:
        declared: A `probe_map`, which takes the place of the file's own annotation.
        scale: ``counts`` takes the estimated counts in place of TPM, where a format has both.
    """
    if assay.scale and not assay.unit and scale not in (None, assay.scale, "counts"):
        raise InputError(f'{assay.format} cannot have scale = "{scale}". Remove `scale` from ov.toml.')
    matrix, findings = assay.reads if assay.reads is not None and scale == "counts" else assay.matrix, []
    features = [feature.strip() for feature in matrix.columns.tolist()]
    probes = declared if declared is not None else own_probes(assay)
    if probes is None and assay.has_transcripts:
        raise InputError("It measures transcripts. Give `probes` a table of each transcript and its gene (tx2gene).")
    if probes is not None and (covered := coverage(features, probes)) < 0.5:
        message = f"The probe map lists only {covered:.0%} of the features: check that it is this platform's."
        findings.append(Finding("unmapped_probes", "warning", message))
    if nomenclature:
        probes, about_names = approved_map(features, probes, nomenclature)
        findings += about_names
    return matrix, pd.DataFrame(columns=["probe", "gene"], dtype="str") if probes is None else probes, findings


def are_transcripts(assay: Assay) -> bool:
    """Whether a gene's features are its parts, which add up, and not several probes of the whole."""
    return assay.has_transcripts or are_transcript_ids(assay.matrix.columns)


def coverage(features: list[str], probes: pd.DataFrame) -> float:
    """The share of the features that a map lists."""
    return sum(are_among(features, probes["probe"].tolist())) / max(len(features), 1)


@contextmanager
def faults_of(path: str) -> Iterator[None]:
    """Name the file in the errors of a block that knows only its values."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


def own_probes(assay: Assay) -> pd.DataFrame | None:
    """The map that the file brings along, if any.

    Where the features are symbols already, their annotation's ids may correct them but must not replace them.
    """
    features = [feature.strip() for feature in assay.matrix.columns.tolist()]
    if assay.annotation and assay.has_transcripts:
        return probe_map([assay.annotation], features, "the folder")
    if (probes := own_map(assay.annotation)) is None:
        return None
    genes = mapped(features, probes)
    if sum(gene == feature for gene, feature in zip(genes, features, strict=True)) > len(features) / 2:
        return probes.assign(gene=probes["probe"])
    return probes
