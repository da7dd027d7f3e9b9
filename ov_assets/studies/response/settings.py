"""The keys of a study with ``kind = "response"``."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ov_assets.project.study_settings import Names, RowChoice
from ov_assets.sources.remote.addresses import CCLE_DRUGS
from ov_assets.studies.core import Folds
from ov_assets.studies.core.settings import REPEATS
from ov_assets.studies.shared.survival.settings import TumourSettings

GROUPS = ("low", "medium", "high")
"""Of response. A group's position is its class."""


class ResponseSettings(TumourSettings):
    drug_response: str = Field(min_length=1, description='The path or URL of a drug screen, or "ccle" for CCLE\'s.')
    drug: str = Field(min_length=1, coerce_numbers_to_str=True, description="Its name in the screen, or GDSC's id.")
    measure: str | None = Field(None, min_length=1, description="The screen's column of response.")
    sensitive: Literal["higher", "lower"] | None = Field(None, description="Which values of it are more sensitive.")
    screen_rows: RowChoice = Field(default_factory=dict, description="The screen's rows to read, by column and value.")
    missing_response: Literal["resistant", "untested"] | None = Field(
        None, description="What it means that a line has no IC50 or other value."
    )
    cutoffs: tuple[float, float] | None = Field(None, description="The ends of the medium group; by default, thirds.")
    tissues: Annotated[Literal["all"] | None, BeforeValidator(lambda it: it and str(it).strip().casefold())] = Field(
        None, description="Learn a continuous response from the lines of all tissues, and evaluate on the ovarian ones."
    )

    quantile_normalize: bool = Field(
        True, description="Whether lines are given one distribution, if they have 200 features or more."
    )
    p_value: float = Field(
        0.01,
        gt=0,
        le=1,
        description="Of the Kruskal-Wallis filter. At least five times the panel's size are taken, by p-value.",
    )
    panel: Names | None = Field(None, min_length=1, max_length=100, description="Genes to test, in place of a search.")
    panel_size: int = Field(10, ge=1, le=100, description="Genes that the search picks.")
    population: int = Field(100, ge=4, le=10_000, description="Panels in each generation.")
    generations: int = Field(10, ge=1, le=1000, description="Generations after the random first one.")
    mutation: float = Field(0.1, ge=0, le=1, description="The chance that a child's gene is replaced at random.")
    svm_kernel: Literal["radial", "linear"] = Field("radial", description="Radial has gamma = 1 / the panel's size.")
    svm_cost: float = Field(1.0, gt=0, le=1e3, description="C of the SVM.")

    folds: int = Field(5, ge=2, le=100, description="Outer folds of the nested estimate and of each permutation.")
    repeats: int = Field(20, ge=1, le=200, description=REPEATS)
    permutations: int = Field(99, ge=19, le=9999, description="The most label shuffles. Under 59, nothing is found.")
    resamples: int = Field(20, ge=2, le=1000, description="Searches behind each gene's stability.")
    random_panels: int = Field(100_000, ge=10, le=1_000_000, description="For the paper's test.")

    min_survival_days: float = Field(30, ge=0, description="Patients must have lived beyond this.")
    planned_hazard_ratio: float = Field(0.52, gt=0, description="That a validation cohort should detect.")
    planned_share: float = Field(0.776, gt=0, lt=1, description="Of its patients, those in one of the two groups.")
    planned_event_rate: float = Field(1.0, gt=0, le=1, description="Of its patients, those who have an event.")
    alpha: float = Field(0.05, gt=0, lt=0.5, description="Two-sided, for the size of that cohort.")
    power: float = Field(0.7, ge=0.5, lt=1, description="For the size of that cohort.")

    min_confidence: float = Field(0.4, ge=0, le=1, description="The least score of an interaction.")
    linking_genes: int = Field(10, ge=0, le=200, description="The most genes that the network adds to the panel.")

    @model_validator(mode="after")
    def _values_are_usable(self) -> Self:
        if self.cutoffs and self.cutoffs[0] >= self.cutoffs[1]:
            raise ValueError("`cutoffs` must be two different numbers, the smaller first")
        if self.planned_hazard_ratio == 1:
            raise ValueError("`planned_hazard_ratio` cannot be 1: no cohort is large enough to detect that")
        return self

    @property
    def files(self) -> dict[str, str]:
        return {"drug_response": CCLE_DRUGS if self.drug_response.casefold() == "ccle" else self.drug_response}

    @property
    def size(self) -> int:
        return len({gene.casefold() for gene in self.panel}) if self.panel else self.panel_size

    @property
    def svm(self) -> tuple[float, float]:
        """Its cost and gamma."""
        return self.svm_cost, 1 / self.size if self.svm_kernel == "radial" else 0.0

    @property
    def line_folds(self) -> Folds:
        return Folds(self.folds, self.seed, repeats=self.repeats)
