"""Digests of content: of users' files, and of the code that turns them into results."""

import hashlib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import dbt_like_sql
import ov_assets

NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "duckdb", "lifelines")
UNREADABLE = "unreadable"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, or of a folder's files and their names, so that touching changes nothing."""
    try:
        if not path.is_dir():
            return _content_digest(path)
        files = [(file.relative_to(path).as_posix(), _content_digest(file)) for file in files_below(path)]
        return hashlib.sha256(repr(files).encode()).hexdigest()
    except OSError:
        return UNREADABLE


def content_size(path: Path) -> int:
    return sum(file.stat().st_size for file in (files_below(path) if path.is_dir() else [path]))


def files_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """In order, without hidden ones. Pipelines publish results as links, so those are followed, but not in rings."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(each for each in folder.iterdir() if not each.name.startswith(".")):
        if path.is_dir():
            yield from files_below(path, above | {real})
        elif path.is_file():
            yield path


def _content_digest(file: Path) -> str:
    status = file.stat()
    return _hashed(file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=2**16)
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
