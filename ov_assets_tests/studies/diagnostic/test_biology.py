"""Pathways and immune infiltration, from ov.toml to the warehouse, the report and MLflow."""

import html
import re
import shutil

import pytest

from ov_assets.demo.references import write_references
from ov_assets.demo.simulator import simulate_biology, simulate_cohort, with_immune_cells
from ov_assets_tests.projects import (
    QUICK,
    below_the_title,
    champion,
    edit,
    mlflow_client,
    not_fresh,
    query,
    refresh,
    refreshed,
    report,
    value,
)

pytestmark = pytest.mark.slow
REFERENCE = (
    '[reference]\ngene_sets = { "my sets" = "simulated_sets.gmt" }\ncell_signature = "simulated_signature.tsv"\n'
)
STUDY = f"""[studies.markers]
kind = "diagnostic"
train = ["array", "rnaseq"]
validate = ["ratios", "new"]
gsea_permutations = 300
cell_permutations = 100
{QUICK}"""
PATHWAY_STEPS = {"measured_sets", "over_representation", "preranked_gsea", "phenotype_gsea", "panel_gsea"}
PUBLISHING = {"provenance", "mlflow_run", "report", "published"}


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    root = tmp_path_factory.mktemp("biology")
    biology = with_immune_cells(simulate_biology(n_genes=400, n_markers=30, effect=2.5), shift=2)
    write_references(biology, root)
    cohorts = [
        simulate_cohort(biology, "array", 30, 14, n_batches=2, n_matched=4, missing=0.01),
        simulate_cohort(biology, "rnaseq", 14, 20, platform="rnaseq"),
        simulate_cohort(biology, "ratios", 8, 8, platform="two_colour"),
        simulate_cohort(biology, "new", 8, 8),
    ]
    tables = [
        f"[cohorts.{each.name}]\n" + "".join(f'{key} = "{file}"\n' for key, file in each.write(root).items())
        for each in cohorts
    ]
    (root / "ov.toml").write_text("".join([REFERENCE, *tables, STUDY]))
    refreshed(root)
    return root


@pytest.fixture
def copy(studied, tmp_path):
    return shutil.copytree(studied, tmp_path / "copy")


def steps_of_the_study(computed):
    return {step.removeprefix("markers/") for step in computed if step.startswith("markers/")}


def test_planted_sets_and_cell_types_are_found(studied):
    sets = query(studied, "FROM enrichment WHERE collection = 'my sets'").set_index(["method", "gene_set"]).sort_index()
    for method in ("ora_up", "gsea_preranked", "gsea_phenotype"):
        assert sets.score[method].idxmax().startswith("planted, raised")
        assert sets.represented_by[method].filter(like="planted, raised").nunique(dropna=False) == 1
    assert sets.p_value["ora_down"].idxmin() == sets.score["gsea_phenotype"].idxmin() == "planted, lowered"
    assert set(sets.contrast["gsea_gene"]) == set(query(studied, "FROM panel_genes").gene)
    scores = "gene_set_scores JOIN samples USING (cohort, sample_id) WHERE gene_set = 'planted, raised'"
    assert value(studied, f"SELECT corr(score, (diagnosis = 'tumor')::INT) FROM {scores}") > 0.8

    cells = query(studied, "FROM cell_tests").set_index("cell_type")
    assert (cells.difference.idxmax(), cells.difference.idxmin()) == ("Simulated cell 1", "Simulated cell 2")
    assert (cells.fdr[["Simulated cell 1", "Simulated cell 2"]] < 0.05).all()


def test_every_cohort_of_abundances_gets_fractions_and_log_ratios_get_a_reason(studied):
    sums = query(studied, "SELECT cohort, sum(fraction) AS total FROM cell_fractions GROUP BY cohort, sample_id")
    assert sums.cohort.value_counts().to_dict() == {"array": 44, "rnaseq": 34, "new": 16}
    assert sums.total.tolist() == pytest.approx([1] * 94)
    assert value(studied, "SELECT cohort FROM findings WHERE kind = 'not_deconvolved'") == "ratios"
    assert "ratios was not deconvolved. Its values are log ratios" in report(studied)


def test_the_figures_are_in_the_report_and_in_mlflow(studied):
    logged = mlflow_client(studied).list_artifacts(champion(studied).run_id)
    for name in ("ora_bars", "ora_dots", "gsea_phenotype_walks", "gene_set_scores", "cell_violins", "cell_pca"):
        assert f"{name}.svg" in {artifact.path for artifact in logged}
        assert f"{name}.svg" in report(studied)
    assert "gene_correlations.svg" in report(studied)
    tables = {artifact.path for artifact in mlflow_client(studied).list_artifacts(champion(studied).run_id)}
    assert tables >= {"enrichment.csv", "cell_tests.csv", "cell_correlations.csv"}


def test_other_gene_sets_recompute_only_what_reads_them(copy):
    with (copy / "simulated_sets.gmt").open("a") as file:
        file.write("<b>mine</b>\t\t" + "\t".join(query(copy, "FROM panel_genes").gene.str.lower()))
    assert steps_of_the_study(refreshed(copy)) == PATHWAY_STEPS | {"gene_set_scores"} | PUBLISHING
    assert value(copy, "SELECT count(*) FROM enrichment WHERE gene_set = '<b>mine</b>'") == 4
    assert "<b>mine" not in report(copy)
    assert int(champion(copy).version) == 1


def test_without_references_the_study_runs_and_says_how_to_add_them(copy):
    edit(copy / "ov.toml", REFERENCE, "")
    assert steps_of_the_study(refreshed(copy)) == PUBLISHING
    assert value(copy, "SELECT (SELECT count(*) FROM enrichment) + (SELECT count(*) FROM cell_fractions)") == 0
    for line in ('gene_sets.hallmark = "hallmark"', 'cell_signature = "til10"'):
        assert line in html.unescape(report(copy))


def test_a_frozen_study_keeps_its_analyses(copy):
    before = query(copy, "FROM enrichment")
    edit(copy / "ov.toml", "[studies.markers]", "[studies.markers]\nfreeze = 1")
    refreshed(copy)
    assert query(copy, "FROM enrichment").equals(before)
    assert "cell_violins.svg" in report(copy)


def test_sets_that_match_no_gene_are_refused_with_examples_and_harm_nothing(copy):
    before = report(copy)
    (copy / "simulated_sets.gmt").write_text("p53\tna\t7157\t1026\n")
    assert (
        "Its genes are CDKN1A, TP53; the measured ones are IMM001" in refresh(copy).failed["markers", "measured_sets"]
    )
    assert "markers/model" not in not_fresh(copy)
    assert below_the_title(report(copy)) == below_the_title(before)
    assert "Out of date: markers failed" in report(copy)


def test_references_that_barely_match_leave_a_study_that_says_why(copy):
    (copy / "simulated_sets.gmt").write_text("few\tna\tSIM0001\tTP53\n")
    signature = copy / "simulated_signature.tsv"
    signature.write_text(signature.read_text().replace("IMM0", "OTHER0", 60))
    refreshed(copy)
    for reason in ("0 of 1 sets are tested", "Only 30 of the signature's 90 genes", "No cell fractions could be"):
        assert reason in html.unescape(report(copy))


def test_entrez_ids_and_old_symbols_give_what_the_approved_symbols_give(copy):
    tests = "SELECT gene_set, size, hits FROM enrichment WHERE method = 'ora_up' ORDER BY ALL"
    fractions = "SELECT fraction FROM cell_fractions ORDER BY cohort, sample_id, cell_type"
    before = query(copy, tests), query(copy, fractions)
    genes = query(copy, "SELECT DISTINCT gene FROM expression ORDER BY gene").gene
    ids = {gene: str(1000 + 7 * number) for number, gene in enumerate(genes)}
    rows = [f"{gene}\tOLD{gene}\t{entrez}\n" for gene, entrez in ids.items()]
    (copy / "genes.tsv").write_text("".join(["symbol\tprev_symbol\tentrez_id\n", *rows]))
    sets, signature = copy / "simulated_sets.gmt", copy / "simulated_signature.tsv"
    sets.write_text(re.sub(r"\w+", lambda word: ids.get(word[0], word[0]), sets.read_text()))
    signature.write_text(signature.read_text().replace("IMM", "OLDIMM"))
    edit(copy / "ov.toml", "[reference]", '[reference]\ngenes = "genes.tsv"')
    refreshed(copy)
    assert query(copy, tests).equals(before[0])
    assert query(copy, fractions).fraction.tolist() == pytest.approx(before[1].fraction.tolist())
