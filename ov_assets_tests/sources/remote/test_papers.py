"""The recipes of ``ov init --papers``, on the real metadata. Each is also held to its own ``expect``."""

import tomllib

import pytest
from typer.testing import CliRunner

from ov_assets.cli.main import app
from ov_assets.cohorts.qc.repeats import same_patients
from ov_assets.project.folder import Folder
from ov_assets.project.scaffold import template
from ov_assets.studies.shared.survival.patients import is_late_serous
from ov_assets_tests.sources.remote import real_records
from ov_assets_tests.sources.remote.projects import Trial
from ov_assets_tests.sources.remote.services import noise, serve_annotation, serve_series

GENES = {f"p{number}": f"GENE{number}" for number in range(12)}


@pytest.fixture
def recipe(mirror, folder, reference_data):
    trial = Trial(folder, template("papers.toml").replace('genes = "hgnc"', ""))

    def cohort(series):
        samples = real_records.geo_samples(reference_data, series)
        platform = samples.platform_id.iloc[0]
        serve_series(mirror, series, platform, samples, noise(GENES, samples.index))
        serve_annotation(mirror, platform, GENES)
        return trial.cohort(series)

    cohort.trial = trial
    return cohort


def test_init_declares_a_valid_project_and_downloads_nothing(mirror, tmp_path):
    assert CliRunner().invoke(app, ["init", str(tmp_path), "--papers"]).exit_code == 0
    trial = Trial(Folder.open(tmp_path))
    assert trial.state("markers", "published") == "stale"
    assert set(trial.project.cohorts) == set(tomllib.loads(template("papers.toml"))["cohorts"])
    assert mirror.requests == []


@pytest.mark.parametrize("series", ["GSE26712", "GSE18520", "GSE17260", "GSE14764"])
def test_survival_equals_curatedovariandatas(recipe, reference_data, series):
    cohort = recipe(series)
    samples = cohort.samples
    curated = real_records.curated(reference_data, series).loc[samples.index].replace("NA", None)
    # The curators count 30 days to a month and 365 to a year.
    days = samples.os_days.astype(float) * (365 / 365.25 if series == "GSE26712" else 30 / 30.4375)
    assert days.tolist() == pytest.approx(curated.days_to_death.astype(float).tolist(), nan_ok=True)
    died = curated.vital_status.map({"deceased": True, "living": False}).astype("boolean")
    assert samples.os_event.tolist() == died.tolist()
    assert samples.diagnosis.tolist() == curated.sample_type.tolist()
    if series in ("GSE26712", "GSE17260"):
        assert samples.debulking.fillna("").tolist() == curated.debulking.fillna("").tolist()
    assert not [each for each in cohort.findings if each.kind == "clinical_values" and each.severity == "warning"]


@pytest.mark.parametrize("series", ["GSE17260", "GSE14764", "GSE9891"])
def test_stage_equals_curatedovariandatas(recipe, reference_data, series):
    samples = recipe(series).samples
    curated = real_records.curated(reference_data, series).loc[samples.index]
    # The curators filled GEO's gaps from the paper's supplement.
    expected = curated.tumorstage.mask(curated.uncurated_author_metadata.str.contains("StageCode : NA"), "NA")
    assert samples.stage.astype("string").fillna("NA").tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("series", "arrays", "patients"), [("GSE69428", 20, 10), ("GSE38666", 45, 30), ("GSE13876", 313, 157)]
)
def test_a_patients_arrays_are_grouped(recipe, series, arrays, patients):
    samples = recipe(series).samples
    assert (len(samples), samples.patient_id.nunique()) == (arrays, patients)
    assert samples.patient_id.str.startswith(series).all()


@pytest.mark.parametrize(("series", "count"), [("GSE17260", 43), ("GSE26712", 185), ("GSE14764", 41), ("GSE18520", 53)])
def test_late_serous_patients_equal_the_subtype_papers_table(recipe, series, count):
    assert is_late_serous(recipe(series).samples).sum() == count


def test_the_shared_normals_are_one_patient_across_cohorts(recipe):
    bonome = recipe("GSE26712")
    for series, shared in (("GSE18520", 10), ("GSE40595", 6)):
        pairs = same_patients(bonome, other := recipe(series))
        assert other.samples.diagnosis[pairs.second_sample].tolist() == ["healthy"] * shared


def test_the_recipes_of_gse19161_and_e_mtab_386(recipe, mirror, reference_data):
    real_records.serve_gse19161(mirror, reference_data)
    real_records.serve_mtab386(mirror, reference_data, probes=30)
    assert [recipe.trial.cohort(name).samples.os_event.sum() for name in ("GSE19161", "E_MTAB_386")] == [32, 73]
    # The paper counts all 129, though one is of stage IIc.
    assert is_late_serous(recipe.trial.cohort("E_MTAB_386").samples).sum() == 128


def test_the_cell_line_study_takes_ccles_carcinomas_without_a_warning(recipe, mirror, reference_data):
    real_records.serve_ccle(mirror, reference_data, genes=60)
    real_records.serve_hgnc(mirror, reference_data)
    lines = recipe.trial.make("cell_lines", "training_set")
    assert lines.samples.truth.tolist() == ["carcinoma"] * 50
    assert [each.message for each in lines.findings if each.severity == "warning"] == []
