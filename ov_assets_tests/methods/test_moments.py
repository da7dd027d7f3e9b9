import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.preprocessing.moments import moments


@pytest.mark.parametrize("shape", [(1, 3), (2, 50), (40, 3000), (5, 0)])
def test_they_are_those_of_pandas(shape):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(1e4, 1, shape)).mask(rng.random(shape) < 0.4)
    expected = pd.DataFrame({"n": values.count(), "mean": values.mean(), "sd": values.std()}, dtype=float)
    pd.testing.assert_frame_equal(moments(values), expected, rtol=1e-12)
