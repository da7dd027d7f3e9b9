"""Statistics on arrays and frames, samples by features. No files, no network.

The subpackages go by subject. The modules that the manual lists are public under their bare names too, so that
``ov_assets.methods.batch`` is ``ov_assets.methods.preprocessing.batch``, and is imported only when it is asked for.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PUBLIC = {
    "classifiers": ("centroids", "lasso", "ordered_svm"),
    "clustering": ("bimodality", "isis", "mixtures"),
    "differential": ("exact", "kruskal", "linear_models", "strata", "voom"),
    "enrichment": ("deconvolution",),
    "evaluation": ("delong", "risks"),
    "imaging": ("radiomics",),
    "preprocessing": ("batch", "normalization"),
    "survival": ("cox_screen", "meta", "penalised_cox", "sample_size"),
}
_PLACES = {f"{__name__}.{name}": f"{__name__}.{subject}.{name}" for subject, names in _PUBLIC.items() for name in names}


class _PublicNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _PLACES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_PLACES[module.__name__])


sys.meta_path.insert(0, _PublicNames())
