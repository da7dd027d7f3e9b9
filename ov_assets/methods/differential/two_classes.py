"""The test of two classes for samples that come in batches, in matched pairs and in replicate."""

import numpy as np
import pandas as pd

from ov_assets.methods.differential.least_squares import independent_columns
from ov_assets.methods.differential.linear_models import moderated_t, two_group_design
from ov_assets.methods.evaluation.folds import Labels


def replicates_averaged(values: np.ndarray, labels: Labels) -> np.ndarray:
    """One row for each patient and class, in the order of their first samples."""
    if labels.units.max() + 1 == len(labels):
        return values
    return pd.DataFrame(values).groupby(labels.units, sort=False).mean().to_numpy()


def class_test(expression: pd.DataFrame, labels: Labels, trend: bool = False) -> pd.DataFrame:
    """`moderated_t` with strata and matched patients in the design. Replicates are averaged, to count once."""
    design = replicates_averaged(two_group_design(labels.is_positive, labels.strata, labels.patients), labels)
    values = pd.DataFrame(replicates_averaged(expression.to_numpy(), labels), columns=expression.columns, copy=False)
    # Averaging makes a batch redundant if every patient has a replicate in it.
    design = np.column_stack([design[:, :-1][:, independent_columns(design[:, :-1])], design[:, -1]])
    return moderated_t(values, design, trend)
