"""Samples among which a cohort is easily mistaken for a class."""

import numpy as np
import pandas as pd


def two_uneven_cohorts():
    """As `classified_samples` gives them: cohort a is mostly tumours, and b mostly healthy."""
    number = np.arange(80)
    cohort, is_positive = np.where(number < 40, "a", "b"), (number < 32) | (number >= 72)
    columns = {"cohort": cohort, "sample_id": number.astype(str), "patient": number, "stratum": cohort}
    return pd.DataFrame(columns).assign(is_positive=is_positive, truth=np.where(is_positive, "tumor", "healthy"))
