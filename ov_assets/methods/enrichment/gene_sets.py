"""Gene sets as one sparse matrix, and their restriction to the genes that were measured."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ov_assets.errors import InputError, listed

MIN_SIZE, MAX_SIZE = 5, 5000
SEPARATOR = ", "
"""Between the genes of a result's `genes` column."""


@dataclass(frozen=True)
class GeneSets:
    """Sets of one or more collections. False discovery rates are computed within a collection.

    Attributes:
        names: `collection` and `gene_set`, one row a set.
        members: (sets, genes), true where a set holds a gene, with each row's genes in order.

    Example:
        >>> sets = GeneSets.of({"repair": ["BRCA1", "BRCA2", "RAD51"], "markers": ["MUC16", "WFDC2"]}, "ours")
        >>> sets.members.shape, sets.genes_of("ours", "markers").tolist()
        ((2, 5), ['MUC16', 'WFDC2'])
    """

    names: pd.DataFrame
    genes: pd.Index
    members: sparse.csr_array

    @classmethod
    def of(cls, sets: Mapping[str, Collection[str]], collection: str = "") -> Self:
        """From the genes of each set. A repeated gene counts once."""
        codes, genes = pd.factorize(np.fromiter(chain.from_iterable(sets.values()), dtype=object))
        rows = np.repeat(np.arange(len(sets)), [len(members) for members in sets.values()])
        names = pd.DataFrame({"collection": collection, "gene_set": list(sets)})
        return cls(names, pd.Index(genes), _matrix(rows, codes, (len(sets), len(genes))))

    @classmethod
    def from_rows(cls, rows: pd.DataFrame) -> Self:
        """From `collection`, `gene_set` and `gene`, one row for each gene of each set."""
        sets = rows.groupby(["collection", "gene_set"], sort=False)
        names = sets.head(1)[["collection", "gene_set"]].astype("str").reset_index(drop=True)
        codes, genes = pd.factorize(rows["gene"])
        return cls(names, genes.astype("str"), _matrix(sets.ngroup().to_numpy(), codes, (len(names), len(genes))))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.names.iloc[rows].reset_index(drop=True), self.genes, self.members[rows])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.members.indptr)

    @property
    def collections(self) -> list[np.ndarray]:
        """The rows of each collection."""
        return list(self.names.groupby("collection", sort=False).indices.values())

    def among(self, genes: pd.Index) -> Self:
        """The same sets over `genes`, in that order, without their other members."""
        if genes.has_duplicates:
            raise InputError(f"Each gene may stand once, but {listed(genes[genes.duplicated()].unique())} repeat.")
        columns = genes.get_indexer(self.genes)[self.members.indices]
        rows, found = np.repeat(np.arange(len(self)), self.sizes), columns >= 0
        return type(self)(self.names, genes, _matrix(rows[found], columns[found], (len(self), len(genes))))

    def sized(self, min_size: int, max_size: int) -> Self:
        """The sets within the limits. One that holds all the genes has nothing to be compared with."""
        return self[
            np.flatnonzero((self.sizes >= max(min_size, 1)) & (self.sizes <= min(max_size, len(self.genes) - 1)))
        ]

    def genes_of(self, collection: str, gene_set: str) -> pd.Index:
        rows = np.flatnonzero((self.names["collection"] == collection) & (self.names["gene_set"] == gene_set))
        return self.genes[self.members[rows].indices]

    def joined(self, keep: np.ndarray, backwards: np.ndarray | None = None) -> pd.Series:
        """Each set's genes as text, for the entries of `members` that `keep` marks. Some sets may read `backwards`."""
        starts = np.append(0, np.cumsum(keep))[self.members.indptr]
        genes = self.members.indices[keep]
        if backwards is not None:
            counts, places = np.diff(starts), np.arange(len(genes))
            mirrored = np.repeat(starts[:-1] + starts[1:] - 1, counts) - places
            genes = genes[np.where(np.repeat(backwards, counts), mirrored, places)]
        symbols = pa.array(self.genes.astype("str").tolist(), pa.string()).take(genes)
        return pc.binary_join(pa.LargeListArray.from_arrays(starts, symbols), SEPARATOR).to_pandas()


AnyGeneSets = GeneSets | Mapping[str, Collection[str]]


def testable(gene_sets: AnyGeneSets, genes: pd.Index, min_size: int, max_size: int) -> GeneSets:
    """The sets over `genes` that keep from `min_size` to `max_size` of them, and leave at least one out.

    Raises:
        InputError: no set is left.
    """
    given = gene_sets if isinstance(gene_sets, GeneSets) else GeneSets.of(gene_sets)
    measured = given.among(genes)
    if not measured.members.nnz:
        raise InputError(
            f"No gene of the sets was measured. The sets hold {listed(given.genes)}; "
            f"the data holds {listed(genes)}. Use the same kind of identifier on both sides."
        )
    if not len(selected := measured.sized(min_size, max_size)):
        raise InputError(
            f"No set has from {min_size:,} to {max_size:,} of the {len(genes):,} measured genes: "
            f"they have from {measured.sizes.min():,} to {measured.sizes.max():,}. Change the limits."
        )
    return selected


def _matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places = (rows.astype(np.int32), columns.astype(np.int32))
    # Each change of layout is a counting sort, so two of them order the genes faster than sorting each row does.
    return sparse.coo_array((np.ones(len(rows), dtype=bool), places), shape=shape).tocsc().tocsr()
