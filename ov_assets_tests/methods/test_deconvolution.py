import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.svm import NuSVR

from ov_assets.errors import InputError
from ov_assets.methods.enrichment.deconvolution import deconvolve, gene_contributions
from ov_assets.methods.enrichment.svr import nu_svr


def simulated(samples=20, genes=120, types=6, noise=0.3):
    rng = np.random.default_rng(0)
    is_marker = np.arange(genes)[:, None] % types == np.arange(types)
    signature = pd.DataFrame(rng.lognormal(3, 0.7, (genes, types)) * np.where(is_marker, 20, 1)).rename(index=str)
    truth = pd.DataFrame(rng.dirichlet(np.ones(types), samples))
    return truth @ signature.T * rng.lognormal(0, noise, (samples, genes)), signature, truth


def plain_fractions(mixture, signature):
    """CIBERSORT's core, on scikit-learn."""
    genes = signature.index.intersection(mixture.dropna().index)
    x, y = (stats.zscore(each.loc[genes].to_numpy(), axis=None, ddof=1) for each in (signature, mixture))
    weights = [NuSVR(kernel="linear", nu=nu, tol=1e-5).fit(x, y).coef_[0].clip(0) for nu in (0.25, 0.5, 0.75)]
    return min((each / each.sum() for each in weights), key=lambda each: np.square(x @ each - y).sum())


@pytest.fixture(scope="module")
def blood(reference_data):
    def read(name):
        return pd.read_csv(reference_data / "immune" / name, sep="\t", index_col=0)

    flow = read("abis_pbmc_flow_percent.tsv") / 100
    return read("abis_pbmc_tpm.tsv.gz").T.loc[flow.index], flow, read


@pytest.mark.parametrize("nu", [0.25, 0.5, 0.75])
@pytest.mark.parametrize("case", ["noisy", "exact", "twins", "outlier"])
def test_the_regression_equals_libsvm(nu, case):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(61, 5))
    x[:, 1] = x[:, 0] if case == "twins" else x[:, 1]
    y = x @ rng.random(5) + (case != "exact") * rng.normal(size=61) + (case == "outlier") * 50 * (np.arange(61) == 0)
    expected = NuSVR(kernel="linear", nu=nu, tol=1e-5).fit(x, y).coef_[0]
    np.testing.assert_allclose(nu_svr(x.T, y, nu), expected, atol=1e-3)


def test_known_mixtures_are_recovered_and_significant():
    mixtures, signature, truth = simulated()
    found = deconvolve(mixtures, signature, permutations=100)
    assert found.fractions.corrwith(truth).min() > 0.95
    np.testing.assert_allclose(found.fractions.sum(axis=1), 1)
    assert found.fits.p_value.max() < 0.05


def test_a_sample_is_fitted_alone_on_the_genes_that_it_measures():
    mixtures, signature, _ = simulated(4)
    mixtures.iloc[0, ::7], mixtures.iloc[1, 50:], mixtures.iloc[2] = np.nan, np.nan, 5.0
    found = deconvolve(mixtures, signature, permutations=20)
    np.testing.assert_allclose(found.fractions.iloc[0], plain_fractions(mixtures.iloc[0], signature), atol=1e-3)
    assert found.fractions[1:3].isna().all(axis=None)
    assert found.fits.p_value[1:3].tolist() == [1, 1]
    assert found.fractions[3:].equals(deconvolve(mixtures[3:], signature, permutations=0).fractions)


def test_the_genes_contributions_sum_to_the_correlation():
    mixtures, signature, _ = simulated(4)
    mixtures.iloc[0, ::7], mixtures.iloc[1, 50:] = np.nan, np.nan
    fractions, fits = deconvolve(mixtures, signature, permutations=0)
    np.testing.assert_allclose(gene_contributions(mixtures, signature, fractions).T.sum(min_count=1), fits.correlation)


def test_p_values_are_uniform_on_noise():
    _, signature, _ = simulated()
    noise = pd.DataFrame(np.random.default_rng(1).lognormal(5, 1, (1000, 120)), columns=signature.index)
    p_values = deconvolve(noise, signature).fits.p_value
    assert stats.kstest(p_values, "uniform").statistic < 0.07
    assert 0.025 < (p_values < 0.05).mean() < 0.075


def test_the_seed_decides_and_the_cores_do_not(monkeypatch):
    _, signature, _ = simulated()
    noise = pd.DataFrame(np.random.default_rng(1).lognormal(5, 1, (9, 120)), columns=signature.index)
    first = deconvolve(noise, signature, permutations=50).fits
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert first.equals(deconvolve(noise, signature, permutations=50).fits)
    assert not first.equals(deconvolve(noise, signature, permutations=50, seed=1).fits)


def test_too_few_genes_and_log_ratios_are_refused():
    mixtures, signature, _ = simulated()
    with pytest.raises(InputError, match="Only 59 of the signature's 120 genes are measured, and 60 are needed"):
        deconvolve(mixtures.iloc[:, :59], signature)
    with pytest.raises(InputError, match="linear scale"):
        deconvolve(np.log2(mixtures / mixtures.median()), signature)


@pytest.mark.parametrize(("name", "samples"), [("TIL10", 12), ("ABIS_microarray", 2)])
def test_fractions_of_real_blood_equal_scikit_learns(blood, name, samples):
    tpm, _, read = blood
    signature = read(f"{name}.tsv")
    expected = [plain_fractions(mixture, signature) for _, mixture in tpm[:samples].iterrows()]
    np.testing.assert_allclose(deconvolve(tpm[:samples], signature, permutations=0).fractions, expected, atol=0.01)


def test_known_mixtures_of_a_real_signature_are_recovered(blood):
    signature, rng = blood[2]("TIL10.tsv"), np.random.default_rng(0)
    truth = pd.DataFrame(rng.dirichlet(np.ones(10), 50), columns=signature.columns)
    found = deconvolve(truth @ signature.T * rng.lognormal(0, 0.2, (50, 170)), signature, permutations=0).fractions
    assert np.corrcoef(found.to_numpy().ravel(), truth.to_numpy().ravel())[0, 1] >= 0.95


def test_real_blood_agrees_with_flow_cytometry(blood):
    tpm, flow, read = blood
    found = deconvolve(tpm, read("ABIS_rnaseq.tsv"), permutations=0).fractions
    # The first columns of the cytometry are the signature's cell types, in its order.
    expected = flow.iloc[:, : found.shape[1]]
    assert np.corrcoef(found.to_numpy().ravel(), expected.to_numpy().ravel())[0, 1] >= 0.9
