from itertools import combinations

import gseapy
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ov_assets.errors import InputError
from ov_assets.methods.enrichment import (
    GeneSets,
    over_representation,
    phenotype_gsea,
    preranked_gsea,
    representatives,
    running_sum,
    single_sample_scores,
)
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:gseapy")
GENES = pd.Index([f"G{number}" for number in range(600)])


def random_sets(count=60, seed=0):
    rng = np.random.default_rng(seed)
    return {f"set{n:03}": list(rng.choice(GENES, rng.integers(5, 80), replace=False)) for n in range(count)}


def noise(samples, seed=1):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(samples, len(GENES))), columns=GENES)


def planted(sets):
    expression, is_positive = noise(24), np.arange(24) < 12
    expression.loc[is_positive, sets["set000"]] += 0.8
    expression.loc[is_positive, sets["set001"]] -= 0.8
    return expression, is_positive


def plain_score(statistics, genes):
    ranked = statistics.sort_values(ascending=False)
    inside = ranked.index.isin(genes)
    walk = np.cumsum(np.where(inside, ranked.abs() / ranked[inside].abs().sum(), -1 / (~inside).sum()))
    return walk[np.abs(walk).argmax()]


def assert_uniform(p_values):
    assert stats.kstest(p_values, "uniform").statistic < 0.06
    assert 0.03 < (p_values < 0.05).mean() < 0.07


def assert_same_within_sampling_error(found, expected):
    """Each p-value comes from the 500 or so of 1,000 permutations that have its sign."""
    mean = (found + expected) / 2
    assert (np.abs(found - expected) < 4 * np.sqrt(2 * mean * (1 - mean) / 400) + 0.005).all()


def test_over_representation_equals_phyper_against_the_measured_genes(tmp_path):
    sets = {name: [*genes, genes[0], "NOT_MEASURED"] for name, genes in random_sets().items()}
    chosen = {*sets["set000"][:-2], *GENES[:30]}
    found = over_representation(chosen, GENES, sets)
    members = pd.DataFrame({name: GENES.isin(genes) for name, genes in sets.items()}).astype(int)
    code = """
        n <- colSums(members); k <- colSums(members * chosen$is); drawn <- sum(chosen$is)
        p <- phyper(k - 1, n, 600 - n, drawn, lower.tail = FALSE)
        data.frame(size = n, hits = k, score = k / drawn / (n / 600), p_value = p, fdr = p.adjust(p, "BH"))"""
    expected = run_r(tmp_path, code, members=members, chosen=pd.DataFrame({"is": GENES.isin(chosen) * 1}))
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-9)
    assert set(found.genes[0].split(", ")) == set(sets["set000"]) - {"NOT_MEASURED"}


def test_each_collection_has_its_own_false_discovery_rates():
    first, second = random_sets(10), random_sets(40, seed=1)
    rows = [(c, name, gene) for c, sets in (("a", first), ("b", second)) for name in sets for gene in sets[name]]
    both = GeneSets.from_rows(pd.DataFrame(rows, columns=["collection", "gene_set", "gene"]))
    expression, is_positive = planted(first)
    for test in (
        lambda sets: over_representation(first["set000"], GENES, sets),
        lambda sets: phenotype_gsea(expression, is_positive, sets, permutations=99).table,
    ):
        pd.testing.assert_frame_equal(test(both)[:10], test(first).assign(collection="a"))


def test_preranked_gsea_equals_gseapy():
    sets = random_sets()
    expression, is_positive = planted(sets)
    statistics = expression[is_positive].mean()
    found = preranked_gsea(statistics, sets)
    expected = gseapy.prerank(statistics, sets, min_size=5, threads=1).res2d.sort_values("Term", ignore_index=True)
    np.testing.assert_allclose(found.es, expected.ES.astype(float), atol=1e-9)
    np.testing.assert_allclose(found.score, expected.NES.astype(float), rtol=0.08)
    assert_same_within_sampling_error(found.p_value, expected["NOM p-val"].astype(float))
    assert found.genes.tolist() == expected.Lead_genes.str.replace(";", ", ").tolist()
    assert found.hits.tolist() == [len(genes.split(", ")) for genes in found.genes]


def test_phenotype_gsea_equals_gseapy():
    sets = random_sets()
    expression, is_positive = planted(sets)
    found = phenotype_gsea(expression, is_positive, sets).table
    classes, matrix = np.where(is_positive, "a", "b").tolist(), expression.T.rename(columns=str)
    expected = gseapy.gsea(matrix, sets, classes, method="t_test", min_size=5, threads=1).res2d
    expected = expected.sort_values("Term", ignore_index=True)
    np.testing.assert_allclose(found.es, expected.ES.astype(float), atol=1e-9)
    np.testing.assert_allclose(found.score, expected.NES.astype(float), rtol=0.08)
    assert_same_within_sampling_error(found.p_value, expected["NOM p-val"].astype(float))
    assert (found.fdr[:2] < 0.05).all()


def test_single_sample_scores_equal_gseapy():
    sets, expression = random_sets(), noise(4).rename(index=str)
    expected = gseapy.ssgsea(expression.T, sets, min_size=5, threads=1).res2d.pivot(index="Name", columns="Term")
    np.testing.assert_allclose(single_sample_scores(expression, sets) * 600, expected.ES.astype(float), atol=1e-6)


def test_a_single_sample_score_uses_that_samples_measured_genes_alone():
    sets, expression = random_sets(5), noise(3)
    expression.loc[0, GENES[::9]] = np.nan
    expression.loc[1, sets["set000"][2:]] = np.nan
    together = single_sample_scores(expression, sets)
    np.testing.assert_allclose(together[:1], single_sample_scores(2 ** expression[:1].dropna(axis=1), sets))
    assert together.isna().to_numpy().nonzero() == ([1], [0])


def test_permutation_p_values_approach_those_of_full_enumeration():
    statistics, genes = noise(1).iloc[0, :11], GENES[:3]
    null = np.array([plain_score(statistics, list(each)) for each in combinations(statistics.index, 3)])
    found = preranked_gsea(statistics, {"a": genes}, min_size=1, permutations=20_000).iloc[0]
    alike = np.abs(null[np.sign(null) == np.sign(found.es)])
    assert found.p_value == pytest.approx((alike >= abs(found.es) - 1e-9).mean(), abs=0.02)
    assert found.score == pytest.approx(found.es / alike.mean(), rel=0.02)


def test_genes_are_ranked_by_the_t_statistic_of_a_model_with_batches(tmp_path):
    expression, batches = noise(30).iloc[:, :20], np.arange(30) // 10
    is_positive = np.arange(30) % 10 < np.array([2, 5, 8])[batches]
    found = phenotype_gsea(expression, is_positive, {"a": GENES[:6]}, batches=batches, permutations=1)
    code = "data.frame(t = sapply(x, function(y) coef(summary(lm(y ~ d$class + factor(d$batch))))[2, 3]))"
    expected = run_r(tmp_path, code, x=expression, d=pd.DataFrame({"class": is_positive * 1, "batch": batches}))
    np.testing.assert_allclose(found.statistics.positive, expected.t)
    walk = running_sum(found.statistics.positive, GENES[:6]).running_sum
    assert found.table.es[0] == pytest.approx(plain_score(expected.t, GENES[:6])) == max(walk, key=abs)


def test_preranked_p_values_are_uniform_and_false_discoveries_rare_on_noise():
    sets = random_sets(50)
    tables = [preranked_gsea(row, sets, permutations=400, seed=seed) for seed, row in noise(60).iterrows()]
    assert_uniform(pd.concat(tables).p_value)
    assert np.mean([table.fdr.min() < 0.1 for table in tables]) < 0.2


def test_phenotype_p_values_are_uniform_with_correlated_genes_batches_pairs_and_replicates():
    sets = {f"set{start}": GENES[start : start + 10] for start in range(0, 600, 10)}
    batches, is_positive = np.arange(40) // 20, np.isin(np.arange(40), [*range(15), *range(20, 25)])
    patients = np.where(np.isin(np.arange(40), range(15, 19)), np.arange(40) - 15, np.arange(40))
    rows = np.append(np.arange(40), np.tile(np.arange(8), 3))
    p_values = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        shared = (
            rng.normal(size=(40, 60)) + 2 * rng.normal(size=(40, 60))[patients] + rng.normal(0, 3, (2, 60))[batches]
        )
        expression = (noise(40, seed + 100) + np.repeat(shared, 10, axis=1)).mask(rng.random((40, 600)) < 0.02)
        design = {"batches": batches[rows], "patients": patients[rows], "permutations": 400, "seed": seed}
        p_values += phenotype_gsea(expression.iloc[rows], is_positive[rows], sets, **design).table.p_value.tolist()
    assert_uniform(np.array(p_values))


def test_contrasts_that_share_a_null_get_what_each_would_get_alone():
    sets, expression = random_sets(), noise(20)
    phenotypes = pd.DataFrame({"first": np.arange(20) < 10, "odd": np.arange(20) % 2 == 1})
    together = phenotype_gsea(expression, phenotypes, sets, permutations=200).table
    alone = [phenotype_gsea(expression, phenotypes[[name]], sets, permutations=200).table for name in phenotypes]
    pd.testing.assert_frame_equal(together, pd.concat(alone, ignore_index=True))
    with pytest.raises(InputError, match="one at a time"):
        phenotype_gsea(expression, phenotypes.assign(few=np.arange(20) < 3), sets)


def test_three_against_three_cannot_be_significant():
    sets, expression = random_sets(), noise(6)
    expression.loc[:2, sets["set000"]] += 10
    # Of the 20 labellings, 10 give a positive score and one is the observed.
    assert phenotype_gsea(expression, np.arange(6) < 3, sets).table.p_value[0] == pytest.approx(0.1, abs=0.04)


def test_the_seed_decides_and_the_cores_do_not(monkeypatch):
    sets = random_sets()
    expression, is_positive = planted(sets)
    first = phenotype_gsea(expression, is_positive, sets, permutations=100).table
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert first.equals(phenotype_gsea(expression, is_positive, sets, permutations=100).table)
    assert not first.equals(phenotype_gsea(expression, is_positive, sets, permutations=100, seed=1).table)


def test_missing_constant_and_zero_statistics():
    statistics = pd.Series([3, np.nan, 0, 0, 0, -1], GENES[:6])
    found = preranked_gsea(statistics, {"zeros": GENES[1:4]}, min_size=2)
    assert (found["size"][0], found.es[0]) == (2, pytest.approx(2 / 3))
    ranked = phenotype_gsea(noise(8).assign(G0=1.0, G1=np.nan), np.arange(8) < 4, random_sets(), permutations=9)
    assert ranked.statistics.index.equals(GENES[2:])


def test_redundant_sets_join_the_best_one_like_them():
    assert representatives(["A, B, C, D", "X, Y", "A, B, C", "A, X, Z", "Y, X"]).tolist() == [0, 1, 0, 3, 1]
    assert representatives([]).tolist() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: preranked_gsea(noise(1).iloc[0], {"a": ["7157", "672"]}), "hold 7157, 672; the data holds G"),
        (lambda: preranked_gsea(noise(1).iloc[0], {"a": GENES[:2]}), "No set has from 5 to 5,000"),
        (lambda: preranked_gsea(pd.Series([1, np.inf], GENES[:2]), {}), "G1 is infinite"),
        (lambda: preranked_gsea(pd.Series([1, 2], ["A", "A"]), {"a": ["A"]}), "A repeat"),
        (lambda: over_representation(["TP53"], GENES, random_sets()), "lacks the chosen genes TP53"),
        (lambda: phenotype_gsea(noise(4), np.array(list("aabb")), random_sets()), "true or false"),
        (lambda: phenotype_gsea(noise(8), np.arange(8) < 4, {}, batches=np.arange(8) // 4), "holds both classes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
