"""Open a project folder, which may have been moved or copied. This imports little, so ``ov sql`` starts quickly."""

import os
from pathlib import Path

from ov_assets.project.folder import Folder


def open_folder(root: Path) -> Folder:
    """The project in ``root``, with the absolute paths in its warehouse and in MLflow pointing there."""
    folder = Folder.open(root)
    marker, here = folder.state / "location", os.fsencode(folder.root)
    if folder.own_catalogue.exists() and not (marker.exists() and marker.read_bytes() == here):
        from ov_assets.project.lock import writing

        with writing(folder):
            settle(folder)
    return folder


def settle(folder: Folder) -> None:
    """Rebuild all that names the folder. The caller holds the write lock."""
    from ov_assets.tracking.database import relocate
    from ov_assets.warehouse.catalogue import build_catalogue

    relocate(folder)
    build_catalogue(folder)
    folder.write(folder.state / "location", os.fsencode(folder.root))
