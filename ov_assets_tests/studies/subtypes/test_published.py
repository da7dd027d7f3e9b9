"""The paper's cohort, signature and calls."""

from dataclasses import replace

import pandas as pd
import pytest

from ov_assets.cohorts.assembly import cohort_sheets
from ov_assets.cohorts.clinical.other_columns import read_columns
from ov_assets.model import load_model
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.gene_sets import read_gene_sets
from ov_assets.studies.references import GeneSetCollection, StudyFile
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.signature_steps import published_signature
from ov_assets_tests.studies.subtypes.running import DISCOVERY, agreement, local, run

CALLS = "Bentink.subtypes"
BY_SIGNATURE = SubtypeSettings(kind="subtypes", train="lab", signature="weights.csv")


@pytest.fixture(scope="module")
def bentink(reference_data):
    files = {"expression": "expression", "probes": "features", "samples": "clinical"}
    paths = {key: f"cohorts/E-MTAB-386/{name}.tsv.gz" for key, name in files.items()}
    calls = pd.read_csv(reference_data / "subtype-cohorts/E-MTAB-386/clinical.tsv.gz", sep="\t", index_col=0)[CALLS]
    return local(reference_data, "E-MTAB-386", **paths), calls


def signature(folder, weights="sigOvcAngiogenic.tsv"):
    files = {"signature": f"signatures/{weights}", "mixture": "signatures/modelOvcAngiogenic.tsv"}
    return files, {f"{key}_file": StudyFile(folder, path) for key, path in files.items()}


def test_discovery_finds_the_angiogenic_subtype(bentink):
    cohort, calls = bentink
    whole = run([cohort], only=DISCOVERY | {"calls"})["whole"]
    assert agreement(whole, "final", calls) >= 0.8


@pytest.mark.parametrize("weights", ["sigOvcAngiogenic.tsv", "bentink2012_angiogenic.csv"])
def test_the_published_signature_gives_the_published_calls(reference_data, bentink, weights):
    (cohort, calls), (keys, given) = bentink, signature(reference_data, weights)
    whole = run([], [cohort], only=DISCOVERY | {"calls"}, given=given, **keys)["whole"]
    found = whole.table("predictions", model="final").set_index("sample_id").call
    assert (found[calls.index] == calls).mean() >= 0.95


def test_gsea_finds_the_papers_go_terms_in_the_angiogenic_group(reference_data, bentink):
    members = read_gene_sets(reference_data, "reference/gene-sets/go_bp.gmt")[0]
    terms = members[members.gene_set.str.contains("GO:0001944|GO:0030155")].astype("str").astype("category")
    keys, given = signature(reference_data)
    given["gene_sets"] = [GeneSetCollection("go", terms, [])]
    found = run([bentink[0]], [], DISCOVERY | {"measured_sets", "gsea"}, given, **keys)["whole"].table("enrichment")
    assert list((found.score > 0) & (found.p_value < 0.01)) == [True, True]


def test_most_angiogenic_tumours_of_tcga_are_mesenchymal(reference_data, tmp_path):
    sheet = pd.read_csv(reference_data / "clinical/subtype-calls/TCGA2011_489_UE.k4.txt", sep="\t", index_col=0)
    sheet.rename(index=lambda name: name[:12].replace(".", "-")).to_csv(tmp_path / "k4.csv", index_label="sample_id")
    files = {"expression": "cohorts/TCGA-881-genes/expression.tsv.gz", "samples": str(tmp_path / "k4.csv")}
    keys, given = signature(reference_data)
    sheets = cohort_sheets(reference_data, CohortSettings(samples=files["samples"]), None, None)[0]
    given["sheet_columns"] = read_columns({"TCGA": sheets}, ["k4"], "")
    steps, tcga = DISCOVERY | {"calls", "associations"}, local(reference_data, "TCGA", **files)
    whole = run([], [tcga], steps, given, published_subtypes="k4", **keys)["whole"]
    cells = whole.table("cross_tables", variable="k4", call="Angiogenic").set_index("level")
    # The paper has 58%, from all of the signature's genes; this file has half of them.
    assert cells.n["Mesenchymal"] > cells.n.sum() / 2
    assert cells.p_value.max() < 0.001


def test_the_published_calls_hazard_ratio_in_nine_cohorts(reference_data, bentink):
    folders = sorted(each for each in (reference_data / "subtype-cohorts").iterdir() if each.name != "E-MTAB-386")
    files = {
        each.name: {"expression": f"{each}/expression.tsv.gz", "samples": f"{each}/clinical.tsv.gz"} for each in folders
    }
    sheets = {
        name: cohort_sheets(reference_data, CohortSettings(samples=it["samples"]), None, None)[0]
        for name, it in files.items()
    }
    keys, given = signature(reference_data)
    given["sheet_columns"] = read_columns(sheets, [CALLS], "")
    validation = [local(reference_data, name, **paths) for name, paths in files.items()]
    steps = DISCOVERY | {"calls", "survival"}
    whole = run([bentink[0]], validation, steps, given, published_subtypes=CALLS, **keys)["whole"]
    row = whole.table("hazard_ratios", analysis=f"univariate: {CALLS}", cohort="pooled").iloc[0]
    assert (row.hr, row.ci_low, row.ci_high, row.n) == pytest.approx((1.217, 1.039, 1.425, 1155), abs=5e-4)
    assert {each.cohort for each in whole.findings if each.kind == "not_scored"} == set(files)


@pytest.mark.parametrize("heading", ["gene", "probe", "gene_id"])
def test_probes_stand_for_their_genes_under_any_heading(tmp_path, bentink, heading):
    probes = bentink[0].probes.drop_duplicates("gene").head(5)
    pd.DataFrame({heading: probes.probe, "weight": 1}).to_csv(tmp_path / "weights.csv", index=False)
    splits = published_signature(StudyFile(tmp_path, "weights.csv"), [bentink[0]], [], BY_SIGNATURE)
    assert list(splits.weights["signature"]) == list(probes.gene)


def test_unlogged_ratios_of_a_known_cohort_score_as_its_log_ratios(reference_data):
    path, (keys, given) = "cohorts/GSE8842/expression.tsv.gz", signature(reference_data)
    found = run([], [local(reference_data, "ratios", expression=path)], DISCOVERY | {"calls"}, given, **keys)
    expected = found["whole"].table("predictions", model="final").set_index("sample_id").score
    model, ratios = load_model(found["model"].model), 2 ** pd.read_csv(reference_data / path, sep="\t", index_col=0).T
    for rows in (slice(20, 21), slice(20, 22), slice(None)):
        scored = model.predict(ratios[rows])
        assert list(scored.score) == pytest.approx(list(expected[scored.sample_id]))


@pytest.mark.parametrize(
    ("text", "genes"),
    [
        ("gene,entrez,probe,weight\nABSENT,59.0,59,1\nTotal,59,,1\n", ["ABSENT"]),
        ("entrez,weight\n59.0,1\n", ["59"]),
        ("probe,weight\n59,1\n", ["POSTN"]),
    ],
)
def test_an_entrez_id_is_not_taken_for_a_numbered_probe(tmp_path, bentink, text, genes):
    cohort = replace(bentink[0], probes=pd.DataFrame({"probe": ["59"], "gene": ["POSTN"]}))
    (tmp_path / "weights.csv").write_text(text)
    assert published_signature(StudyFile(tmp_path, "weights.csv"), [cohort], [], BY_SIGNATURE).weights == {
        "signature": dict.fromkeys(genes, 1)
    }
