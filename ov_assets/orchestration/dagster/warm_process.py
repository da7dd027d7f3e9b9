"""Importing this module does all that a run would do only once, and that no project enters into. See `forking`."""

import gc
import os
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages

from ov_assets.collector import collect_seldom
from ov_assets.orchestration.preloading import FOR_REGISTERING, preload

_PACKAGES = ("orchestration", "studies", "methods", "reports", "cohorts", "sources", "warehouse")
_LIBRARIES = (
    "sklearn.ensemble",
    "sklearn.svm",
    "scipy.signal",
    "sqlglot.dialects.duckdb",
    "pyarrow.dataset",
    "joblib.externals.loky",
)


def _import_everything() -> None:
    """With the source that code versions are made of, so that they describe the code that runs."""
    from ov_assets.orchestration.code_versions import recall_versions

    recall_versions()
    for package in (import_module(f"ov_assets.{name}") for name in _PACKAGES):
        preload(module.name for module in walk_packages(package.__path__, f"{package.__name__}."))
    preload((*FOR_REGISTERING, *_LIBRARIES))


def _use_libraries() -> None:
    """Each imports and builds much more when it is first used."""
    import dagster as dg
    import numba
    import numpy as np
    from sqlalchemy.orm import configure_mappers

    from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature

    os.register_at_fork(after_in_child=np.random.seed)  # Or unseeded code in defs.py would draw alike in every run.
    dg.materialize(
        [dg.asset(name="nothing")(lambda: None)],
        run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
    )
    numba.njit(lambda: 0)()
    configure_mappers()
    packaged_nomenclature()


collect_seldom()
for _prepare in (_import_everything, _use_libraries):
    with suppress(Exception):  # An error here would end the fork server. The run that meets it again reports it.
        _prepare()
gc.freeze()
