"""The root assets: the files that ``ov.toml`` declares. Their data versions follow their content."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.digests import UNREADABLE, file_digest
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.project.config import Project


@dataclass(frozen=True)
class InputFile:
    """``path`` is relative to the project folder, or absolute."""

    path: str
    sha256: str
    size: int


def cohort_inputs(project: Project, name: str, group: str) -> dict[str, Node]:
    """The node of each of a cohort's files, by its role: ``expression``, ``probes`` or ``samples``."""
    return {
        role: input_node(project, Key(group, f"{role}_file"), name, f"[cohorts.{name}]: {role}", declared)
        for role, declared in project.cohorts[name].files.items()
    }


def input_node(project: Project, key: Key, owner: str, setting: str, declared: str) -> Node:
    """A node whose output is an ``InputFile``. ``setting`` says where in ``ov.toml`` it is declared."""
    path, place = project.folder.root / declared, f'ov.toml, {setting} = "{declared}"'

    def identify(_: Context) -> InputFile:
        if "://" in declared:
            raise InputError(f"{place} is a URL. Download the file, and give its path.")
        if not path.exists():
            neighbours = [each.name for each in path.parent.glob("[!.]*")]
            hint = suggestion(path.name, neighbours) if neighbours else "Paths are relative to the project folder."
            raise InputError(f"{place}: there is no such file. {hint}")
        if (sha256 := file_digest(path)) == UNREADABLE:
            raise InputError(f"{place} {'is a folder; name a file' if path.is_dir() else 'cannot be read'}.")
        return InputFile(declared, sha256, path.stat().st_size)

    return Node(
        key,
        owner,
        f"`{declared}`. Its data version follows its content.",
        identify,
        InputFile,
        settings=declared,
        observe=lambda: file_digest(path),
        watched=(path,),
        tools=("file",),
        is_quick=True,
    )


@contextmanager
def unchanged_paths(root: Path, context: Context, keys: Mapping[str, Key]) -> Iterator[dict[str, str]]:
    """The paths of input files. What the block read from them is refused if one has changed since it was hashed."""
    files = {role: context.load(key, InputFile) for role, key in keys.items()}
    try:
        yield {role: file.path for role, file in files.items()}
    finally:
        for file in files.values():
            if file_digest(root / file.path) != file.sha256:
                raise InputError(f"{file.path} changed while it was being read. Run again when it is complete.")
