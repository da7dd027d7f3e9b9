"""MLflow's alias ``champion`` follows what is published. One that a person has moved is put back, and they are told."""

from dataclasses import dataclass

from ov_assets.advice import dotted, line
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.notices import add_notice
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.tracking.database import other_champion
from ov_assets.warehouse.manifests import published


@dataclass(frozen=True)
class _Files:
    files: list[str]


def moved_champions(records: Records) -> dict[str, str]:
    """A message by study. Where the step that publishes did not finish, a kill left the alias behind."""
    if not (astray := _astray(records.folder)):
        return {}
    steps = [Key(path.parent.name, "published") for path in records.root.glob("*/published.success.json")]
    finished = [records.load(key, _Files).files for key in steps if records.is_stored(key)]
    manifests = published(records.folder, "studies")
    return {
        study: moved_message(study, version, other)
        for study, (version, other) in astray.items()
        if other and manifests[study].files in finished
    }


def _astray(folder: Folder) -> dict[str, tuple[int, int]]:
    """By study, the published version and the one that has the alias in the embedded registry, or 0 if none has."""
    versions = {name: it.study.version for name, it in published(folder, "studies").items() if it.study}
    aliased = {name: (it, other_champion(folder, name, it)) for name, it in versions.items() if it}
    return {name: (version, other) for name, (version, other) in aliased.items() if other is not None}


def moved_message(study: str, version: int, other: int) -> str:
    return (
        f"In MLflow, `champion` of {study} was moved to version {other}, but the warehouse, the report and "
        f"`ov predict` had version {version}. A run puts the alias back. To use version {other} everywhere, write "
        f"under [{dotted('studies', study)}] in ov.toml:\n    {line('freeze', other)}"
    )


def set_champion(folder: Folder, study: str, version: int, before: int | None) -> None:
    """``before`` is the version that was published until now. The caller holds the write lock."""
    from ov_assets.tracking.registry import open_registry

    with open_registry(folder, study) as registry:
        if before and (found := registry.champion()) not in (None, before, version):
            add_notice(folder, moved_message(study, before, found or 0))
        registry.set_champion(version)


def restore_champions(records: Records) -> None:
    moved = moved_champions(records)
    for study, (version, _) in _astray(records.folder).items():
        set_champion(records.folder, study, version, version if study in moved else None)
