"""A bundle of each kind of study holds no patient's id, verifies elsewhere, and scores as the project does."""

import io
import json
import re
import shutil
import zipfile
from base64 import b64decode
from contextlib import chdir

import pandas as pd
import pytest

from ov_assets import api
from ov_assets.errors import InputError
from ov_assets.studies.kind import kinds
from ov_assets_tests.projects import query, refreshed
from ov_assets_tests.studies.test_contract import CASES, simulated, two_classes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=list(kinds()))
def made(request, tmp_path_factory):
    """The project's folder, new samples, and the bundle."""
    root, new = tmp_path_factory.mktemp("authors"), None
    if request.param in CASES:
        new = simulated(request.param, root, seed=0).new
    else:
        study = '[studies.study]\nkind = "compare"\ncohorts = ["lab"]\nby = "diagnosis"\n'
        (root / "ov.toml").write_text(f"{two_classes(root, 0)[0]}\n{study}")
    refreshed(root)
    file = tmp_path_factory.mktemp("sent") / "study.zip"
    api.open_project(root).bundle("study", file)
    return root, new, file


def texts_of(file):
    """Each member's, with the figures that a page embeds."""
    with zipfile.ZipFile(file) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    return {
        name: re.sub(r"svg\+xml;base64,([\w+/=]+)", lambda found: b64decode(found[1]).decode(), text)
        for name, text in texts.items()
    }


def test_it_names_no_patient_and_no_folder_of_its_authors(made):
    root, new, file = made
    ids = set(query(root, "SELECT sample_id, patient_id FROM samples").stack().dropna())
    private = re.compile("|".join(rf"\b{re.escape(it)}\b" for it in (*ids, root.name)))
    assert {name: found[0] for name, text in texts_of(file).items() if (found := private.search(text))} == {}
    api.open_project(root).bundle("study", whole := file.with_name("whole.zip"), patient_level=True)
    assert any(map(private.search, texts_of(whole).values())) == (new is not None), "only predictions name samples"


def test_it_holds_no_extreme_of_a_covariate(made):
    root, _, file = made
    texts = texts_of(file)
    assert not [name for name, text in texts.items() if "characteristics.csv" in name and re.search(r"\d–", text)]
    for ranges in re.findall(r'"ranges": ?(\{[^}]*\})', texts.get("model.json", "")):
        ((low, high),) = (ends for name, ends in json.loads(ranges).items() if name.startswith("age"))
        ages = query(root, "SELECT age FROM samples").age / 10
        assert low <= ages.min() < ages.max() <= high
        assert low % 0.5 == high % 0.5 == 0


def test_no_statistic_of_a_gene_in_its_model_is_a_samples_value(made):
    root, _, file = made
    values = query(root, "SELECT gene, value FROM expression WHERE value IS NOT NULL")
    stored = re.findall(r'"([^"]+)": ?(-?\d+\.\d{5,})', texts_of(file).get("model.json", ""))
    pairs = values.merge(pd.DataFrame(stored, columns=["gene", "stored"]).astype({"gene": "str", "stored": float}))
    # A median of an odd number of samples would be one for every gene. A mean is so close only by chance.
    assert ((pairs.value - pairs.stored).abs() < 1e-6).sum() <= len(stored) / 100


def test_its_checklist_is_partly_filled_in_and_partly_left_to_the_authors(made):
    lists = [pd.read_csv(io.StringIO(it)) for name, it in texts_of(made[2]).items() if name.startswith("checklists/")]
    assert lists
    assert all(set(it.Status) == {"open", "partly filled", "filled"} for it in lists)


def test_it_verifies_on_copies_of_the_inputs_in_other_places(made, tmp_path):
    root, _, file = made
    shutil.copytree(root / "data", tmp_path / "downloads" / "of the paper")
    with chdir(tmp_path):
        found = api.verify(file)
    assert found.differences.to_dict("records") == []
    assert {"input", "table"} <= set(found.checks.part)
    assert [it.name for it in tmp_path.iterdir()] == ["downloads"]


def test_it_scores_as_the_project_does_or_says_why_its_model_stayed_out(made, tmp_path):
    root, new, file = made
    with chdir(tmp_path):
        if "model.json" in texts_of(file):
            expected = api.open_project(root).model("study").predict(new, cohort="lab")
            pd.testing.assert_frame_equal(api.predict(file, new, cohort="lab"), expected)
        else:
            with pytest.raises(InputError, match="makes none" if new is None else "patients' own values"):
                api.predict(file, pd.DataFrame())
