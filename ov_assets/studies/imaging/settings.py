"""The keys of a study with ``kind = "imaging"``."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from ov_assets.project.study_settings import Names
from ov_assets.sources.tables.cells import name_key
from ov_assets.studies.core.settings import TwoClassSettings
from ov_assets.studies.imaging.extraction_settings import ExtractionSettings

Name = Literal[
    "logistic_regression", "naive_bayes", "svm", "random_forest", "extra_trees", "xgboost", "lightgbm", "mlp", "ridge"
]
_NO_MARKERS = {
    "diagnosis": "it is what the study predicts",
    "batch": "it is the scanner, which is harmonised and earns no credit",
    "radiomicsscore": "the study makes a score of that name; rename the column",
}


class ImagingSettings(ExtractionSettings, TwoClassSettings):
    markers: Names = Field((), max_length=100, description="Columns of the sheet to combine with the images: HE4, age.")
    max_correlation: float = Field(0.9, gt=0, le=1, description="Of two features that correlate more, one is dropped.")
    classifiers: Annotated[tuple[Name, ...], BeforeValidator(lambda it: [it] if isinstance(it, str) else it)] = Field(
        get_args(Name),
        min_length=1,
        description="Those to choose from, inside the folds. All but ridge follow the LASSO.",
    )
    tuning_folds: int = Field(5, ge=2, le=20, description="Folds that choose the penalty, the classifier and its grid.")
    trees: int = Field(100, ge=1, le=5000, description="Trees in the random forest and in extra trees.")
    threshold: float | None = Field(
        None, gt=0, lt=1, description="The risk above which a patient is called positive; else the share of positives."
    )
    test_share: float = Field(0.3, ge=0.1, le=0.5, description="Of the paper's one split, to the nearest tenth.")

    @model_validator(mode="after")
    def _markers_are_usable(self) -> Self:
        folded = [name.casefold() for name in self.markers]
        for name in self.markers:
            if reason := _NO_MARKERS.get(name_key(name)):
                raise ValueError(f'"{name}" cannot be one of the `markers`: {reason}')
            if folded.count(name.casefold()) > 1:
                raise ValueError(f'"{name}" stands twice in `markers`')
        return self

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return self.markers

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        return self.markers
