"""Immutable files, named by their content. A reader that holds a name always finds the same bytes."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ov_assets.project.folder import Folder

GENES_PER_GROUP = 1024
_SMALL_BYTES = 50_000
_VALUES_SEEN = 10_000


@dataclass(frozen=True)
class Store:
    folder: Folder

    def path(self, name: str) -> Path:
        return self.folder.store / name

    def put(self, content: bytes | memoryview, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:32] + suffix
        # A copy of the project that was cut short leaves a file with the right name and the wrong size.
        if not self.path(name).exists() or self.path(name).stat().st_size != len(content):
            with self.folder.replacing(self.path(name)) as draft:
                draft.write_bytes(content)
        return name

    def put_text(self, text: str, suffix: str) -> str:
        return self.put(text.encode(), suffix)

    def text(self, name: str) -> str:
        return self.path(name).read_text(encoding="utf-8")

    def put_frame(self, frame: pd.DataFrame) -> str:
        return self.put(frame.to_parquet(compression="zstd"), ".parquet")

    def frame(self, name: str) -> pd.DataFrame:
        """A run reads each step's tables several times, so small ones stay in memory."""
        is_small = self.path(name).stat().st_size < _SMALL_BYTES
        return _cached_frame(self.path(name)).copy() if is_small else _frame(self.path(name))

    def rows(self, name: str) -> int:
        return int(pq.read_metadata(self.path(name)).num_rows)

    def put_matrix(self, matrix: pd.DataFrame) -> str:
        """Store samples by genes as one list of values a gene, which is quick both to query and to read whole."""
        n_samples, n_genes = matrix.shape
        offsets = np.arange(n_genes + 1, dtype=np.int64) * n_samples
        flat = matrix.to_numpy(dtype=np.float64).ravel(order="F")
        values = pa.LargeListArray.from_arrays(offsets, flat)
        table = pa.table(
            {"gene": pa.array(matrix.columns.tolist(), pa.string()), "values": values},
            metadata={"samples": json.dumps(list(matrix.index))},
        )
        sink = pa.BufferOutputStream()
        # Counts and mutations shrink to a fraction. Logs shrink by less than half, and take twice as long to handle.
        some = flat[:: 1 + len(flat) // _VALUES_SEEN]
        has_fractions = np.count_nonzero(some > np.floor(some)) > len(some) / 2
        packing = {"compression": "none"} if has_fractions else {"compression": "zstd", "compression_level": -1}
        pq.write_table(table, sink, GENES_PER_GROUP, use_dictionary=False, write_statistics=["gene"], **packing)
        return self.put(memoryview(sink.getvalue()), ".parquet")

    def matrix(self, name: str) -> pd.DataFrame:
        with pq.ParquetFile(self.path(name)) as file:
            samples = _samples(file)
            values = np.empty((file.metadata.num_rows, len(samples)))
            genes: list[str] = []
            for batch in file.iter_batches(GENES_PER_GROUP):
                block = batch["values"].flatten().to_numpy().reshape(len(batch), len(samples))
                values[len(genes) : len(genes) + len(batch)] = block
                genes += batch["gene"].to_pylist()
        return _labelled(values, samples, genes)

    def genes(self, name: str) -> pd.Index:
        """A matrix's columns, without reading its values."""
        with pq.ParquetFile(self.path(name)) as file:
            return pd.Index(file.read(["gene"])["gene"].to_pandas(), name="gene", dtype="str")

    def columns(self, name: str, positions: Sequence[int]) -> pd.DataFrame:
        """Some genes of a matrix. Only the groups of genes that hold them are read."""
        groups, within = np.divmod(np.asarray(positions, int), GENES_PER_GROUP)
        read, places = np.unique(groups, return_inverse=True)
        with pq.ParquetFile(self.path(name)) as file:
            rows = file.read_row_groups(read.tolist()).take(places * GENES_PER_GROUP + within)
            samples = _samples(file)
        values = rows["values"].combine_chunks().flatten().to_numpy().reshape(len(rows), len(samples))
        return _labelled(values.copy(), samples, rows["gene"].to_pylist())


def _frame(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False).to_pandas(use_threads=False)


_cached_frame = lru_cache(maxsize=256)(_frame)


def _samples(file: pq.ParquetFile) -> list[str]:
    return list(json.loads(file.schema_arrow.metadata[b"samples"]))


def _labelled(values: np.ndarray, samples: list[str], genes: list[str]) -> pd.DataFrame:
    index, columns = pd.Index(samples, name="sample_id", dtype="str"), pd.Index(genes, name="gene", dtype="str")
    return pd.DataFrame(values.T, index=index, columns=columns, copy=False)
