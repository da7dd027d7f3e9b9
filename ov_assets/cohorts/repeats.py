"""The same patient twice, within a cohort or across two."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort


def same_patients(first: Cohort, second: Cohort) -> pd.DataFrame:
    """``first_sample``, ``second_sample`` and ``reason`` for each pair of samples from one patient."""
    genes = first.expression.dropna(axis=1).columns.intersection(second.expression.dropna(axis=1).columns)
    pairs = []
    if len(genes) >= 30:
        close = np.corrcoef(first.expression[genes], second.expression[genes])[
            : len(first.samples), len(first.samples) :
        ]
        for i, j in np.argwhere(close > 0.998):
            if first is not second or i < j:
                pairs.append((first.samples.index[i], second.samples.index[j], "expression profile"))
    return pd.DataFrame(pairs, columns=["first_sample", "second_sample", "reason"], dtype="str")
