"""A simulated matrix, genes by samples, in a format of each reader. The tests' writers give the layouts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

from ov_assets.cohorts.genes.abundance import usual_abundance
from ov_assets.studies.shared.published.weights import shipped
from ov_assets_tests import formats


@cache
def human_genes(count: int) -> pd.Series:
    """Each gene's usual log2 level. The genes of the published subtypers come first."""
    levels = usual_abundance()
    needed = [gene for model in ("verhaak", "konecny", "helland", "purity") for gene in shipped(model).index]
    first = levels.index.isin(["COL5A1", *needed])
    return pd.concat([levels[first], levels[~first].sort_values(ascending=False)]).head(count) + 4


def _logs(samples: int, genes: int) -> pd.DataFrame:
    levels = human_genes(genes)
    values = np.random.default_rng(0).normal(levels.to_numpy()[:, None], 0.6, (len(levels), samples))
    return pd.DataFrame(values.round(4), levels.index, [f"GSM{number + 1}" for number in range(samples)])


def _counts(samples: int, genes: int) -> pd.DataFrame:
    return np.ceil(2 ** _logs(samples, genes)).astype(int)


def _panel(samples: int, genes: int) -> pd.DataFrame:
    """A targeted assay has a twenty-fifth of the genes: 800 of 20,000."""
    return _counts(samples, genes // 25)


Writer = Callable[[Path, pd.DataFrame], object]


def _text(text: Callable[[pd.DataFrame], str]) -> Writer:
    return lambda path, matrix: path.write_text(text(matrix))


def _folder(ending: str, text: Callable[[pd.Series], str]) -> Writer:
    return lambda path, matrix: [formats.write(path, f"{name}{ending}", text(it)) for name, it in matrix.items()]


def _quantifications(path: Path, matrix: pd.DataFrame) -> None:
    """With one transcript for each gene."""
    genes = pd.Series(matrix.index, [f"ENST{number:011}" for number in range(len(matrix))], name="gene")
    _folder("/quant.sf", formats.salmon_quant)(path, matrix.set_axis(genes.index))
    genes.rename_axis("transcript").to_csv(path / "tx2gene.csv")


def _protein_groups(matrix: pd.DataFrame) -> str:
    about = {"Protein IDs": "P" + matrix.index, "Majority protein IDs": "P" + matrix.index, "Gene names": matrix.index}
    return pd.DataFrame(about, matrix.index).join(matrix.add_prefix("LFQ intensity ")).to_csv(sep="\t", index=False)


def _wells(matrix: pd.DataFrame) -> str:
    wells = (36 - np.log2(matrix.rename(index={matrix.index[0]: "GAPDH"}))).round(2).stack()
    return wells.rename_axis(["target", "sample"]).rename("ct").to_csv()


def _variants(matrix: pd.DataFrame) -> str:
    """One gene in 25 is mutated in each sample."""
    ranks = pd.DataFrame(np.random.default_rng(0).random(matrix.shape), matrix.index, matrix.columns).rank(pct=True)
    variants = ranks.stack()[lambda it: it <= 0.04].index.to_frame(name=["Hugo_Symbol", "Tumor_Sample_Barcode"])
    return variants.assign(Variant_Classification="Missense_Mutation").to_csv(sep="\t", index=False)


@dataclass(frozen=True)
class Format:
    path: str
    write: Writer
    matrix: Callable[[int, int], pd.DataFrame] = _logs
    """Of so many samples and genes."""
    keys: dict[str, str] = field(default_factory=dict)
    """What its cohort needs in ov.toml."""


FORMATS = {
    "TSV": Format("m.tsv", lambda path, matrix: matrix.to_csv(path, sep="\t")),
    "Excel": Format("m.xlsx", lambda path, matrix: matrix.to_excel(path, engine="xlsxwriter")),
    "Parquet": Format("m.parquet", lambda path, matrix: matrix.reset_index().to_parquet(path)),
    "Stata": Format("m.dta", lambda path, matrix: matrix.to_stata(path)),
    "series matrix": Format("m.txt", _text(formats.series_matrix)),
    "SOFT": Format("m.soft", _text(lambda matrix: "^SERIES = GSE1\n" + formats.soft_samples(matrix))),
    "GCT": Format("m.gct", _text(formats.gct)),
    "RDS": Format("m.rds", lambda path, matrix: rdata.write_rds(path, matrix.set_axis(matrix.index.astype(object)))),
    "AnnData": Format("m.h5ad", formats.write_h5ad),
    "Salmon": Format("salmon", _quantifications, _counts),
    "MaxQuant": Format("proteinGroups.txt", _text(_protein_groups), _counts),
    "NanoString": Format("lanes", _folder(".RCC", formats.rcc), _panel),
    "qPCR": Format("wells.csv", _text(_wells), _panel),
    "MAF": Format("m.maf", _text(_variants), keys={"assay": "mutations"}),
}
