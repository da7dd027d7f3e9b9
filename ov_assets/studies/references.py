"""What ``[reference]``, and a study's own files, give to the steps that ask for them."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ov_assets.findings import Finding
from ov_assets.project.study_settings import StudySettings

OTHER_IDENTIFIERS = (
    "A cohort of probes needs its map, as `probes`. Ids and old symbols meet approved symbols unless [reference] has "
    "genes = false."
)


@dataclass(frozen=True)
class StudyFile:
    """A file or folder that a study declares, as the readers of `ov_assets.sources` take it."""

    root: Path
    path: str


@dataclass(frozen=True)
class GeneSetCollection:
    """A step gets a list of these as ``gene_sets``. ``members`` has ``gene_set`` and ``gene``, as categories."""

    name: str
    members: pd.DataFrame
    findings: list[Finding]


@dataclass(frozen=True)
class CellSignature:
    """A step gets it as ``cell_signature``. ``matrix`` is genes by cell types, on a linear scale."""

    matrix: pd.DataFrame
    findings: list[Finding]


@dataclass(frozen=True)
class Interactions:
    """A step gets it as ``interactions``. ``edges`` has ``source``, ``target`` and ``weight``, a confidence up to 1."""

    edges: pd.DataFrame
    findings: list[Finding]


def spelled_as(names: pd.Index, measured: pd.Index) -> pd.Index:
    """The measured genes' spelling of each name, since many tools write C1orf112 in capitals. Others stay as given."""
    spelling = dict(zip(measured.str.casefold(), measured, strict=True))
    return names.where(names.isin(measured), [spelling.get(name.casefold(), name) for name in names])


def how_to_add(line: str, default: str, alternative: str, settings: StudySettings) -> str:
    """For a report that lacks a reference: the line of ``ov.toml`` that gives the openly licensed default."""
    frozen = " A frozen study keeps the analyses of its version, so remove `freeze` too." if settings.freeze else ""
    return (
        f"To add {default}, write {line} under [reference] in ov.toml, and run again. The path of {alternative} may "
        f"stand in place of the short name.{frozen}"
    )
