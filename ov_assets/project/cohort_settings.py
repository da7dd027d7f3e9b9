"""The keys of a ``[cohorts.NAME]`` table."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from ov_assets.advice import line
from ov_assets.errors import listed, suggestion
from ov_assets.project.matrix_settings import AssaySettings, AssayType, MatrixSettings
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.project.settings import Settings
from ov_assets.project.source_settings import SourceSettings
from ov_assets.project.study_settings import Names

EXPRESSION = "expression"
"""The name of the assay that a cohort's `expression` gives."""
RADIOMICS = "radiomics"
"""Likewise, of its table of ready image features."""

StandardField = Literal[
    "sample_id",
    "patient_id",
    "diagnosis",
    "histology",
    "histotype",
    "stage",
    "grade",
    "debulking",
    "age",
    "chemotherapy",
    "batch",
    "os_days",
    "os_event",
    "rfs_days",
    "rfs_event",
    "pfs_days",
    "pfs_event",
    "platinum_free_days",
    "platinum_status",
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
    samples: Names = Field(
        (),
        description="One sample sheet or several, joined on the ids that they share. Their fields come before those "
        "that the matrix's file or the source has.",
    )
    assays: dict[str, AssaySettings] = Field(default_factory=dict, description="More assays, by name.")
    where: str | None = Field(None, description="A SQL condition on fields and columns. Text compares without case.")
    fields: dict[StandardField, FieldMapping] = Field(
        default_factory=dict, description="The sheet's column for a standard field, where the names differ."
    )
    columns: Names = Field(
        (), description="Columns of the sheets for `sample_columns`, beside those that studies name."
    )
    scores: Names = Field(
        (), description="Published models, or files of genes as `PATH` or `NAME=PATH`. Each output becomes a column."
    )
    trained_on: dict[str, Names] = Field(
        default_factory=dict,
        description="By model of `scores`, the cohorts or accessions that it was learned from; [] for none of these. "
        "Their patients have no value of it in any study or command.",
    )
    radiomics: str | None = Field(None, description="A table of ready image features, with a row for each sample.")
    mask_labels: Names = Field((), description="The labels or RTSTRUCT names of the tumour, in masks with several.")

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.source:
            return self
        if self.expression is None and not self.samples and not self.assays and self.radiomics is None:
            raise ValueError('a cohort needs `expression = "PATH"`, `samples = "PATH"`, or a source such as `geo`')
        if self.expression is None and self.probes is not None:
            raise ValueError("`probes` maps the rows of `expression`, which is not given")
        return self

    @field_validator("assays")
    @classmethod
    def _have_types(cls, assays: dict[str, AssaySettings]) -> dict[str, AssaySettings]:
        types, typed = get_args(AssayType), dict[str, AssaySettings]()
        for name, assay in assays.items():
            if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,39}", name):
                raise ValueError(f'rename "{name}": a name is a letter, then up to 39 letters, digits and _')
            if name.endswith(("_file", "_probes", "_cases", "_measurements")):
                raise ValueError(f'rename "{name}": its ending is that of the assets which an assay is made from')
            if name.casefold() in (EXPRESSION, *map(str.casefold, typed)):
                raise ValueError(f'rename "{name}": it is the name of another assay, or of the cohort\'s `expression`')
            if not (kind := assay.assay or (name if name in types else None)):
                example = line(f"assays.{name}", {"path": assay.path, "assay": "protein"})
                raise ValueError(f'say what "{name}" measured, as in {example}. The types are {listed(types, 20)}')
            typed[name] = AssaySettings(**assay.model_dump(exclude_unset=True) | {"assay": kind})
        return typed

    @field_validator("scores")
    @classmethod
    def _have_names(cls, scores: tuple[str, ...]) -> tuple[str, ...]:
        paths = dict[str, str]()
        for text in scores:
            name, path = ScoreEntry.of(text)
            if not name[:1].isalpha() or name in get_args(StandardField) or paths.setdefault(name, path) != path:
                raise ValueError(f'"{text}" needs a name of its own that starts with a letter, as in "mine={path}"')
        return scores

    @field_validator("trained_on")
    @classmethod
    def _are_of_scores(cls, given: dict[str, tuple[str, ...]], about: ValidationInfo) -> dict[str, tuple[str, ...]]:
        models = [ScoreEntry.of(text).name for text in about.data.get("scores", ())]
        if others := [name for name in given if ScoreEntry.of(name).name not in models]:
            raise ValueError(f'`scores` has no model "{others[0]}". {suggestion(others[0], models)}'.rstrip(". "))
        return {ScoreEntry.of(name).name: sources for name, sources in given.items()}

    @field_validator("fields", mode="before")
    @classmethod
    def _times_are_named_by_their_unit(cls, fields: Any) -> Any:
        """``os_time`` says what a column of months is better than ``os_days`` does, so both are taken."""
        if not isinstance(fields, dict):
            return fields
        named = {re.sub("^(os|rfs|pfs)_time$", r"\1_days", field): it for field, it in fields.items()}
        if len(named) < len(fields):
            raise ValueError("a time stands twice, as os_time and os_days do. Keep the one that ends in _days")
        return named

    @field_validator("fields")
    @classmethod
    def _keys_fit_their_fields(cls, fields: dict[StandardField, FieldMapping]) -> dict[StandardField, FieldMapping]:
        if dated := [field for field, mapping in fields.items() if mapping.start and not field.endswith("s_days")]:
            raise ValueError(f"{dated[0]} takes a `column`; `start` and `end` are for survival times")
        if timed := [
            field for field, mapping in fields.items() if mapping.unit and not re.fullmatch("age|.*_days", field)
        ]:
            raise ValueError(f"{timed[0]} takes no `unit`, which is for times and age")
        if (ids := fields.get("sample_id")) and not ids.use:
            raise ValueError("sample_id cannot be left empty; name its column, or remove the key")
        return fields

    @property
    def assay_names(self) -> list[str]:
        """Those that a study can name."""
        keys = {EXPRESSION: self.expression or self.source, RADIOMICS: self.radiomics} | self.assays
        return [name for name, declared in keys.items() if declared]

    @property
    def score_entries(self) -> list[ScoreEntry]:
        return list(dict.fromkeys(map(ScoreEntry.of, self.scores)))

    @property
    def sheets(self) -> dict[str, str]:
        """The paths of `samples`, as ``samples``, ``samples_2`` and so on."""
        return {f"samples_{at}" if at > 1 else "samples": path for at, path in enumerate(self.samples, 1)}

    @property
    def files(self) -> dict[str, str]:
        """The declared paths by key, but for those of `assays`, on which only their own studies depend."""
        declared = {"expression": self.expression, "probes": self.probes, **self.sheets, "radiomics": self.radiomics}
        return {key: path for key, path in declared.items() if path is not None}

    def with_paths(self, paths: Mapping[str, str]) -> Self:
        """With these paths in place of `files`, or of those that a source supplies."""
        others = {key: path for key, path in paths.items() if key in ("expression", "probes", "radiomics")}
        sheets = tuple(filter(None, (paths.get(key, self.sheets.get(key)) for key in self.sheets or ["samples"])))
        return self.model_copy(update={**others, "samples": sheets})

    def of_assay(self, name: str) -> Self:
        """With one of its `assays` in the place of `expression`."""
        keys = dict(self.assays[name])
        return self.model_copy(update={"expression": keys.pop("path"), **keys})

    def cache_key(self, *unread: str) -> str:
        """The keys on which its `expression` and fields depend."""
        return self.model_dump_json(exclude={"assays", "columns", "scores", "trained_on", *unread})
