"""Which stored matrices a reader may still need, through a catalogue that has since been replaced."""

import fcntl
import json
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from ov_assets.project.folder import Folder


def watch_readers(folder: Folder, catalogues: list[Path], matrices: list[str]) -> None:
    """Keep a second name for each catalogue file, by which to ask later whether anyone has it open."""
    entry = folder.state / "readers" / uuid.uuid4().hex
    folder.write(entry / "matrices.json", json.dumps(matrices).encode())
    for catalogue in catalogues:
        with suppress(OSError):  # On a disk without hard links, a replaced catalogue counts as closed.
            (entry / catalogue.name).hardlink_to(catalogue)


def matrices_in_use(folder: Folder) -> set[str]:
    """Those of the catalogues that are current or open. The others are forgotten."""
    in_use: set[str] = set()
    for entry in (folder.state / "readers").glob("*"):
        if any(link.stat().st_nlink > 1 or _is_open(link) for link in entry.glob("*.duckdb")):
            in_use.update(name for path in entry.glob("matrices.json") for name in json.loads(path.read_bytes()))
        else:
            shutil.rmtree(entry)
    return in_use


def _is_open(catalogue: Path) -> bool:
    """DuckDB holds a POSIX lock on every database file that it has open."""
    with catalogue.open("rb+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False
