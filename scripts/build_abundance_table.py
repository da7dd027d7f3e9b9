"""Build the package's table of each gene's usual abundance, by which values that run the wrong way are noticed.

    python scripts/build_abundance_table.py GSE165897_pseudobulk_counts.tsv.gz

The argument holds genes by samples: the UMI counts of GEO's series GSE165897 (Zhang et al. 2022, Science Advances 8:
eabm1831), added up over each sample's cells. Like qPCR, they follow the number of molecules, not their length.
"""

import sys

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.abundance import PACKAGED_TABLE
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature

CREDIT = "Derived from GEO series GSE165897, 22 ovarian tumours (Zhang et al. 2022)"


def build(path: str) -> None:
    counts = pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False)
    matches = packaged_nomenclature().match_all(counts.index.tolist())
    genes = counts.groupby([match.gene if match.is_known else None for match in matches]).sum()
    levels = np.log2(genes / counts.sum() * 1e6 + 0.25).mean(axis=1)
    table = pd.DataFrame({"gene": levels.index, "log2_cpm": (levels.array * 4).round().astype("float32") / 4})
    table.attrs = {"source": CREDIT}
    table.to_parquet(str(PACKAGED_TABLE), index=False, compression="zstd", compression_level=19)


if __name__ == "__main__":
    build(sys.argv[1])
