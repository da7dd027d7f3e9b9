"""What all readers of scans share: silence, and limits."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid
from ov_assets.sources.limits import MAX_VOXELS

DAMAGED = "is damaged or cut off, or is no DICOM, NIfTI or NRRD. Export or copy it again."
SHEARED = "has axes that are not at right angles, as by a tilted gantry. Resample it onto a regular grid."


@contextmanager
def discreetly(subject: str) -> Iterator[None]:
    """Libraries quote headers in their warnings and errors, and those in C write them straight to the terminal.

    None of that leaves the block, whose faults become an `InputError` that opens with ``subject``.
    """
    logger, terminal = logging.getLogger("pydicom"), os.dup(2)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings(action="ignore"):
            os.dup2(nowhere.fileno(), 2)
            yield
    except InputError as error:
        raise InputError(f"{subject} {error}") from None
    except PermissionError:
        raise InputError(f"{subject} may not be read. Check its permissions.") from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"{subject} {SHEARED if 'orthonormal' in str(error) else DAMAGED}") from None
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
        logger.disabled = was_disabled


def checked(grid: Grid) -> Grid:
    """With the spacing as precise as NIfTI keeps it, so that a copy in that format gives the same features."""
    if prod(grid.shape) > MAX_VOXELS:
        raise InputError(f"has more than {MAX_VOXELS:,} voxels, which is the limit. Crop it.")
    if not np.isfinite(grid.origin).all() or not all(0.01 <= step <= 50 for step in grid.spacing):
        raise InputError("has voxels smaller than 0.01 mm or larger than 50 mm. Check the units of its header.")
    cosines = grid.steps / grid.spacing[:, None]
    if not np.allclose(cosines @ cosines.T, np.eye(3), atol=1e-3):
        raise InputError(SHEARED)
    return replace(grid, steps=grid.steps * (grid.spacing.astype(np.float32) / grid.spacing)[:, None])
