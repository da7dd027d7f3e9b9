"""Load a registered model. Stored models name this module, so its name and ``_load_pyfunc`` must never change."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.scoring.model import Model, Origin


def load_model(text: str) -> Model:
    """From the model's JSON, which holds numbers and names only: loading it runs no stored code."""
    return kinds()[json.loads(text)["kind"]].model.from_json(text)


@dataclass(frozen=True)
class _Pyfunc:
    model: Model

    def predict(self, matrix: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Score samples by features, or features by samples. Names are the index or the first column."""
        known = pd.Index(self.model.features).str.upper()
        if isinstance(matrix.index, pd.RangeIndex) and str(matrix.columns[0]).upper() not in known:
            matrix = matrix.set_index(matrix.columns[0])
        in_rows, in_columns = (axis.astype(str).str.upper().isin(known).sum() for axis in matrix.axes)
        return self.model.predict(matrix.T if in_rows > in_columns else matrix, Origin(**params or {}))


def _load_pyfunc(data_path: str) -> _Pyfunc:
    """MLflow's entry point for a ``loader_module``."""
    return _Pyfunc(load_model(gzip.decompress(Path(data_path).read_bytes()).decode()))
