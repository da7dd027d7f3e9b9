import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.differential.exact import fisher_exact, stratified_exact
from ov_assets_tests.rscript import run_r

GRADES = [[14, 140, 433, 21], [59, 200, 668, 37]]
"""Table 3A of Bentink et al. (2012)."""


def test_the_papers_table_of_grades():
    assert fisher_exact(GRADES) == pytest.approx(0.0031, abs=5e-5)


@pytest.mark.parametrize(
    ("table", "tolerance"),
    [
        ([[3, 1], [1, 3]], 1e-9),
        (GRADES, 1e-9),
        ([[5, 2], [0, 0], [1, 9], [4, 4], [7, 1], [0, 3]], 1e-9),
        ([[6, 2, 1], [2, 5, 3], [1, 2, 6]], 0.006),
    ],
)
def test_fisher_equals_r(tmp_path, table, tolerance):
    code = "data.frame(p = fisher.test(as.matrix(d), workspace = 2e7)$p.value)"
    assert fisher_exact(table) == pytest.approx(run_r(tmp_path, code, d=pd.DataFrame(table)).p.iloc[0], abs=tolerance)


def test_one_filled_row_has_no_test():
    assert np.isnan([fisher_exact([[3, 4], [0, 0]]), stratified_exact([np.array([[3, 4], [0, 0]])])]).all()


def test_strata_with_different_mixes_make_no_association():
    tables = [np.array([[81, 9], [9, 1]]), np.array([[1, 9], [9, 81]])]
    assert fisher_exact(sum(tables)) < 1e-9
    assert stratified_exact(tables) > 0.9
    assert stratified_exact([np.array([[12, 5, 0], [4, 11, 0]]), np.array([[9, 0, 3], [3, 0, 8]])]) < 0.01
