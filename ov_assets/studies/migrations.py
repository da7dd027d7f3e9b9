"""Brings what an earlier release stored up to date. No other module knows of an earlier release.

A stored model is never rewritten, since its digest identifies it in MLflow. It is migrated each time that it is read.
"""

from collections.abc import Callable
from typing import Any

from ov_assets.errors import InputError
from ov_assets.project.folder import FORMAT

Fields = dict[str, Any]
"""A model's JSON, parsed."""


def up_to_date(model: Fields) -> Fields:
    """The model as this release would have stored it."""
    stored_in = model.get("format", 1)
    if stored_in > FORMAT:
        raise InputError(
            f"The model is stored in format {stored_in}, and this release of ov-assets reads formats up to {FORMAT}. "
            "Upgrade ov-assets to use it."
        )
    for number in range(stored_in, FORMAT):
        for migrate in _MIGRATIONS[number]:
            model = migrate(model)
    return model


def _name_itk_bias_correction(model: Fields) -> Fields:
    """Release 0.1.0 had only ITK's N4, and wrote ``bias_correction = true`` for it."""
    if model["kind"] == "imaging" and not model.get("has_own_n4") and model["extraction"]["bias_correction"] is True:
        model["extraction"]["bias_correction"] = "itk"
    return model


_MIGRATIONS: dict[int, tuple[Callable[[Fields], Fields], ...]] = {
    1: (_name_itk_bias_correction,),
}
"""For each format, the functions that lead to the next one, in order. Each gets the models of every kind."""
