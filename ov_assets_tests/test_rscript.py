import shutil
import zipfile

import pandas as pd
import pytest

from ov_assets_tests import rscript
from ov_assets_tests.rscript import run_r

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
TABLE = pd.DataFrame({"x": [0.1, 0.0]})


@pytest.fixture
def answers(tmp_path_factory, monkeypatch):
    monkeypatch.delenv("OV_LIVE_R", raising=False)
    monkeypatch.setattr(rscript, "ANSWERS", tmp_path_factory.mktemp("answers"))
    return rscript.ANSWERS


def test_a_stored_answer_serves_without_r_and_only_for_the_same_input(answers, tmp_path, monkeypatch):
    run_r(tmp_path, "d * 2", d=TABLE)
    (tmp_path / "result.csv").unlink()
    monkeypatch.setenv("PATH", "")
    assert run_r(tmp_path, "d * 2", d=TABLE - 1e-16).x.tolist() == [0.2, 0]
    with pytest.raises(pytest.skip.Exception, match="R is not installed"):
        run_r(tmp_path, "d * 2", d=TABLE + 0.001)


def test_live_r_must_agree_with_a_stored_answer(answers, tmp_path, monkeypatch):
    run_r(tmp_path, "d * 2", d=TABLE)
    with zipfile.ZipFile(next(answers.glob("*.zip")), "w") as archive:
        archive.writestr("result.csv", ",x\n0,0.2001\n1,0\n")
    monkeypatch.setenv("OV_LIVE_R", "1")
    with pytest.raises(AssertionError, match="are different"):
        run_r(tmp_path, "d * 2", d=TABLE)
    with pytest.raises(AssertionError, match="not stored"):
        run_r(tmp_path, "d * 3", d=TABLE)


def test_a_missing_package_is_named_in_a_skip(answers, tmp_path):
    with pytest.raises(pytest.skip.Exception, match=r"package no\.such is not installed"):
        run_r(tmp_path, "no.such::thing()")


def test_an_answer_on_real_data_is_not_stored(answers, tmp_path, reference_data):
    assert run_r(tmp_path, "d", d=TABLE).equals(TABLE)
    assert not [*answers.iterdir()]
