"""The root assets: the files that ``ov.toml`` declares. Their data versions follow their content."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ov_assets.cohorts.clinical.joining import sample_file_beside
from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.digests import UNREADABLE, content_size, file_digest
from ov_assets.orchestration.node import REFERENCE, Context, Key, Node
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.nodes.remote import remote_node
from ov_assets.project.config import Project
from ov_assets.sources.remote.addresses import is_url, public
from ov_assets.sources.remote.catalogue import TABLE_ROLES, source_files
from ov_assets.sources.remote.geo_platforms import platform_file
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.remote.urls import NAMED, named_file, url_file


def cohort_inputs(project: Project, name: str, group: str) -> dict[str, Node]:
    """The node of each of a cohort's files: ``expression``, ``probes``, ``samples`` or ``source_samples``."""
    declared = {
        role: input_node(project, Key(group, f"{role}_file"), name, f"[cohorts.{name}]: {role}", path)
        for role, path in project.cohorts[name].files.items()
    }
    for role, sheet in project.cohorts[name].sheets.items():
        link = None if is_url(sheet) else sample_file_beside(sheet)
        if link and link not in project.cohorts[name].samples:
            key = Key(group, f"{role}_link_file")
            declared[f"{role}_link"] = input_node(
                project, key, name, f"[cohorts.{name}]: {role}", link, is_optional=True
            )
    supplied = {role: node for role, node in _source_nodes(project, name, group).items() if role not in TABLE_ROLES}
    return supplied | declared


def table_inputs(project: Project, name: str, group: str) -> dict[str, Node]:
    """The node of each further table of a cohort's source, by the table's name in the warehouse."""
    return {role: node for role, node in _source_nodes(project, name, group).items() if role in TABLE_ROLES}


def _source_nodes(project: Project, name: str, group: str) -> dict[str, Node]:
    settings = project.cohorts[name]
    declared = repr((settings.model_dump(include={settings.source, "platform"}), "expression" in settings.files))
    nodes: dict[str, Node] = {}
    for role, remote_file in source_files(settings).items():
        # The others follow the first, so that a source that is down is tried, and reported, once.
        first = tuple(node.key for node in nodes.values())[:1]
        place = f"ov.toml, [cohorts.{name}]"
        nodes[role] = remote_node(project.folder, Key(group, f"{role}_file"), name, place, remote_file, declared, first)
    return nodes


def input_node(project: Project, key: Key, owner: str, setting: str, declared: str, is_optional: bool = False) -> Node:
    """A node whose output is an ``InputFile``.

    Args:
        setting: Where in ``ov.toml`` it is declared.
        declared: A file, a folder, a URL, a GEO platform for ``probes``, or a short name in ``[reference]``.
        is_optional: A file that is not there gives an ``InputFile`` without a path.
    """
    place = f'ov.toml, {setting} = "{public(declared) if is_url(declared) else declared}"'
    names = NAMED if key.group == REFERENCE else {}
    if remote_file := _remote_file(key, declared, names):
        return remote_node(project.folder, key, owner, place, remote_file, declared)
    path = project.folder.root / Path(declared).expanduser()

    def identify(_: Context) -> InputFile:
        if is_optional and not path.exists():
            return InputFile("", "", 0)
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
        is_pure=True,
    )


def _remote_file(key: Key, declared: str, names: Collection[str]) -> RemoteFile | None:
    if is_url(declared):
        return url_file(declared)
    if key.step.endswith("probes_file") and re.fullmatch("GPL[0-9]+", declared):
        return platform_file(declared)
    return named_file(declared.casefold()) if declared.casefold() in names else None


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
