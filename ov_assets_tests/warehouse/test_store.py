import numpy as np
import pandas as pd
import pytest

from ov_assets.project.folder import Folder
from ov_assets.warehouse.store import Store


def test_storing_again_mends_a_file_that_was_cut_short(tmp_path):
    store = Store(Folder(tmp_path))
    name = store.put_text("a whole result", ".txt")
    store.path(name).write_text("a who")
    assert store.text(store.put_text("a whole result", ".txt")) == "a whole result"


@pytest.mark.parametrize("are_counts", [True, False])
def test_a_matrix_comes_back_exactly_and_counts_take_little_room(tmp_path, are_counts):
    store, counts = Store(Folder(tmp_path)), np.random.default_rng(0).poisson(5, (20, 1_500)).astype(float)
    counts[3, 7] = np.nan
    matrix = pd.DataFrame(counts if are_counts else np.log2(counts + 0.3)).add_prefix("G").add_prefix("S", axis=0)
    name = store.put_matrix(matrix)
    pd.testing.assert_frame_equal(store.matrix(name), matrix, check_exact=True, check_names=False)
    assert (store.path(name).stat().st_size < counts.nbytes / 2) == are_counts
