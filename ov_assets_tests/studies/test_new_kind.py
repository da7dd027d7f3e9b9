"""The architecture page's example of a kind of study, in a project."""

import inspect
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from examples import ridge_kind
from ov_assets.api import open_project
from ov_assets.demo.simulator import simulate_cohort
from ov_assets.studies.kind import kinds
from ov_assets_tests.projects import BIOLOGY, refreshed, report

STUDIES = {
    "number": 'outcome = "purity"',
    "two": 'outcome = "response"\nclasses = ["stable", "complete"]',
    "three": 'outcome = "response"\nclasses = ["stable", "partial", "complete"]',
    "ordered": 'outcome = "response"\nclasses = ["stable", "partial", "complete"]\nordered = true',
}


def cohort(name, **options):
    """Both columns follow the activity of one module of genes."""
    activity = np.random.default_rng(list(name.encode())).permutation(np.resize([-3, 0, 3], 60))
    simulated = simulate_cohort(BIOLOGY, name, 60, 0, module_shifts=2.0 * activity[:, None], **options)
    columns = {
        "purity": 50 + 10 * activity + np.arange(60) / 60,
        "response": np.take(["stable", "partial", "complete"], activity // 3 + 1),
    }
    return replace(simulated, sheet=simulated.sheet.assign(**columns))


@pytest.mark.slow
def test_it_learns_classes_and_numbers_from_columns_and_they_carry_to_another_platform(tmp_path, monkeypatch):
    monkeypatch.setitem(kinds(), "ridge", ridge_kind.KIND)
    other = cohort("other", platform="rnaseq")
    table = '[studies.{}]\nkind = "ridge"\ntrain = "lab"\nvalidate = "other"\nfolds = 3\n{}\n'
    tables = [cohort("lab").declare(tmp_path), other.declare(tmp_path), *(table.format(*it) for it in STUDIES.items())]
    (tmp_path / "ov.toml").write_text("\n".join(tables))
    refreshed(tmp_path)

    project = open_project(tmp_path)
    for study, (metric, chance) in {
        "number": ("spearman", 0),
        "two": ("auc", 0.5),
        "three": ("balanced_accuracy", 1 / 3),
        "ordered": ("spearman", 0),
    }.items():
        estimates = project.table("performance", study=study, metric=metric)
        assert set(estimates.protocol[estimates.ci_low > chance]) == {"nested", "external"}
        assert "with an external" in report(tmp_path, study)
        validated = project.table("predictions", study=study, protocol="external").set_index("sample_id").score
        scored = project.predict(study, tmp_path / "data" / "other_expression.tsv.gz").set_index("sample_id").score
        np.testing.assert_allclose(scored[validated.index], validated, atol=1e-9)


def test_the_page_shows_it_as_it_is():
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    assert inspect.getsource(ridge_kind.nested_validation) in page
