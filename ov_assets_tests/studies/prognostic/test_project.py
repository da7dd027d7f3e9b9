import pytest

from ov_assets.demo.tumours import simulate_tumours
from ov_assets_tests.projects import edit, not_fresh, query, refresh, refreshed, report, value
from ov_assets_tests.studies.prognostic.test_study import PLANTED
from ov_assets_tests.studies.subtypes.running import BIOLOGY

pytestmark = pytest.mark.slow
BOARD = """[studies.board]
kind = "prognostic"
validate = ["a", "b", "c"]
signatures."<b>known</b>" = "planted.csv"
random_signatures = 49
"""
LEARN = '[studies.learn]\nkind = "prognostic"\ntrain = ["a"]\nmax_genes = 20\nrepeats = 2\nrandom_signatures = 49\n'


def test_another_studys_panel_joins_the_leaderboard_and_feeds_no_study(tmp_path):
    tables = "".join(simulate_tumours(BIOLOGY, name, 120).declare(tmp_path) for name in "abc")
    PLANTED.to_csv(tmp_path / "planted.csv")
    (tmp_path / "ov.toml").write_text(tables + BOARD)
    refreshed(tmp_path)
    edit(tmp_path / "ov.toml", BOARD, BOARD + LEARN)
    assert not [step for step in refreshed(tmp_path) if step.startswith("board/")]
    assert not not_fresh(tmp_path)
    rows = query(
        tmp_path, "SELECT cohort, status FROM leaderboard WHERE study = 'board' AND signature = 'panel of learn'"
    )
    assert dict(rows.to_numpy()) == {"a": "trained on", "b": "scored", "c": "scored", "pooled": "scored"}
    page = report(tmp_path, "leaderboards/board")
    assert "panel of learn" in page
    assert "&lt;b&gt;known" in page
    assert "panel of learn (n = 240): risk scores above and below" in page
    assert 'href="leaderboards/board.html"' in report(tmp_path, "index")

    edit(tmp_path / "ov.toml", BOARD, "")
    refreshed(tmp_path)
    assert value(tmp_path, "SELECT count(*) FROM leaderboard") == 0
    assert not (tmp_path / "reports/leaderboards/board.html").exists()


def test_a_frozen_model_is_not_validated_on_its_own_cohort_or_another_endpoint(tmp_path):
    tables = "".join(simulate_tumours(BIOLOGY, name, 40).declare(tmp_path) for name in "ab")
    (tmp_path / "ov.toml").write_text(tables + LEARN)
    refreshed(tmp_path)
    edit(tmp_path / "ov.toml", 'train = ["a"]', 'validate = ["a", "b"]\nfreeze = 1')
    refreshed(tmp_path)
    assert list(query(tmp_path, "SELECT DISTINCT cohort FROM predictions WHERE protocol = 'external'").cohort) == ["b"]
    edit(tmp_path / "ov.toml", "freeze = 1", 'freeze = 1\nendpoint = "rfs"')
    assert "learn/frozen_endpoint" in map(str, refresh(tmp_path).failed)


def test_a_failed_study_holds_back_no_leaderboard_and_a_signatures_folder_stays_private(tmp_path):
    tables = "".join(simulate_tumours(BIOLOGY, name, 40).declare(tmp_path) for name in "abc")
    PLANTED.to_csv(tmp_path / "planted.csv")
    board = BOARD.replace('"planted.csv"', f'{{ path = "{tmp_path}/planted.csv", trained_on = "a" }}')
    (tmp_path / "ov.toml").write_text(f'{tables}{board}{LEARN}endpoint = "rfs"\n')
    assert refresh(tmp_path).failed
    assert "learn has no results yet" in report(tmp_path, "leaderboards/learn")
    assert "1 signature was tested." in report(tmp_path, "leaderboards/board")
    text = value(tmp_path, "SELECT text FROM methods")
    assert "planted.csv (SHA-256" in text
    assert tmp_path.name not in text + query(tmp_path, "FROM provenance").to_csv() + report(tmp_path, "board")
