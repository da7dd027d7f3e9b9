"""What both sides of a comparison must agree on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

PANEL = 20
Call = Callable[..., np.ndarray]


def named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"G{gene}" for gene in range(values.shape[1])], copy=False)


def gene_sets(genes: int, sizes: np.ndarray) -> dict[str, list[str]]:
    rng = np.random.default_rng(0)
    return {
        f"set{number:04}": [f"G{gene}" for gene in rng.choice(genes, int(size), replace=False)]
        for number, size in enumerate(sizes)
    }
