"""The response study's steps, without Dagster."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.demo.screen import DRUG, Screen, write_plates
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.reports.page import render
from ov_assets.sources.formats.interactions import read_interactions
from ov_assets.sources.matrices import read_matrix
from ov_assets.studies.core.verdict import against_shuffles
from ov_assets.studies.references import Interactions, StudyFile
from ov_assets.studies.response import KIND
from ov_assets.studies.response.lines import cell_lines, thirds
from ov_assets.studies.response.network import linked
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.response.validation_steps import label_permutation
from ov_assets.studies.results import combined
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets_tests.rscript import run_r
from ov_assets_tests.studies.cohorts import step_outputs, words_in

pytestmark = pytest.mark.slow
SCREEN = Screen.of(n_genes=400, seed=1)
SEARCH = {"cell_lines", "candidate_genes", "gene_filter", "panel"}
CCLE = "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz"


def settings(**keys):
    quick = {"drug": DRUG, "population": 16, "generations": 3, "permutations": 59, "resamples": 3, "random_panels": 200}
    return ResponseSettings(kind="response", train="lines", drug_response="screen.csv", repeats=1, **quick | keys)


def read(folder, name, **files):
    declared = CohortSettings(**files)
    return assemble_cohort(folder, name, declared, read_measurements(folder, name, declared))


def read_frame(folder, name, matrix, **files):
    matrix.rename_axis("gene").to_csv(folder / f"{name}.csv")
    return read(folder, name, expression=f"{name}.csv", **files)


def run(given, only=None):
    steps = [step for step in KIND.steps(given["settings"]) if only is None or step.name in only]
    return step_outputs(steps, {"validation": []} | given)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("response")
    (lines, screen), arrays, qpcr = (
        SCREEN.lines("lines", 24),
        SCREEN.patients("arrays", 150),
        SCREEN.patients("qpcr", 150),
    )
    screen.to_csv(folder / "screen.csv", index=False)
    SCREEN.interactions().to_csv(folder / "edges.csv", index=False)
    arrays.sheet.loc[:2, ["chemotherapy", "os_days", "rfs_days"]] = [["yes", 30, 30], ["yes", 31, 31], [None, 900, 90]]
    qpcr.sheet.drop(columns="chemotherapy").to_csv(folder / "qpcr.csv", index=False)
    given = {
        "train": [read(folder, "lines", **lines.write(folder))],
        "drug_response_file": StudyFile(folder, "screen.csv"),
    }
    # As in a laboratory, the plates are run once the panel is known.
    found = run(given | {"settings": settings()}, SEARCH)["whole"].panel
    write_plates(qpcr.matrix.loc[found], folder / "plates")
    return given | {
        "validation": [
            read(folder, "arrays", **arrays.write(folder)),
            read(folder, "qpcr", expression="plates", samples="qpcr.csv"),
        ],
        "interactions": Interactions(*read_interactions(folder, "edges.csv")),
        "settings": settings(validate=["arrays", "qpcr"]),
    }


@pytest.fixture(scope="module")
def study(given):
    return run(given)


def test_a_planted_signal_is_recovered(study):
    whole = study["whole"]
    assert len(whole.panel) == 10
    # A twentieth of the genes are planted. A stray one that mends a single line's call can displace one of them.
    assert SCREEN.biology.markers.index.isin(whole.panel).sum() >= 9
    assert whole.overall("nested").value["accuracy"] > 0.8
    assert whole.overall("nested").value["permutation_p"] == 1 / 60
    assert whole.overall("nested", "ridge").value["spearman"] > 0.7
    assert "so the 50 smallest p-values were taken" in study["gene_filter"].findings[0].message


def test_too_few_shuffles_make_no_claim(study):
    assert "predicts response" in KIND.page("study", study["whole"], study["settings"]).summary[0]
    few = settings(permutations=19)
    shuffled = label_permutation(study["cell_lines"], study["candidate_genes"], study["nested_validation"], few)
    steps = [step.name for step in KIND.steps(few) if step.name in study]
    whole = combined([shuffled if name == "label_permutation" else study[name] for name in steps])
    opening = KIND.page("study", whole, few).summary[0]
    assert opening.startswith("Borderline")
    assert "p = 0.05, the least that 19 shuffles allow" in opening


def test_shuffles_settle_a_claim_as_rs_exact_test_does(tmp_path):
    cases = pd.DataFrame({"matches": [0, 0, 0, 1, 2, 10, 10], "shuffles": [19, 58, 59, 99, 99, 200, 500]})
    code = """bound <- function(k, n) binom.test(k, n, alternative = "less")$conf.int[2]
    data.frame(high = mapply(bound, x$matches, x$shuffles))"""
    expected = run_r(tmp_path, code, x=cases).high < 0.05
    assert [not against_shuffles(*case, 0.01, False) for case in cases.to_numpy()] == expected.tolist()


@pytest.mark.parametrize("cohort", ["arrays", "qpcr"])
def test_it_carries_to_patients(study, cohort):
    calls = study["whole"].table("predictions", cohort=cohort).set_index("sample_id")
    truth = SCREEN.patients(cohort, 150).sheet.set_index("sample_id")
    assert calls.score.corr(truth.planted_sensitivity) > 0.9
    extremes = truth.planted_sensitivity[calls.index].loc[lambda values: values.abs() > 1.5]
    assert (calls.call[extremes.index] == np.where(extremes > 0, "high", "low")).all()
    ratios = study["whole"].table("hazard_ratios", cohort=cohort, variable="extremes", method="univariate")
    assert ratios.endpoint.tolist() == ["rfs", "os"]
    assert (ratios.ci_high < 1).all()


def test_patients_are_counted_at_each_step(study):
    sheet, flow = study["validation"][0].samples, study["whole"].table("patient_flow", cohort="arrays")
    untreated = sheet.chemotherapy.isin([False])
    assert flow.left_out.tolist() == [0, 0, 0, untreated.sum(), (sheet.os_days[~untreated] <= 30).sum()]
    kept = study["whole"].table("predictions", cohort="arrays").sample_id
    assert len(kept) == flow.remaining.iloc[-1]
    assert sheet.index[:3].isin(kept).tolist() == [False, True, True]
    unknown = {it.cohort: it.severity for it in study["whole"].findings if it.kind == "treatment_unknown"}
    assert unknown == {"arrays": "info", "qpcr": "warning"}


def test_the_cox_table_and_the_shares_equal_r(study, tmp_path):
    rows = study["patient_groups"].patients.query("cohort == 'arrays'")
    code = """library(survival)
    outcome <- Surv(x$os_days, x$os_event == "True")
    x$histology <- relevel(factor(x$histology), "serous")
    cox <- coxph(outcome ~ (call != "low") + debulking + (stage >= 3) + (grade >= 2) + histology, x)
    curves <- summary(survfit(outcome ~ factor(x$call, c("low", "medium", "high"))), times = c(2, 5) * 365.25)
    data.frame(hr = sort(exp(coef(cox))), share = curves$surv)"""
    expected = run_r(
        tmp_path, code, x=rows[["os_days", "os_event", "call", "debulking", "stage", "grade", "histology"]]
    )
    ours = study["whole"].table("hazard_ratios", cohort="arrays", endpoint="os", method="multivariate")
    np.testing.assert_allclose(ours.hr.sort_values(), expected.hr, rtol=1e-4)
    shares = study["whole"].table("survival_shares", cohort="arrays", endpoint="os")
    np.testing.assert_allclose(shares.share, expected.share)


def test_the_report_has_every_part(study):
    page = KIND.page("study", study["whole"], study["settings"])
    assert page.summary[0].startswith("A panel of 10 genes")
    assert "called high against low (arrays, qpcr)" in page.summary[1]
    methods = KIND.methods(study["whole"], study["settings"])
    assert all(part in methods for part in ("24 cell lines were split by thirds", "59 shuffles", "Cox models"))
    called = len(study["whole"].table("predictions", model="final", cohort="qpcr"))
    samples = len(study["validation"][1].samples)
    assert {"8 low, 8 medium, 8 high", "10 genes", f"qpcr: {called} of {samples}"} <= set(words_in(page, "flow"))
    html = render(page)
    assert all(f"{name}.svg" in html for name in [*study["whole"].pictures, "response"])
    assert study["whole"].table("sample_sizes", basis="planned").patients.item() == 84
    nodes = study["whole"].table("network_nodes")
    assert set(nodes.node) > set(study["whole"].panel)
    assert nodes.is_hub.any()


def test_a_known_samples_call_does_not_depend_on_its_file(study):
    model, expected = load_model(study["model"].model), study["whole"].table("predictions").set_index("sample_id")
    expected, matrix = expected[expected.protocol == "external"].score, study["validation"][0].expression[10:13]
    plate = read_matrix(study["drug_response_file"].root, "plates/plate_2.txt")
    for file, origin in [(matrix, Origin()), (2**matrix, Origin()), (plate, Origin(cohort="qpcr"))]:
        scores = model.predict(file, origin).set_index("sample_id").score
        both = scores.index.intersection(expected.index)
        assert len(both) > 1
        np.testing.assert_allclose(scores[both], expected[both], atol=1e-6)


def test_files_that_cannot_be_scaled_are_refused(study):
    model, strangers = load_model(study["model"].model), SCREEN.patients("new", 25).matrix.T
    assert model.predict(strangers, as_cohort=True).call.nunique() == 3
    with pytest.raises(InputError, match="takes 20 samples, and there are 5"):
        model.predict(strangers[:5], as_cohort=True)
    with pytest.raises(InputError, match="far from those of qpcr"):
        model.predict(strangers[:5], cohort="qpcr")
    with pytest.raises(InputError, match=study["whole"].panel[3]):
        model.predict(strangers.drop(columns=study["whole"].panel[3]))


def test_raw_cycles_are_not_scored_upside_down(study):
    with pytest.raises(InputError, match="resemble Ct values"):
        load_model(study["model"].model).predict(34 - SCREEN.patients("new", 25).matrix.T)


def known_as(given, study, cohort):
    """The model that knows this cohort, and the scores that the study gives its samples."""
    kept = {name: study[name] for name in SEARCH}
    outputs = run(given | kept | {"validation": [cohort]}, {"patients", "model", "patient_groups"})
    return load_model(outputs["model"].model), outputs["patient_groups"].patients.set_index("sample_id").score


def test_a_few_unlogged_ratios_are_scored_as_their_cohort_was(given, study, tmp_path):
    logs = SCREEN.patients("ratios", 40).matrix
    logs = logs.sub(logs.mean(axis=1), axis=0).add(np.linspace(-1.5, -0.5, len(logs)), axis=0) / 2
    model, expected = known_as(given, study, read_frame(tmp_path, "ratios", logs, scale="relative"))
    few, origin = logs.T[model.panel][:4], Origin(cohort="ratios")
    for file, said in [(few, origin), (2**few, origin), (2 ** logs.T[model.scaler.telling_genes][:1], Origin())]:
        np.testing.assert_allclose(model.predict(file, said).score, expected[file.index], atol=1e-6)
    gap = few.mask(few == few.iloc[0, 0])
    pd.testing.assert_frame_equal(model.predict((2**gap).fillna(0), origin), model.predict(gap, origin))
    with pytest.raises(InputError, match="could be ratios or"):
        model.predict(2 ** few[:1], origin)


def test_a_file_without_zeros_is_logged_as_its_cohort_was(given, study, tmp_path):
    linear = 2 ** (SCREEN.patients("tpm", 40).matrix - 3)
    linear.iloc[~linear.index.isin(study["gene_filter"].features.gene), 0] = 0
    model, expected = known_as(given, study, read_frame(tmp_path, "tpm", linear))
    few = linear.T[model.panel][1:4]
    np.testing.assert_allclose(model.predict(few, Origin(cohort="tpm")).score, expected[few.index], atol=1e-6)


def test_validation_chooses_nothing(given, study):
    arrays = given["validation"][0]
    scrambled = replace(arrays, expression=arrays.expression[::-1].set_axis(arrays.expression.index) * 2)
    steps = {*SEARCH, "model"}
    ours, theirs = (json.loads(it["model"].model) for it in (study, run(given | {"validation": [scrambled]}, steps)))
    assert ours["predictors"] == theirs["predictors"]


def test_a_frozen_model_validates_on_a_new_cohort_and_names_one_that_is_too_small(given, study, tmp_path):
    cohorts = [
        read(tmp_path, name, **SCREEN.patients(name, n).write(tmp_path)) for name, n in (("new", 40), ("few", 9))
    ]
    frozen = run(
        {"settings": settings(validate=["new", "few"], freeze=1), "model": study["model"], "validation": cohorts}
    )
    assert set(frozen["whole"].table("hazard_ratios").cohort) == {"new"}
    assert [it.cohort for it in frozen["whole"].findings if it.kind == "not_validated"] == ["few"]


def test_noise_flatters_the_papers_protocol_alone(reference_data, tmp_path):
    names = pd.read_csv(reference_data / CCLE).iloc[:, 0]
    names = names[names.str.endswith("_OVARY")].unique()
    noise = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (3000, len(names))), columns=names).rename("G{}".format)
    given = {"train": [read_frame(tmp_path, "lines", noise)], "drug_response_file": StudyFile(reference_data, CCLE)}
    whole = run(given | {"settings": (keys := settings(drug="paclitaxel", cutoffs=(4, 5.29)))})["whole"]
    assert whole.table("response_groups").response.value_counts().to_dict() == {"low": 10, "medium": 8, "high": 12}
    assert whole.overall("as_published").value["accuracy"] > 0.9
    assert whole.overall("nested").value["accuracy"] == pytest.approx(1 / 3, abs=0.17)
    summary = KIND.page("noise", whole, keys).summary[0]
    assert summary.startswith("Nothing was found")
    assert "tests on the lines that chose the genes" in summary


def test_a_gene_is_its_most_variable_passing_probe(given, tmp_path):
    genes = given["train"][0].expression.T
    gene, rng = SCREEN.biology.markers.index[0], np.random.default_rng(0)
    rivals = {"damped": genes.loc[gene] / 4 + 14, "noisy": pd.Series(rng.normal(8, 4, 24), genes.columns)}
    matrix = pd.concat([genes.rename("p{}".format), pd.DataFrame(rivals).T])
    pd.DataFrame({"probe": matrix.index, "gene": [*genes.index, gene, gene]}).to_csv(tmp_path / "map.csv", index=False)
    train = [read_frame(tmp_path, "lines", matrix, probes="map.csv")]
    outputs = run({**given, "train": train, "validation": []}, {"cell_lines", "candidate_genes", "gene_filter"})
    tests = outputs["whole"].table("response_genes", gene=gene).set_index("feature")
    assert tests.p_value["damped"] < 0.01 < tests.p_value["noisy"]
    assert tests.index[tests.in_pool].tolist() == [f"p{gene}"]


def test_a_given_panel_skips_the_search(given):
    genes = list(SCREEN.biology.markers.index[:3])
    whole = run(given | {"settings": (keys := settings(panel=[gene.lower() for gene in genes]))})["whole"]
    assert whole.panel == sorted(genes)
    assert KIND.page("given", whole, keys).summary[0].startswith("The given panel of 3 genes")


def lines_of(given, folder, screen, train=None, **keys):
    screen.to_csv(folder / "own.csv", index=False)
    return cell_lines(train or given["train"], StudyFile(folder, "own.csv"), settings(**keys))


def test_a_low_ic50_is_a_high_response_and_replicates_are_one_line(given, tmp_path):
    cohort = given["train"][0]
    screen = pd.DataFrame({"line": [f"simov {n}" for n in [*range(2, 25), 2]], "IC50": [*range(2, 25), 8]})
    samples = cohort.samples.rename({"SIMOV1_OVARY": "again"}).replace({"patient_id": {"SIMOV1_OVARY": "SIMOV3_OVARY"}})
    twice = replace(cohort, samples=samples, expression=cohort.expression.set_axis(samples.index))
    found = lines_of(given, tmp_path, screen, [twice], cutoffs=(6, 15))
    groups = found.table("response_groups").set_index("cell_line")
    assert groups.value["simov 2"] == 4
    assert groups.response[["simov 5", "simov 6", "simov 15", "simov 16"]].tolist() == [
        "high",
        "medium",
        "medium",
        "low",
    ]
    np.testing.assert_allclose(
        found.expression[found.samples.cell_line == "simov 3"].iloc[0], cohort.expression.iloc[[0, 2]].mean()
    )


@pytest.mark.parametrize(
    ("names", "values", "message"),
    [
        ([f"X{n}Y" for n in range(24)], range(1, 25), "Only 0 lines.*SIMOV1_OVARY.*X0Y"),
        ([*(f"SIMOV{n}" for n in range(1, 24)), "sim-ov-1"], range(1, 25), "collide"),
        ([f"SIMOV{n}" for n in range(1, 25)], [8] * 21 + [1, 2, 3], "needs 4 unrelated lines.*21 low"),
    ],
)
def test_unusable_screens_are_refused(given, tmp_path, names, values, message):
    with pytest.raises(InputError, match=message):
        lines_of(given, tmp_path, pd.DataFrame({"line": names, "IC50": values}))


def test_thirds_are_the_papers_and_keep_ties_together():
    assert thirds(np.arange(25.0)) == (8.5, 16.5)
    assert thirds(np.array([1, 2, 3, 3, 3, 4, 5, 6, 7.0])) in [(2.5, 3.5), (2.5, 4.5), (3.5, 5.5)]


def test_linking_genes_join_the_most_and_are_the_most_specific():
    import networkx as nx

    whole = nx.Graph(map(tuple, ["xA", "xB", "xC", "yA", "yB", "yq", "zA", "zB", "wA", "AB", "zr", "ys"]))
    assert set(linked(whole, ["A", "B", "C", "D"], 2)) == {"A", "B", "C", "D", "x", "z"}


def test_depmaps_ids_meet_gdscs_names_through_the_sheet(tmp_path):
    ids, names = [f"ACH-{at:06}" for at in range(15)], [f"Q-{at}" for at in range(15)]
    sheet = {"ModelID": ids, "PatientID": [f"PT-{at}" for at in range(15)], "CellLineName": names}
    pd.DataFrame(sheet).to_csv(tmp_path / "Model.csv", index=False)
    screen = {"CELL_LINE_NAME": names[::-1], "DRUG_NAME": DRUG, "LN_IC50": range(15)}
    pd.DataFrame(screen).to_csv(tmp_path / "screen.csv", index=False)
    matrix = pd.DataFrame(np.random.default_rng(0).normal(6, 1, (30, 15)), [f"G{at}" for at in range(30)], ids)
    cohort = read_frame(tmp_path, "lines", matrix, samples="Model.csv")
    lines = cell_lines([cohort], StudyFile(tmp_path, "screen.csv"), settings()).table("response_groups")
    assert lines.set_index("sample_id").value.to_dict() == dict(zip(ids[::-1], range(15), strict=True))


def test_held_out_lines_are_scored_as_the_registered_model_scores_them(study):
    from ov_assets.studies.response.procedure import PanelSvm

    lines, keys = study["cell_lines"], study["settings"]
    fitted = PanelSvm(keys, study["candidate_genes"].features).fit(lines.expression, lines.samples.group, lines.samples)
    held_out = fitted.predict(lines.expression, lines.samples)["final"]
    np.testing.assert_allclose(held_out.score, study["model"].table("predictions").score, atol=1e-4)
