"""The keys of a study with ``kind = "outcome"``."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES, field_or_column
from ov_assets.errors import listed, suggestion
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.study_settings import Names
from ov_assets.sources.tables.cells import name_key
from ov_assets.studies.core import Binary, Continuous, Multiclass
from ov_assets.studies.core.gains import CLINICAL, COMBINED
from ov_assets.studies.core.outcomes.binary import Cut
from ov_assets.studies.core.outcomes.classes import class_key
from ov_assets.studies.core.settings import OutcomeSettings

FINAL, ALL_FEATURES = "final", "all_features"
OWN = "defs:"
"""Before the name of an estimator in the project's ``defs.py``."""
LEARNER_TITLES = {
    "ridge": "ridge regression",
    "shrunken_centroids": "shrunken centroids",
    "elastic_net": "an elastic net",
    "random_forest": "a random forest",
    "boosting": "gradient boosting",
}
_LEARNERS = {name_key(name): name for name in LEARNER_TITLES} | {
    "centroids": "shrunken_centroids",
    "forest": "random_forest",
    "gradientboosting": "boosting",
}


def _as_classes(given: Any) -> Any:
    def written(value: Any) -> Any:
        return str(value).lower() if isinstance(value, bool | int | float) else value

    if not isinstance(given, list | tuple):
        return given
    return [list(map(written, each if isinstance(each, list | tuple) else [each])) for each in given]


Classes = Annotated[tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...], BeforeValidator(_as_classes)]


class PredictionSettings(OutcomeSettings):
    outcome: str = Field(description="A field, a column of the sheets, or a score.")
    classes: Classes | None = Field(
        None,
        min_length=2,
        description="Its values; of two, the last is the positive one. A list merges its values under the first. "
        "Without `classes` or `cut`, the outcome is a number.",
    )
    cut: float | None = Field(None, allow_inf_nan=False, description="A number is `high` from here on, and else `low`.")
    assays: Names | None = Field(None, description="Each gets a model. By default `expression`, if a cohort has it.")
    covariates: Names = Field((), description="Fields or columns for the `clinical` model, serum markers among them.")
    subgroups: Names = Field((), description="Further fields or columns by which performance is given.")
    learners: Names = Field(
        (),
        description="To compete with `ridge`: `shrunken_centroids`, `elastic_net`, `random_forest`, `boosting`. "
        "`defs:NAME` is an estimator of your own, which is validated beside them.",
    )
    max_features: int | None = Field(None, ge=1, description="The size of a panel, over all assays.")
    allow_predictors: Names = Field((), description="Predictors to use though they seem to give the outcome away.")
    exclude_predictors: Names = Field((), description="Features to leave out, as `FEATURE` or `ASSAY:FEATURE`.")
    reference: str | None = Field(
        None, description="The cohort that new samples are scaled against, where `--cohort` is not given."
    )

    @field_validator("outcome")
    @classmethod
    def _as_field(cls, name: str) -> str:
        return field_or_column(name)

    @field_validator("covariates", "subgroups")
    @classmethod
    def _as_fields(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return _distinct(map(field_or_column, names))

    @field_validator("assays")
    @classmethod
    def _as_assays(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if taken := [name for name in names or () if name.casefold() in (CLINICAL, COMBINED, FINAL, ALL_FEATURES)]:
            raise ValueError(f'"{taken[0]}" is the name of a model in the results. Give the assay another')
        return names and _distinct(EXPRESSION if it.strip().casefold() == EXPRESSION else it.strip() for it in names)

    @field_validator("learners")
    @classmethod
    def _as_learners(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        own = [OWN + name.strip()[len(OWN) :].strip() for name in names if name.strip().casefold().startswith(OWN)]
        names = tuple(name for name in names if not name.strip().casefold().startswith(OWN))
        if unknown := [name for name in names if name_key(name) not in _LEARNERS]:
            raise ValueError(f'there is no learner "{unknown[0]}". {suggestion(unknown[0], LEARNER_TITLES)}')
        return (*_distinct(_LEARNERS[name_key(name)] for name in names), *dict.fromkeys(own))

    @model_validator(mode="after")
    def _is_one_question(self) -> Self:
        if self.classes and self.cut is not None:
            raise ValueError("`cut` makes the classes low and high. Remove it, or `classes`")
        values = [key for each in self.classes or () for key in set(map(class_key, each))]
        if twice := sorted({value for value in values if values.count(value) > 1}):
            raise ValueError(f"{listed(twice)} stands in two of the `classes`")
        if self.assays == () and not self.covariates:
            raise ValueError("there is nothing to predict from. Name `assays`, `covariates` or both")
        return self

    @property
    def target(self) -> Multiclass | Continuous:
        if self.cut is not None:
            return Cut(self.outcome, (("low",), ("high",)), cut=self.cut)
        if not self.classes:
            return Continuous(self.outcome)
        return (Binary if len(self.classes) == 2 else Multiclass)(self.outcome, self.classes, named_by_first=True)

    @property
    def competitors(self) -> list[str]:
        """From the simplest."""
        return [name for name in LEARNER_TITLES if name in ("ridge", *self.learners)]

    @property
    def own_names(self) -> tuple[str, ...]:
        return tuple(name.removeprefix(OWN) for name in self.learners if name.startswith(OWN))

    @property
    def assay_names(self) -> tuple[str, ...]:
        return (EXPRESSION,) if self.assays is None else self.assays

    @property
    def needed_assays(self) -> tuple[str, ...]:
        return () if self.assays is None and self.covariates else self.assay_names

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        named = (self.outcome, *self.covariates, *self.subgroups)
        return tuple(dict.fromkeys(name for name in named if name not in SAMPLE_DTYPES))

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name not in SAMPLE_DTYPES)

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        return super().roles | ({"reference": (self.reference,)} if self.reference else {})


def is_part(model: str) -> bool:
    """Whether a model in the results is that of the covariates or of one assay."""
    return model not in (FINAL, COMBINED, ALL_FEATURES) and not model.startswith(OWN)


def _distinct(names: Any) -> tuple[str, ...]:
    return tuple({name.casefold(): name for name in names}.values())
