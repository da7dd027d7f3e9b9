"""Choose the format, guard the project's files, and write the export whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ov_assets.errors import InputError, suggestion
from ov_assets.exports.database import write_database
from ov_assets.exports.figures import write_figures
from ov_assets.exports.selection import Selection
from ov_assets.exports.workbook import write_workbook
from ov_assets.orchestration.graph import build_graph, last_valid_project
from ov_assets.project.folder import Folder
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.query import reading

_WRITERS = {".duckdb": write_database, ".xlsx": write_workbook, ".zip": write_figures}


def export_results(folder: Folder, file: Path, studies: Collection[str] = (), force: bool = False) -> list[str]:
    """Returns sentences on what was written, and on anything that did not fit."""
    if not (write := _WRITERS.get(file.suffix.lower())):
        raise InputError(f"{file}: end the name in .duckdb or .xlsx for the tables, or in .zip for the figures.")
    known = published(folder, "studies")
    for study in studies:
        if study not in known:
            raise InputError(f'No study "{study}" has results. {suggestion(study, known)}')
    with reading(folder) as warehouse:
        inputs = {path for node in build_graph(last_valid_project(folder)).values() for path in node.watched}
        with drafting(folder, inputs, file, force) as draft:
            contents, *warnings = write(Selection(folder, warehouse, tuple(studies), inputs), draft)
            if write is write_database:  # A log of the old file would be replayed into the new one.
                Path(f"{file.expanduser().resolve()}.wal").unlink(missing_ok=True)
    return [*warnings, f"Wrote {file}: {contents}."]


@contextmanager
def drafting(folder: Folder, inputs: set[Path], file: Path, force: bool) -> Iterator[Path]:
    """A path that becomes the file if the block succeeds. It never replaces one of the project's ``inputs``."""
    target = file.expanduser().resolve()
    if _is_the_projects(folder, inputs, target):
        raise InputError(f"{file} is, or lies among, the project's own inputs or results. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"{file}: there is no folder {file.parent}.")
    if target.is_dir() or (target.exists() and not force):
        raise InputError(f"{file} exists. Choose another name{', or add --force' * target.is_file()}.")
    # Beside the target, since only a move within one disk happens in one step.
    with TemporaryDirectory(prefix=".ov-export-", dir=target.parent) as scratch:
        yield (draft := Path(scratch, f"export{file.suffix}"))
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)


def _is_the_projects(folder: Folder, inputs: set[Path], target: Path) -> bool:
    """A new file in a folder of inputs would change that input. Links lead to the same file by other names."""
    own = [folder.catalogue, folder.state, folder.reports, *inputs]
    linked = [link for path in inputs if path.is_dir() for link in path.rglob("*") if link.is_symlink()]
    places = [place for place in (target, *target.parents) if place.exists()]
    return any(
        target.is_relative_to(path.resolve()) or (path.exists() and any(map(path.samefile, places)))
        for path in (*own, *linked)
    )
