"""Exports of other programs: columns whose names differ between versions, and folders of several files."""

import re
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.sources.cells import name_key
from ov_assets.sources.files import locate
from ov_assets.sources.tables import Table


def columns_like(table: Table, patterns: str) -> list[int]:
    """The columns whose `name_key` fits one of some patterns, which spaces divide, in the order of the patterns."""
    keys = [name_key(name) for name in table.header]
    return [at for pattern in patterns.split() for at, key in enumerate(keys) if re.fullmatch(pattern, key)]


def files_in(root: Path, path: str) -> list[str]:
    """The path of a file, or those of a folder's files, less hidden ones and Excel's locks."""
    if not (folder := locate(root, path)).is_dir():
        return [path]
    if not (names := sorted(file.name for file in folder.glob("[!.~]*") if file.is_file())):
        raise InputError(f"{path} is a folder without files. Put the tables in it, or name another.")
    return [f"{path.rstrip('/')}/{name}" for name in names]
