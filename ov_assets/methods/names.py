"""Long lists of genes and probes."""

import numpy as np
import pandas as pd


def among(names: pd.Index | pd.Series, others: pd.Index | pd.Series | list[str]) -> np.ndarray:
    """``names.isin(others)``, which pandas does one name at a time for text."""
    return np.asarray(names.astype(object).isin(np.asarray(others, dtype=object)))
