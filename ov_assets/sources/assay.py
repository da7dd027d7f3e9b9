"""What every reader of expression values returns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ov_assets.advice import Value
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import AssayType, WrittenScale
from ov_assets.sources.tables.table import Table


@dataclass(frozen=True)
class Assay:
    """A matrix, and what its format brings along.

    Attributes:
        matrix: Samples by features, named and valued as in the file. A feature's name may repeat.
        format: For a reader, such as "a GEO series matrix".
        sheet: A row for each sample, with its id in the first column.
        annotation: A row for each feature, with its id in the first column.
        scale: Given where the format fixes it.
        type: Likewise.
        label: What the file calls its values: its name, and headers such as "TPM". It is evidence, and fixes nothing.
        is_two_channel: The array compares each sample with a reference, so its values may be ratios.
        reads: The estimated counts beside a matrix of TPM.
        has_transcripts: The format measures transcripts, which need a map to their genes.
        has_fields: Clinical fields stood among its features, so other outcomes may too.
        decided: The keys of ov.toml that would say what was decided about its structure.
        unit: What the values are, once their type's own handling has settled it.
        classes: By feature, the class of probe that the format gives it, such as "Housekeeping".
        controls: Samples by the control probes that were set aside.
    """

    matrix: pd.DataFrame
    format: str
    sheet: Table | None = None
    annotation: Table | None = None
    scale: WrittenScale | None = None
    type: AssayType | None = None
    label: str = ""
    is_two_channel: bool = False
    reads: pd.DataFrame | None = None
    has_transcripts: bool = False
    has_fields: bool = False
    unit: str = ""
    classes: Mapping[str, str] = field(default_factory=dict)
    controls: pd.DataFrame | None = None
    findings: list[Finding] = field(default_factory=list)
    decided: dict[str, Value] = field(default_factory=dict)

    def deciding(self, **keys: Value) -> Self:
        return replace(self, decided=self.decided | keys)

    def noting(self, what: str, names: Collection[str]) -> Self:
        """With a record of the rows or columns that were set aside, if there are any."""
        named = list(dict.fromkeys(filter(None, names)))
        message = f"Set aside, as {what} ({len(named):,}): {listed(named, 20)}."
        return replace(self, findings=[*self.findings, Finding("source", "info", message)]) if named else self

    def without_features(self, is_aside: np.ndarray, what: str) -> Self:
        if not is_aside.any():
            return self
        reads = None if self.reads is None else self.reads.loc[:, ~is_aside]
        rest = replace(self, matrix=self.matrix.loc[:, ~is_aside], reads=reads)
        return rest.noting(what, self.matrix.columns[is_aside].tolist())

    def without_samples(self, is_aside: np.ndarray, what: str) -> Self:
        if not is_aside.any():
            return self
        return replace(self, matrix=self.matrix.loc[~is_aside]).noting(what, self.matrix.index[is_aside].tolist())


def labelled(values: np.ndarray, samples: list[str], features: list[str]) -> pd.DataFrame:
    """Samples by features, from an array of features by samples, which is not copied."""
    index, columns = (pd.Index(pa.array(names, pa.large_string()), dtype="str") for names in (samples, features))
    return pd.DataFrame(values.T, index=index, columns=columns, copy=False)
