import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.clustering.mixtures import Mixture, bics
from ov_assets_tests.rscript import run_r


@pytest.mark.parametrize("means", [[0], [-0.6, -0.6, -0.6, 0.7], [-1, 0, 1]])
def test_bic_counts_the_groups_as_mclust_does(tmp_path, means):
    scores = np.random.default_rng(0).normal(np.resize(means, 300), 0.2)
    code = """suppressMessages(library(mclust)); data.frame(bic = -c(mclustBIC(d$x, 1:4, "E", verbose = FALSE)))"""
    expected, found, count = run_r(tmp_path, code, d=pd.DataFrame({"x": scores})).bic, bics(scores), len(set(means))
    assert min(found, key=found.get) == expected.idxmin() == count
    assert found[count] == pytest.approx(expected[count], abs=0.01)


def test_a_rough_guess_settles_on_the_groups_in_its_order():
    scores = np.random.default_rng(0).normal(np.resize([0.5, 0.5, 0.5, -0.7], 2000), 0.25)
    mixture = Mixture.fit(scores, (scores < 0.3).astype(int))
    assert [*mixture.proportions, *mixture.means, mixture.variance] == pytest.approx(
        [0.75, 0.25, 0.5, -0.7, 0.0625], abs=0.02
    )


def test_no_more_groups_are_tried_than_there_are_scores():
    assert list(bics(np.array([0.0, 1.0, 3.0]))) == [1, 2, 3]
