"""The modules that a run imports only when a step needs them, for a process that has the time to do it sooner."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

FOR_REGISTERING = (
    "ov_assets.tracking.registry",  # First, since it tells MLflow to connect to nothing.
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
)


def preload(modules: Iterable[str]) -> None:
    """One that cannot be imported is left to the step that needs it, which reports that."""
    for module in modules:
        with suppress(Exception):
            import_module(module)
