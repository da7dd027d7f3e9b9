"""The paper's cohort, signature and calls."""

import pandas as pd
import pytest

from ov_assets.cohorts.assembly import cohort_sheets
from ov_assets.cohorts.other_columns import read_columns
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.references import StudyFile
from ov_assets_tests.studies.subtypes.running import DISCOVERY, agreement, local, run

CALLS = "Bentink.subtypes"


@pytest.fixture(scope="module")
def bentink(reference_data):
    files = {"expression": "expression", "probes": "features", "samples": "clinical"}
    paths = {key: f"cohorts/E-MTAB-386/{name}.tsv.gz" for key, name in files.items()}
    calls = pd.read_csv(reference_data / "subtype-cohorts/E-MTAB-386/clinical.tsv.gz", sep="\t", index_col=0)[CALLS]
    return local(reference_data, "E-MTAB-386", **paths), calls


def signature(folder, weights="sigOvcAngiogenic.tsv"):
    files = {"signature": f"signatures/{weights}", "mixture": "signatures/modelOvcAngiogenic.tsv"}
    return files, {f"{key}_file": StudyFile(folder, path) for key, path in files.items()}


def test_discovery_finds_the_angiogenic_subtype(bentink):
    cohort, calls = bentink
    whole = run([cohort], only=DISCOVERY | {"calls"})["whole"]
    assert max(agreement(whole, name, calls) for name in whole.table("splits").model[:4]) >= 0.8


@pytest.mark.parametrize("weights", ["sigOvcAngiogenic.tsv", "bentink2012_angiogenic.csv"])
def test_the_published_signature_gives_the_published_calls(reference_data, bentink, weights):
    (cohort, calls), (keys, given) = bentink, signature(reference_data, weights)
    whole = run([], [cohort], only=DISCOVERY | {"calls"}, given=given, **keys)["whole"]
    found = whole.table("predictions", model="final").set_index("sample_id").call
    assert (found[calls.index] == calls).mean() >= 0.95


def test_the_published_calls_hazard_ratio_in_nine_cohorts(reference_data, bentink):
    folders = sorted(each for each in (reference_data / "subtype-cohorts").iterdir() if each.name != "E-MTAB-386")
    files = {
        each.name: {"expression": f"{each}/expression.tsv.gz", "samples": f"{each}/clinical.tsv.gz"} for each in folders
    }
    sheets = {
        name: cohort_sheets(reference_data, CohortSettings(samples=it["samples"]), None, None)[0]
        for name, it in files.items()
    }
    keys, given = signature(reference_data)
    given["sheet_columns"] = read_columns(sheets, [CALLS], "")
    validation = [local(reference_data, name, **paths) for name, paths in files.items()]
    steps = DISCOVERY | {"calls", "survival"}
    whole = run([bentink[0]], validation, steps, given, published_subtypes=CALLS, **keys)["whole"]
    row = whole.table("hazard_ratios", analysis=f"univariate: {CALLS}", cohort="pooled").iloc[0]
    assert (row.hr, row.ci_low, row.ci_high, row.n) == pytest.approx((1.217, 1.039, 1.425, 1155), abs=5e-4)
    assert {each.cohort for each in whole.findings if each.kind == "not_scored"} == set(files)
