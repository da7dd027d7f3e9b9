"""MLflow's way into a registered model. Stored models name this module and ``_load_pyfunc``, so both must stay.

The models themselves are in `ov_assets.studies.shared.scoring`.
"""

import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ov_assets.orchestration.scoring import ProjectModel
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.scoring.model import Model
from ov_assets.studies.versions import load_model, version_of


@dataclass(frozen=True)
class _Pyfunc:
    """``in_project`` is the model in its project, if that is at hand: only there can any cohort be its reference."""

    model: Model
    in_project: ProjectModel | None

    def predict(self, matrix: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Score samples by features, or features by samples. Names are the index or the first column."""
        if isinstance(matrix.index, pd.RangeIndex) and not self.model.count_known(matrix.columns[:1]):
            matrix = matrix.set_index(matrix.columns[0])
        in_rows, in_columns = (self.model.count_known(axis) for axis in matrix.axes)
        return (self.in_project or self.model).predict(matrix.T if in_rows > in_columns else matrix, **params or {})


def _load_pyfunc(data_path: str) -> _Pyfunc:
    """MLflow's entry point for a ``loader_module``. The project holds the model's file, or is the working directory."""
    text = gzip.decompress(Path(data_path).read_bytes()).decode()
    model, folders = load_model(text), map(Folder, (*Path(data_path).resolve().parents, Path.cwd()))
    found = (ProjectModel(model, folder, *place) for folder in folders if (place := version_of(folder, text)))
    return _Pyfunc(model, next(found, None))
