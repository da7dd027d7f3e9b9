"""The step that puts a published signature in the place of discovered splits."""

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.sources.formats.gene_weights import read_weights
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import panel_rows
from ov_assets.studies.shared.signatures import signature_weights
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import PUBLISHED, SIGNATURE, Splits


def published_signature(
    signature_file: StudyFile,
    train: list[Cohort],
    validation: list[Cohort],
    settings: SubtypeSettings,
    gene_names: Nomenclature | None = None,
) -> Splits:
    """A published signature's weights, under the cohorts' names of its genes."""
    root, path = signature_file.root, signature_file.path
    written = read_weights(root, path, True, settings.signature_weights, settings.signature_rows)
    weights, findings = signature_weights(written, path, [*train, *validation], gene_names)
    panel = panel_rows(SIGNATURE, weights.index, weight=weights.to_numpy())
    return Splits(
        members=pd.DataFrame({"patient": []}),
        tables={"splits": pd.DataFrame({"model": [SIGNATURE], "status": PUBLISHED}), "panels": panel},
        findings=findings,
    )
