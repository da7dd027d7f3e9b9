import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.simulator import simulate_biology
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.reports.page import render
from ov_assets.studies.cell_lines import KIND, data_steps, model_steps
from ov_assets.studies.cell_lines.settings import CLASSIFIERS, STAGES
from ov_assets.studies.core.verdict import against_chance
from ov_assets.studies.results import Genes
from ov_assets_tests.studies.cell_lines.lines import BIOLOGY, cohort, settings, study
from ov_assets_tests.studies.cohorts import words_in

pytestmark = pytest.mark.slow
LINES = simulate_lines(BIOLOGY, groups=(3, 2, 1, 1), n_controls=5)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    new = simulate_lines(BIOLOGY, "new", groups=(4, 4), n_controls=8, replicates=2, seed=1)
    # The first line of training again, under another spelling.
    sheet = new.cohort.sheet.replace({"patient_id": {"new-OV1": "LINES ov-1"}})
    validation = cohort(folder, replace(new, cohort=replace(new.cohort, sheet=sheet, matrix=new.cohort.matrix[:1200])))
    return study(cohort(folder, LINES, ["patient_id"]), settings(validate="new"), validation=[validation])


def test_planted_markers_are_recovered_through_a_narrowing_cascade(planted):
    whole = planted["whole"]
    assert np.isin(whole.panel, BIOLOGY.markers.index).mean() >= 0.8
    assert len(whole.panel) >= 5
    assert set(whole.panel) <= set(planted["validation"][0].expression.columns)
    kept = [set(planted[stage].genes) for stage in STAGES]
    assert all(later < earlier for earlier, later in pairwise(kept))
    assert (whole.table("panels", method="final").stability == 1).all()
    assert whole.table("pruned_genes").gene.isin(BIOLOGY.markers.index).mean() > 0.5


def test_undeclared_replicates_are_named_and_planted_groups_recovered(planted):
    samples = planted["whole"].table("cell_lines")
    assert samples.line.tolist() == LINES.cohort.sheet.patient_id.tolist()
    assert adjusted_rand_score(LINES.truth.group[samples.line], samples.community) == 1
    assert set(planted["whole"].table("network_nodes", network="samples").node) == set(LINES.cohort.matrix.columns)
    markers = planted["whole"].table("group_markers", community=1).gene
    shifts = LINES.log2.groupby(LINES.truth.group == 1).mean().diff().iloc[1]
    assert len(markers) > 10
    assert (shifts[markers] > 1).all()


def test_every_classifier_has_five_figures_under_every_protocol(planted):
    rows = planted["whole"].table("performance")
    rows = rows[rows.metric.isin(["accuracy", "recall", "specificity", "f1", "auc"])]
    assert rows.groupby(["model", "protocol"]).size().tolist() == [5] * (len(CLASSIFIERS) + 1) * 3
    assert ((rows.ci_low <= rows.value) & (rows.value <= rows.ci_high)).all()
    assert planted["whole"].overall("nested").value["auc"] > 0.9
    assert planted["whole"].overall("external").value["balanced_accuracy"] > 0.9


def test_a_line_of_training_does_not_validate(planted):
    tested = planted["whole"].table("predictions", protocol="external").sample_id
    assert set(planted["validation"][0].samples.index) - set(tested) == {"new-OV1_1", "new-OV1_2"}


def test_a_cohort_declared_relative_gets_no_calls_and_one_of_a_single_class_no_auc(planted):
    declared = [replace(planted["validation"][0], scale="relative")]
    samples = planted["validation_set"].samples
    cancers = replace(planted["validation_set"], samples=samples[samples.truth == "cancer"])
    results = model_steps.external_validation(planted["model"], cancers, declared, planted["settings"])
    assert results.table("predictions", model="final")[["score", "call"]].count().tolist() == [14, 0]
    assert [finding.kind for finding in results.findings] == ["withheld_calls", "not_validated"]


def test_a_call_depends_on_neither_the_scale_nor_the_other_samples(planted):
    model, tpm = load_model(planted["model"].model), LINES.cohort.matrix.T
    whole = model.predict(tpm)
    assert whole.call.tolist() == LINES.cohort.sheet.diagnosis.tolist()
    assert model.predict(np.log2(7 * tpm[-1:] + 1)).score.item() == whole.score.iloc[-1]
    assert model.predict(np.log2(tpm + 1) - np.log2(tpm + 1).mean()).call.isna().all()
    with pytest.raises(InputError, match="genes are missing or constant"):
        model.predict(tpm.drop(columns=model.panel))


def test_the_report_opens_with_its_answer(planted):
    page = KIND.page("lines", planted["whole"], planted["settings"])
    assert "external AUC" in page.summary[0]
    assert "4 groups (lines-OV1, lines-OV2, lines-OV3; lines-OV4, lines-OV5; lines-OV6; lines-OV7)" in page.summary[0]
    assert "The replicates of 12 lines were not declared" in render(page)
    counts = {"36 samples of 12 lines", "7 cancer, 5 control", "4 groups of cancer lines"}
    assert counts | {f"LASSO: {len(planted['lasso'].genes)} genes"} <= set(words_in(page, "flow"))


@pytest.mark.parametrize("without", [[], ["patient_id"]])
def test_triplicates_of_noise_fool_only_the_papers_protocol(tmp_path, without):
    only, figures = ["training_set", "nested_validation", "as_published"], []
    for seed in range(2):
        noise = simulate_lines(BIOLOGY, groups=[8], n_controls=8, effect=0, group_shift=0, seed=seed + 3 * len(without))
        whole = study(cohort(tmp_path, noise, without), settings(), only)["whole"]
        figures.append([whole.overall(protocol).value["auc"] for protocol in ("nested", "as_published")])
        assert "nothing_found" in [finding.kind for finding in whole.findings]
    nested, published = np.mean(figures, axis=0)
    assert 0.25 < nested < 0.7
    assert published > 0.95


def test_an_empty_consensus_falls_back_on_stability_and_says_so(tmp_path):
    noise = simulate_lines(BIOLOGY, groups=[5], n_controls=5, effect=0, group_shift=0)
    only = ["training_set", "line_means", *STAGES, "panel"]
    panel = study(cohort(tmp_path, noise), settings(lasso_genes=3, folds=5, fallback_genes=4), only)["panel"]
    assert len(panel.genes) == 4
    assert panel.table("panels").stability.max() < 1
    assert [finding.kind for finding in panel.findings] == ["empty_consensus"]


def test_without_controls_there_are_networks_and_new_samples_are_placed_in_groups(tmp_path):
    lines = simulate_lines(BIOLOGY, groups=(6, 5, 4), n_controls=0, replicates=1)
    outputs = study(cohort(tmp_path, lines, ["diagnosis"]), settings())
    whole = outputs["whole"]
    assert whole.table("cell_lines").community.tolist() == lines.truth.group.tolist()
    assert whole.table("performance").empty
    assert len(whole.table("network_edges", network="genes")) > 100
    new = simulate_lines(BIOLOGY, groups=(2, 2, 2), n_controls=0, replicates=1, seed=9)
    calls = load_model(outputs["model"].model).predict(new.cohort.matrix.T).call
    assert calls.tolist() == [f"group {number}" for number in new.truth.group]
    assert KIND.page("lines", whole, settings()).summary[0].startswith("The 15 cancer lines fall into 3 groups")


@pytest.mark.parametrize("without", [[], ["patient_id"]])
@pytest.mark.parametrize("n_controls", [1, 2])
def test_too_few_lines_are_told_how_many_are_needed(tmp_path, n_controls, without):
    lines = cohort(tmp_path, simulate_lines(BIOLOGY, n_controls=n_controls), without)
    with pytest.raises(InputError, match=f"at least 3 cell lines of each class.*7 cancer, {n_controls} control"):
        data_steps.training_set([lines], settings())


def test_the_fewest_lines_with_gaps_and_batches_are_enough(tmp_path):
    lines = simulate_lines(BIOLOGY, groups=[3], n_controls=3, replicates=2)
    rng, matrix = np.random.default_rng(0), lines.cohort.matrix
    batch = np.arange(12) % 2
    matrix = (matrix * 2 ** rng.normal(size=(len(matrix), 2))[:, batch]).mask(rng.random(matrix.shape) < 0.03)
    sheet = lines.cohort.sheet.assign(batch=batch)
    outputs = study(
        cohort(tmp_path, replace(lines, cohort=replace(lines.cohort, matrix=matrix, sheet=sheet))), settings()
    )
    assert outputs["whole"].overall("nested").value["auc"] > 0.8
    assert KIND.page("lines", outputs["whole"], settings()).summary[0].startswith("The samples are too few to show")


def test_a_dominant_group_and_its_genes_are_not_split(tmp_path):
    lines = simulate_lines(BIOLOGY, groups=(70, 10), n_controls=0, replicates=1, group_shift=3)
    only = ["training_set", "sample_network", "gene_network"]
    whole = study(cohort(tmp_path, lines), settings(resamples=2), only, panel=Genes(genes=[]))["whole"]
    assert whole.table("cell_lines").community.tolist() == lines.truth.group.tolist()
    assert whole.table("network_nodes", network="genes").community.nunique() == 2


def test_the_model_is_the_same_when_it_is_made_again(planted):
    again = model_steps.model(*(planted[name] for name in ("training_set", "panel", "sample_network", "settings")))
    assert json.loads(again.model) == json.loads(planted["model"].model)
    pd.testing.assert_frame_equal(again.table("predictions"), planted["model"].table("predictions"))


def in_batches(lines, batch):
    matrix, sheet = lines.cohort.matrix, lines.cohort.sheet.assign(batch=batch)
    shifts = np.random.default_rng(0).normal(size=(len(matrix), batch.max() + 1))
    return replace(lines, cohort=replace(lines.cohort, matrix=matrix * 2 ** shifts[:, batch], sheet=sheet))


def grouped(folder, lines, panel=(), **keys):
    only = ["training_set", "sample_network", *["model"] * (not panel)]
    return study(cohort(folder, lines), settings(resamples=3, **keys), only, panel=Genes(genes=list(panel)))


@pytest.mark.parametrize("groups", [(3, 2, 1, 1), (25, 20, 5, 4)])
def test_rare_groups_whose_genes_are_not_among_the_variable_ones_are_told_apart(tmp_path, groups):
    biology = simulate_biology(3000)
    lines = simulate_lines(biology, groups=groups, n_controls=0, replicates=1, group_shift=3)
    keys = {"variable_genes": 150, "find_replicates": False}
    linked = grouped(tmp_path, lines, divide_groups=False, **keys)["whole"].table("cell_lines").community
    assert linked.nunique() < len(groups)
    outputs = grouped(tmp_path, lines, **keys)
    assert outputs["whole"].table("cell_lines").community.tolist() == lines.truth.group.tolist()
    assert outputs["whole"].table("network_communities")["size"].tolist() == list(groups)
    assert "divided_groups" in [finding.kind for finding in outputs["whole"].findings]
    new = simulate_lines(biology, groups=(1, 1, 1, 1), n_controls=0, replicates=1, group_shift=3, seed=9)
    calls = load_model(outputs["model"].model).predict(new.cohort.matrix.T).call
    assert calls.tolist() == ["group 1", "group 2", "group 3", "group 4"]


def test_samples_can_be_compared_on_the_panel(tmp_path):
    lines = simulate_lines(BIOLOGY, groups=(4, 4), n_controls=3, group_shift=4)
    shifts = lines.log2.groupby(lines.truth.group).mean().diff().iloc[2].sort_values()
    panel = [*shifts.index[:15], *shifts.index[-15:]]
    network = grouped(tmp_path, lines, panel, similarity_genes="panel")["sample_network"]
    assert network.genes == panel
    assert network.community.tolist() == [1] * 4 + [2] * 4
    with pytest.raises(InputError, match="needs a panel of 5 genes, and it has 2"):
        grouped(tmp_path, lines, panel[:2], similarity_genes="panel")


def test_batches_make_no_groups_of_unrelated_lines(tmp_path):
    noise = simulate_lines(BIOLOGY, groups=[12], n_controls=0, group_shift=0)
    whole = grouped(tmp_path, in_batches(noise, np.arange(36) // 12))["whole"]
    assert whole.table("cell_lines").community.nunique() == 12
    assert not whole.table("network_nodes").is_hub.any()


@pytest.mark.parametrize("batch", [np.arange(36) % 3, np.arange(36) % 3 // 2])
def test_replicates_are_found_across_batches_that_the_sheet_does_not_name(tmp_path, batch):
    lines = cohort(tmp_path, in_batches(LINES, batch), ["patient_id", "batch"])
    assert data_steps.training_set([lines], settings()).samples.line.tolist() == LINES.cohort.sheet.patient_id.tolist()


def test_a_lines_name_loses_its_replicate_number_and_nothing_else(tmp_path):
    names = {"A2780(cis)": "_", "CD133+": "_rep", "CD133-": "_", "SKOV3": " - ", "PEO1": "rep", "ES-2": "-R"}
    lines = simulate_lines(BIOLOGY, groups=[6], n_controls=0).cohort
    ids = [f"{name}{gap}{number}" for name, gap in names.items() for number in (1, 2, 3)]
    lines = replace(lines, matrix=lines.matrix.set_axis(ids, axis=1), sheet=lines.sheet.assign(sample_id=ids))
    training = data_steps.training_set([cohort(tmp_path, replace(LINES, cohort=lines), ["patient_id"])], settings())
    assert list(training.samples.line.unique()) == list(names)


@pytest.mark.parametrize(("nested", "opening"), [(0.95, "A panel of"), (0.6, "The nested and external results")])
def test_validation_confirms_a_panel_that_the_training_lines_are_too_few_for(planted, nested, opening):
    rows = planted["whole"].table("performance").copy()
    rows.loc[rows.protocol == "nested", ["value", "ci_low"]] = nested, 0.3
    results = replace(planted["whole"], tables=planted["whole"].tables | {"performance": rows})
    results = replace(results, findings=against_chance(results, planted["settings"].target))
    assert KIND.opening(results, planted["settings"]).summary[0].startswith(opening)
