"""The keys that say how to read a cohort's `expression`, or another of its assays, where the file cannot."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from ov_assets.project.settings import Settings
from ov_assets.project.study_settings import Names

WrittenScale = Literal["linear", "counts", "log2", "relative"]
"""The scale of the values as they stand in a file."""

AssayType = Literal[
    "rna", "mirna", "protein", "nanostring", "qpcr", "methylation", "copy_number", "mutations", "features"
]

TRANSCRIPTS = ("rna", "mirna", "nanostring", "qpcr")
OF_GENES = ("rna", "nanostring", "qpcr")
"""The types that measure the expression of genes."""
NOT_GENES = ("mirna", "protein", "methylation", "features")
"""The types whose features keep the names that they have in the file."""
ABUNDANCES = (*TRANSCRIPTS, "protein")
NOT_ABUNDANCES = tuple(it for it in get_args(AssayType) if it not in ABUNDANCES)
"""The types whose values have no `scale` to decide."""


class MatrixSettings(Settings):
    assay: AssayType | None = Field(None, description="What was measured, where the file cannot say.")
    scale: WrittenScale | None = Field(None, description="In place of the decision from the values.")
    worksheet: str | None = Field(None, description="The one that holds the matrix, where several could.")
    object: str | None = Field(None, description="In an R file, the matrix or assay to read, such as `x$tpm`.")
    samples_in: Literal["rows", "columns"] | None = Field(None, description="Where a plain table has its samples.")
    ignore_columns: Names | None = Field(
        None,
        description="Columns of a plain table that hold no measurements. `[]` says that doubtful ones are samples.",
    )
    reference_genes: Names | None = Field(
        None,
        min_length=1,
        description="Of qPCR or NanoString; by default those that the file marks, or usual ones.",
    )
    calibrator: str | None = Field(None, description="The sample that the others are relative to.")
    max_ct: float = Field(40, gt=0, le=100, description="A well is undetermined from this cycle on.")
    delta_ct: bool = Field(False, description="The matrix holds ΔCt or ΔΔCt, whose sign is then changed.")

    @model_validator(mode="after")
    def _has_one_scale(self) -> Self:
        if self.delta_ct and (self.scale or self.reference_genes or self.calibrator):
            raise ValueError(
                "`delta_ct` is for normalised values, and takes no `scale`, `reference_genes` or `calibrator`"
            )
        if self.assay in NOT_ABUNDANCES and (self.scale or self.delta_ct or self.reference_genes):
            raise ValueError(f"{self.assay} is no abundance, and takes no `scale`, `delta_ct` or `reference_genes`")
        return self


class AssaySettings(MatrixSettings):
    """One of a cohort's `assays`. A bare string is its path. Its name gives its `assay`, if it is a type."""

    path: str = Field(description="A matrix, a folder with a file for each sample, or for mutations a MAF.")
    probes: str | None = Field(None, description="The gene of each feature. With it, the features become genes.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given


UNDECLARED = MatrixSettings()
