"""A version number means one model for good, in the project and in whichever MLflow registry it uses."""

from typing import TYPE_CHECKING

from ov_assets.errors import InputError
from ov_assets.project.folder import Folder
from ov_assets.studies.versions import model_digest, read_model, stored_versions
from ov_assets.tracking.database import incomplete_models

if TYPE_CHECKING:
    from ov_assets.tracking.registry import Registry


def version_number(
    folder: Folder, study: str, registry: "Registry", run_id: str, model: str, frozen: int | None
) -> int:
    """The model's number, under which it is registered if it is new."""
    _catch_up(folder, study, registry, run_id)
    registry.offer_all_params()
    digest, stored = model_digest(model), stored_versions(folder, study)
    numbers = [
        number
        for number, registered in registry.versions().items()
        if registered == digest and (number not in stored or read_model(folder, study, number) == model)
    ]
    for number, path in incomplete_models(folder, study).items():
        if number in numbers or number in stored:
            registry.restore_files(model if number in numbers else read_model(folder, study, number), path)
    if frozen and frozen not in numbers:
        raise InputError(
            f"Version {frozen}, which `freeze` pins, was deleted from MLflow's registry, or is another model there. "
            "Pin another version, or use the registry that holds this one."
        )
    return frozen or max(numbers, default=0) or registry.register(run_id, model, digest)


def _catch_up(folder: Folder, study: str, registry: "Registry", run_id: str) -> None:
    """A registry counts from 1. One that is new, or has missed versions, is given them so that it reuses no number."""
    stored, last = stored_versions(folder, study), max(registry.versions(), default=0)
    while wanted := min((number for number in stored if number > last), default=0):
        model = read_model(folder, study, wanted)
        last = registry.register(run_id, model, model_digest(model), f"versions/{wanted}")
        if last != wanted:  # The project or the registry has had a version deleted.
            registry.withdraw(last)
