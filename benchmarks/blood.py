"""Compare estimated cell fractions with flow cytometry, in the 12 blood samples of Monaco et al. (2019).

The ABIS signature comes from that same study, so only TIL10 is independent of these samples.
"""

import argparse
from pathlib import Path

import pandas as pd

from ov_assets.methods.enrichment.deconvolution import deconvolve
from ov_assets.sources.formats.signatures import read_signature
from ov_assets.sources.matrices import read_matrix

MAJOR_TYPES = {
    "T cells": r"T[. ]|Tregs|MAIT",
    "B cells": r"B[. ]|Plasmablasts",
    "NK cells": r"NK",
    # Blood holds no macrophages, so what is taken for them is their precursor.
    "Monocytes": r"Monocytes|Macrophages",
    "Dendritic cells": r"[mp]DCs|Dendritic",
    "Neutrophils": r"Neutrophils",
}
_CYTOMETRY_LEAVES = 17  # The other columns are sums of these.


def major_types(fractions: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: fractions.filter(regex=f"^({it})").sum(axis=1) for name, it in MAJOR_TYPES.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds abis_pbmc_tpm.tsv.gz, the cytometry and both signatures")
    folder = parser.parse_args().folder
    cytometry = pd.read_csv(folder / "abis_pbmc_flow_percent.tsv", sep="\t", index_col=0)
    truth, tpm = major_types(cytometry.iloc[:, :_CYTOMETRY_LEAVES]), read_matrix(folder, "abis_pbmc_tpm.tsv.gz")
    agreement = {}
    for name in ("ABIS_rnaseq", "TIL10"):
        signature, _ = read_signature(folder, f"{name}.tsv")
        found = major_types(deconvolve(tpm.loc[truth.index], signature, permutations=0).fractions)
        agreement[name] = {"Pooled": found.stack().corr(truth.stack()), **found.corrwith(truth)}
    print(pd.DataFrame(agreement).round(2))


if __name__ == "__main__":
    main()
