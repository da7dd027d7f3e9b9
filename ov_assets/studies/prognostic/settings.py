"""The keys of a study with ``kind = "prognostic"``."""

from collections.abc import Callable
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.settings import Settings
from ov_assets.project.signatures import all_named
from ov_assets.project.study_settings import Names, RowChoice, Signature
from ov_assets.studies.core import Folds, Survival
from ov_assets.studies.core.settings import REPEATS
from ov_assets.studies.shared.signatures import MIN_GENE_SHARE
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.studies.shared.survival.terms import CLINICAL

YEAR = 365.25
MOST_COHORT_FOLDS = 10
_MODEL_NAMES = ("clinical", "combined", "final", "assays", "covariates", "with_covariates")
FAMILY_TITLES = {"meta_score": "Meta-analysis score", "ridge": "Ridge model", "elastic_net": "Elastic net"}


class SignatureSettings(Settings):
    """A published signature. A bare string is its path."""

    path: str = Field(description="Its genes, with or without weights.")
    direction: Literal["risk", "protective"] | None = Field(None, description="What a higher score means.")
    trained_on: Names | None = Field(None, description="The cohorts that it was learned from; [] for none of these.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given


class PrognosticSettings(TumourSettings):
    train: Names = Field((), description="Cohorts to learn a risk model from. Without any, only signatures are tested.")
    endpoint: Literal["os", "rfs", "pfs"] = Field(
        "os", description="Overall, recurrence-free or progression-free survival."
    )
    covariates: Names = Field(("age", "stage", "debulking"), description="Standard fields or other columns.")
    assays: Names = Field(
        (EXPRESSION,), min_length=1, description="With any but `expression`, each gets a model, and these are stacked."
    )
    signatures: dict[str, SignatureSettings] = Field(
        default_factory=dict, max_length=200, description="Published signatures to test, by name."
    )
    signature_weights: dict[str, Literal[False] | Names] = Field(
        default_factory=dict, description="By signature, its column of weights, or false for a plain list."
    )
    signature_rows: dict[str, RowChoice] = Field(
        default_factory=dict, description="By signature, its rows in a file of several, by column and value."
    )
    years: float = Field(3, gt=0, le=30, description="The time of the time-dependent AUC and of calibration.")
    max_genes: int = Field(200, ge=5, le=2000, description="The screen's best genes, which the models choose from.")
    folds: int = Field(5, ge=3, le=20, description="Folds of patients, with fewer than three training cohorts.")
    repeats: int = Field(20, ge=1, le=200, description=REPEATS)
    random_signatures: int = Field(1000, ge=19, le=10_000, description="To compare each signature or score with.")
    min_gene_share: float = Field(
        MIN_GENE_SHARE, gt=0, le=1, description="The share of a score's genes that a cohort needs."
    )

    @field_validator("assays")
    @classmethod
    def _as_assays(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        spelled = {name.strip().casefold(): name.strip() for name in names}
        if taken := [name for key, name in spelled.items() if key in _MODEL_NAMES]:
            raise ValueError(f'"{taken[0]}" is the name of a model in the results. Give the assay another')
        return tuple(EXPRESSION if key == EXPRESSION else name for key, name in spelled.items())

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if self.stacks and not (self.train or self.freeze):
            raise ValueError("`assays` are to learn from. Give `train`, or remove that key")
        if self.signatures and EXPRESSION not in self.assays:
            raise ValueError('`signatures` are tested on expression. Add "expression" to `assays`')
        if not self.train and not self.validation:
            raise ValueError("give `train`, or `validate` with `signatures`")
        if others := sorted({*self.signature_weights, *self.signature_rows} - set(self.signatures)):
            raise ValueError(f'`signatures` has none named "{others[0]}"')
        return self

    @property
    def files(self) -> dict[str, str]:
        return {f"signature_{number}": each.path for number, each in enumerate(self.signatures.values(), 1)}

    @property
    def assay_names(self) -> tuple[str, ...]:
        return self.assays

    @property
    def stacks(self) -> bool:
        """Whether it learns the model of several assays, and not the score of genes."""
        return self.assays != (EXPRESSION,)

    @property
    def patient_folds(self) -> Folds:
        return Folds(self.folds, self.seed, repeats=self.repeats)

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name.casefold() not in CLINICAL)

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        return self.sheet_columns

    def declared_signatures(self, study: str) -> list[Signature]:
        return [
            Signature(name, it.path, self.signature_weights.get(name), self.signature_rows.get(name), it.trained_on)
            for name, it in self.signatures.items()
        ]

    def with_training(self, trained_on: Callable[[str], tuple[str, ...] | None]) -> Self:
        signatures = {
            name: it.model_copy(update={"trained_on": all_named([it.trained_on, trained_on(it.path)])})
            for name, it in self.signatures.items()
        }
        return self if signatures == self.signatures else self.model_copy(update={"signatures": signatures})

    @property
    def horizon(self) -> float:
        return YEAR * self.years

    @property
    def target(self) -> Survival:
        return Survival.of(self.endpoint)
