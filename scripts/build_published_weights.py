"""Build the package's table of published models' genes and weights.

    python scripts/build_published_weights.py DATA

DATA is the folder of public data that docs/reference/public-data.md describes. The notice beside the table gives the
source and licence of each file that is read here. ESTIMATE, OTTA-SPOT and Riester's signatures have no licence that
allows it.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.studies.shared.published.weights import PACKAGED_SIGNATURE, PACKAGED_WEIGHTS

KONECNY = {"C2_diffL": "DIF", "C1_immL": "IMR", "C4_mescL": "MES", "C3_profL": "PRO"}
HELLAND = {"C4": "DIF", "C2": "IMR", "C1": "MES", "C5": "PRO"}
CELL_TYPES = {
    "Tumour cells": "EOC_.*",
    "Fibroblasts": "CAF-.",
    "Mesothelial cells": "Mesothelial",
    "Endothelial cells": "Endothelial",
    "T cells": "T-cells",
    "NK cells": "NK|ILC",
    "B cells": "B-cells",
    "Plasma cells": "Plasma-cells",
    "Macrophages": "Macrophages",
    "Dendritic cells": "DC-.",
    "Plasmacytoid dendritic cells": "pDC",
    "Mast cells": "Mast-cells",
}
PURITY_MARKERS, TISSUE_MARKERS, CELL_MARKERS = 150, 50, 50
PRIOR_CPM = 5
"""Added to both sides of a ratio, so that a marker is abundant enough to be seen in bulk tissue."""


def symbols(names: pd.Series | pd.Index) -> list[str]:
    """Approved symbols. A name that has none stays, and so counts among a model's missing genes."""
    return [match.gene for match in packaged_nomenclature().match_all([str(name) for name in names])]


def rows(genes: pd.Series | pd.Index, output: object, weight: object = 1.0) -> pd.DataFrame:
    return pd.DataFrame({"gene": symbols(genes), "output": output, "weight": weight})


def published(data: Path) -> dict[str, pd.DataFrame]:
    def table(path: str) -> pd.DataFrame:
        return pd.read_csv(data / path, sep="\t")

    verhaak = table("classifiers/consensusOV/verhaak_gene_sets.tsv")
    konecny = table("classifiers/consensusOV/konecny_centroids.tsv").melt("entrez_id")
    helland = table("classifiers/consensusOV/helland_logfc.tsv")
    subtypers = {
        "verhaak": rows(verhaak.entrez_id, verhaak.subtype),
        "konecny": rows(konecny.entrez_id, konecny.variable.map(KONECNY), konecny.value),
        "helland": rows(helland.ENTREZID, helland.subtype.map(HELLAND), helland.logFC),
    }
    bentink, mixture = table("signatures/sigOvcAngiogenic.tsv"), table("signatures/modelOvcAngiogenic.tsv")
    by_probe = pd.read_csv(data / "signatures/bentink2012_angiogenic.csv").set_index("Probe_Id").Symbol
    names = bentink.hgnc_symbol.fillna(bentink.probe.map(by_probe)).fillna(bentink.probe)
    progeny = table("classifiers/PROGENy/weights_top500.tsv.gz").sort_values(["pathway", "p.value"], ignore_index=True)
    mcp = table("classifiers/MCP-counter/genes.txt")
    return {name: each.sort_values("output", kind="stable") for name, each in subtypers.items()} | {
        "angiogenic": rows(names, "score", bentink.weight),
        "angiogenic_mixture": mixture.melt("component", var_name="output", value_name="weight").rename(
            columns={"component": "gene"}
        ),
        "progeny": rows(progeny.gene, progeny.pathway, progeny.weight),
        "mcp_counter": rows(mcp["HUGO symbols"], mcp["Cell population"]),
    }


def from_single_cells(folder: Path) -> dict[str, pd.DataFrame]:
    """Write the signature for deconvolution, and give the other markers.

    Markers are the genes with the highest ratio of a group's CPM to the highest among the other groups.
    """
    clusters = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0)
    cpm = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0, keep_default_na=False)
    matches = packaged_nomenclature().match_all(cpm.index.tolist())
    cpm = (cpm / cpm.sum() * 1e6).groupby([it.gene if it.is_known else None for it in matches]).sum()

    def profile(is_member: pd.Series | np.ndarray) -> pd.Series:
        cells = clusters.cells[is_member]
        return cpm[cells.index] @ cells / cells.sum()

    def markers(own: pd.Series, others: pd.DataFrame, count: int) -> pd.Index:
        return ((own + PRIOR_CPM) / (others.max(axis=1) + PRIOR_CPM)).nlargest(count).index

    is_tumour = clusters.cell_type == "EOC"
    purity = [
        rows(markers(profile(clusters.cell_type == part), cpm.loc[:, is_tumour], PURITY_MARKERS), part.lower())
        for part in ("Stromal", "Immune")
    ]
    types = pd.DataFrame({name: profile(clusters.index.str.fullmatch(it)) for name, it in CELL_TYPES.items()})
    genes = sorted({gene for name in types for gene in markers(types[name], types.drop(columns=name), CELL_MARKERS)})
    types.loc[genes].to_csv(str(PACKAGED_SIGNATURE), sep="\t", index_label="gene", float_format="%.1f")
    epithelial = rows(markers(profile(is_tumour), cpm.loc[:, ~is_tumour], TISSUE_MARKERS), "epithelial")
    return {"purity": pd.concat(purity), "tissue": epithelial}


def build(data: Path) -> None:
    models = published(data) | from_single_cells(data / "outcomes/GSE165897-cell-types")
    table = pd.concat(each.assign(model=name) for name, each in models.items())[["model", "output", "gene", "weight"]]
    table.to_parquet(str(PACKAGED_WEIGHTS), index=False, compression="zstd", compression_level=19)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
