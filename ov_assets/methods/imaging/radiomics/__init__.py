"""Radiomic features of regions of a 3-D image, defined and named as in pyradiomics.

Settings need the names of the filters, so the numerical libraries are imported only with `extract`.
"""

from typing import TYPE_CHECKING, Any

from ov_assets.methods.imaging.radiomics.limits import FILTERS, MAX_LEVELS, margin_mm, margin_voxels

if TYPE_CHECKING:
    from ov_assets.methods.imaging.radiomics.extraction import extract

__all__ = ["FILTERS", "MAX_LEVELS", "extract", "margin_mm", "margin_voxels"]


def __getattr__(name: str) -> Any:
    if name != "extract":
        raise AttributeError(name)
    from ov_assets.methods.imaging.radiomics.extraction import extract

    return extract
