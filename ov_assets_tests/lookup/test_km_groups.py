from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.errors import InputError
from ov_assets.methods.survival import cox
from ov_assets.methods.survival.meta import pooled_ratio
from ov_assets.studies.shared.survival.links import NOT_LINKED
from ov_assets.studies.shared.survival.markers import Marker
from ov_assets.studies.shared.survival.patients import primary_tumours
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets_tests.projects import refreshed
from ov_assets_tests.studies.test_survival import sheet


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root, rng, sheets = tmp_path_factory.mktemp("groups"), np.random.default_rng(0), {}
    for name, sign, stages, grades in [("a", 1, [3, 4], [2] * 9 + [3] * 50 + [4]), ("b", -1, [1], [3])]:
        x = rng.normal(size=60)
        rows = pd.DataFrame({"patient_id": [f"{name}{it}" for it in range(60)], "x": x, "os_event": 1})
        rows = rows.assign(os_days=np.ceil(900 * rng.exponential(np.exp(-sign * x))), stage=np.resize(stages, 60))
        sheets[name] = rows = rows.assign(grade=np.resize(grades, 60))
        both = [rows.assign(sample_id=rows.patient_id + end, visit=it) for end, it in [("x", "post"), ("y", "pre")]]
        pd.concat(both).set_index("sample_id").to_csv(root / f"{name}.csv")
    config = (f'[cohorts.{name}]\nsamples = "{name}.csv"\ncolumns = ["x", "visit"]\n' for name in sheets)
    (root / "ov.toml").write_text("".join(config))
    refreshed(root)
    return SimpleNamespace(km=open_project(root).km, **sheets)


@pytest.mark.slow
def test_a_group_is_compared_only_with_a_reference_that_it_is_linked_to(made):
    rows = made.km("stage").hazard_ratios.query("cohort == 'pooled' and analysis == 'groups'").set_index("term")
    alone = cox(made.a.os_days, made.a.os_event, made.a[["stage"]]).terms.hr.item()
    assert rows.hr.dropna().to_dict() == {"stage: 4 vs 3": pytest.approx(alone)}
    found = made.km("stage", reference="1")
    assert found.hazard_ratios.query("cohort == 'pooled' and analysis == 'groups'").hr.isna().tolist() == [True] * 2
    assert any(NOT_LINKED in note for note in found.notes)


@pytest.mark.parametrize(
    ("second", "estimated"), [("bc", [True, True]), ("cc", [True, False]), ("cd", [True, False, False])]
)
def test_batches_link_groups_through_others_or_not_at_all(second, estimated):
    groups = pd.Categorical(list("ab" * 40 + second * 40))
    days = np.random.default_rng(0).exponential(900, 160)
    rows = pd.DataFrame({"cohort": "a", "batch": np.repeat(["1", "2"], 80), "days": days, "event": True})
    marker = Marker("x", "os", rows.assign(group=groups, value=np.nan))
    assert marker.within_batches().hr.notna().tolist() == estimated


def test_cohorts_that_agree_by_chance_keep_their_error():
    found = pooled_ratio(np.array([0.1, 0.10001]), np.array([0.07, 0.1]))
    assert found.se == pytest.approx((0.07**-2 + 0.1**-2) ** -0.5)
    assert found.ci_low < 1 < found.ci_high
    assert found.p_value == pytest.approx(0.0812, abs=1e-4)


@pytest.mark.slow
def test_the_sample_from_before_treatment_stands_for_a_patient(made):
    assert set(made.km("x").patients.sample_id.str[-1]) == {"y"}
    assert set(made.km("x", where="visit = 'post'").patients.sample_id.str[-1]) == {"x"}


def test_a_study_takes_the_sample_whose_id_is_from_before_treatment():
    cohort = sheet("a", patient_id=["1", "1", "2", "2", "3", "3"])
    cohort.samples.index = pd.Index(["1_Post", "1_Pre", "2a", "2b", "3postNACT", "3x"], name="sample_id")
    cohort.expression.index = cohort.samples.index
    samples, _ = primary_tumours([cohort], TumourSettings(kind="any", train="any"))
    assert samples.drop_duplicates("patient").sample_id.tolist() == ["1_Pre", "2a", "3x"]


@pytest.mark.slow
def test_cohorts_that_contradict_each_other_are_named(made):
    answer = " ".join(made.km("x").answer)
    assert "contradict each other, as those with more do worse in a, and better in b." in answer
    assert "no clear difference" not in answer


@pytest.mark.slow
def test_a_cut_that_ties_leave_nearly_empty_is_refused_and_undivided_cohorts_are_counted(made):
    with pytest.raises(InputError, match=r'"high" with 1 of 120 patients.*`--cut 3`, or leave out the cut'):
        made.km("grade", cut="median")
    found = made.km("stage", cut="median")
    assert "low (n = 30), high (n = 30), and in no group 60 of b, where stage does not vary." in found.answer[1]
    assert any(note.endswith("hazard ratios: 60 of b.") for note in found.notes)
