"""The keys of a ``[cohorts.NAME]`` table."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.project.settings import Settings
from ov_assets.project.source_settings import SourceSettings
from ov_assets.project.study_settings import Names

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
    "pfs_time",
    "pfs_event",
    "specimen_type",
    "image",
    "mask",
    "second_mask",
]


class FieldMapping(Settings):
    """Where a standard field stands in the sheet, and how to read it. A bare string is the column's name, and
    `false` leaves the field empty."""

    column: str = Field("", description="Its header.")
    unit: Literal["days", "weeks", "months", "years"] | None = Field(None, description="Of a time or an age.")
    values: dict[str, bool | int | float | str] | None = Field(
        None, description="What each value in the column stands for."
    )
    patterns: dict[str, bool | int | float | str] | None = Field(
        None, description="As `values`, but each key is a regular expression, and a value may name its groups."
    )
    start: str | None = Field(None, description="For a time: the column of dates that it counts from.")
    end: Names = Field((), description="With `start`: columns of dates, of which each row's first filled one counts.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="With `start`, where the dates could be read either way."
    )
    use: bool = Field(True, description="False leaves the field empty, whatever the sheet has.")

    @model_validator(mode="before")
    @classmethod
    def _from_column_name(cls, given: Any) -> Any:
        if given is False:
            return {"use": False}
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.use and (self.column or self.start):
            raise ValueError("a field that is not used takes no column")
        if self.use and (bool(self.start) != bool(self.end) or bool(self.start) == bool(self.column)):
            raise ValueError("give `column` or, for a time between two dates, `start` and `end`")
        for pattern, meant in (self.patterns or {}).items():
            try:
                re.compile(pattern).sub(str(meant), "")
            except (re.error, IndexError) as error:
                raise ValueError(f"the pattern '{pattern}' = '{meant}' is not valid ({error})") from None
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.start, *self.end) if self.start else (self.column,) * self.use


class CohortSettings(MatrixSettings, SourceSettings):
    """A cohort of local files. Paths are relative to the project folder."""

    expression: str | None = Field(None, description="A matrix, or a folder with a file for each sample or plate.")
    probes: str | None = Field(
        None, description="The gene of each probe or transcript, in place of the annotation that a format brings."
    )
    samples: str | None = Field(
        None, description="The sample sheet. Its fields come before those that the matrix's file or the source has."
    )
    where: str | None = Field(None, description="A SQL condition on the standard fields. Text compares without case.")
    fields: dict[StandardField, FieldMapping] = Field(
        default_factory=dict, description="The sheet's column for a standard field, where the names differ."
    )
    radiomics: str | None = Field(None, description="A table of ready image features, with a row for each sample.")
    mask_labels: Names = Field((), description="The labels or RTSTRUCT names of the tumour, in masks with several.")

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.source:
            return self
        if self.expression is None and self.samples is None and self.radiomics is None:
            raise ValueError('a cohort needs `expression = "PATH"`, `samples = "PATH"`, or a source such as `geo`')
        if self.expression is None and self.probes is not None:
            raise ValueError("`probes` maps the rows of `expression`, which is not given")
        return self

    @field_validator("fields")
    @classmethod
    def _keys_fit_their_fields(cls, fields: dict[StandardField, FieldMapping]) -> dict[StandardField, FieldMapping]:
        if dated := [field for field, mapping in fields.items() if mapping.start and not field.endswith("_time")]:
            raise ValueError(f"{dated[0]} takes a `column`; `start` and `end` are for times")
        if timed := [
            field for field, mapping in fields.items() if mapping.unit and not re.fullmatch("age|.*_time", field)
        ]:
            raise ValueError(f"{timed[0]} takes no `unit`, which is for times and age")
        if (ids := fields.get("sample_id")) and (ids.values or ids.patterns or not ids.use):
            raise ValueError("sample_id takes only a column's name; rename the samples in the sheet")
        return fields

    @property
    def files(self) -> dict[str, str]:
        """The declared paths, by key."""
        declared = {"expression": self.expression, "probes": self.probes, "samples": self.samples}
        declared["radiomics"] = self.radiomics
        return {key: path for key, path in declared.items() if path is not None}
