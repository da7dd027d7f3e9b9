import numpy as np
import pytest

from ov_assets.methods.classifiers.centroids import ShrunkenCentroids, nested_centroids
from ov_assets.methods.evaluation.folds import Labels

# From pamr 1.57 on R 4.4, with `x` and `y` as `example` gives them:
#   fit <- pamr.train(list(x = t(x[1:30, ]), y = factor(y[1:30])), threshold = c(0, 0.8, 1.6), prior = c(0.5, 0.5))
#   sapply(fit$threshold, function(t) qlogis(pamr.predict(fit, t(x[31:34, ]), t, "posterior")[, 2])); fit$nonzero
PAMR_LOG_ODDS = [
    [0.17607437, 0.63270429, 0.34004172],
    [0.12863292, -0.29655762, -0.302475],
    [-3.41753564, -1.73937517, -0.90111892],
    [0.09903515, 0.63060635, 0.61068538],
]
PAMR_KEPT = [50, 14, 5]


def example():
    rng = np.random.RandomState(0)  # Its stream never changes.
    is_positive = np.arange(34) % 3 == 0
    return rng.normal(size=(34, 50)) * rng.uniform(0.5, 2, 50) + np.outer(
        is_positive, np.arange(50) < 8
    ) * 1.5, is_positive


def test_it_equals_pamr():
    values, is_positive = example()
    model, thresholds = ShrunkenCentroids(values[:30], is_positive[:30]), np.array([0, 0.8, 1.6])
    np.testing.assert_allclose(model.log_odds(values[30:], thresholds), PAMR_LOG_ODDS, atol=1e-7)
    assert [(np.abs(model.statistics) > threshold).sum() for threshold in thresholds] == PAMR_KEPT


@pytest.mark.parametrize(("effect", "low", "high"), [(0, 0.4, 0.6), (1.5, 0.9, 1)])
def test_nested_accuracy_is_chance_on_noise_and_high_on_markers(effect, low, high):
    is_positive, accuracies = np.arange(80) < 25, []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(80, 500)) + effect * np.outer(is_positive, np.arange(500) < 10)
        values[rng.random(values.shape) < 0.03] = np.nan
        log_odds, kept = nested_centroids(values, Labels.of(is_positive), 5, seed)
        accuracies.append(((log_odds[is_positive] > 0).mean() + (log_odds[~is_positive] <= 0).mean()) / 2)
    assert low <= np.mean(accuracies) <= high
    assert not effect or 0 < (kept[:10] == 1).sum() >= (kept[10:] == 1).sum()
