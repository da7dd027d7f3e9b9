"""Reference genes that ``ov.toml`` and a plate call by different names."""

from collections.abc import Callable
from typing import TypeVar

from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.formats.qpcr.comparative import AbsentReference

S = TypeVar("S", bound=MatrixSettings)
T = TypeVar("T")


def with_reference_genes(read: Callable[[S], T], settings: S, nomenclature: Nomenclature | None) -> T:
    """``read(settings)``, where a reference gene that is no target stands for the one target of the same gene."""
    try:
        return read(settings)
    except AbsentReference as absent:
        if not (nomenclature and (named := settings.reference_genes)):
            raise
        targets = absent.targets
    names = [*named, *targets]
    genes = {name: match.gene for name, match in zip(names, nomenclature.match_all(names), strict=True)}
    found = []
    for name in named:
        same = [target for target in targets if genes[target] == genes[name]]
        found.append(same[0] if len(same) == 1 else name)
    return read(settings.model_copy(update={"reference_genes": tuple(found)}))
