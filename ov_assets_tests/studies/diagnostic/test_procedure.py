from dataclasses import replace

import numpy as np
import pytest

from ov_assets.demo.simulator import simulate_biology
from ov_assets.errors import InputError
from ov_assets.studies.core.rank_models import registered
from ov_assets.studies.diagnostic import KIND
from ov_assets.studies.diagnostic.data_steps import candidate_genes, training_set
from ov_assets.studies.diagnostic.procedure import PanelClassifier
from ov_assets.studies.diagnostic.validation_steps import nested_validation
from ov_assets_tests.projects import BIOLOGY
from ov_assets_tests.studies.cohorts import cohort, settings, step_outputs, words_in

pytestmark = pytest.mark.slow
NOISE = simulate_biology(n_genes=500, n_markers=0)


def run_steps(train, validation=(), only=None, **keys):
    """The outputs of the study's steps by name, with all of them combined as `whole`."""
    chosen = settings(**keys).model_copy(update={"train": tuple(train), "validation": tuple(validation)})
    given = {"train": train, "validation": list(validation), "settings": settings(**keys)}
    return step_outputs([step for step in KIND.steps(chosen) if only is None or step.name in only], given)


SEARCH = {"training_set", "candidate_genes", "shortlist", "svm_rfe", "hsic_lasso", "mrmr", "panel", "model"}
EXTERNAL = {"validation_set", "external_validation"}


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    train = [cohort(folder, "a", n_batches=2, n_matched=4), cohort(folder, "b", platform="probes", missing=0.02)]
    return train, [
        cohort(folder, "seq", platform="rnaseq", gene_share=0.8),
        cohort(folder, "two", platform="two_colour"),
    ]


@pytest.fixture(scope="module")
def study(cohorts):
    return run_steps(*cohorts)


def test_the_panel_is_planted_markers_that_validation_measures(study, cohorts):
    assert set(study["whole"].panel) <= set(BIOLOGY.markers.index) & set(cohorts[1][0].expression.columns)
    assert len(study["whole"].panel) >= 3


def test_every_selector_and_the_final_panel_have_every_figure_under_every_protocol(study):
    for protocol in ("nested", "external", "as_published"):
        for model in ("final", "svm_rfe", "hsic_lasso", "mrmr"):
            figures = study["whole"].overall(protocol, model)
            assert {"auc", "accuracy", "precision", "recall", "specificity"} <= set(figures.index)
            assert ((figures.ci_low <= figures.value) & (figures.value <= figures.ci_high)).all()
            assert figures.value["auc"] > 0.9


def test_log_ratios_get_an_auc_and_no_calls(study):
    assert study["whole"].table("predictions", cohort="two").call.isna().all()
    assert study["whole"].table("performance", cohort="two", model="final", metric="auc").value.item() > 0.9
    assert study["whole"].table("performance", cohort="two", metric="accuracy").empty


def test_the_assets_and_the_estimator_are_one_procedure(study):
    training = study["training_set"]
    fitted = PanelClassifier(settings(), study["candidate_genes"].genes, in_nested_folds=True)
    fitted.fit(training.expression, training.samples.is_positive, training.samples)
    assert registered(fitted.model_, training, settings().target).model == study["model"].model


def test_validation_values_and_labels_choose_nothing(study, cohorts):
    rng = np.random.default_rng(0)
    scrambled = [
        replace(
            each,
            expression=each.expression * rng.random(each.expression.shape),
            samples=each.samples.assign(diagnosis=rng.permutation(each.samples.diagnosis.to_numpy())),
        )
        for each in cohorts[1]
    ]
    assert run_steps(cohorts[0], scrambled, only=SEARCH)["model"].model == study["model"].model


@pytest.mark.parametrize("replicates", [1, 3])
def test_noise_stays_at_chance_with_batch_shifts_and_unequal_class_mixes(tmp_path, replicates):
    areas = []
    for seed in range(4):
        options = {"biology": NOISE, "seed": seed, "replicates": replicates}
        train = [cohort(tmp_path, "a", 30, 8, n_batches=2, **options), cohort(tmp_path, "b", 8, 30, **options)]
        training = training_set(train, settings())
        nested = nested_validation(training, candidate_genes(training, [], settings()), settings(folds=3, trees=30))
        areas.append(nested.overall("nested").loc["auc"])
    # One such figure has a standard deviation of about 0.1.
    assert np.mean([each.value for each in areas]) == pytest.approx(0.5, abs=0.12)
    assert all(each.ci_low < 0.5 for each in areas)


def test_on_noise_the_report_makes_no_claim_and_the_papers_protocol_flatters(tmp_path):
    study = run_steps([cohort(tmp_path, "a", 20, 20, biology=NOISE)], [cohort(tmp_path, "b", biology=NOISE)])
    # This draw has a nested AUC of 0.67 (0.42 to 0.84), and so is one of those that reach the borderline by luck.
    opening = KIND.page("s", study["whole"], settings()).summary[0]
    assert opening.startswith("Borderline")
    assert opening.endswith("not clearly above chance either.")
    assert study["whole"].overall("as_published").value["auc"] > study["whole"].overall("nested").value["auc"] + 0.15


def test_a_given_panel_is_tested_as_it_is_typed(cohorts):
    genes = [gene for gene in BIOLOGY.markers.index if gene in cohorts[1][0].expression][:3]
    study = run_steps(*cohorts, panel=[gene.lower() for gene in genes])
    assert study["whole"].panel == genes
    assert "svm_rfe" not in study
    page = KIND.page("s", study["whole"], study["settings"])
    assert page.summary[0].startswith("The given panel of 3 genes")
    assert "Given in ov.toml" in words_in(page, "flow")
    assert "Shortlist" not in words_in(page, "flow")


def test_the_flow_chart_counts_samples_and_each_selectors_genes(study):
    words = words_in(KIND.page("s", study["whole"], study["settings"]), "flow")
    assert words[:3] == ["Training samples", "a: 12 healthy, 16 tumor", "b: 12 healthy, 16 tumor"]
    for title, step in {"SVM-RFE": "svm_rfe", "HSIC Lasso": "hsic_lasso", "mRMR": "mrmr"}.items():
        assert words[words.index(title) + 1].startswith(f"{study[step].size} gene")
    assert words[words.index("External validation") + 1].endswith("n = 56")


def test_the_answer_names_wrong_calls_in_a_cohort_of_one_class(cohorts, tmp_path):
    mislabelled = cohort(tmp_path, "late", 14, 6, n_batches=2)
    mislabelled = replace(mislabelled, samples=mislabelled.samples.assign(diagnosis="tumor"))
    study = run_steps(cohorts[0][:1], [mislabelled], panel=list(BIOLOGY.markers.index))
    limits = KIND.page("s", study["whole"], study["settings"]).trust
    assert "can mislead. In validation, it gave a wrong call to 6 of the 20 tumor samples of late." in limits
    assert limits.endswith("late gives no AUC: all its samples are tumor.")


def test_a_mistyped_panel_gene_is_named(cohorts):
    with pytest.raises(InputError, match=r'a lacks SIM00O1.*Did you mean "SIM0'):
        training_set(cohorts[0], settings(panel=["SIM0002", "SIM00O1"]))


def test_a_validation_cohort_without_the_given_genes_validates_nothing(cohorts):
    absent = next(gene for gene in cohorts[0][0].expression if gene not in cohorts[1][0].expression)
    whole = run_steps(*cohorts, only=SEARCH | EXTERNAL, panel=[absent])["whole"]
    assert f"seq validates nothing: 1 of the model's 1 genes are missing or constant: {absent}." in whole.messages(
        "not_validated"
    )
    assert set(whole.table("performance").cohort) == {"two"}


@pytest.mark.parametrize(
    "keys", [{"batch_correction": "combat"}, {"denoise": True, "mrmr": "f_test"}, {"max_panel": 1}]
)
def test_each_option_finds_markers(cohorts, keys):
    panel = run_steps(cohorts[0], only=SEARCH | {"batch_correction"}, **keys)["whole"].panel
    assert np.isin(panel, BIOLOGY.markers.index).mean() >= 0.75


@pytest.mark.parametrize(("sizes", "options"), [((3, 3), {}), ((3, 3), {"n_matched": 3}), ((9, 4), {"n_batches": 4})])
def test_the_smallest_studies_give_a_report(tmp_path, sizes, options):
    whole = run_steps([cohort(tmp_path, "a", *sizes, **options)])["whole"]
    assert "nested AUC" in KIND.page("s", whole, settings()).summary[0]


def test_a_study_of_log_ratios_alone_calls_within_its_cohort_only(tmp_path):
    ratios = [cohort(tmp_path, name, platform="two_colour") for name in "ab"]
    whole = run_steps(ratios[:1], [ratios[1], cohort(tmp_path, "array")])["whole"]
    assert whole.overall("nested").value["accuracy"] > 0.9
    assert whole.table("predictions", protocol="external").call.isna().all()
    assert whole.table("predictions", cohort="array").score.isna().all()
