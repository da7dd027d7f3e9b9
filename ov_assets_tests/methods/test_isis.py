import numpy as np
import pytest

from ov_assets.methods.clustering.isis import MOST_ONE_BY_ONE, climb, flip_scores, isis, standardised, starting_splits
from ov_assets.methods.clustering.robust_isis import Search, explained_share, stabilities
from ov_assets_tests.methods import isis_reference


@pytest.mark.parametrize(("n", "genes", "chosen"), [(30, 400, 50), (120, 60, 10), (20, 12, 12)])
def test_every_flips_score_equals_the_definition(n, genes, chosen):
    rng = np.random.default_rng(n)
    values = standardised(rng.standard_t(3, (n, genes)) + rng.normal(size=(n, 1)) * (np.arange(genes) < 20))
    split = rng.permutation(n) < 5
    expected = [isis_reference.score(values, split ^ (np.arange(n) == row), chosen, 5) for row in range(n + 1)]
    np.testing.assert_allclose(flip_scores(np.ascontiguousarray(values.T), split, chosen, 5), expected, rtol=1e-9)


def test_the_search_ends_where_the_plain_one_does():
    values = standardised(np.random.default_rng(0).normal(size=(31, 200)))
    starts = starting_splits(values, 12, 4)
    expected = {isis_reference.peak(values, start, 20, 4).tobytes() for start in starts}
    assert {split.tobytes() for split in climb(values, starts, 20, 4)[0]} == expected


def test_in_a_large_cohort_the_search_ends_at_local_maxima_and_finds_the_planted_split():
    n = MOST_ONE_BY_ONE + 50
    truth, values = np.arange(n) < 130, np.random.default_rng(0).normal(size=(n, 80))
    values[truth, :20] += 2
    splits, scores = isis(values, n_genes=20, starts=8, min_size=40)
    assert (splits[0] == truth).all()
    assert len(splits) > 2
    for split, score in zip(splits[:3], scores, strict=False):
        nearby = [isis_reference.score(standardised(values), split ^ (np.arange(n) == row), 20, 40) for row in range(n)]
        assert max(nearby) < score


def test_constant_copied_and_missing_genes_do_no_harm():
    rng = np.random.default_rng(0)
    truth, values = np.arange(40) < 13, rng.normal(size=(40, 120))
    values[:, :30] += 3 * truth[:, None]
    values[:, 30:35], values[:, 35:40], values[:, 40] = 7.3, values[:, :5], truth
    values[rng.random(values.shape) < 0.02] = np.nan
    splits, scores = isis(values, n_genes=20, starts=20)
    assert (splits[0] == truth).all()
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("n", [30, 60])
def test_no_split_of_noise_is_stable(n):
    for seed in range(3):
        values, search = np.random.default_rng(seed).normal(size=(n, 400)), Search(40, 40)
        training, selection = values[: n * 2 // 3], values[n * 2 // 3 :]
        assert max(each.value for each in stabilities(training, selection, search(training)[0], search, 8)[0]) < 0.9


def test_many_small_batches_explain_nothing_of_noise():
    scores, batches = np.random.default_rng(0).normal(size=90), np.arange(90) // 2
    assert explained_share(scores, batches) < 0.25
    assert explained_share(scores + 10 * (batches % 2), batches) > 0.9
