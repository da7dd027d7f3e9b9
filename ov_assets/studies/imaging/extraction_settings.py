"""The keys of an imaging study that say how a scan becomes features."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from ov_assets.methods.imaging.radiomics import MAX_LEVELS
from ov_assets.project.settings import Settings
from ov_assets.project.study_settings import StudySettings

Filter = Literal["wavelet", "log", "square", "squareroot", "logarithm", "exponential", "gradient"]

_USUAL_BINS = 32


def _as_filters(given: Any) -> Any:
    names = [] if given is False else given if isinstance(given, list | tuple) else [given]
    return list(dict.fromkeys(str(name).casefold() for name in names))


def _as_spacing(given: Any) -> Any:
    if isinstance(given, list | tuple) and all(each == given[0] for each in given):
        return given[0] if given else None
    return None if given is False else given


def _as_habitats(given: Any) -> Any:
    if given is True:
        return 2
    if given not in (0, [], "as_published", *range(2, 21)):
        raise ValueError('write a number from 2 to 20, false, or "as_published"')
    return given or 0


class Extraction(Settings):
    """All that a patient's features depend on, besides the scan and its mask. A model keeps its own."""

    bias_correction: bool | Literal["itk"] = Field(
        True, description="Whether N4 removes the coil's shading. With `\"itk\"` it is ITK's, which is far slower."
    )
    spacing: Annotated[float | None, BeforeValidator(_as_spacing)] = Field(
        1.0, ge=0.1, le=20, description="The edge of the resampled voxels in mm; `false` keeps the scan's grid."
    )
    normalize: bool | Literal["body", "image"] = Field(
        True,
        description="Whether intensities become percent above the signal of muscle. "
        '`"body"` gives hundredths of a standard deviation from the mean of the body round the tumour, and `"image"` '
        "from that of all voxels, as in pyradiomics.",
    )
    bin_count: int | None = Field(
        None, ge=2, le=MAX_LEVELS, description=f"Grey levels in a region: {_USUAL_BINS}, unless `bin_width` is given."
    )
    bin_width: float | None = Field(None, gt=0, description="The width of a grey level, in place of `bin_count`.")
    shift: float = Field(
        0, ge=-1e9, le=1e9, description="Added to intensities for energy and root mean square: `voxelArrayShift`."
    )
    filters: Annotated[tuple[Filter, ...], BeforeValidator(_as_filters)] = Field(
        get_args(Filter),
        description="Images to take features from, besides the original; `[]` for none.",
    )
    lesions: Literal["largest", "all"] = Field("largest", description="Which separate parts of a mask count.")
    habitats: Annotated[int | Literal["as_published"], BeforeValidator(_as_habitats)] = Field(
        2, description='Habitats that k-means finds in a tumour: 2 to 20, `false`, or `"as_published"` to search.'
    )
    habitat_boundary: float | None = Field(
        None, description="A normalised intensity that parts two habitats, in place of k-means."
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.bin_count and self.bin_width:
            raise ValueError("give `bin_count` or `bin_width`, not both")
        if self.habitat_boundary is not None and self.habitats != 2:
            raise ValueError("`habitat_boundary` makes two habitats, so leave `habitats` out")
        return self

    @property
    def levels(self) -> int:
        """The number of grey levels, unless they have a fixed width."""
        return self.bin_count or _USUAL_BINS


class ExtractionSettings(Extraction, StudySettings):
    min_icc: float = Field(
        0.75, ge=0, le=1, description="With a second reader's masks, the least ICC of a feature; `false` keeps all."
    )

    @property
    def extraction(self) -> Extraction:
        return Extraction(**{key: getattr(self, key) for key in Extraction.model_fields})

    @property
    def reads_scans(self) -> bool:
        return True
