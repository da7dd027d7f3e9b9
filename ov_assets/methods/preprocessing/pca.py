"""Principal components, for pictures."""

import numpy as np
import pandas as pd

from ov_assets.methods.preprocessing.moments import moments

_MOST_VARIABLE = 2000


def leading_components(expression: pd.DataFrame) -> pd.DataFrame:
    """``x`` and ``y`` of each sample, and ``x_share`` and ``y_share`` of the variance, in the most variable genes."""
    from scipy.linalg import eigh

    variable = expression[moments(expression).sd.nlargest(_MOST_VARIABLE).index]
    values = np.nan_to_num((variable - variable.mean()).to_numpy(float))
    is_wide = len(values) < len(values.T)
    products = values @ values.T if is_wide else values.T @ values
    squares, vectors = eigh(products, subset_by_index=(len(products) - 2, len(products) - 1))
    loadings = values.T @ vectors if is_wide else vectors
    scores = vectors * np.sqrt(squares.clip(0)) if is_wide else values @ vectors
    # As in scikit-learn, each component's largest loading is positive.
    y, x = (scores * np.sign(loadings[np.abs(loadings).argmax(axis=0), [0, 1]])).T
    y_share, x_share = squares.clip(0) / (np.trace(products) or 1)
    return pd.DataFrame({"x": x, "y": y, "x_share": x_share, "y_share": y_share}, index=expression.index)
