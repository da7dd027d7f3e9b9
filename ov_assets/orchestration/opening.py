"""Open a project folder, which may have been moved or copied. This imports little, so ``ov sql`` starts quickly."""

import os
import re
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.project.folder import FORMAT, Folder


def open_folder(root: Path) -> Folder:
    """The project in ``root``, with the absolute paths in its warehouse and in MLflow pointing there.

    A warehouse of another format is built again too, so that it has every table.
    """
    folder = Folder.open(root)
    if sign := re.search(r"\?|%[0-9A-Fa-f]{2}", str(folder.root)):
        raise InputError(
            f"{folder.root}: Dagster and MLflow read a path as a URL, so with {sign[0]} in it they would keep their "
            "databases outside the project. Rename the folder."
        )
    if os.environ.get("MLFLOW_TRACKING_URI"):
        from ov_assets.tracking.outside import pin_outside_uri

        pin_outside_uri(folder)
    marker, here = folder.state / "location", os.fsencode(folder.root)
    has_moved = not (marker.exists() and marker.read_bytes() == here)
    is_of_other_format = folder.stored_format != str(FORMAT) and os.access(folder.state, os.W_OK)
    if folder.own_catalogue.exists() and (has_moved or is_of_other_format):
        from ov_assets.orchestration.damage import mend
        from ov_assets.project.lock import writing

        with writing(folder):
            mend(folder)
            settle(folder)
    return folder


def settle(folder: Folder) -> None:
    """Rebuild all that names the folder. The caller holds the write lock."""
    from ov_assets.tracking.database import relocate
    from ov_assets.warehouse.catalogue import build_catalogue
    from ov_assets.warehouse.manifests import all_published

    relocate(folder)
    # A copy may have been made without the store. The run that fills it again builds the catalogue.
    if all(manifest.is_whole(folder) for manifest in all_published(folder) if not manifest.value):
        build_catalogue(folder)
        folder.write(folder.state / "location", os.fsencode(folder.root))
