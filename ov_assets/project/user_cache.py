"""What is the same for all of a user's projects, and slow to make. It holds nothing of any project's data."""

import gzip
import zlib
from contextlib import suppress

from platformdirs import user_cache_path


def recall(name: str) -> bytes | None:
    """None if it is not there, or not whole."""
    try:
        return gzip.decompress((user_cache_path("ov-assets") / f"{name}.gz").read_bytes()) or None
    except (OSError, EOFError, zlib.error):
        return None


def remember(name: str, content: bytes) -> None:
    """It only saves time, so a full or read-only disk is no error."""
    if recall(name) != content:
        with suppress(OSError):
            (user_cache_path("ov-assets", ensure_exists=True) / f"{name}.gz").write_bytes(gzip.compress(content, 1))
