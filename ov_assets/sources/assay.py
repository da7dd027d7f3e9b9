"""What every reader of expression values returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import WrittenScale
from ov_assets.sources.tables import Table


@dataclass(frozen=True)
class Assay:
    """A matrix, and what its format brings along.

    Attributes:
        matrix: Samples by features, named and valued as in the file. A feature's name may repeat.
        format: For a reader, such as "a GEO series matrix".
        sheet: A row for each sample, with its id in the first column.
        annotation: A row for each feature, with its id in the first column.
        scale: Given where the format fixes it.
        is_two_channel: The array compares each sample with a reference, so its values may be ratios.
        reads: The estimated counts beside a matrix of TPM.
    """

    matrix: pd.DataFrame
    format: str
    sheet: Table | None = None
    annotation: Table | None = None
    scale: WrittenScale | None = None
    is_two_channel: bool = False
    reads: pd.DataFrame | None = None
    findings: list[Finding] = field(default_factory=list)


def labelled(values: np.ndarray, samples: list[str], features: list[str]) -> pd.DataFrame:
    """Samples by features, from an array of features by samples, which is not copied."""
    index, columns = pd.Index(samples, dtype="str"), pd.Index(features, dtype="str")
    return pd.DataFrame(values.T, index=index, columns=columns, copy=False)
