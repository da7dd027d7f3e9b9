"""A comparison in a project, and the same from Python."""

import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.demo.references import BIOLOGY, write_references
from ov_assets.demo.simulator import simulate_cohort
from ov_assets.errors import InputError
from ov_assets_tests.projects import mlflow_client, not_fresh, refreshed, report

pytestmark = pytest.mark.slow
KEYS = {"groups": ["healthy", "tumor"], "covariates": ["age"]}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("compare")
    sets, cells = write_references(BIOLOGY, root)
    cohorts = [simulate_cohort(BIOLOGY, "lab", 40, 30, n_batches=2), simulate_cohort(BIOLOGY, "other", 40, 30)]
    cohorts[0].sheet["Site"] = ["ovary", "omentum", "ovary", "ovary", None] * 14
    (root / "ov.toml").write_text(
        f'[reference]\ngene_sets.simulated = "{sets}"\ncell_signature = "{cells}"\n'
        + "".join(cohort.declare(root) for cohort in cohorts)
        + '[studies.changes]\nkind = "compare"\ncohorts = ["lab", "other"]\nby = "diagnosis"\ncell_permutations = 50\n'
        + "".join(f"{key} = {value}\n" for key, value in KEYS.items())
    )
    refreshed(root)
    return root


def test_it_finds_what_was_planted_and_registers_no_model(root):
    project = open_project(root)
    pooled = project.table("differential_expression", cohort="pooled", assay="expression", contrast="tumor vs healthy")
    found = pooled[pooled.replicates & pooled.gene.str.startswith("SIM")].set_index("gene").log2_fc
    assert len(found) >= 12
    assert (found * BIOLOGY.fold_changes[found.index] > 0).mean() > 0.9
    assert project.table("enrichment", method="ora_up").nsmallest(1, "p_value").gene_set.item().startswith("planted, r")
    assert project.table("cell_tests").nlargest(1, "difference").cell_type.item() == "Simulated cell 1"
    page = report(root, "changes")
    assert all(f'download="{name}' in page for name in ("volcano", "ma_", "heatmap", "pca", "forest", "ora_", "gsea_"))
    assert "Hartung" in page
    assert "(training)" not in page
    client = mlflow_client(root)
    (run,) = client.search_runs([client.get_experiment_by_name("changes").experiment_id])
    assert run.data.metrics["pooled/expression/tumor_vs_healthy/replicated"] == pooled.replicates.sum()
    assert not list(client.search_registered_models())


def test_python_gives_the_same_rows_and_takes_any_column(root):
    project = open_project(root)
    stored = project.table("differential_expression").drop(columns="study")
    pd.testing.assert_frame_equal(project.compare(["lab", "other"], "diagnosis", **KEYS), stored, check_dtype=False)
    with pytest.warns(UserWarning, match="lost 14 samples"):
        assert set(project.compare("lab", "diagnosis", covariates="site").n) == {56}
    with pytest.raises(InputError, match=r'^project.compare: no sample sheet has a column "sight". Did you'):
        project.compare("lab", "sight")
    with pytest.raises(InputError, match=r'unknown key "covariate". Did you mean "covariates"'):
        project.compare("lab", "diagnosis", covariate="age")
    assert not not_fresh(root)
