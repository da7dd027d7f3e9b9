import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ov_assets_tests.projects import ov, ov_table, query, refreshed, report, value
from ov_assets_tests.rscript import run_r

PAPERS_PANEL = """
[studies.paper]
kind = "diagnostic"
train = ["GSE38666", "GSE12470"]
validate = ["GSE51088"]
panel = ["ABCA8", "IGFBP2", "REEP1"]
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory, reference_data):
    root = tmp_path_factory.mktemp("real")
    (root / "data").symlink_to(reference_data)
    with Path(shutil.copy(Path(__file__).parents[3] / "benchmarks" / "ov.toml", root)).open("a") as config:
        config.write(PAPERS_PANEL)
    refreshed(root)
    return root


def test_the_panel_reaches_the_papers_auc_on_a_cohort_that_chose_nothing(real):
    summary = query(real, "FROM study_summary WHERE study = 'markers'").iloc[0]
    assert (summary.protocol, summary.cohort, summary.n) == ("external", "GSE51088", 138)
    assert summary.value >= 0.96
    assert len(summary.panel.split(", ")) <= 20
    assert value(real, "SELECT count(*) FROM findings WHERE study = 'markers' AND kind = 'left_out'") == 34


def test_the_papers_panel_is_scored_despite_missing_values(real):
    summary = query(real, "FROM study_summary WHERE study = 'paper'").iloc[0]
    assert (summary.panel, summary.n) == ("ABCA8, IGFBP2, REEP1", 138)
    assert summary.ci_low > 0.5


def test_the_report_opens_with_calls_that_did_not_carry_between_the_training_cohorts(real):
    assert "training, it gave a wrong call to 10 of the 10 healthy samples of GSE12470" in report(real, "paper")
    assert "% of random panels of its size do as well as this one" in report(real, "paper")


def test_the_warehouses_tests_equal_limmas(real, tmp_path):
    tests = query(real, "FROM differential_expression WHERE study = 'markers'").set_index("gene")
    samples = query(real, "FROM samples WHERE cohort != 'GSE51088'").set_index("sample_id")[["cohort", "diagnosis"]]
    long = query(real, "FROM expression WHERE cohort != 'GSE51088'")
    matrix = long.pivot(index="gene", columns="sample_id", values="value").loc[tests.index, samples.index]
    # These two arrays correlate at 0.996, and with no other above 0.92.
    assert value(real, "SELECT message FROM findings WHERE kind = 'replicates'").startswith("GSM312145, GSM312146 are")
    matrix["GSM312145"] = (matrix["GSM312145"] + matrix.pop("GSM312146")) / 2
    samples = samples.drop("GSM312146")
    code = """
        fit <- limma::eBayes(limma::lmFit(m, model.matrix(~ cohort + diagnosis, s)))
        limma::topTable(fit, coef = 3, number = Inf, sort.by = "none")"""
    expected = run_r(tmp_path, code, m=matrix, s=samples)[["logFC", "t", "P.Value", "adj.P.Val"]]
    np.testing.assert_allclose(tests[["log2_fc", "t", "p_value", "fdr"]], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("diagnosis", ["tumor", "healthy"])
def test_a_file_of_one_class_is_called_that_class(real, diagnosis):
    ids = query(real, f"FROM samples WHERE cohort = 'GSE38666' AND diagnosis = '{diagnosis}'").sample_id
    probes = pd.read_csv(real / "data/cohorts/GSE38666/expression.tsv.gz", sep="\t", index_col=0)
    probes[ids[:5]].to_csv(real / "new.csv")
    assert list(ov_table(real, "predict", "markers", "new.csv").call) == [diagnosis] * 5


def test_log_ratios_get_scores_and_a_reason_in_place_of_calls(real):
    printed = ov(real, "predict", "markers", "data/cohorts/GSE51088/expression.tsv.gz")
    assert "172 of 172 samples. The values are log ratios" in printed.stderr
    assert all(line.endswith(",") and float(line.split(",")[1]) >= 0 for line in printed.stdout.splitlines()[1:])
