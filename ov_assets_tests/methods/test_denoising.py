import numpy as np
import pytest
from sklearn.decomposition import PCA

from ov_assets.methods.preprocessing.denoising import SvdDenoiser


@pytest.mark.parametrize("shape", [(30, 200), (200, 30)], ids=["wide", "tall"])
def test_equals_projection_on_principal_components_for_new_samples(shape):
    rng = np.random.default_rng(0)
    training, new = rng.normal(5, rng.uniform(0.2, 3, shape[1]), (2, *shape))
    pca = PCA(0.8, svd_solver="full").fit(training)
    denoiser = SvdDenoiser(0.8).fit(training)
    assert len(denoiser.components_) == pca.n_components_
    np.testing.assert_allclose(denoiser.transform(new), pca.inverse_transform(pca.transform(new)), atol=1e-9)


def test_all_of_the_variance_gives_the_training_samples_back():
    training = np.random.default_rng(0).normal(size=(10, 50)).repeat(2, axis=0)
    denoiser = SvdDenoiser(1.0).fit(training)
    assert len(denoiser.components_) == 9
    np.testing.assert_allclose(denoiser.transform(training), training, atol=1e-9)


def test_constant_training_samples_give_their_mean():
    np.testing.assert_array_equal(SvdDenoiser().fit(np.ones((4, 9))).transform(np.zeros((2, 9))), np.ones((2, 9)))


@pytest.mark.parametrize("variance", [0, 90])
def test_a_share_outside_zero_to_one_is_refused(variance):
    with pytest.raises(ValueError, match="variance"):
        SvdDenoiser(variance).fit(np.eye(3))
