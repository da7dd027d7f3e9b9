"""The keys of a comparison."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES, field_or_column
from ov_assets.errors import listed
from ov_assets.project.study_settings import Names
from ov_assets.studies.core.settings import DescriptiveSettings
from ov_assets.studies.shared.immune.settings import ImmuneSettings
from ov_assets.studies.shared.pathways.settings import PathwaySettings

MOST_GROUPS = 12
_TRUTHS = {"yes": "true", "no": "false"}


def value_key(value: object) -> str:
    """What two spellings of one value have in common.

    >>> [value_key(it) for it in (" Post ", "3.0", 3, "Yes", True)]
    ['post', '3', '3', 'true', 'true']
    """
    text = " ".join(str(value).casefold().split())
    return _TRUTHS.get(text, text.removesuffix(".0") if text.replace(".", "").isdigit() else text)


def _as_groups(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return given
    entries = (entry if isinstance(entry, list | tuple) else [entry] for entry in given)
    return [[str(it) if isinstance(it, int | float) else it for it in entry] for entry in entries]


Groups = Annotated[tuple[tuple[str, ...], ...] | None, BeforeValidator(_as_groups)]


class CompareSettings(PathwaySettings, ImmuneSettings, DescriptiveSettings):
    train: Names = Field(alias="cohorts", min_length=1, description="Each is tested by itself, and several are pooled.")
    validation: ClassVar[tuple[str, ...]] = ()  # type: ignore[misc]
    by: str = Field(min_length=1, description="A field, column or score. Numbers without `groups` are a trend.")
    groups: Groups = Field(
        None, description="Values of `by`, the reference first; by default all. An inner list is merged into one group."
    )
    paired_by: str | None = Field(None, description="Groups are compared within each value, such as a patient.")
    covariates: Names = Field((), description="Fields, columns or scores to adjust for. `batch` is always among them.")
    interaction: str | None = Field(None, description="A second column: does the difference depend on it?")
    interaction_groups: Groups = Field(None, description="As `groups`, for `interaction`.")
    assays: Names = Field(("expression",), min_length=1, description="Each is tested by itself.")
    fdr: float = Field(0.05, gt=0, le=1, description="A feature differs below this FDR…")
    min_log2_fc: float = Field(0, ge=0, description="…if its estimate is at least this far from zero.")
    genes: Names = Field((), max_length=20, description="Genes that get a forest plot of their estimates.")

    @field_validator("by", "paired_by", "interaction", "covariates")
    @classmethod
    def _fields_have_one_spelling(cls, given: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        return tuple(map(field_or_column, given)) if isinstance(given, tuple) else given and field_or_column(given)

    @field_validator("groups", "interaction_groups")
    @classmethod
    def _groups_are_distinct(cls, groups: Groups) -> Groups:
        if groups is not None and not (2 <= len(groups) <= MOST_GROUPS and all(groups)):
            raise ValueError(f"name from 2 to {MOST_GROUPS} groups, each with at least one value")
        values = [value for group in groups or () for value in group]
        keys = list(map(value_key, values))
        if repeated := [value for at, value in enumerate(values) if keys[at] in keys[:at]]:
            raise ValueError(f"{listed(repeated)} stands twice")
        return groups

    @model_validator(mode="after")
    def _columns_have_one_role(self) -> Self:
        names = [name.casefold() for name in self.columns]
        if repeated := [name for at, name in enumerate(self.columns) if names[at] in names[:at]]:
            raise ValueError(f"{listed(repeated)} stands twice among `by`, `paired_by`, `interaction` and `covariates`")
        if self.interaction_groups and not self.interaction:
            raise ValueError("`interaction_groups` needs the column that they are values of, as `interaction`")
        return self

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.by, self.interaction, self.paired_by, *self.covariates) if name]

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns if name not in SAMPLE_DTYPES)

    @property
    def assay_names(self) -> tuple[str, ...]:
        return tuple({name.casefold(): name for name in self.assays}.values())
