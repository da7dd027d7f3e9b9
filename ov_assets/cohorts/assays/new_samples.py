"""A file of new samples, named so that a model knows its features."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import pandas as pd

from ov_assets.cohorts.assays.assay_types import named_features
from ov_assets.cohorts.assays.meaning import as_expression
from ov_assets.cohorts.assays.scale_evidence import written_scale
from ov_assets.cohorts.genes.collapsing import probe_key, to_genes
from ov_assets.cohorts.genes.features import are_transcripts, faults_of, find_features
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.probes import possible_probes, probe_map
from ov_assets.cohorts.genes.reference_genes import with_reference_genes
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.matrix_settings import UNDECLARED, AssayType, MatrixSettings, WrittenScale
from ov_assets.sources.matrices import read_assay
from ov_assets.sources.tables.table import Table


class Reader(Protocol):
    """A model, as far as it says which features it knows."""

    @property
    def identifiers(self) -> list[str]: ...

    def count_known(self, names: pd.Index) -> int: ...


def read_new_samples(
    path: str,
    model: Reader,
    maps: list[Table],
    project_maps: Callable[[], list[Table]] = list,
    nomenclature: Nomenclature | None = None,
    salmon_scale: WrittenScale | None = None,
    cohort: CohortSettings | None = None,
) -> pd.DataFrame:
    """Samples by features, harmonised as a cohort's are. The values stay on their scale, each sample by itself.

    Args:
        maps: The probe map given for this file, if any.
        project_maps: The maps of the project's cohorts, which are read only if nothing else names the genes.
        salmon_scale: ``counts`` if the model learned from Salmon's estimated counts.
        cohort: The one that the file is said to be of. Its keys say how to read Ct values, or that there are none.
    """
    names = possible_probes(maps) or {*model.identifiers, *(nomenclature.known_names if nomenclature else ())}
    # The cohort's keys say what such values mean. How its own file is laid out says nothing of this one.
    settings = (cohort or UNDECLARED).model_copy(update=dict.fromkeys(("worksheet", "samples_in", "ignore_columns")))
    assay = with_reference_genes(
        lambda keys: as_expression(path, read_assay(Path(), path, names, settings=keys), keys, None),
        settings,
        nomenclature,
    )
    features = assay.matrix.columns.tolist()

    def as_genes(declared: pd.DataFrame | None, names: Nomenclature | None) -> pd.DataFrame:
        with faults_of(path):
            scale = salmon_scale if assay.reads is not None else None
            matrix, probes, _ = find_features(assay, declared, names, scale)
            summed = are_transcripts(assay) and (assay.scale or written_scale(matrix)) in ("linear", "counts")
            return to_genes(matrix, probes, summed=summed)[0]

    def harmonised(tables: list[Table]) -> pd.DataFrame:
        """Or with the map's own names, for a model that learned from those."""
        declared = probe_map(tables, features, path) if tables else None
        has_both = nomenclature and (tables or assay.annotation)
        return max((as_genes(declared, it) for it in [nomenclature, *[None] * bool(has_both)]), key=recognised)

    def recognised(matrix: pd.DataFrame) -> int:
        # The project's maps come before transcripts: a model may know those of its own genes only.
        return model.count_known(matrix.columns.difference(features) if are_transcripts(assay) else matrix.columns)

    if maps:
        return harmonised(maps)
    # The file as it is comes first: the model knows the probes that it was trained on.
    choices = (
        [] if assay.has_transcripts else [assay.reads if assay.reads is not None and salmon_scale else assay.matrix]
    )
    if assay.annotation or (choices and nomenclature):
        choices.append(harmonised([]))
    if max(map(recognised, choices), default=-1) < min(len(features), len(model.identifiers)) / 20:
        listed_probes = set(map(probe_key, possible_probes(tables := project_maps())))
        if not choices or sum(probe_key(name) in listed_probes for name in features) > len(features) / 2:
            choices.append(harmonised(tables))
    return max(choices, key=recognised)


def read_unscaled(path: str, model: Reader, kind: AssayType, unit: str, names: Nomenclature | None) -> pd.DataFrame:
    """Samples by features, of an assay that measures no abundance. It must be in the ``unit`` that the model knows."""
    settings = MatrixSettings(assay=kind, ignore_columns=())
    assay = as_expression(path, read_assay(Path(), path, set(model.identifiers), settings=settings), settings, None)
    if assay.unit != unit:
        raise InputError(f"{path} holds {assay.unit}, and the model learned from {unit}.")
    return named_features(assay, names)[0]
