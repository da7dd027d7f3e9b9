import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from ov_assets.reports.page import Page, Section, render
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sections import performance_table


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_performance_table_fits_the_page():
    metrics = {"accuracy": "Accuracy", "recall": "Sensitivity", "specificity": "Specificity", "f1": "F1", "auc": "AUC"}
    rows = pd.MultiIndex.from_product([["external", "as_published"], metrics], names=["protocol", "metric"]).to_frame()
    rows = rows.assign(model="final", cohort="second_validation_cohort_2026", value=1.0, ci_low=0.5, ci_high=1, n=1200)
    table = performance_table(Results(tables={"performance": rows}), {"final": "Logistic regression*"}, metrics)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.set_content(render(Page("t", "s", [], [], [Section("n", [table])])))
        assert page.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_a_long_name_is_folded_between_its_words():
    rows = pd.DataFrame({"cohort": ["screened_lines", "GSE51088"], "value": 1.0, "ci_low": 0.5, "ci_high": 1, "n": 9})
    rows = rows.assign(protocol="nested", model="final", metric="auc")
    table = performance_table(Results(tables={"performance": rows}), {"final": "Panel"}, {"auc": "AUC"})
    assert list(table.frame.Cohort) == ["screened_\nlines", "GSE51088"]


def test_an_estimate_on_fewer_samples_than_its_row_gives_its_own_number():
    rows = pd.DataFrame({"metric": ["auc", "accuracy"], "n": [135, 75], "value": 0.9, "ci_low": 0.5, "ci_high": 1})
    rows = rows.assign(protocol="external", model="final", cohort="pooled")
    row = performance_table(Results(tables={"performance": rows}), {"final": "Panel"}).frame.iloc[0]
    assert (row.Protocol, row.AUC) == ("external\nn = 135", "0.900\n0.50–1.00")
    assert row.Accuracy == "0.900\n0.50–1.00\nn = 75"
