"""``ov bundle`` and ``ov verify``, when something is not as it should be."""

import io
import re
import shutil
import zipfile

import pandas as pd
import pytest

from ov_assets.bundles.archive import read_bundle, write_archive
from ov_assets_tests.projects import edit, ov, refreshed
from ov_assets_tests.studies.outcome.patients import study

pytestmark = pytest.mark.slow
KEYS = 'outcome = "burden"\ncut = 40\nassays = ["copy_number"]\nfolds = 3\n'


@pytest.fixture(scope="module")
def authors(tmp_path_factory):
    root = tmp_path_factory.mktemp("authors")
    study(root, f"{KEYS}where = \"sample_id <> 'lab007'\"")
    (root / "ov.toml").write_text(f'notice = "Simulated data"\n{(root / "ov.toml").read_text()}')
    refreshed(root)
    ov(root, "bundle", "study", "study.zip")
    return root


@pytest.fixture
def reviewer(authors, tmp_path):
    for file in (*authors.glob("*.csv"), authors / "study.zip"):
        shutil.copy(file, tmp_path)
    return tmp_path


def verdicts(finished):
    return pd.read_csv(io.StringIO(finished.stdout)).set_index("name").status


def forged(folder, name, old, new):
    """The bundle, with one member changed and its hash made to fit."""
    bundle = read_bundle(folder / "study.zip")
    text = bundle.members[name].decode()
    assert old in text
    write_archive(folder / "study.zip", bundle.record, {**bundle.members, name: text.replace(old, new).encode()})


def test_a_condition_that_names_a_patient_opens_only_with_the_inputs(reviewer):
    assert not any(b"lab007" in it for it in read_bundle(reviewer / "study.zip").members.values())
    finished = ov(reviewer, "verify", "study.zip")
    assert set(verdicts(finished)) == {"equal"}
    assert "lab007" in finished.stdout


def test_a_changed_and_a_missing_input_are_named(reviewer):
    edit(reviewer / "lab.csv", "omentum", "liver")
    assert verdicts(ov(reviewer, "verify", "study.zip", fails=True))["lab.csv"] == "differs"
    (reviewer / "lab_copy_number.csv").unlink()
    assert "Missing: lab_copy_number.csv" in ov(reviewer, "verify", "study.zip", fails=True).stderr


def test_a_result_that_the_rerun_does_not_give_is_named(reviewer):
    forged(reviewer, "tables/performance.csv", "auc,0.", "auc,0.99")
    found = verdicts(ov(reviewer, "verify", "study.zip", fails=True))
    assert found[found != "equal"].to_dict() == {"performance": "differs"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"lab.csv"', '"../lab.csv"', "no path below the folder"),
        ("folds = 3", 'folds = 3\nlearners = ["defs:mine"]', "code of a defs.py"),
        ("folds = 3", 'folds = 3\nwatch = "."', "which no bundle has"),
    ],
)
def test_settings_that_ov_bundle_never_writes_are_refused(reviewer, old, new, message):
    forged(reviewer, "ov.toml", old, new)
    assert message in ov(reviewer, "verify", "study.zip", fails=True).stderr


def test_a_damaged_bundle_is_named(reviewer):
    whole = (file := reviewer / "study.zip").read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert "study.zip is damaged: it is no whole zip file" in ov(reviewer, "verify", "study.zip", fails=True).stderr
    file.write_bytes(whole)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("notes.txt", "")
    assert "notes.txt changed or came in" in ov(reviewer, "predict", "study.zip", "lab.csv", fails=True).stderr


def test_no_bundle_is_overwritten_unasked_nor_made_of_stale_results(authors, tmp_path):
    root = shutil.copytree(authors, tmp_path / "copy")
    assert "--force" in ov(root, "bundle", "study", "study.zip", fails=True).stderr
    edit(root / "ov.toml", "cut = 40", "cut = 41")
    assert "not up to date" in ov(root, "bundle", "study", "new.zip", fails=True).stderr


@pytest.mark.parametrize("name", ["index.html", "checklists/TRIPOD+AI.csv"])
def test_an_estimate_that_was_changed_in_the_text_is_named_as_is_what_was_not_compared(reviewer, name):
    text = read_bundle(reviewer / "study.zip").members[name].decode()
    claim = re.search(r"The nested AUC is \d\.\d+", text)[0]
    forged(reviewer, name, claim, f"{claim}9")
    finished = ov(reviewer, "verify", "study.zip", fails=True)
    found = verdicts(finished)
    assert found[found != "equal"].to_dict() == {name: "differs"}
    assert re.search(
        r"Not compared with the rerun: figures/.*requirements\.txt", finished.stdout + finished.stderr, re.S
    )
