"""A response study with ``tissues = "all"``."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.demo.screen import DRUG, Screen
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.reports.page import render
from ov_assets.studies.references import StudyFile
from ov_assets.studies.response import KIND
from ov_assets.studies.response.lines import cell_lines
from ov_assets.studies.response.tissue_steps import _by_gene
from ov_assets.warehouse.schema import TABLES
from ov_assets_tests.studies.response.test_study import read, read_frame, run, settings

SCREEN = Screen.of(n_genes=300, n_planted=150, effect=0.15, seed=2)
NAMES = [f"Q{number}" for number in range(260)]
IS_OVARIAN = np.arange(260) < 30
NESTED = {"all_lines", "cell_lines", "candidate_genes", "ridge_validation"}
QUICK = {"tissues": "All", "permutations": 19, "population": 6, "generations": 1, "resamples": 2, "folds": 3}


def screened(folder, sheet=None, response=None, shift=0, **keys):
    """Lines whose sensitivity is spread thin over half of the genes."""
    lines = SCREEN.patients("lines", 260)
    response = lines.sheet.planted_sensitivity if response is None else response
    pd.DataFrame({"line": NAMES, "drug": DRUG, "ActArea": 5 + response}).to_csv(folder / "screen.csv", index=False)
    sheet = {"tissue": np.where(IS_OVARIAN, "Ovary", "lung")} if sheet is None else sheet
    pd.DataFrame({"sample_id": NAMES, **sheet}).to_csv(folder / "sheet.csv", index=False)
    cohort = read_frame(folder, "lines", lines.matrix.set_axis(NAMES, axis=1) + shift, samples="sheet.csv", **keys)
    return {"train": [cohort], "drug_response_file": StudyFile(folder, "screen.csv"), "settings": settings(**QUICK)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tissues")
    cohorts = [
        read(folder, name, **SCREEN.patients(name, n).write(folder)) for name, n in (("arrays", 200), ("few", 9))
    ]
    return run(screened(folder) | {"validation": cohorts, "settings": settings(**QUICK, validate=["arrays", "few"])})


def test_other_tissues_teach_what_the_ovarian_lines_cannot(study):
    whole = study["whole"]
    final, panel = (whole.estimate("spearman", "nested", it) for it in ("final", "panel"))
    assert final.value > 0.7 > panel.value
    assert final.n == panel.n == 30
    assert set(whole.table("predictions", protocol="nested").sample_id) == set(NAMES[:30])
    assert len(whole.table("predictions", protocol="training")) == 260
    assert not whole.messages("nothing_found")
    for name, rows in whole.tables.items():
        assert set(rows) <= {column.name for column in TABLES[name].columns}, name


def test_it_goes_on_to_patients_and_scores_one_alone(study):
    calls = study["whole"].table("predictions", cohort="arrays").set_index("sample_id")
    assert calls.score.corr(SCREEN.patients("arrays", 200).sheet.set_index("sample_id").planted_sensitivity) > 0.7
    assert calls.call.value_counts(normalize=True).between(0.2, 0.5).all()
    one = study["validation"][0].expression.loc[calls.index[:1]]
    assert load_model(study["model"].model).predict(one).score[0] == pytest.approx(calls.score.iloc[0])


def test_the_report_leads_with_all_tissues_and_keeps_the_papers_method(study):
    page = KIND.page("study", study["whole"], study["settings"])
    assert page.summary[0].startswith("Ridge regression on 300 genes in 260 cell lines of all tissues predicts")
    assert "Validation on few was not possible" in page.summary[1]
    assert "Nothing was found" not in page.summary[2]
    assert all(f"{name}.svg" in render(page) for name in study["whole"].pictures)
    assert "chose 10 genes" in KIND.methods(study["whole"], study["settings"])


def test_a_response_that_only_follows_tissue_earns_nothing(tmp_path):
    rng, tissue = np.random.default_rng(0), np.arange(260) // 30
    given = screened(tmp_path, response=tissue + rng.normal(0, 0.3, 260), shift=rng.normal(size=(300, 9))[:, tissue])
    assert run(given, NESTED)["whole"].messages("nothing_found")


def test_the_held_out_lines_do_not_choose_a_genes_probe(tmp_path):
    outputs = run(screened(tmp_path), {"all_lines", "cell_lines", "candidate_genes"})
    lines, candidates = outputs["all_lines"], outputs["candidate_genes"]
    twins = replace(candidates, features=candidates.features[:2].assign(gene="one"))
    chosen = set()
    for loud in twins.features.index:
        values = lines.expression.copy()
        values.iloc[lines.samples.is_evaluated.to_numpy().nonzero()[0], loud] *= 100
        chosen |= set(_by_gene(replace(lines, assays={"expression": values}), twins)[2].feature)
    assert len(chosen) == 1


def test_a_held_out_lines_response_does_not_change_its_score(tmp_path):
    outputs = run(screened(tmp_path), NESTED)
    lines = outputs["all_lines"]
    best = lines.samples.value[lines.samples.is_evaluated].idxmax()
    changed = replace(
        lines, samples=lines.samples.assign(value=lines.samples.value + 9 * (lines.samples.index == best))
    )
    after = run(outputs | {"all_lines": changed}, {"ridge_validation"})["ridge_validation"]
    scores = [it.table("predictions").set_index("sample_id").score for it in (outputs["ridge_validation"], after)]
    assert (scores[0] - scores[1])[lines.samples.sample_id[best]] == 0 < (scores[0] - scores[1]).abs().max()


@pytest.mark.parametrize(
    "sheet",
    [
        {"ovary": IS_OVARIAN},
        {"OncotreeLineage": np.where(IS_OVARIAN, "Ovary/Fallopian Tube", "Lung")},
        {"CCLEName": [f"{name}_{'OVARY' if it else 'LUNG'}" for name, it in zip(NAMES, IS_OVARIAN, strict=True)]},
    ],
)
def test_ovarian_lines_are_known_from_the_sheet(tmp_path, sheet):
    assert screened(tmp_path, sheet)["train"][0].from_ovary == NAMES[:30]


def test_the_studys_where_picks_the_evaluated_lines_and_both_kinds_are_needed(tmp_path):
    given = screened(tmp_path, {"age": np.where(IS_OVARIAN, 50, 70)})
    lines = cell_lines(given["train"], given["drug_response_file"], settings(**QUICK, where="age < 60")).samples
    assert (len(lines), lines.is_evaluated.sum()) == (260, 30)
    with pytest.raises(InputError, match="none of the 260 is known to be one"):
        run(given, NESTED)
    with pytest.raises(InputError, match="all 30 lines are ovarian"):
        run(screened(tmp_path, where="tissue = 'ovary'"), NESTED)


def test_a_panel_that_fails_beside_a_ridge_that_works_is_not_called_nothing(study):
    from ov_assets.studies.response.panel_results import of_panel

    alone = of_panel(study["whole"])
    rows = alone.table("performance")
    rows = rows.assign(
        ci_low=rows.ci_low.mask(rows.model == "ridge", 0.1), value=rows.value.mask(rows.metric == "permutation_p", 0.5)
    )
    tables = {name: it for name, it in alone.tables.items() if name != "response_weights"} | {"performance": rows}
    opening = KIND.opening(replace(alone, tables=tables), settings()).summary[0]
    assert opening.startswith("No panel was found")
    assert "Ridge regression does predict it" in opening
