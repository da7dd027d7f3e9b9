"""Start a project folder."""

from importlib.resources import files
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.project.folder import Folder


def template(name: str) -> str:
    return (files("ov_assets.project") / "template" / name).read_text(encoding="utf-8")


def create_project(root: Path, config: str | None = None) -> Folder:
    """Write ``ov.toml`` and what ``dagster dev`` reads. No existing file is replaced."""
    if (root / "ov.toml").exists():
        raise InputError(f"{root} holds a project already. Name another folder.")
    (root / "data").mkdir(parents=True, exist_ok=True)
    for name in ("workspace.yaml", "dagster.yaml"):
        if not (root / name).exists():
            (root / name).write_text(template(name), encoding="utf-8")
    (root / "ov.toml").write_text(config or template("ov.toml"), encoding="utf-8")
    return Folder.open(root)
