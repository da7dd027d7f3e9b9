"""From a matrix of new samples to a model's genes, and the refusal of values that would give wrong scores."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from ov_assets.cohorts.cycles import resembles_cycles, resembles_delta_ct
from ov_assets.cohorts.genes import probe_key, to_genes
from ov_assets.cohorts.identifiers import are_transcript_ids
from ov_assets.cohorts.scale_evidence import written_scale
from ov_assets.cohorts.scales import to_log2
from ov_assets.errors import InputError, listed

_FAR = 1.5
"""Samples that lie so many times farther from a cohort than its own do were measured in another way."""


def as_genes(matrix: pd.DataFrame, genes: Iterable[str], probes: Mapping[str, str]) -> pd.DataFrame:
    """Samples by those of the ``genes`` that are there, under their own names or as ``probes``. The scale stays."""
    known = {**probes, **{gene: gene for gene in genes}}
    if set(map(probe_key, known)).isdisjoint(probe_key(str(name).strip()) for name in matrix.columns):
        return matrix.iloc[:, :0]
    return to_genes(matrix, pd.DataFrame({"probe": list(known), "gene": list(known.values())}))[0]


def with_transcripts_summed(matrix: pd.DataFrame, probes: Mapping[str, str]) -> pd.DataFrame:
    """Unlogged transcripts add up to their genes, as in a cohort. Others stay, since they count in a library's size."""
    names = pd.Index([str(name).strip() for name in matrix.columns], dtype="str")
    if not (probes and are_transcript_ids(names) and written_scale(matrix) in ("linear", "counts")):
        return matrix
    gene_of = {probe_key(probe): gene for probe, gene in probes.items()}
    genes = pd.DataFrame({"probe": names, "gene": [gene_of.get(probe_key(name), name) for name in names]})
    return to_genes(matrix, genes.drop_duplicates(), summed=True)[0]


def logged_genes(
    matrix: pd.DataFrame, genes: Sequence[str], probes: Mapping[str, str], is_two_channel: bool = False
) -> pd.DataFrame:
    """Samples by ``genes`` on log2, from samples by genes, probes or transcripts on any scale."""
    matrix = with_transcripts_summed(matrix, probes)
    logged = to_log2(matrix, written_scale(matrix, is_two_channel), "")[0]
    return as_genes(logged, genes, probes).reindex(columns=list(genes))


def refuse_cycles(matrix: pd.DataFrame, levels: Iterable[Iterable[float]]) -> None:
    """Ct and ΔCt fall as expression rises, and ranks or z-scores would hide that.

    Args:
        levels: Genes' usual values in each cohort that the model knows. Those of a proteome resemble Ct values too.
    """
    if resembles_cycles(matrix) and not any(resembles_cycles(pd.DataFrame(list(each))) for each in levels):
        raise InputError("The values resemble Ct values, of which a higher one means less. Give −ΔCt.")
    if resembles_delta_ct(matrix):
        raise InputError("The values resemble ΔCt, of which a higher one means less. Give −ΔCt.")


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
