"""From a file of new samples to the genes of a model that scales them within a cohort."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from ov_assets.cohorts.genes import probe_key, to_genes
from ov_assets.cohorts.scales import to_log2, written_scale
from ov_assets.errors import InputError, listed

_FAR = 1.5
"""Samples that lie so many times farther from a cohort than its own do were measured in another way."""


def logged_genes(
    matrix: pd.DataFrame, genes: Sequence[str], probes: Mapping[str, str], is_two_channel: bool = False
) -> pd.DataFrame:
    """Samples by ``genes`` on log2, from samples by genes or probes on any scale. Absent genes are missing."""
    known = {**probes, **{gene: gene for gene in genes}}
    matrix = matrix.rename(columns=lambda name: str(name).strip())
    if not set(map(probe_key, known)).isdisjoint(map(probe_key, matrix.columns)):
        logged = to_log2(matrix, written_scale(matrix, is_two_channel), "")[0]
        matrix = to_genes(logged, pd.DataFrame({"probe": list(known), "gene": list(known.values())}))[0]
    return matrix.reindex(columns=list(genes))


def require_genes(genes: Collection[str], measured: Collection[str], share: float) -> None:
    absent = [gene for gene in genes if gene not in measured]
    if len(genes) - len(absent) < share * len(genes):
        raise InputError(
            f"{len(absent)} of the model's {len(genes)} genes are missing or constant, and it needs {share:.0%}: "
            f"{listed(absent, 100)}. If the features are probes, give their map."
        )


def require_near(cohort: str, distances: pd.Series, usual: float) -> None:
    """Refuse samples whose ``distances`` from a cohort are far beyond what is ``usual`` in it."""
    if distances.median() > _FAR * usual:
        raise InputError(
            f"The values lie far from those of {cohort}, so its statistics do not apply. Process the samples as that "
            "cohort was processed."
        )
