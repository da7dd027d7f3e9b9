"""What a patient's page says, for a study's model and for a published one."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.reports.colours import PALETTE, name_key
from ov_assets.reports.patient_page import render_patients
from ov_assets.studies.shared.published.catalogue import SHIPPED
from ov_assets.studies.shared.reporting.patient_pages import ModelCard, Peers, patient_page
from ov_assets.studies.shared.scoring.explanation import Explanation, effects
from ov_assets_tests.projects import ov, ov_table


def result(score, call="high", note=None):
    return Explanation(pd.Series({"sample_id": "<i>P1", "score": score, "call": call, "note": note}))


def test_the_effects_of_a_weighted_sum_are_its_terms_however_many():
    terms = np.random.default_rng(0).normal(size=2100)
    found = effects(lambda masks: pd.DataFrame({"score": ~masks @ terms}), len(terms))
    np.testing.assert_allclose(found, terms, atol=1e-9)


def test_she_is_placed_among_her_reference_and_her_call_has_the_record_of_similar_scores():
    scores = np.arange(200) / 200
    rows = pd.DataFrame({"score": scores, "call": np.where(scores < 0.5, "low", "high")})
    held_out = rows.assign(truth=np.where(scores < 0.6, "low", "high"))
    card = ModelCard("study", [], {"": Peers.by_call("patients of lab", rows)}, held_out)
    close, clear = (patient_page(result(score), card) for score in (0.5, 0.95))
    assert "above 50% of the 200 patients of lab" in close.summary[0]
    assert "20% were truly high" in close.paragraphs["Uncertainty"]
    assert "100% were truly high" in clear.paragraphs["Uncertainty"]
    assert "<h1>&lt;i&gt;P1</h1>" in render_patients([close])

    card = replace(card, alone={"rna": "Of RNA.", "rppa": "Of RPPA."})
    partial = patient_page(replace(result(0.95), inputs={"rna": True, "rppa": False}), card)
    assert partial.paragraphs["Uncertainty"].endswith("may overstate her result's accuracy. Of RNA.")


def test_her_peers_classes_have_the_projects_colours_whichever_scores_higher():
    rows = pd.DataFrame({"score": [0.1, 0.5, 0.9], "call": ["tumour", "cyst", "adenoma"]})
    page = patient_page(result(0.5), ModelCard("study", [], {"": Peers.by_call("patients of lab", rows)}))
    html = render_patients([page], colours={name_key("adenoma"): PALETTE[0]})
    keys = re.findall(r'<i style="color: (#\w+)"></i>(\w+)', html)
    assert keys == [(PALETTE[1], "tumour"), (PALETTE[2], "cyst"), (PALETTE[0], "adenoma")]


def test_a_sample_without_a_score_gets_the_reason_and_no_figure():
    html = render_patients([patient_page(result(np.nan, None, "It failed."), ModelCard("study", []))])
    assert "It failed." in html
    assert "<svg" not in html


def test_a_published_model_writes_pages_outside_a_project(tmp_path):
    weights = SHIPPED["helland"].weights.fillna(0)
    matrix = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (len(weights), 30)), weights.index).add_prefix("S")
    matrix["S0"] += 2 * np.sign(weights["MES"])
    matrix.to_csv(tmp_path / "new.csv")
    command = ("predict", "helland", "new.csv", "--as-cohort", "--scale", "log2", "--report")
    printed = ov_table(tmp_path, *command, "pages.html")
    pages = (tmp_path / "pages.html").read_text().split('<div class="patient">')[1:]
    assert len(pages) == len(printed) == 30
    for text in ("The call is MES.", "above 97% of the 30 samples of this file", "What moved the MES score", "Helland"):
        assert text in pages[0]
    assert 'class="side-1"' not in pages[0]
    assert ".html" in ov(tmp_path, *command, "new.csv", fails=True).stderr
