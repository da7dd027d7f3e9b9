"""What every registered model is: JSON that can be stored, and a ``predict`` for new samples."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel, TypeAdapter

from ov_assets.cohorts.clinical.new_sheets import Covariates, Mappings, SheetSource, read_covariates
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, suggestion
from ov_assets.project.folder import FORMAT
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.studies.migrations import up_to_date
from ov_assets.studies.results import Results
from ov_assets.studies.shared.scoring.explanation import Explanation

SAY_WHICH = "Say which is so (in Python and MLflow, as `scale`):"
SCALES = ("delta_ct", *get_args(WrittenScale))


@dataclass(frozen=True)
class Origin:
    """What the user says of a file of new samples.

    Attributes:
        same_reference: Its log ratios are against the reference of those that the model learned from.
        cohort: It was measured and processed as this cohort of the project was, which is then its reference.
        as_cohort: It is an unselected series of patients, and its own reference.
        scale: One of `SCALES`, in place of the decision from its values. On all but ``delta_ct``, higher means more.
        samples: Its sample sheet, for a model that has covariates.
        assays: The files or data frames of its other assays, by name, for a model of several.
        mappings: Set by the project: the `fields` of the study's cohorts, by which that sheet may be written.
        reference: Set by the project: ``cohort``, or else the study's `reference`.
    """

    same_reference: bool = False
    cohort: str = ""
    as_cohort: bool = False
    scale: str = ""
    samples: SheetSource | None = None
    assays: Mapping[str, Any] = field(default_factory=dict)
    mappings: Mappings = field(default_factory=dict)
    reference: str = ""

    def __post_init__(self) -> None:
        if self.cohort and self.as_cohort:
            raise InputError("--cohort and --as-cohort each name a reference. Give one of them.")
        if self.scale not in ("", *SCALES):
            raise InputError(f'--scale: there is no scale "{self.scale}". {suggestion(self.scale, SCALES)}')

    @property
    def has_sheet(self) -> bool:
        return isinstance(self.samples, pd.DataFrame) or bool(self.samples)

    def covariates(self, ids: pd.Index, names: Sequence[str]) -> Covariates | None:
        """These fields and columns of the samples, if they came with a sheet."""
        if self.samples is None or not (names and self.has_sheet):
            return None
        return read_covariates(self.samples, list(ids.astype(str)), names, self.reference, self.mappings)


UNKNOWN_ORIGIN = Origin()


class Model(ABC):
    """A registered model, with its own preprocessing.

    A subclass is a dataclass of numbers, names and other such dataclasses. It is stored as the JSON of its fields, and
    read back by their annotations. Stored models must load in every later release: see `ov_assets.studies.migrations`.
    """

    kind: ClassVar[str]

    @property
    @abstractmethod
    def identifiers(self) -> list[str]:
        """Every name of a feature that it knows."""

    @property
    def covariates(self) -> Sequence[str]:
        """The fields and columns that it takes from a sample sheet, through `Origin.covariates`."""
        return ()

    @property
    def placed_among(self) -> str:
        """The model in ``predictions`` among whose scores a patient's page shows hers, if no reference has any."""
        return "final"

    def count_known(self, names: pd.Index) -> int:
        """How many of the names are its features'."""
        return int(names.astype(str).str.upper().isin(pd.Index(self.identifiers).str.upper()).sum())

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN, **said: Any) -> pd.DataFrame:
        """``sample_id``, ``score``, ``call`` and ``note`` for each row of a samples-by-features matrix.

        The fields of `Origin` may be given by name, as in ``predict(matrix, cohort="archive")``.
        """
        return with_ids(self._predict(matrix, replace(origin, **said)), matrix)

    @abstractmethod
    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        """``score``, ``call`` and ``note``, in the order of the samples. With a sheet, other columns may follow."""

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        """Each row of `predict`, with what the patient's page says of it."""
        return [Explanation(row) for _, row in self.predict(matrix, origin).iterrows()]

    def scores_in(self, cohort: Cohort, ids: pd.Index) -> pd.DataFrame | None:
        """``score`` and ``call`` of some samples of a reference cohort, if the model can give them."""
        return None

    def validated(self, results: Callable[[], Results]) -> Self:
        """The model that knows how it did in its study's validation cohorts, which never change a stored version."""
        return self

    def alone(self) -> Self:
        """Without the parts that it keeps only for comparison."""
        return self

    def to_json(self) -> str:
        return json.dumps({"kind": self.kind, "format": FORMAT, **vars(self)}, default=_plain, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return TypeAdapter(cls).validate_python(up_to_date(json.loads(text)))


def _plain(part: object) -> object:
    if isinstance(part, BaseModel):
        return part.model_dump(mode="json")
    return part.tolist() if isinstance(part, np.ndarray) else vars(part)


def with_ids(scored: pd.DataFrame, matrix: pd.DataFrame) -> pd.DataFrame:
    """What `Model.predict` returns, from the other columns."""
    return scored.set_axis(matrix.index.astype(str)).rename_axis("sample_id").reset_index()
