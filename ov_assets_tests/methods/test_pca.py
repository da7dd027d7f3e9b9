import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from ov_assets.methods.preprocessing.pca import leading_components


@pytest.mark.parametrize("shape", [(3, 2), (8, 300), (300, 8), (40, 40)])
def test_the_components_are_scikit_learns(shape):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1))
    ours, theirs = leading_components(values), PCA(2, svd_solver="full")
    assert np.allclose(ours[["x", "y"]], theirs.fit_transform(values))
    assert np.allclose(ours[["x_share", "y_share"]], theirs.explained_variance_ratio_)
