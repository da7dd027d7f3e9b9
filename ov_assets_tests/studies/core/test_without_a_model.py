"""A kind of study that has no model, in a project."""

import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.cohorts.cohort import Cohort
from ov_assets.reports.page import Section, Table
from ov_assets.studies.core import Analysis, Dataset, Opening, Step
from ov_assets.studies.core.settings import DescriptiveSettings
from ov_assets.studies.kind import Kind, kinds
from ov_assets.studies.results import Results, panel_rows
from ov_assets_tests.projects import edit, mlflow_client, not_fresh, ov, query, refreshed, report, write_cohort


def data(train: list[Cohort]) -> Dataset:
    """The first cohort."""
    return Dataset.of_cohort(train[0])


def variable_genes(data: Dataset) -> Results:
    """The three genes that vary most."""
    variances = data.expression.var().nlargest(3)
    return Results(tables={"panels": panel_rows("variance", variances.index, weight=variances.to_numpy())})


def sections(results, settings):
    return [Section("Variable genes", [Table(results.table("panels"), "By variance.")])]


KIND = Kind(
    DescriptiveSettings,
    lambda settings: [Analysis([Step(variable_genes), Step(data)], sections, lambda *_: "Genes were ranked.")],
    lambda results, settings: Opening("Census", [f"{results.table('panels').feature.iloc[0]} varies most."]),
)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setitem(kinds(), "census", KIND)
    (tmp_path / "ov.toml").write_text(
        f'{write_cohort(tmp_path, "lab")}\n[studies.census]\nkind = "census"\ntrain = "lab"\n'
    )
    return tmp_path


def test_it_is_published_and_refreshed_and_registers_nothing(root):
    refreshed(root)
    project = open_project(root)
    gene = project.expression("lab").var().idxmax()
    assert query(root, "SELECT feature FROM panels WHERE rank = 1").feature.item() == gene
    assert f"{gene} varies most." in (root / "reports" / "index.html").read_text()
    assert all(text in report(root, "census") for text in ("Variable genes", "Genes were ranked.", "MLflow run"))
    assert "Model version" not in report(root, "census")
    assert (project.champions, list(mlflow_client(root).search_registered_models())) == ({}, [])
    assert not not_fresh(root)
    assert "fresh" in next(line for line in ov(root, "status").stdout.splitlines() if line.startswith("census"))
    assert (
        'No study "census" has a model'
        in ov(root, "predict", "census", "data/lab_expression.tsv.gz", fails=True).stderr
    )

    sheet = root / "data" / "lab_samples.csv"
    pd.read_csv(sheet).assign(age=50).to_csv(sheet, index=False)
    refreshed(root)
    assert "The results are the same." in report(root, "census")
    write_cohort(root, "lab", seed=1)
    refreshed(root)
    assert "These tables changed: panels." in report(root, "census")
    client = mlflow_client(root)
    runs = client.search_runs([client.get_experiment_by_name("census").experiment_id])
    assert len({run.data.tags["ov.data_version.lab"] for run in runs}) == 3


def test_it_cannot_be_frozen(root):
    edit(root / "ov.toml", 'kind = "census"', 'kind = "census"\nfreeze = 1')
    assert '`freeze` pins a model, and a study of kind "census" has none' in ov(root, "check", fails=True).stderr
