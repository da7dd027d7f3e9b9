"""Digests of content: of users' files, and of the code that turns them into results."""

import hashlib
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import dbt_like_sql
import ov_assets

NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "duckdb")
UNREADABLE = "unreadable"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, so that touching it changes nothing."""
    try:
        status = path.stat()
        return _hashed(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return UNREADABLE


@lru_cache(maxsize=4096)
def _hashed(path: Path, *_status: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_version() -> str:
    """Covers the package's source and its numerical libraries, so that a fixed bug makes old results stale."""
    sources = [
        path.read_bytes()
        for package in (ov_assets, dbt_like_sql)
        for path in sorted(Path(package.__path__[0]).rglob("[!.]*.*"))
        if "__pycache__" not in path.parts
    ]
    return digest(hashlib.sha256(b"".join(sources)).hexdigest(), *map(version, NUMERICAL_LIBRARIES))[:12]
