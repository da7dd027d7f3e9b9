"""What every kind of study promises. Each runs in memory, on small cohorts in which there is nothing to find."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from examples import ridge_kind
from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.screen import DRUG, Screen
from ov_assets.demo.simulator import SimulatedCohort, simulate_biology, simulate_cohort
from ov_assets.demo.tumours import simulate_tumours
from ov_assets.project.folder import Folder
from ov_assets.reports.patient_page import render_patients
from ov_assets.studies.core.verdict import is_found
from ov_assets.studies.kind import kinds
from ov_assets.studies.response.lines import RESPONSE
from ov_assets.studies.results import combined
from ov_assets.studies.shared.reporting.patient_pages import ModelCard, patient_page
from ov_assets.studies.shared.scoring.explanation import results_of
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.versions import Version, load_model, store_version
from ov_assets_tests.projects import QUICK, InMemory, edit
from ov_assets_tests.studies.imaging.patients import simulate

_GENES = simulate_biology(n_genes=240, n_markers=0)
NOISE = replace(_GENES, modules=0 * _GENES.modules)
SHEET, SCREEN, FEATURES = "data/lab_samples.csv", "data/screen.csv", "data/features.csv"


def two_classes(root, seed):
    cohort = simulate_cohort(NOISE, "lab", 24, 24, n_batches=2, missing=0.02, seed=seed)
    return cohort.declare(root), simulate_cohort(NOISE, "new", 3, 3, missing=0.05).matrix.T


def cell_lines(root, seed):
    lab, new = (
        simulate_lines(NOISE, name, [8], 8, replicates=2, effect=0, group_shift=0, seed=seed) for name in ("lab", "new")
    )
    return lab.cohort.declare(root), new.cohort.matrix.T[:6]


def tumours(root, seed):
    """New samples are measured as the cohort was, and are not in it."""
    whole = simulate_tumours(NOISE, "lab", 96, shares=(), seed=seed)
    rng = np.random.default_rng(seed)
    sheet = whole.sheet.assign(site=rng.choice(["ovary", "omentum", "liver"], 96), hrd=rng.integers(0, 90, 96))
    return SimulatedCohort("lab", whole.matrix.iloc[:, :90], sheet[:90]).declare(root), whole.matrix.T[90:]


def screened_lines(root, seed):
    lines, screen = Screen.of(n_genes=240, effect=0, seed=seed).lines("lab", 30)
    table = SimulatedCohort("lab", lines.matrix.iloc[:, :24], lines.sheet[:24]).declare(root)
    screen[screen.Compound == DRUG].to_csv(root / SCREEN, index=False)
    return table, lines.matrix.T[24:]


def image_features(root, seed):
    sheet, rows = simulate(n=66, effect=0, marker=0, width=12, seed=seed)
    features = rows[rows.region == "tumour"].pivot(index="sample_id", columns="feature", values="value")
    (root / "data").mkdir()
    sheet[:-6].to_csv(root / SHEET, index=False)
    features[:-6].to_csv(root / FEATURES)
    new = features[-6:].join(sheet.set_index("sample_id")[["HE4", "batch"]])
    return f'[cohorts.lab]\nsamples = "{SHEET}"\nradiomics = "{FEATURES}"\n', new


CASES = {
    "diagnostic": (two_classes, f"repeats = 1\n{QUICK}", [(SHEET, "diagnosis")]),
    "cell_lines": (
        cell_lines,
        'positive = "cancer"\nnegative = "control"\ntrees = 10\nresamples = 2\nfolds = 3\nrepeats = 1',
        [(SHEET, "diagnosis")],
    ),
    "imaging": (
        image_features,
        'positive = "malignant"\nnegative = "borderline"\nmarkers = ["HE4"]\nclassifiers = ["logistic_regression"]\n'
        "folds = 3\nrepeats = 1\ntuning_folds = 2",
        [(SHEET, "diagnosis"), (SHEET, "HE4"), (FEATURES, "original_glcm_F3")],
    ),
    "outcome": (
        tumours,
        'outcome = "hrd"\ncut = 42\ncovariates = ["age", "site"]\nfolds = 3\nrepeats = 1',
        [(SHEET, "hrd"), (SHEET, "site")],
    ),
    "prognostic": (tumours, "max_genes = 10\nfolds = 3\nrepeats = 2", [(SHEET, "vital_status"), (SHEET, "debulking")]),
    "response": (
        screened_lines,
        f'drug_response = "{SCREEN}"\ndrug = "{DRUG}"\npanel_size = 4\npopulation = 4\ngenerations = 1\nfolds = 3\n'
        "repeats = 1\nresamples = 2\npermutations = 59",
        [(SCREEN, "ActArea")],
    ),
    "subtypes": (
        tumours,
        "variable_genes = 100\nsplit_genes = 20\nstarts = 10\nresamples = 4",
        [(SHEET, "vital_status")],
    ),
    "ridge of classes": (tumours, 'outcome = "site"\nclasses = ["ovary", "omentum", "liver"]', [(SHEET, "site")]),
    "ridge of grades": (tumours, 'outcome = "stage"\nclasses = [2, 3, 4]\nordered = true', [(SHEET, "stage")]),
    "ridge of a number": (tumours, 'outcome = "hrd"', [(SHEET, "hrd")]),
}
"""What writes the cohort and gives new samples, the study's keys, and the columns that it learns from."""


@pytest.fixture(scope="module", autouse=True)
def _with_the_manuals_kind():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(kinds(), "ridge", ridge_kind.KIND)
        yield


def data_versions(study):
    settings = study.project.studies["study"]
    return study[kinds()[settings.kind].dataset_step(settings).name].digests()


def simulated(case, root, seed):
    write, keys, columns = CASES[case]
    cohort, new = write(root, seed)
    (root / "ov.toml").write_text(f'{cohort}\n[studies.study]\nkind = "{case.split()[0]}"\ntrain = ["lab"]\n{keys}\n')
    study = InMemory(root)
    study.new, study.columns = new, columns
    return study


@pytest.fixture(scope="module", params=CASES)
def study(request, tmp_path_factory):
    return simulated(request.param, tmp_path_factory.mktemp("contract"), seed=0)


def test_every_kind_with_a_model_is_held_to_it():
    assert {name.split()[0] for name in CASES} == {name for name, kind in kinds().items() if kind.model}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_noise_stays_at_chance(case, tmp_path_factory):
    """One draw in forty may pass by luck, and two of three about once in five hundred times."""
    draws = [simulated(case, tmp_path_factory.mktemp("noise"), seed) for seed in range(3)]
    deciding = [key.step for key, node in draws[0].graph.items() if "nothing_found" in node.checks]
    assert sum(is_found(combined(study[step] for step in deciding)) for study in draws) <= 1
    if case != "subtypes":
        outcome = RESPONSE if case == "response" else draws[0].project.studies["study"].target
        estimates = pd.DataFrame(study["nested_validation"].estimate(outcome.metric, "nested") for study in draws)
        half_width = (estimates.ci_high - estimates.ci_low).mean() / 2
        assert estimates.value.mean() == pytest.approx(outcome.chance, abs=half_width)


def test_the_model_survives_its_round_trip(study):
    model = load_model(study["model"].model)
    assert model.to_json() == study["model"].model
    assert model.predict(study.new, cohort="lab").score.nunique() > 1


def test_a_sample_scores_the_same_alone_as_in_a_file(study):
    model = load_model(study["model"].model)
    alone = [model.predict(study.new.iloc[[row]], cohort="lab") for row in range(len(study.new))]
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), model.predict(study.new, cohort="lab"))


def test_each_new_sample_gets_a_page_with_its_result_and_what_moved_it(study):
    model = load_model(study["model"].model)
    explanations = model.explanations(study.new[:2], Origin(cohort="lab"))
    pd.testing.assert_frame_equal(results_of(explanations), model.predict(study.new[:2], cohort="lab"))
    assert all(it.effects.effect.any() for it in explanations)
    html = render_patients([patient_page(it, ModelCard("study, version 1", [])) for it in explanations])
    assert html.count("For research use only") == html.count("What moved the score") == 2


def test_a_changed_outcome_changes_the_data_version_and_a_frozen_study_says_so(study, tmp_path):
    version = Version(model=study["model"].model, learned_from=data_versions(study))

    def frozen(name, file=None, column=None):
        root = shutil.copytree(study.project.folder.root, tmp_path / name)
        if file:
            rows = pd.read_csv(root / file)
            rows.assign(**{column: rows[column].to_numpy()[::-1]}).to_csv(root / file, index=False)
        store_version(Folder(root), "study", 1, version)
        edit(root / "ov.toml", "train =", "freeze = 1\ntrain =")
        return InMemory(root)["model"]

    assert (unchanged := frozen("unchanged")).data_versions == version.learned_from
    assert not unchanged.findings
    for file, column in study.columns:
        changed = frozen(column, file, column)
        assert changed.data_versions["lab"] != version.learned_from["lab"]
        assert [(finding.kind, finding.cohort) for finding in changed.findings] == [("frozen_model", "lab")]


def test_a_changed_scan_changes_the_data_version(tmp_path):
    sheet = simulate(n=20)[0].assign(image=lambda rows: rows.sample_id + ".nii", mask="mask.nii")
    sheet.to_csv(tmp_path / "lab.csv", index=False)
    for name in [*sheet.image, "mask.nii"]:
        (tmp_path / name).write_text(name)
    study = f'[studies.study]\nkind = "imaging"\ntrain = ["lab"]\n{CASES["imaging"][1]}'
    (tmp_path / "ov.toml").write_text(f'[cohorts.lab]\nsamples = "lab.csv"\n{study}')
    before = data_versions(InMemory(tmp_path))
    (tmp_path / sheet.image[3]).write_text("another scan")
    assert data_versions(InMemory(tmp_path)) != before
