"""Simulated gene sets and a cell signature that fit a simulated biology."""

from pathlib import Path

import numpy as np

from ov_assets.demo.simulator import Biology, simulate_biology, with_immune_cells

BIOLOGY = with_immune_cells(simulate_biology(effect=0.8))
"""That of the demo."""

_RANDOM_SETS = 40


def simulate_gene_sets(biology: Biology, seed: int = 0) -> dict[str, list[str]]:
    """The markers of each direction among other genes, a near copy of the first, each module, and random sets.

    A module's genes are correlated, but unrelated to the diagnosis.
    """
    rng = np.random.default_rng(seed)
    genes, markers = biology.baseline.index, biology.markers

    def some(count: int) -> list[str]:
        return list(rng.choice(genes.difference(markers.index), count, replace=False))

    raised = [*markers.index[markers > 0], *some(10)]
    sets = {
        "planted, raised": raised,
        "planted, raised, wider": [*raised, *some(15)],
        "planted, lowered": [*markers.index[markers < 0], *some(10)],
    }
    sets |= {f"module {n + 1}": list(loadings.index[loadings > 0]) for n, loadings in biology.modules.items()}
    sets |= {f"random {n + 1}": some(int(rng.integers(10, 80))) for n in range(_RANDOM_SETS)}
    return {name: list(dict.fromkeys(members)) for name, members in sets.items()}


def write_references(biology: Biology, folder: Path) -> tuple[str, str]:
    """Write the gene sets and the signature of a biology that has cells, and return the files' names."""
    if biology.cells is None:
        raise ValueError("The biology has no cell types. Add them by with_immune_cells.")
    folder.mkdir(parents=True, exist_ok=True)
    names = "simulated_sets.gmt", "simulated_signature.tsv"
    lines = ("\t".join([name, "simulated", *genes]) + "\n" for name, genes in simulate_gene_sets(biology).items())
    (folder / names[0]).write_text("".join(lines), encoding="utf-8", newline="\n")
    biology.cells.round(2).to_csv(folder / names[1], sep="\t", lineterminator="\n")
    return names
