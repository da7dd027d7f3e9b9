"""A lab's own estimators, from its ``defs.py``. Each is validated beside the registered model, and is never stored."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ov_assets.errors import InputError
from ov_assets.methods.classifiers.learners import Path, Rule
from ov_assets.studies.core import Continuous
from ov_assets.studies.outcome.settings import OWN, PredictionSettings

OwnObjects = Mapping[str, Any]


def own_paths(own_objects: OwnObjects | None, settings: PredictionSettings) -> dict[str, Path]:
    """By their models' names in the results."""
    return {
        OWN + name: partial(_path, name, _estimator(name, it, settings)) for name, it in (own_objects or {}).items()
    }


def _estimator(name: str, declared: Any, settings: PredictionSettings) -> Any:
    """From an estimator, or from a class or function that makes one without arguments."""
    from sklearn.base import is_classifier, is_regressor

    try:
        estimator = declared() if callable(declared) else declared
        kinds = is_classifier(estimator), is_regressor(estimator)
    except Exception as error:
        raise InputError(f"defs.py: {name} gives no scikit-learn estimator. {type(error).__name__}: {error}") from error
    if not any(kinds):
        raise InputError(f"defs.py: {name} is neither a classifier nor a regressor, by scikit-learn's tags.")
    if kinds[0] and isinstance(settings.target, Continuous):
        raise InputError(f"defs.py: {name} is a classifier, and {settings.outcome} is a number. Give a regressor.")
    return estimator


def _path(
    name: str, estimator: Any, values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int
) -> list[Rule]:
    from ov_assets.methods.classifiers.estimators import estimator_path

    try:
        return estimator_path(estimator, values, targets, shares, seed)
    except Exception as error:
        size = f"{len(values):,} samples and {values.shape[1]:,} features"
        raise InputError(f"defs.py: {name} failed on {size}. {type(error).__name__}: {error}") from error
