"""What a node needs in order to read a cohort's sample sheets, and to match them with its matrix."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from ov_assets.cohorts.assays.measurements import Measurements
from ov_assets.cohorts.assembly import cohort_sheets
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.orchestration.node import Context, Key
from ov_assets.orchestration.nodes.inputs import cohort_inputs, unchanged_paths
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Project

MATRIX_STEP = "measurements"


class SheetInputs:
    """``keys`` are the nodes to depend on, and ``files`` those of them that are files, by role."""

    def __init__(self, project: Project, name: str, group: str) -> None:
        self._root, self._settings = project.folder.root, project.cohorts[name]
        self.files = {role: node.key for role, node in cohort_inputs(project, name, group).items() if role != "probes"}
        self._matrices = [Key(group, MATRIX_STEP)] if "expression" in self.files else []
        self.keys = (*self._matrices, *self.files.values())

    @contextmanager
    def opened(self, context: Context) -> Iterator[tuple[CohortSettings, Measurements | None, str | None]]:
        """The settings with paths on this machine, the matrix, and the path of the source's own sheet."""
        matrix = context.load(self._matrices[0], Measurements) if self._matrices else None
        with unchanged_paths(self._root, context, self.files) as paths:
            described = paths.pop("source_samples", None)
            yield self._settings.with_paths(paths), matrix, described

    def sheets(self, context: Context, everyone: pd.Index | None = None) -> list[Sheet]:
        """Matched with the samples of its `expression`, if it has one, and with ``everyone`` of its other assays."""
        with self.opened(context) as (settings, matrix, described):
            if everyone is not None:
                ids = everyone.union(matrix.expression.index, sort=False) if matrix else everyone
                matrix = Measurements.of_samples(ids, matrix)
            return cohort_sheets(self._root, settings, matrix, described)[0]
