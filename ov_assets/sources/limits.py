"""How large an input may be. Each limit lies above the largest bulk cohorts. See docs/reference/formats.md."""

from ov_assets.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 2**30
MAX_MEMBER_BYTES = 2**28
MAX_MEMBERS = 100_000
MAX_LINE_BYTES = 8 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 250_000_000
MAX_WORKBOOK_CELLS = 30_000_000
MAX_SAMPLES = 12_000
MAX_VOXELS = 2**27
MAX_RESAMPLED_VOXELS = 2**26
MAX_SLICES = 5_000


def check_limit(path: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{path} has more than {limit:,} {unit}, which is the limit. Check that it is the right file.")


def check_table(path: str, height: int, width: int) -> None:
    check_limit(path, height, MAX_ROWS, "rows")
    check_limit(path, width, MAX_COLUMNS, "columns")
    check_limit(path, height * width, MAX_CELLS, "cells")


def check_matrix(path: str, samples: int, features: int) -> None:
    check_limit(path, samples, MAX_SAMPLES, "samples")
    check_table(path, features, samples)
