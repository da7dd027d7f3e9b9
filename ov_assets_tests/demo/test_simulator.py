import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ov_assets.demo.simulator import simulate_biology, simulate_cohort

BIOLOGY = simulate_biology(n_genes=400, n_markers=12)


def log2_by_gene(cohort, platform):
    values = np.log2(cohort.matrix) if platform in ("probes", "rnaseq") else cohort.matrix
    if cohort.probes is not None:
        values = values.groupby(cohort.probes.set_index("probe")["gene"]).mean()
    return values.loc[BIOLOGY.baseline.index]


def by_class(values, cohort):
    tumour = (cohort.sheet["diagnosis"] == "tumor").to_numpy()
    return values.loc[:, tumour], values.loc[:, ~tumour]


@pytest.mark.parametrize("platform", ["array", "probes", "rnaseq", "two_colour"])
def test_every_platform_shows_the_planted_fold_changes_and_no_others(platform):
    cohort = simulate_cohort(BIOLOGY, "a", 300, 300, platform=platform, n_batches=3)
    tumours, normals = by_class(log2_by_gene(cohort, platform), cohort)
    observed = tumours.mean(axis=1) - normals.mean(axis=1)
    np.testing.assert_allclose(observed - observed.median(), BIOLOGY.fold_changes, atol=0.35)


def test_markers_go_both_ways_and_vary_in_size():
    assert (BIOLOGY.markers > 0).sum() == (BIOLOGY.markers < 0).sum() == 6
    assert BIOLOGY.markers.abs().agg(["min", "mean", "max"]).to_list() == pytest.approx([0.75, 1.5, 2.25])


def test_without_markers_p_values_are_uniform():
    biology = simulate_biology(n_markers=0)
    cohort = simulate_cohort(biology, "a", 30, 30)
    independent = cohort.matrix[biology.modules.sum(axis=1) == 0]
    p_values = stats.ttest_ind(*by_class(independent, cohort), axis=1).pvalue
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_genes_of_a_module_are_correlated():
    members = BIOLOGY.modules.index[BIOLOGY.modules[0] > 0].difference(BIOLOGY.markers.index)
    correlations = simulate_cohort(BIOLOGY, "a", 100, 100).matrix.loc[members].T.corr()
    assert np.median(correlations) > 0.3


def test_cohorts_of_one_seed_have_their_own_offsets_and_samples():
    a, b = (simulate_cohort(BIOLOGY, name, 100, 0).matrix for name in "ab")
    assert (a.mean(axis=1) - b.mean(axis=1)).std() > 0.5
    centred = [matrix.sub(matrix.mean(axis=1), axis=0).to_numpy().ravel() for matrix in (a, b)]
    assert abs(np.corrcoef(centred)[0, 1]) < 0.1
    assert a.columns.intersection(b.columns).empty


def test_batches_shift_genes_and_are_balanced_over_the_classes():
    cohort = simulate_cohort(BIOLOGY, "a", 120, 80, n_batches=2, batch_shift=1.0)
    assert pd.crosstab(cohort.sheet["diagnosis"], cohort.sheet["batch"]).to_numpy().tolist() == [[40, 40], [60, 60]]
    means = cohort.matrix.T.groupby(cohort.sheet["batch"].to_numpy()).mean()
    assert means.diff().iloc[1].std() == pytest.approx(np.sqrt(2), rel=0.15)


def test_replicates_are_closer_than_matched_tissues_and_those_closer_than_strangers():
    cohort = simulate_cohort(simulate_biology(n_markers=0), "a", 20, 20, n_matched=20, replicates=2)
    assert cohort.sheet.groupby("patient_id").size().to_list() == [4] * 20
    values = cohort.matrix.to_numpy()
    first = np.arange(0, 38, 2)
    replicate, matched, stranger = (np.std(values[:, first] - values[:, first + step]) for step in (1, 40, 2))
    assert replicate < 0.5 * matched < 0.5 * 0.95 * stranger


def test_more_pairs_than_specimens_are_refused():
    with pytest.raises(ValueError, match="3 matched pairs"):
        simulate_cohort(BIOLOGY, "a", 5, 2, n_matched=3)


def test_log_ratios_put_tumours_near_zero_whoever_is_in_the_file():
    def along_markers(n_tumor, n_normal):
        ratios = simulate_cohort(BIOLOGY, "a", n_tumor, n_normal, platform="two_colour").matrix.mean(axis=1)
        return ratios[BIOLOGY.markers.index] @ BIOLOGY.markers / (BIOLOGY.markers**2).sum()

    assert along_markers(50, 0) == pytest.approx(0.15, abs=0.25)
    assert along_markers(0, 50) == pytest.approx(-0.85, abs=0.25)


def test_a_platform_may_lack_genes_and_values():
    matrix = simulate_cohort(BIOLOGY, "a", 30, 20, gene_share=0.6, missing=0.1).matrix
    assert matrix.shape == (240, 50)
    assert matrix.isna().to_numpy().mean() == pytest.approx(0.1, abs=0.02)


def test_the_probe_map_has_shared_and_unmapped_probes():
    cohort = simulate_cohort(BIOLOGY, "a", 3, 3, platform="probes")
    assert cohort.probes["probe"].to_list() == cohort.matrix.index.to_list()
    assert cohort.probes["gene"].str.contains("///").sum() == cohort.probes["gene"].isna().sum() == 8


def test_files_hold_the_cohort_and_are_the_same_for_the_same_seed(tmp_path, monkeypatch):
    def write(folder, seed):
        cohort = simulate_cohort(BIOLOGY, "a", 4, 3, platform="probes", missing=0.05, seed=seed)
        files = cohort.write(tmp_path / folder)
        return cohort, {key: (tmp_path / folder / name).read_bytes() for key, name in files.items()}

    cohort, first = write("first", 0)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert list(first) == ["expression", "samples", "probes"]
    assert write("again", 0)[1] == first
    assert write("other", 1)[1]["expression"] != first["expression"]
    read = pd.read_csv(tmp_path / "first/a_expression.tsv.gz", sep="\t", index_col=0)
    pd.testing.assert_frame_equal(read, cohort.matrix)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "first/a_samples.csv"), cohort.sheet)
