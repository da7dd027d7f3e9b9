"""The keys of a study with an outcome, with two classes of diagnosis, or without a model."""

from abc import abstractmethod
from typing import Self

from pydantic import Field, model_validator

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.errors import listed
from ov_assets.project.study_settings import Names, StudySettings
from ov_assets.studies.core.folds import Folds
from ov_assets.studies.core.outcomes.base import Outcome
from ov_assets.studies.core.outcomes.binary import Binary

REPEATS = "The most times that nested validation is repeated on another split. A clear result needs one."


class DescriptiveSettings(StudySettings):
    @model_validator(mode="after")
    def _is_not_frozen(self) -> Self:
        if self.freeze:
            raise ValueError(f'`freeze` pins a model, and a study of kind "{self.kind}" has none. Remove that key')
        if self.watch:
            raise ValueError(f'`watch` needs a model, and a study of kind "{self.kind}" has none. Remove that key')
        return self


class OutcomeSettings(StudySettings):
    folds: int = Field(5, ge=2, le=100, description="Folds of cross-validation; fewer if a class has fewer patients.")
    repeats: int = Field(20, ge=1, le=200, description=REPEATS)

    @property
    @abstractmethod
    def target(self) -> Outcome:
        """What the study predicts."""

    @property
    def patient_folds(self) -> Folds:
        return Folds(self.folds, self.seed, repeats=self.repeats)

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.target.sources if name not in SAMPLE_DTYPES)


class TwoClassSettings(OutcomeSettings):
    positive: Names = Field(
        ("tumor",), min_length=1, description="Values of `diagnosis` that are the cases, in any letter case."
    )
    negative: Names = Field(
        ("healthy",),
        min_length=1,
        description="Those of the controls. Other samples are left out, and listed in `findings`.",
    )

    @model_validator(mode="after")
    def _classes_are_distinct(self) -> Self:
        if both := {name.casefold() for name in self.positive} & {name.casefold() for name in self.negative}:
            raise ValueError(f"{listed(sorted(both))} stands in both `positive` and `negative`")
        return self

    @property
    def class_names(self) -> tuple[str, str]:
        """What the positive and the negative class are called in results."""
        return " or ".join(self.positive), " or ".join(self.negative)

    @property
    def contrast_keys(self) -> dict[str, str]:
        """The columns that say what its rows of ``differential_expression`` compare."""
        cohort = self.train[0] if len(self.train) == 1 else "pooled"
        return {"cohort": cohort, "assay": "expression", "contrast": " vs ".join(self.class_names)}

    @property
    def target(self) -> Binary:
        return Binary("diagnosis", (self.negative, self.positive))
