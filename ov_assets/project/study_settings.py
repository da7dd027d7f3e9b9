"""The keys that every ``[studies.NAME]`` table has. Each kind of study adds its own."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from ov_assets.errors import listed
from ov_assets.project.settings import Settings


def _as_names(given: Any) -> Any:
    names = given if isinstance(given, list | tuple) else [given] * (given is not None)
    return [str(name) if type(name) is int else name for name in names]


RowChoice = dict[str, Annotated[str, Field(coerce_numbers_to_str=True)] | list[str]]
"""Some rows of a file: by header, the value or values that they have there."""
Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
"""A list of names; a single one may stand without brackets."""


class Signature(NamedTuple):
    """``weights`` and ``rows`` are as `read_weights` takes them. ``trained_on`` is None if it is not known."""

    name: str
    path: str
    weights: Any = None
    rows: RowChoice | None = None
    trained_on: tuple[str, ...] | None = None


class StudySettings(Settings):
    kind: str = Field(description="The kind of study.")
    train: Names = Field(min_length=1, description="Cohorts to learn from.")
    validation: Names = Field((), alias="validate", description="Cohorts that validate the model, and choose nothing.")
    where: str | None = Field(None, description="A SQL condition on fields and columns; other samples are left out.")
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random choice.")
    freeze: int | None = Field(None, ge=1, description="A registered version to keep; new data then only validates it.")
    # No result depends on it, so it is in no cache key, and in no record of the study.
    watch: str | None = Field(
        None, min_length=1, exclude=True, description="A folder of new samples, each of which the champion scores once."
    )

    @model_validator(mode="after")
    def _cohorts_are_distinct(self) -> Self:
        names = self.train + self.validation
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{listed(repeated)} stands twice in `train` and `validate`; a cohort has one role")
        return self

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """Its cohorts, by the parameter that gives them to a step."""
        return {"train": self.train, "validation": self.validation}

    @property
    def cohorts(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.roles.values() for name in names))

    @property
    def files(self) -> dict[str, str]:
        """The paths or URLs that it declares itself, by key."""
        return {}

    @property
    def own_names(self) -> tuple[str, ...]:
        """The names in the project's ``defs.py`` whose values its steps get as ``own_objects``."""
        return ()

    @property
    def assay_names(self) -> tuple[str, ...]:
        """The assays that its steps get as ``ROLE_assays``."""
        return ("expression",)

    @property
    def needed_assays(self) -> tuple[str, ...]:
        """Those of them that some cohort that it learns from must have."""
        return self.assay_names

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        """The columns of its cohorts' sheets that it names, beyond the standard fields."""
        return ()

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        """Those of them that a model which it validates takes as inputs."""
        return ()

    def declared_signatures(self, study: str) -> list[Signature]:
        """The signatures among its `files`. ``study`` is its own name."""
        return []

    def with_training(self, trained_on: Callable[[str], tuple[str, ...] | None]) -> Self:
        """With what is said elsewhere of the cohorts that trained its signatures, which are asked for by path."""
        return self

    @property
    def reads_scans(self) -> bool:
        """Whether its steps take their cohorts' images or ready features."""
        return False
