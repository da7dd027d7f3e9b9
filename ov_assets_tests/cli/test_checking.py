import numpy as np
import pytest

from ov_assets.reports.index import ALL_PASSED
from ov_assets_tests.formats import log_matrix, write
from ov_assets_tests.projects import ov, report

COHORT = '[cohorts.lab]\nexpression = "m.tsv"\nsamples = "s.csv"\n'


def declare(root, listed):
    counts = (2 ** log_matrix(60, 8)).round().astype(int).rename_axis("gene")
    write(root, "m.tsv", (counts * np.arange(1, 9)).assign(padj=0.5))
    write(root, "s.csv", "id,os_months,dead\n" + "".join(f"S{at},{at + 3},{at % 2}\n" for at in range(listed)))
    write(root, "ov.toml", COHORT)


def test_check_says_how_a_cohort_was_read_and_counts_repeated_warnings(tmp_path):
    declare(tmp_path, listed=5)
    said = ov(tmp_path, "check").stdout
    for decision in ("samples in columns", "seem to be counts", ": padj.", "2 deaths in 5 patients", "in months"):
        assert decision in said
    (warning,) = (line for line in said.splitlines() if line.startswith("Warning"))
    assert warning.startswith("Warning, lab: 3 warnings of the kind unmatched_samples, for S5, S6, S7.")


@pytest.mark.slow
def test_the_index_gives_no_all_clear_while_a_cohort_cannot_be_read(tmp_path):
    declare(tmp_path, listed=8)
    ov(tmp_path, "run")
    assert ALL_PASSED in report(tmp_path, "index")
    write(tmp_path, "m.tsv", "gene\tS0\nA\tlow\n")
    ov(tmp_path, "run", fails=True)
    assert ALL_PASSED not in report(tmp_path, "index")
    assert "missing or out of date for lab" in report(tmp_path, "index").partition("</header>")[0]
    assert "lab failed, so these results are from an earlier run" in report(tmp_path, "cohorts/lab")
    declare(tmp_path, listed=8)
    ov(tmp_path, "run")
    assert ALL_PASSED in report(tmp_path, "index")
