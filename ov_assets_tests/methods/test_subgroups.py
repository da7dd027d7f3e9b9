import numpy as np
import pandas as pd
import pytest

from ov_assets.methods.networks.subgroups import clear_parts, loose_groups


def lines(groups, shift):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(len(groups), 500)) + shift * rng.normal(size=(max(groups) + 1, 500))[groups])


@pytest.mark.parametrize(("shift", "expected"), [(0, []), (0.2, []), (1, [0, 1, 2])])
def test_only_parts_that_differ_beyond_doubt_are_clear(shift, expected):
    groups = np.repeat(range(3), 8)
    assert clear_parts(lines(groups, shift), pd.Series(groups)) == expected


def test_a_group_of_lone_lines_is_loose_only_beside_clear_groups():
    truth, found = np.array([0, 0, 0, 1, 1, 1, 2, 3]), pd.Series([0, 0, 0, 1, 1, 1, 2, 2])
    assert loose_groups(lines(truth, 1), found) == [2]
    assert loose_groups(lines(found.to_numpy(), 1), found) == []
    assert loose_groups(lines(truth, 0), found) == []
