"""The root assets: the files that ``ov.toml`` declares. Their data versions follow their content."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.digests import UNREADABLE, content_size, file_digest
from ov_assets.orchestration.input_file import InputFile
from ov_assets.orchestration.node import REFERENCE, Context, Key, Node
from ov_assets.orchestration.remote_nodes import remote_node
from ov_assets.project.config import Project
from ov_assets.sources.remote.addresses import is_url, public
from ov_assets.sources.remote.urls import NAMED, named_supply, url_supply


def cohort_inputs(project: Project, name: str, group: str) -> dict[str, Node]:
    """The node of each of a cohort's files, by its role: ``expression``, ``probes`` or ``samples``."""
    return {
        role: input_node(project, Key(group, f"{role}_file"), name, f"[cohorts.{name}]: {role}", declared)
        for role, declared in project.cohorts[name].files.items()
    }


def input_node(project: Project, key: Key, owner: str, setting: str, declared: str) -> Node:
    """A node whose output is an ``InputFile``.

    Args:
        setting: Where in ``ov.toml`` it is declared.
        declared: A file, a folder, a URL or, in ``[reference]``, a short name.
    """
    place = f'ov.toml, {setting} = "{public(declared) if is_url(declared) else declared}"'
    names = NAMED if key.group == REFERENCE else {}
    if is_url(declared):
        return remote_node(project.folder, key, owner, place, url_supply(declared), declared)
    if declared.casefold() in names:
        return remote_node(project.folder, key, owner, place, named_supply(declared.casefold()), declared)
    path = project.folder.root / Path(declared).expanduser()

    def identify(_: Context) -> InputFile:
        if not path.exists():
            neighbours = [each.name for each in path.parent.glob("[!.]*")]
            known = list(names) if names and declared.isidentifier() else neighbours
            hint = suggestion(path.name, known) if known else "Paths are relative to the project folder."
            raise InputError(f"{place}: there is no such file. {hint}")
        if (sha256 := file_digest(path)) == UNREADABLE:
            raise InputError(f"{place} cannot be read. Check its permissions.")
        return InputFile(str(path) if declared.startswith("~") else declared, sha256, content_size(path))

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
    files = {role: file for role, key in keys.items() if (file := context.load(key, InputFile)).path}
    try:
        yield {role: file.path for role, file in files.items()}
    finally:
        for file in files.values():
            if file_digest(root / file.path) != file.sha256:
                raise InputError(f"{file.path} changed while it was being read. Run again when it is complete.")
