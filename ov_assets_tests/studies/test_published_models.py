from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project, predict
from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.filters import matching, other_names, where_columns
from ov_assets.cohorts.clinical.score_columns import ScoreColumns
from ov_assets.cohorts.cohort import Cohort, Unselected
from ov_assets.cohorts.genes.abundance import usual_abundance
from ov_assets.errors import InputError
from ov_assets.methods.enrichment.single_sample import ranks_within
from ov_assets.studies.shared.published.catalogue import SHIPPED, VOTERS
from ov_assets.studies.shared.published.rules import SUBTYPES, vote
from ov_assets.studies.shared.published.scoring import score_cohort, score_new_samples
from ov_assets.studies.shared.published.weights import PACKAGED_SIGNATURE, shipped
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.subtypes.standard import matches
from ov_assets_tests.projects import ov, ov_table, query, refresh, report

TRUTH = np.resize(SUBTYPES, 80)


@pytest.fixture(scope="module")
def tumours():
    """Simulated: each sample lies along its subtype's weights in all three subtypers."""
    models = [*(SHIPPED[it].weights for it in (*VOTERS, "purity", "mcp_counter")), shipped("tissue")]
    genes = usual_abundance().index.intersection([gene for weights in models for gene in weights.index]).unique()
    values = np.random.default_rng(0).normal(size=(len(TRUTH), len(genes))) * 0.5
    values += usual_abundance()[genes].clip(lower=0).to_numpy() + 4
    for name in VOTERS:
        values += SHIPPED[name].weights.reindex(genes).fillna(0)[TRUTH].T.to_numpy()
    return pd.DataFrame(values, [f"s{at:02}" for at in range(len(TRUTH))], genes)


def cohort_of(values, assay="rna", **fields):
    samples = pd.DataFrame(index=values.index.rename("sample_id"), columns=list(SAMPLE_DTYPES)).astype(SAMPLE_DTYPES)
    samples = samples.assign(**{"patient_id": values.index} | fields)
    return Cohort("lab", values, samples, "log2", pd.DataFrame({"probe": [], "gene": []}, dtype="str"), [], type=assay)


def test_ranks_equal_pandas_with_ties_and_gaps():
    values = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (6, 30))).astype(float).replace(0, np.nan)
    values.loc[2] = np.nan
    pd.testing.assert_frame_equal(ranks_within(values), values.rank(axis=1).fillna(0))
    pd.testing.assert_frame_equal(ranks_within(values, np.array([7, 2])), values.rank(axis=1).fillna(0)[[7, 2]])


@pytest.mark.parametrize("name", ["subtype", *VOTERS])
def test_planted_subtypes_are_called(tumours, name):
    assert score_cohort(SHIPPED[name], cohort_of(tumours)).main.call.tolist() == TRUTH.tolist()


def test_the_vote_takes_two():
    calls = [["MES"] * 3, ["DIF", "IMR", "DIF"], ["DIF", "IMR", "PRO"], ["PRO", None, "PRO"], ["PRO", None, None]]
    voted = vote(pd.DataFrame(calls))
    assert voted.call.fillna("").tolist() == ["MES", "DIF", "unclear", "PRO", ""]
    assert voted.votes.tolist()[:4] == [3, 2, 1, 2]


def test_konecny_is_spearman_over_the_genes_that_a_sample_has(tumours):
    values, centroids = tumours.copy(), SHIPPED["konecny"].weights
    values.loc["s00", values.columns.intersection(centroids.index)[:50]] = np.nan
    expected = centroids.corrwith(((values - values.mean()) / values.std()).loc["s00"], method="spearman")
    found = score_cohort(SHIPPED["konecny"], cohort_of(values)).numbers.loc["s00", list(SUBTYPES)]
    np.testing.assert_allclose(found, expected)


def test_mcp_counter_is_the_mean_of_its_markers(tumours):
    found = predict("MCP-counter", tumours)
    np.testing.assert_allclose(found["CD8 T cells"], tumours["CD8B"])
    markers = SHIPPED["mcp_counter"].weights["Fibroblasts"].dropna().index
    np.testing.assert_allclose(found["Fibroblasts"], tumours.filter(markers).mean(axis=1))


@pytest.mark.parametrize("name", [*VOTERS, "purity"])
def test_a_patient_does_not_depend_on_her_file_or_its_scale(tumours, name):
    reference, origin = cohort_of(tumours[:60]), Origin(cohort="lab")
    together = score_new_samples(SHIPPED[name], tumours[60:], origin, reference).outputs
    alone = score_new_samples(SHIPPED[name], 2 ** tumours[62:63], origin, reference).outputs
    pd.testing.assert_frame_equal(alone, together[2:3])


@pytest.mark.parametrize("name", ["mcp_counter", "progeny"])
@pytest.mark.parametrize("scale", ["counts", "linear"])
def test_nor_does_she_without_a_reference(tumours, name, scale):
    values = (2 ** tumours[:6]).round().mul([1, 5, 1, 9, 2, 1], axis=0) + 1
    values.iloc[1, :9] = 0
    together, alone = (
        score_new_samples(SHIPPED[name], it, Origin(scale=scale), None).outputs for it in (values, values[:1])
    )
    assert alone.notna().any(axis=None)
    pd.testing.assert_frame_equal(alone, together[:1])


def test_copy_numbers_are_known_by_their_values(tumours):
    rng = np.random.default_rng(0)
    segments = rng.normal(0, 0.4, (len(tumours), 60)).round(3)[:, rng.integers(60, size=tumours.shape[1])]
    scored = predict("subtype", pd.DataFrame(segments, tumours.index, tumours.columns), as_cohort=True)
    assert scored.call.isna().all()
    assert scored.note.str.contains("as copy numbers do").all()
    assert predict("subtype", (tumours - tumours.mean()).round(1), as_cohort=True).call.tolist() == TRUTH.tolist()


def test_references_follow_the_rule(tumours):
    with pytest.raises(InputError, match="--as-cohort"):
        predict("verhaak", tumours)
    with pytest.raises(InputError, match="takes 20 patients"):
        predict("verhaak", tumours[:10], as_cohort=True)
    with pytest.raises(InputError, match="inverted"):
        predict("purity", 12 - tumours)
    elsewhere = tumours[60:63] + np.random.default_rng(1).normal(0, 2, tumours.shape[1])
    with pytest.raises(InputError, match="lie far from those of lab"):
        score_new_samples(SHIPPED["helland"], elsewhere, Origin(cohort="lab"), cohort_of(tumours[:60]))


def test_a_selected_subtype_is_scaled_by_the_tumours_that_it_was_selected_from(tumours):
    selected, rest = cohort_of(tumours[TRUTH == "MES"]), cohort_of(tumours[TRUTH != "MES"])
    selected = replace(selected, unselected=Unselected("group = 'MES'", rest.expression, rest.samples))
    assert score_cohort(SHIPPED["subtype"], selected).main.call.tolist() == ["MES"] * 20


def test_other_tissue_gets_no_call_and_does_not_scale_the_tumours(tumours):
    fields = {"diagnosis": ["normal"] * 9 + ["tumour"] * 71, "histotype": ["serous"] * 79 + ["clear cell"]}
    scored = score_cohort(SHIPPED["helland"], cohort_of(tumours, **fields))
    pd.testing.assert_frame_equal(
        scored.outputs[9:79], score_cohort(SHIPPED["helland"], cohort_of(tumours[9:79])).outputs
    )
    assert scored.rows().sample_id.nunique() == 70
    assert '"normal"' in scored.notes.iloc[0]
    assert '"clear cell"' in scored.notes.iloc[-1]


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (lambda it: cohort_of(it, "copy_number"), "the assay is copy_number"),
        (lambda it: cohort_of(it[:19]), "takes 20 patients"),
        (lambda it: cohort_of(it.iloc[:, :150]), "needs 40% of its 104 genes"),
    ],
)
def test_no_call_comes_with_its_reason(tumours, changed, reason):
    scored = score_cohort(SHIPPED["subtype"], changed(tumours))
    assert scored.rows().empty
    assert scored.notes.str.contains(reason).all()


def test_own_files_are_gene_sets_or_signatures(tumours, tmp_path):
    (tmp_path / "Stroma.txt").write_text("COL1A1\ncol3a1\nDCN\nFAP\n")
    (tmp_path / "sets.gmt").write_text("a\t\tCOL1A1\tCOL3A1\tDCN\tFAP\nb\t\tTP53\tALB\tINS\tHBB\n")
    (tmp_path / "weights.csv").write_text("gene,weight\nCOL1A1,2\nDCN,-1\n")
    sets = predict(str(tmp_path / "sets.gmt"), tumours)
    np.testing.assert_allclose(predict(str(tmp_path / "Stroma.txt"), tumours).score, sets.a)
    assert sets.b.isna().all()
    assert sets.note.str.endswith("Too few are measured for b.").all()
    z = (tumours - tumours.mean()) / tumours.std()
    found = predict(f"riester={tmp_path / 'weights.csv'}", tumours, as_cohort=True).score
    np.testing.assert_allclose(found, 2 * z.COL1A1 - z.DCN)
    with pytest.raises(InputError, match="estimate=PATH"):
        predict("ESTIMATE", tumours)


def test_outputs_are_columns_and_a_clash_names_both(tumours):
    cohort = cohort_of(tumours)
    rows = score_cohort(SHIPPED["verhaak"], cohort).rows().assign(cohort="lab")
    scores, where = ScoreColumns(["verhaak"], rows), "Verhaak = 'mes' AND verhaak.mes > 0.5"
    assert other_names(where) == ["Verhaak", "verhaak.mes"]
    samples = cohort.samples.join(where_columns({"lab": []}, where, scores)["lab"])
    assert matching(samples, where, "").tolist() == (TRUTH == "MES").tolist()
    with pytest.raises(InputError, match=r'"column:verhaak" for the first, or "verhaak\.verhaak"'):
        scores.cells("verhaak", True, "")
    assert scores.cells("verhaak.verhaak", True, "").text.tolist() == TRUTH.tolist()
    assert scores.cells("Verhaak.subtypes", True, "") is None
    with pytest.raises(InputError, match=r'Did you mean "verhaak\.margin"'):
        scores.cells("verhaak.margins", False, "")


def test_only_a_group_that_matches_is_named():
    subtypes = pd.Series(TRUTH)
    rows = matches(subtypes.map({"MES": "c2"}).fillna("c1"), subtypes)
    assert rows[rows.is_match][["call", "subtype"]].to_numpy().tolist() == [["c2", "MES"]]


@pytest.mark.slow
def test_a_project_publishes_scores_and_its_studies_use_them(tumours, tmp_path):
    tumours.T.to_csv(tmp_path / "lab.csv", index_label="gene")
    tumours[:1].T.to_csv(tmp_path / "one.csv", index_label="gene")
    pd.DataFrame({"purity": 0.5}, tumours.index).to_csv(tmp_path / "sheet.csv", index_label="sample_id")
    assert ov_table(tmp_path, "predict", "subtype", "lab.csv", "--as-cohort").call.tolist() == TRUTH.tolist()
    study = 'kind = "subtypes"\nmethod = "consensus"\ntrain = "lab"\ngroups = 3\nresamples = 20\n'
    (tmp_path / "ov.toml").write_text(
        '[reference]\ncell_signature = "ovarian"\n'
        '[cohorts.lab]\nexpression = "lab.csv"\nsamples = "sheet.csv"\nscores = ["subtype", "helland", "purity"]\n'
        f'[studies.found]\n{study}where = "subtype != \'PRO\' AND subtype.votes = 3"\npublished_subtypes = "helland"\n'
        f'[studies.clash]\n{study}where = "purity > 0"\n'
    )
    executor = refresh(tmp_path)
    assert {key.group for key in executor.failed} == {"clash"}
    called = query(tmp_path, "SELECT call FROM scores WHERE output = 'subtype' ORDER BY sample_id")
    assert called.call.tolist() == TRUTH.tolist()
    named = query(tmp_path, "FROM standard_subtypes WHERE is_match")
    assert sorted(named.subtype) == ["DIF", "IMR", "MES"]
    assert "is mesenchymal (MES)" in report(tmp_path, "found")
    assert query(tmp_path, "FROM agreements WHERE second = 'helland'").agreement.min() == 1
    assert open_project(tmp_path).predict("helland", tmp_path / "one.csv", cohort="lab").call.item() == "DIF"
    assert "takes 20" in ov(tmp_path, "predict", "helland", "one.csv", "--as-cohort", fails=True).stderr


def test_the_ovarian_signature_has_its_markers():
    highest = pd.read_csv(str(PACKAGED_SIGNATURE), sep="\t", index_col=0).idxmax(axis=1)
    assert highest[["EPCAM", "TPSAB1", "C1QA"]].tolist() == ["Tumour cells", "Mast cells", "Macrophages"]


def test_subtypers_equal_consensusov_on_its_own_genes(reference_data):
    from benchmarks.published import listed_samples

    cohort, theirs = listed_samples(reference_data, "GSE14764")
    for name in VOTERS:
        ours = score_cohort(SHIPPED[name], cohort).main
        assert ours.call.tolist() == theirs[f"{name}.subtypes"].tolist()
        # consensusOV also matches a few Entrez ids that have been retired, and have no symbol.
        np.testing.assert_allclose(ours.score, theirs[f"{name}.margins"], atol=0.02)


def test_progeny_and_estimate_equal_their_packages(reference_data):
    folder = reference_data / "classifiers"
    theirs = pd.read_csv(folder / "PROGENy/human_def_expected.csv.gz", index_col=0)
    ours = predict("progeny_10", folder / "PROGENy/human_input.csv.gz", as_cohort=True)
    np.testing.assert_allclose(ours[theirs.columns], theirs, atol=1e-9)
    theirs = pd.read_csv(folder / "ESTIMATE/sample_estimate.gct", sep="\t", skiprows=2).iloc[:, 2:].T
    ours = predict(str(folder / "ESTIMATE"), folder / "ESTIMATE/sample_input.txt.gz")
    np.testing.assert_allclose(ours[["stromal", "immune", "score"]], theirs, atol=1e-6)


def test_blood_gets_no_purity(reference_data):
    scored = predict("purity", reference_data / "immune/abis_pbmc_tpm.tsv.gz")
    assert scored.score.isna().all()
    assert scored.note.str.contains("as in blood").all()


def test_a_files_sheet_keeps_other_tissues_out_of_the_calls_and_the_reference(tumours):
    fields = {"diagnosis": ["normal"] * 10 + ["tumor"] * 70, "histology": ["serous"] * 76 + ["clear cell"] * 4}
    found = predict("helland", tumours, as_cohort=True, samples=pd.DataFrame(fields, tumours.index))
    assert found.call.notna().tolist() == [False] * 10 + [True] * 66 + [False] * 4
    assert 'says "normal"' in found.note[0]
    np.testing.assert_allclose(found.score[10:76], predict("helland", tumours[10:76], as_cohort=True).score)
    origin = Origin(cohort="lab", samples=pd.DataFrame(fields, tumours.index))
    against = score_new_samples(SHIPPED["helland"], tumours, origin, cohort_of(tumours))
    assert against.table().call.notna().equals(found.call.notna())


def test_a_file_without_stroma_gets_no_purity(tumours):
    lines = tumours.copy()
    lines[tumours.columns.intersection(shipped("purity").stromal.dropna().index)] -= 3
    found = predict("purity", lines, scale="log2")
    assert found.score.isna().all()
    assert found.note.str.startswith("The file hardly expresses stromal genes").all()
