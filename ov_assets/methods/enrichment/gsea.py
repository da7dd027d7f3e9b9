"""Gene set enrichment analysis: Subramanian et al. (2005), PNAS 102:15545, with weights of exponent 1.

Both tests return `collection`, `gene_set`, `size`, `es`, `score` (the normalised enrichment score), `p_value`, `fdr`,
and the leading edge: its size as `hits`, and its `genes`, the most extreme first. `p_value` and `fdr` are NaN where
hardly any permutation gives a score of that sign, as happens to large sets when the statistics lean one way.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ov_assets.errors import InputError
from ov_assets.methods.differential.strata import centred, exchangeable_blocks, without_replicates
from ov_assets.methods.enrichment.gene_sets import MAX_SIZE, MIN_SIZE, AnyGeneSets, GeneSets, testable
from ov_assets.methods.enrichment.significance import Null
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.parallel import in_parallel

PERMUTATIONS = 1000
_AT_ONCE = 50
# The genes of a set whose statistics are all zero then weigh the same, as in fgsea.
_LEAST_WEIGHT = 1e-100


class PhenotypeGsea(NamedTuple):
    table: pd.DataFrame
    """The tests, with the name of each one's phenotype as `contrast`."""
    statistics: pd.DataFrame
    """(genes, phenotypes): the t statistics that ranked the genes."""


def preranked_gsea(
    statistics: pd.Series,
    gene_sets: AnyGeneSets,
    *,
    permutations: int = PERMUTATIONS,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    seed: int = 0,
) -> pd.DataFrame:
    """Test each set against random sets of its size, in genes ranked by their `statistics`. NaN is left out.

    The test takes genes to be independent, so it overstates the evidence for a set of correlated genes. Where the
    samples are at hand, `phenotype_gsea` does not.

    Args:
        statistics: (genes,), indexed by gene, such as moderated t statistics.
        gene_sets: The genes of each set, by its name; or `GeneSets`.
        permutations: How many random sets are drawn of each size.
        min_size: A set with fewer measured genes is left out.
        max_size: A set with more measured genes is left out.
        seed: Of the random draws.

    Returns:
        A row for each set: `collection`, `gene_set`, `size`, `es`, `score` (the normalised enrichment score),
        `p_value`, `fdr`, and the leading edge's size as `hits` and its `genes`.

    Raises:
        InputError: a statistic is infinite, a gene repeats, or no set can be tested.

    Example:
        >>> statistics = pd.Series(np.linspace(3, -3, 50)).add_prefix("G")
        >>> tests = preranked_gsea(statistics, {"top": ["G0", "G1", "G2", "G3", "G4"]})
        >>> tests.loc[tests.fdr < 0.05, ["gene_set", "es", "hits"]]
          gene_set   es  hits
        0      top  1.0     5
    """
    from ov_assets.methods.enrichment.walks import walk_random_sets

    ranked = _ranked(statistics)
    sets, weights = testable(gene_sets, ranked.index, min_size, max_size), _weights(ranked.to_numpy())
    sizes, columns = np.unique(sets.sizes, return_inverse=True)
    rng, parts = np.random.default_rng(seed), _parts(permutations)

    def walk(draws: np.ndarray) -> np.ndarray:
        walk_random_sets(sizes, weights, draws, scores := np.empty((len(draws), len(sizes))))
        return scores

    draws = (rng.random((len(range(permutations)[part]), sizes[-1])) for part in parts)
    scores = np.concatenate(list(in_parallel(walk, draws, "batch of permutations", total=len(parts))))
    return _table(sets, weights, [Null(scores, columns[rows]) for rows in sets.collections])


def phenotype_gsea(
    expression: pd.DataFrame,
    phenotypes: pd.DataFrame | np.ndarray,
    gene_sets: AnyGeneSets,
    *,
    batches: np.ndarray | None = None,
    patients: np.ndarray | None = None,
    permutations: int = PERMUTATIONS,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    seed: int = 0,
) -> PhenotypeGsea:
    """Rank the genes of `expression` (samples, genes) by their t statistic, and test each set by permuting samples.

    Give values that are not batch-corrected. Samples are compared and permuted within batches and matched pairs, and
    replicates are averaged. A missing value stands at the mean of its batch, and a gene that never varies is left out.

    Args:
        expression: (samples, genes), log2 values.
        phenotypes: Whether each sample is positive: (samples,), or a frame (samples, contrasts). Contrasts must have
            equally many positives in each batch, as splits at the median have. One null then serves all.
        gene_sets: The genes of each set, by its name; or `GeneSets`.
        batches: (samples,), the name of each one's batch.
        patients: (samples,), the name of each one's patient.
        permutations: How often the samples are permuted.
        min_size: A set with fewer measured genes is left out.
        max_size: A set with more measured genes is left out.
        seed: Of the random draws.

    Returns:
        The `table`, with the columns of `preranked_gsea` and `contrast`; and the t `statistics` (genes, contrasts).

    Raises:
        InputError: no batch holds both classes, a gene repeats, or no set can be tested.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> tests = phenotype_gsea(expression, is_tumour, {"planted": ["G0", "G1", "G2", "G3", "G4"]}).table
        >>> tests.loc[tests.fdr < 0.05, ["gene_set", "es", "hits"]]
          gene_set   es  hits
        0  planted  1.0     5
    """
    frame = phenotypes if isinstance(phenotypes, pd.DataFrame) else pd.DataFrame({"positive": np.asarray(phenotypes)})
    if len(frame) != len(expression) or not frame.isin([0, 1]).all(axis=None):
        raise InputError(f"A phenotype must be true or false for each of the {len(expression):,} samples.")
    labels = Labels.of(frame.iloc[:, 0].to_numpy(), patients, batches)
    if frame.shape[1] > 1 and len(np.unique(labels.patients)) < len(labels):
        raise InputError("Several phenotypes need one sample of each patient. Test them one at a time.")
    classes, _ = without_replicates(frame.astype(float), labels)
    expression, labels = without_replicates(expression, labels)
    blocks = exchangeable_blocks(labels)
    if classes.groupby(blocks).sum().nunique(axis=1).max() > 1:
        raise InputError("The phenotypes differ in their number of positives in a batch. Test them one at a time.")

    model = _TwoGroups(expression, classes, blocks)
    sets = testable(gene_sets, model.genes, min_size, max_size)
    # Threads could round the products differently, and so break a tie between genes another way.
    with threadpool_limits(1):
        statistics = pd.DataFrame(model.t(model.contrasts).T, index=model.genes, columns=frame.columns)
        scores = _scores_under(model, sets, permutations, np.random.default_rng(seed))
    nulls = [Null(scores[:, rows], np.arange(len(rows))) for rows in sets.collections]
    rankings = {name: _ranked(statistics[name]) for name in statistics}
    tables = [
        _table(sets.among(ranked.index), _weights(ranked.to_numpy()), nulls).assign(contrast=name)
        for name, ranked in rankings.items()
    ]
    return PhenotypeGsea(pd.concat(tables, ignore_index=True), statistics)


def running_sum(statistics: pd.Series, genes: Collection[str]) -> pd.DataFrame:
    """One set's walk, for a plot: `statistic`, `is_member` and `running_sum` of every gene, from the top down.

    Args:
        statistics: (genes,), indexed by gene.
        genes: The names of the set's members.

    Example:
        >>> running_sum(pd.Series({"A": 3.0, "B": 2.0, "C": 1.0, "D": -1.0}), ["A", "C"]).running_sum.tolist()
        [0.75, 0.25, 0.5, 0.0]
    """
    ranked = _ranked(statistics)
    is_member = ranked.index.isin(genes)
    rises = _weights(ranked.to_numpy()) * is_member
    steps = rises / rises.sum() - ~is_member / (~is_member).sum()
    return pd.DataFrame({"statistic": ranked, "is_member": is_member, "running_sum": steps.cumsum()})


class _TwoGroups:
    """The t statistic of every gene, with a level for each block, under many labellings in one matrix product."""

    def __init__(self, expression: pd.DataFrame, classes: pd.DataFrame, blocks: np.ndarray) -> None:
        mixed = classes.iloc[:, 0].groupby(blocks).transform("nunique").to_numpy() > 1
        self.blocks = blocks[mixed]
        self._df = len(self.blocks) - len(np.unique(self.blocks)) - 1
        if self._df < 1:
            raise InputError(
                f"Only {mixed.sum()} samples lie in a batch that holds both classes, too few to permute. Add samples."
            )
        contrasts = centred(classes[mixed], self.blocks).T
        self.contrasts = contrasts / np.linalg.norm(contrasts[0])
        values = centred(expression[mixed], self.blocks)
        norms = np.linalg.norm(values, axis=0)
        varies = norms > 1e-9
        self.genes, self._values = expression.columns[varies], values[:, varies] / norms[varies]

    def t(self, contrasts: np.ndarray) -> np.ndarray:
        r = contrasts @ self._values
        return r * np.sqrt(self._df / np.maximum(1 - r * r, 1e-12))

    def permuted(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random labellings (count, samples). They depend on the classes' sizes alone, not on who is in them."""
        in_order = self.contrasts[0][np.lexsort((self.contrasts[0], self.blocks))]
        places = np.argsort(self.blocks + rng.random((count, len(self.blocks))), axis=1)
        return in_order[np.argsort(places, axis=1)]


def _scores_under(model: _TwoGroups, sets: GeneSets, permutations: int, rng: np.random.Generator) -> np.ndarray:
    from ov_assets.methods.enrichment.walks import walk_rankings

    by_gene, by_set = sets.members.tocsc(), sets.members.astype(float)
    # Unsigned indices spare the compiled loop a check for negative ones.
    starts, members = by_gene.indptr.astype(np.uint32), by_gene.indices.astype(np.uint32)
    contrasts, sizes = model.permuted(permutations, rng), sets.sizes

    def walk(part: np.ndarray) -> np.ndarray:
        t, scores = model.t(part), np.empty((len(part), len(sizes)))
        weights = _weights(t)
        totals = np.ascontiguousarray((by_set @ weights.T).T)
        walk_rankings(starts, members, sizes, np.argsort(-t, axis=1), weights, totals, scores)
        return scores

    parts = [contrasts[part] for part in _parts(permutations)]
    return np.concatenate(list(in_parallel(walk, parts, "batch of permutations")))


def _table(sets: GeneSets, weights: np.ndarray, nulls: list[Null]) -> pd.DataFrame:
    """`sets` and `weights` have the genes in the order of their ranks."""
    from ov_assets.methods.enrichment.walks import walk_sets

    ranks, starts = sets.members.indices, sets.members.indptr
    es, peaks, tests = np.empty(len(sets)), np.empty(len(sets), dtype=np.intp), np.empty((3, len(sets)))
    walk_sets(starts, ranks, weights, es, peaks)
    for rows, null in zip(sets.collections, nulls, strict=True):
        tests[:, rows] = null.test(es[rows])
    peak = np.repeat(peaks, sets.sizes)
    leads = np.where(np.repeat(es >= 0, sets.sizes), ranks <= peak, ranks >= peak)
    return sets.names.assign(
        size=sets.sizes,
        es=es,
        score=tests[0],
        p_value=tests[1],
        fdr=tests[2],
        hits=np.add.reduceat(leads, starts[:-1], dtype=int),
        genes=sets.joined(leads, backwards=es < 0),
    )


def _ranked(statistics: pd.Series) -> pd.Series:
    known = statistics.dropna().astype(float)
    if np.isinf(known).any():
        raise InputError(f"The statistic of {known.abs().idxmax()} is infinite. Rank by a finite one, such as t.")
    return known.sort_values(ascending=False, kind="stable")


def _weights(statistics: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(statistics), _LEAST_WEIGHT)


def _parts(permutations: int) -> list[slice]:
    if permutations < 1:
        raise InputError(f"A test needs at least one permutation, not {permutations}.")
    return [slice(start, start + _AT_ONCE) for start in range(0, permutations, _AT_ONCE)]
