"""Subtype studies by consensus clustering."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.metrics import adjusted_rand_score

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.demo.simulator import simulate_biology
from ov_assets.demo.tumours import simulate_groups, simulate_tumours
from ov_assets.errors import InputError
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.subtypes import KIND
from ov_assets.studies.subtypes.consensus.centroids import Centroids
from ov_assets.studies.subtypes.consensus.group_steps import _chosen
from ov_assets.studies.subtypes.consensus.validation_steps import separation
from ov_assets.studies.subtypes.scoring import draft
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets_tests.projects import edit, ov_table, query, refresh, refreshed, report, value
from ov_assets_tests.studies.subtypes.running import NOISE, read, run

pytestmark = pytest.mark.slow
BIOLOGY = simulate_biology(n_genes=1000, n_markers=0)
QUICK = {"method": "consensus", "variable_genes": 300, "max_groups": 6, "resamples": 20, "nulls": 39}
DISCOVERY = {"patients", "training_set", "variable_genes", "groups", "model", "calls"}
FOUR = (0.35, 0.3, 0.2, 0.15)


def discovered(folder, *cohorts, **keys):
    return run([read(folder, each) for each in cohorts], only=DISCOVERY, **QUICK | keys)


def chosen(outputs):
    return outputs["whole"].table("group_counts", is_chosen=True).iloc[0]


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2), (0.2,) * 5])
def test_planted_groups_are_found_with_their_number(tmp_path, shares):
    bank = simulate_groups(BIOLOGY, "bank", 120, shares)
    outputs = discovered(tmp_path, bank)
    assert (chosen(outputs).groups, chosen(outputs).status) == (len(shares), "stable")
    assert adjusted_rand_score(bank.sheet.planted, outputs["calls"].calls.call) > 0.97


@pytest.mark.parametrize("biology", [NOISE, BIOLOGY, replace(BIOLOGY, modules=2 * BIOLOGY.modules.iloc[:, :1])])
def test_noise_and_a_continuum_give_nothing(tmp_path, biology):
    outputs = discovered(tmp_path, simulate_tumours(biology, "bank", 100, shares=()))
    assert "stable" not in set(outputs["whole"].table("group_counts").status)
    assert KIND.page("study", outputs["whole"], outputs["settings"]).summary[0].startswith("No distinct subtypes")
    assert "may mean nothing" in outputs["calls"].model.caveat


def test_groups_that_follow_batch_are_named_so(tmp_path):
    outputs = discovered(tmp_path, simulate_tumours(NOISE, "bank", 90, shares=(), n_batches=3))
    assert chosen(outputs).status == "follows batch"
    opening = KIND.page("study", outputs["whole"], outputs["settings"]).summary[0]
    assert opening.startswith("No distinct subtypes")
    assert "merely follow cohort or batch" in opening


def test_platforms_make_no_groups_and_survival_picks_nothing(tmp_path):
    cohorts = [simulate_groups(BIOLOGY, name, 50, FOUR, platform=name) for name in ("array", "rnaseq")]
    outputs = discovered(tmp_path, *cohorts)
    assert adjusted_rand_score(pd.concat(it.sheet.planted for it in cohorts), outputs["calls"].calls.call) > 0.97
    changed = [replace(it, sheet=it.sheet.assign(os_months=it.sheet.os_months.to_numpy()[::-1])) for it in cohorts]
    assert discovered(tmp_path, *changed)["model"].model == outputs["model"].model


def test_a_number_that_is_asked_for_is_still_evaluated(tmp_path):
    outputs = discovered(tmp_path, simulate_groups(BIOLOGY, "bank", 80, (0.5, 0.5)), groups=4)
    assert chosen(outputs).groups == 4
    assert chosen(outputs).status != "stable"
    assert "But 2 groups are stable" in KIND.page("study", outputs["whole"], outputs["settings"]).summary[0]


def test_a_candidate_has_no_small_group_whatever_else_it_fails():
    rows = pd.DataFrame({"status": "as in noise", "z": [0.5, 1.0], "smallest_share": [0.4, 0.01]}, [2, 3])
    assert _chosen(rows, 0.05) == 2


def test_only_validation_patients_give_a_headline(tmp_path):
    bank, alike = (simulate_groups(BIOLOGY, name, 60, (0.4, 0.3, 0.3)) for name in ("bank", "alike"))
    cohorts = [read(tmp_path, each) for each in (bank, alike, simulate_tumours(NOISE, "noise", 60, shares=()))]
    outputs = run(cohorts[:1], cohorts[1:], DISCOVERY | {"replication"}, **QUICK)
    rows = outputs["whole"].table("performance").set_index("cohort")
    assert rows.protocol.to_dict() == {"bank": "as_published"} | dict.fromkeys(["alike", "noise", "pooled"], "external")
    assert rows.value["alike"] > 0.95
    assert rows.value["noise"] < 0.7
    assert outputs["whole"].table("predictions", cohort="noise").empty
    gaps = separation(outputs["calls"], cohorts[:1], cohorts[1:], outputs["settings"]).table("group_gaps")
    assert gaps.set_index("cohort").gap_p_value[["alike", "noise"]].gt(0.05).tolist() == [False, True]
    assert outputs["whole"].headline("stability").cohort == "pooled"
    assert outputs["groups"].headline("stability") is None
    opening = KIND.page("study", outputs["whole"], outputs["settings"]).summary[0]
    assert f"afresh, their stability in these groups is {rows.value['pooled']:.0%}" in opening


def test_a_classification_of_one_cohort_is_reported_beside_pooled_ones(tmp_path):
    cohorts = [simulate_groups(BIOLOGY, name, 40, (0.5, 0.5)) for name in ("bank", "first", "second")]
    cells = [
        it.sheet[["sample_id"]].assign(cohort=it.name, column=column, text=it.sheet.planted)
        for column, recorded in (("everywhere", cohorts), ("again", cohorts), ("rare", cohorts[1:2]))
        for it in recorded
    ]
    bank, *validation = (read(tmp_path, each) for each in cohorts)
    keys = QUICK | {"published_subtypes": ["everywhere", "again", "rare"]}
    given = {"sheet_columns": SheetColumns(values=pd.concat(cells).assign(value=np.nan, number=np.nan, is_word=True))}
    outputs = run([bank], validation, DISCOVERY | {"agreements"}, given, **keys)
    page = KIND.page("study", outputs["whole"], outputs["settings"])
    assert "Those agree with each other on 100%." in " ".join(page.summary)
    table = next(it for it in page.sections if it.title.startswith("Agreement")).blocks[1].frame
    own = table[table.Classification == "consensus"].set_index("Against")
    assert own.Cohort.to_dict() == {"everywhere": "pooled", "again": "pooled", "rare": "first"}


def test_the_margin_runs_from_the_border_to_the_centroid():
    rule = Centroids(list("ABCD"), [[1, -1, 0], [1, -1, 0], [0, 0, 3], [0, 0, 3]], ["c1", "c2", "c3"], 0.25)
    rows = [[1, 1, 0, 0], [-0.1, -0.1, 0, 0], [-0.5, np.nan, 0, 0], [0, 0, 3, 3], [1, np.nan, np.nan, np.nan]]
    scored = draft("rule", rule, 1).score(Scaled(pd.DataFrame(rows, columns=list("ABCD")), pd.Series([""] * 5)))
    np.testing.assert_allclose(scored.score, [1, 0.1, 0.5, 1, np.nan])
    assert list(scored.call.fillna("")) == ["c1", "unclear", "c2", "c3", ""]


def test_another_mix_of_groups_makes_calls_unclear_but_not_wrong(tmp_path):
    fields = discovered(tmp_path, simulate_groups(BIOLOGY, "bank", 80, (0.6, 0.4)))["model"].model
    model, trial = (
        KIND.model.from_json(fields),
        simulate_groups(BIOLOGY, "trial", 60, (0.35, 0.65), platform="rnaseq"),
    )
    calls = model.predict(trial.matrix.T, as_cohort=True).call
    is_clear = calls != "unclear"
    assert list(calls[is_clear]) == list(trial.sheet.planted[is_clear].map({"A": "c1", "B": "c2"}))
    assert is_clear.mean() > 0.75
    with pytest.raises(InputError, match="takes 20 samples"):
        model.predict(trial.matrix.T[:5], as_cohort=True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": 4}, 'only method = "consensus" takes `groups`'),
        ({"method": "consensus", "signature": "weights.csv"}, 'only method = "risis" takes `signature`'),
        ({"method": "consensus", "published_subtypes": "consensus"}, 'has a "consensus" of its own'),
        ({"method": "consensus", "train": []}, "give `train`, the cohorts to cluster"),
    ],
)
def test_keys_of_the_other_method_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        SubtypeSettings(**{"kind": "subtypes", "train": "bank"} | keys)


def test_a_project_compares_predicts_and_freezes(tmp_path):
    bank, trial = (
        simulate_groups(BIOLOGY, "bank", 100, FOUR),
        simulate_groups(BIOLOGY, "trial", 80, FOUR, gene_share=0.7),
    )
    merged = trial.sheet.planted.replace("D", "A")
    trial = replace(trial, sheet=trial.sheet.assign(merged=merged))
    keys = QUICK | {
        "kind": "subtypes",
        "train": "bank",
        "validate": "trial",
        "published_subtypes": ["planted", "merged"],
    }
    study = "[studies.found]\n" + "".join(f"{key} = {json.dumps(given)}\n" for key, given in keys.items())
    (tmp_path / "ov.toml").write_text(bank.declare(tmp_path) + trial.declare(tmp_path) + study)
    refreshed(tmp_path)
    assert "form 4 distinct groups" in report(tmp_path, "found")
    assert value(tmp_path, "SELECT gap_p_value FROM group_gaps") < 0.05
    assert (
        value(
            tmp_path, "SELECT count(*) FROM hazard_ratios WHERE analysis = 'univariate: consensus' AND cohort = 'trial'"
        )
        == 3
    )
    rows = query(tmp_path, "FROM agreements WHERE cohort = 'trial'").set_index(["first", "second"])
    assert rows.agreement["consensus", "planted"] == 1
    assert rows.agreement["planted", "merged"] == pytest.approx(
        1 - min((trial.sheet.planted == it).mean() for it in "AD")
    )
    assert rows.adjusted_rand["planted", "merged"] == pytest.approx(adjusted_rand_score(trial.sheet.planted, merged))

    calls = "FROM predictions WHERE model = 'final' AND cohort = 'trial' ORDER BY sample_id"
    expected = query(tmp_path, calls)
    trial.matrix.iloc[:, :3].to_csv(tmp_path / "three.csv")
    scored = ov_table(tmp_path, "predict", "found", tmp_path / "three.csv")
    np.testing.assert_allclose(scored.score, expected.score[:3], atol=1e-3)
    assert list(scored.call) == list(expected.call[:3])

    edit(tmp_path / "ov.toml", 'published_subtypes = ["planted", "merged"]', "freeze = 1\nmin_margin = 0.99")
    assert "found/groups" not in refreshed(tmp_path)
    pd.testing.assert_frame_equal(query(tmp_path, calls), expected)
    assert "form 4 distinct groups" in report(tmp_path, "found")
    edit(tmp_path / "ov.toml", study[study.index("method") : study.index("kind")], "")
    edit(tmp_path / "ov.toml", "min_margin = 0.99", "")
    assert 'was made with method = "consensus"' in " ".join(refresh(tmp_path).failed.values())
