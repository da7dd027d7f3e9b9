import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.errors import InputError
from ov_assets.methods.enrichment import GeneSets
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.gene_sets import read_gene_sets
from ov_assets.studies.diagnostic import biology_steps, data_steps
from ov_assets.studies.references import GeneSetCollection
from ov_assets.studies.results import combined
from ov_assets.studies.shared.pathways import analyses, pictures
from ov_assets.studies.shared.pathways.collections import measured_sets
from ov_assets.studies.shared.pathways.leading import label, leaders
from ov_assets.studies.shared.pathways.section import pathway_section
from ov_assets_tests.studies.cohorts import settings
from ov_assets_tests.studies.uneven import two_uneven_cohorts

GENES = pd.Index([f"G{number}" for number in range(200)])
CLASSES = ("tumor", "healthy")


def collection(name="mine"):
    members = pd.DataFrame({"gene_set": [f"set{number // 10}" for number in range(200)], "gene": GENES})
    return GeneSetCollection(name, members.astype("category"), [])


def noise(samples):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(samples), 200)), columns=GENES)


def test_a_set_that_differs_between_cohorts_alone_is_not_found():
    samples, quick = two_uneven_cohorts(), settings()
    values, measured = noise(samples), measured_sets([collection()], GENES, quick)
    values.loc[samples.cohort == "a", GENES[:10]] += 3

    def p_value(samples):
        return analyses.between_classes(values, samples, measured, CLASSES, quick).table("enrichment").p_value[0]

    assert p_value(samples.assign(stratum="one")) < 0.01
    assert p_value(samples) > 0.05


def test_a_gene_finds_the_set_that_it_moves_with_and_not_the_one_that_merely_holds_it():
    samples, quick = two_uneven_cohorts().assign(is_positive=True), settings()
    values = noise(samples)
    values[GENES[50:60]] += values[["G0"]].to_numpy()
    results = analyses.by_gene(values, samples, ["G0", "G199"], measured_sets([collection()], GENES, quick), quick)
    rows = results.table("enrichment", contrast="G0").set_index("gene_set")
    assert (rows.es["set5"], rows.represented_by["set5"]) == (pytest.approx(1), "set5")
    assert rows.p_value["set5"] < 0.005
    assert (rows["size"]["set0"], rows.p_value["set0"] > 0.05) == (9, True)
    assert results.pictures.keys() == {"gsea_gene", "gsea_gene_walks"}


def test_no_differential_gene_and_too_few_samples_are_reported():
    samples, quick = two_uneven_cohorts()[:2], settings()
    measured = measured_sets([collection()], GENES, quick)
    results = combined(
        [
            analyses.over_representation(pd.Series(0.0, GENES), measured, CLASSES, quick),
            analyses.by_gene(noise(samples), samples, ["G0"], measured, quick),
        ]
    )
    assert (set(results.table("enrichment").p_value), results.pictures) == ({1}, {})
    shown = repr(pathway_section(results, quick, "tumor"))
    assert "higher in tumor, no set is significant" in shown
    assert "too few to permute" in shown


def test_a_study_chooses_among_the_collections():
    both = [collection("hallmark"), collection("go_bp")]
    assert set(measured_sets(both, GENES, settings(collections="go_bp")).members.collection) == {"go_bp"}
    assert not len(measured_sets(both, GENES, settings(collections=[])).over(GENES, settings()))
    with pytest.raises(InputError, match='Did you mean "hallmark"'):
        measured_sets(both, GENES, settings(collections="halmark"))


def test_labels_lose_only_their_boilerplate():
    names = ["HALLMARK_G2M_CHECKPOINT", "spindle (GO:0005819)", "M Phase (R-HSA-68886)", "repair (NER)", "WP_"]
    assert list(map(label, names)) == ["G2M CHECKPOINT", "spindle", "M Phase", "repair (NER)", "WP_"]


def test_the_cell_cycle_leads_in_real_tumours(reference_data):
    def cohort(name, **keys):
        files = {"expression": f"cohorts/{name}/expression.tsv.gz", "samples": f"cohorts/{name}/clinical.tsv.gz"}
        declared = CohortSettings(**files, **keys, fields={"diagnosis": "sample_type"})
        return assemble_cohort(reference_data, name, declared, read_measurements(reference_data, name, declared))

    cohorts = [cohort("GSE38666", probes="reference/GPL570_probe_to_gene.tsv.gz"), cohort("GSE12470")]
    hallmarks = GeneSetCollection("hallmark", *read_gene_sets(reference_data, "reference/gene-sets/hallmark_v7.1.gmt"))
    quick = settings()
    training = data_steps.training_set(cohorts, quick)
    tests, sets = (
        data_steps.differential_expression(training, quick),
        measured_sets([hallmarks], training.expression.columns, quick),
    )
    found = combined(
        [
            biology_steps.over_representation(tests, sets, quick),
            biology_steps.preranked_gsea(tests, sets, quick),
            biology_steps.phenotype_gsea(training, sets, quick),
        ]
    )
    for method in ("ora_up", "gsea_preranked", "gsea_phenotype"):
        assert set(leaders(found.table("enrichment", method=method)).label[:2]) == {"E2F TARGETS", "G2M CHECKPOINT"}


def test_a_large_set_against_the_lean_of_the_statistics_is_not_called_unremarkable():
    quick, statistics = settings(), pd.Series(np.linspace(10, 0.01, 200) ** 4, GENES)
    members = pd.DataFrame({"gene_set": ["top"] * 10 + ["bottom"] * 100, "gene": [*GENES[:10], *GENES[100:]]})
    measured = measured_sets([GeneSetCollection("mine", members.astype("category"), [])], GENES, quick)
    results = analyses.preranked(statistics, measured, CLASSES, quick)
    rows = results.table("enrichment").set_index("gene_set")
    assert rows.es["bottom"] == pytest.approx(-1)
    assert rows.loc["bottom", ["p_value", "fdr", "represented_by"]].isna().all()
    assert rows.fdr["top"] < 0.01
    shown = repr(pathway_section(results, quick, "tumor"))
    assert "gives no p-value for bottom" in shown
    assert "The best of 1 group of significant sets." in shown


def test_every_genes_best_set_is_drawn_however_many_collections_another_gene_leads(monkeypatch):
    strong = [("G0", f"c{number}", f"set{number}", 3.0) for number in range(40)]
    rows = pd.DataFrame([*strong, ("G1", "c0", "weak", 1.5)], columns=["contrast", "collection", "gene_set", "score"])
    rows = rows.assign(method="gsea_gene", p_value=0.01, fdr=0.01, represented_by=rows.gene_set)
    monkeypatch.setattr(pictures.figures, "matrix_plot", lambda values, *_, **__: values)
    sets = GeneSets.from_rows(rows.assign(gene="G5"))
    assert "weak" in pictures.by_gene(rows, noise(GENES).set_axis(GENES)[["G0", "G1"]], sets)["gsea_gene"].index
