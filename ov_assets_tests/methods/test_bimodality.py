"""Two groups of scores, against one group of any shape."""

import numpy as np
import pytest
from scipy import stats

from ov_assets.methods.clustering.bimodality import TWO_GROUPS, beta_likelihood, bimodality, sinh_arcsinh_likelihood
from ov_assets.methods.clustering.robust_isis import Search, stabilities


def test_under_one_in_twenty_samples_of_one_group_pass_for_two():
    shapes = [stats.gamma(4), stats.expon(), stats.lognorm(0.5), stats.t(3), stats.uniform()]
    found = [bimodality(shape.rvs(120, random_state=seed)) for shape in shapes for seed in range(16)]
    assert np.mean(np.array(found) >= TWO_GROUPS) < 0.05


def test_groups_that_lie_apart_are_found_in_any_units():
    for seed in range(5):
        scores = np.random.default_rng(seed).normal(size=120) + 5 * (np.arange(120) < 30)
        assert bimodality(scores) > TWO_GROUPS
    assert bimodality(7 + 300 * scores) == pytest.approx(bimodality(scores), abs=0.1)


def test_the_likelihoods_are_those_of_scipy_s_fits():
    class SinhArcsinh(stats.rv_continuous):
        def _pdf(self, x, skew, tail):
            inner = tail * np.arcsinh(x) - skew
            return stats.norm.pdf(np.sinh(inner)) * tail * np.cosh(inner) / np.hypot(1, x)

    scores, family = np.random.default_rng(0).gamma(4, 0.5, 100) - 2, SinhArcsinh()
    fit = family.fit(scores, 0.5, 1, loc=0, scale=1)
    assert sinh_arcsinh_likelihood(scores) == pytest.approx(family.logpdf(scores, *fit).sum(), abs=0.01)
    gap = np.ptp(scores) / 99
    fit = stats.beta.fit(scores, floc=scores.min() - gap, fscale=101 * gap)
    assert beta_likelihood(scores) == pytest.approx(stats.beta.logpdf(scores, *fit).sum(), abs=0.01)


def test_a_search_parts_its_own_samples_of_noise_but_not_the_held_out_ones():
    from ov_assets.methods.clustering.isis import Discriminant

    values, search = np.random.default_rng(0).normal(size=(70, 400)), Search(40, 10)
    best = search(values[:60])[0][:1]
    assert bimodality(Discriminant.of(values[:60], best[0], 40).margins(values)) > TWO_GROUPS
    assert bimodality(stabilities(values[:60], values[60:], best, search, 10).held_out_scores[0]) < TWO_GROUPS
