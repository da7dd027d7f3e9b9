"""Principal components, for pictures."""

import numpy as np
import pandas as pd

_MOST_VARIABLE = 2000


def leading_components(expression: pd.DataFrame) -> pd.DataFrame:
    """``x`` and ``y`` of each sample, and ``x_share`` and ``y_share`` of the variance, in the most variable genes."""
    from sklearn.decomposition import PCA

    variable = expression[expression.var().nlargest(_MOST_VARIABLE).index]
    pca = PCA(2, random_state=0)
    x, y = pca.fit_transform(np.nan_to_num(variable - variable.mean())).T
    x_share, y_share = pca.explained_variance_ratio_
    return pd.DataFrame({"x": x, "y": y, "x_share": x_share, "y_share": y_share}, index=expression.index)
