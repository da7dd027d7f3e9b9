"""What a matrix's values mean: by ov.toml, else by the format, else by evidence that allows one reading."""

from dataclasses import replace

import pandas as pd

from ov_assets.cohorts.assays.assay_types import on_own_scale
from ov_assets.cohorts.assays.cycles import rising_with_expression
from ov_assets.cohorts.assays.missing_codes import without_codes
from ov_assets.cohorts.assays.nanostring import by_housekeepers
from ov_assets.cohorts.assays.scale_evidence import written_scale
from ov_assets.cohorts.genes.features import faults_of
from ov_assets.project.matrix_settings import NOT_ABUNDANCES, MatrixSettings, WrittenScale
from ov_assets.sources.assay import Assay
from ov_assets.sources.matrices import require_distinct_samples


def as_expression(path: str, assay: Assay, settings: MatrixSettings, probes: pd.DataFrame | None) -> Assay:
    """The assay with its codes for missing values taken out, and with higher values for more.

    Its scale stays, unless its type has a handling of its own, which gives it a `unit`.

    Args:
        probes: The map that is declared for its features, if any.
    """
    assay = without_codes(replace(assay, type=settings.assay or assay.type), settings)
    if assay.type in NOT_ABUNDANCES:
        assay = on_own_scale(path, assay)
    elif assay.type == "nanostring":
        assay = by_housekeepers(path, assay, settings)
    else:
        assay = rising_with_expression(path, assay, settings, probes)
    require_distinct_samples(path, assay.matrix)
    return assay


def scale_of(path: str, assay: Assay, settings: MatrixSettings) -> tuple[WrittenScale, str]:
    """The scale of what `as_expression` gives, and who says so, as the start of a sentence."""
    if settings.scale and not assay.unit:
        return settings.scale, "As ov.toml declares, they are"
    if assay.scale:
        return assay.scale, "They are"
    with faults_of(path):
        return written_scale(assay.matrix, assay.is_two_channel, assay.type, assay.label), "They seem to be"
