"""The keys of a ``[cohorts.NAME]`` table."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ov_assets.project.settings import Settings

WrittenScale = Literal["linear", "counts", "log2", "relative"]
"""The scale of the values as they stand in a file."""

StandardField = Literal[
    "sample_id",
    "patient_id",
    "diagnosis",
    "histology",
    "stage",
    "grade",
    "debulking",
    "age",
    "chemotherapy",
    "batch",
    "os_time",
    "os_event",
    "rfs_time",
    "rfs_event",
]


class FieldMapping(Settings):
    """Where a standard field stands in the sheet, and how to read it. A bare string is the column's name."""

    column: str
    unit: Literal["days", "weeks", "months", "years"] | None = None
    values: dict[str, bool | int | float | str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_column_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given


class CohortSettings(Settings):
    """A cohort of local files. Paths are relative to the project folder."""

    expression: str | None = None
    probes: str | None = None
    samples: str | None = None
    scale: WrittenScale | None = None
    where: str | None = None
    fields: dict[StandardField, FieldMapping] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.expression is None and self.samples is None:
            raise ValueError('a cohort needs `expression = "PATH"`, `samples = "PATH"` or both')
        if self.expression is None and self.probes is not None:
            raise ValueError("`probes` maps the rows of `expression`, which is not given")
        return self

    @property
    def files(self) -> dict[str, str]:
        """The declared paths, by key."""
        declared = {"expression": self.expression, "probes": self.probes, "samples": self.samples}
        return {key: path for key, path in declared.items() if path is not None}
