"""What a stranger gets: the wheel alone, in a read-only environment far from this repository.

That environment has the lowest version of each dependency that pyproject.toml allows. All other tests have the newest.
"""

import os
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.genes.abundance import usual_abundance
from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.published.catalogue import SHIPPED
from ov_assets_tests.orchestration.browser import serving
from ov_assets_tests.projects import ov, ov_table, query, report
from ov_assets_tests.release import manual
from ov_assets_tests.release.manual import NEED_THE_DEMO, REPOSITORY, examples
from ov_assets_tests.release.read_back import unaccounted

pytestmark = pytest.mark.slow
UV = Path(sys.executable).with_name("uv")
# A `console` block is a transcript, and `make` needs the repository.
EXAMPLES = {name: ["sh", "-ec", code] for name, code in examples("sh").items() if code.startswith("ov ")}
EXAMPLES |= {name: ["python", "-c", code] for name, code in examples("python").items()}
READER_TESTS = [
    "project",
    "sources/scans",
    *(f"sources/test_{it}.py" for it in ("containers", "formats", "sample_files", "tables", "workbooks")),
]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """What to put before a program's name, to run it from the wheel's environment."""
    folder = tmp_path_factory.mktemp("installed")
    venv = folder / "venv"
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder, REPOSITORY], check=True)
    subprocess.run(
        [UV, "venv", "--quiet", "--python", os.environ.get("OV_WHEEL_PYTHON", sys.executable), venv], check=True
    )
    # To uv, a wheel's requirements are not direct ones, so they are given beside it.
    lowest = ["--resolution", "lowest-direct", "--requirements", REPOSITORY / "pyproject.toml"]
    subprocess.run([UV, "pip", "install", "--quiet", "--python", venv, *lowest, *folder.glob("*.whl")], check=True)
    # Folders only: the files may be links into uv's cache.
    folders = [Path(at) for at, _, _ in os.walk(venv)]
    for each in folders:
        each.chmod(0o555)
    # Root writes anywhere, unless it gives that up.
    humbled = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    prefix = [*humbled, "env", f"PATH={venv / 'bin'}:{os.defpath}", f"HOME={tmp_path_factory.mktemp('home')}"]
    # Python then compiles only what is imported, which is a small part of what is installed.
    prefix.append(f"PYTHONPYCACHEPREFIX={folder / 'bytecode'}")
    assert subprocess.run([*prefix, "touch", venv / "probe"], capture_output=True).returncode
    yield prefix
    for each in folders:
        each.chmod(0o755)
    shutil.rmtree(venv)


@pytest.fixture(scope="module")
def program(installed):
    return [*installed, "ov"]


@pytest.fixture(scope="module")
def demo(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stranger")
    assert "ov-demo/reports/index.html" in ov(folder, "demo", program=program).stdout
    return folder / "ov-demo"


def test_the_demo_runs_every_kind_and_says_that_it_is_simulated(demo, program):
    studies = ov_table(demo, "sql", "SELECT DISTINCT study FROM methods", program=program).study
    assert all(f'kind = "{kind}"' in (demo / "ov.toml").read_text() for kind in kinds())
    assert len(studies) == len(kinds())
    for study in studies:
        assert "Simulated data" in report(demo, study)
        assert f'href="{study}.html"' in report(demo, "index")
    assert ov(demo.parent, "demo", program=program).stdout == "Nothing to do.\n"


def words_of(html):
    return unescape(re.sub(r"<[^>]+>", " ", re.sub(r"<(script|style|svg)\b.*?</\1>", "", html, flags=re.DOTALL)))


def test_no_page_of_the_demo_has_a_slip_of_the_pen(demo):
    slip = re.compile(
        r"\b(nan|NaN|NaT)\b|<NA>|n = \d+\.0\b|(?<![\w.,-])1 (gene|sample|patient|cohort|feature|event)s\b"
    )
    pages = {it.name: words_of(it.read_text()) for it in (demo / "reports").rglob("*.html")}
    assert len(pages) > len(kinds())
    assert {name: found[0] for name, words in pages.items() if (found := slip.search(words))} == {}


def test_every_number_of_an_opening_or_a_headline_table_is_read_back_from_the_warehouse(demo):
    studies = query(demo, "SELECT DISTINCT study FROM methods").study
    for page in (*studies, "leaderboards/prognosis"):
        study, html = page.rpartition("/")[2], report(demo, page)
        assert unaccounted(demo, study, html) == [], page
        assert unaccounted(demo, study, html.replace("<main>", "<main>It has 12 more.")), "a new number is noticed"
    assert unaccounted(demo, "markers", report(demo, "markers").replace("n = ", "n = 1")), "so is a wrong one"


def test_a_bundle_of_the_wheel_verifies_in_the_checkout(demo, program, tmp_path):
    ov(demo, "bundle", "prognosis", tmp_path / "sent.zip", program=program)
    assert "Verified" in ov(tmp_path, "verify", "sent.zip", "--data", demo).stderr


def test_the_demo_finds_its_planted_markers_and_calls_new_samples(demo, program):
    panel = ov_table(demo, "sql", "FROM panel_genes WHERE study = 'markers'", program=program).gene
    assert panel.isin(pd.read_csv(demo / "data" / "planted_markers.csv").gene).mean() > 0.8
    scored = ov_table(demo, "predict", "markers", "data/new_samples.csv", program=program)
    assert scored.call.tolist() == pd.read_csv(demo / "data" / "planted_new_samples.csv").diagnosis.tolist()


@pytest.mark.parametrize("name", [it for it in EXAMPLES if not it.startswith(("README-", "tutorial-", "examples-"))])
def test_an_example_of_the_manual_runs_in_the_demo(demo, installed, name):
    ov(demo, EXAMPLES[name][-1], program=[*installed, *EXAMPLES[name][:-1]])


def test_the_readmes_three_commands_make_a_report_of_counts_and_its_study_another(installed, tmp_path):
    rng = np.random.default_rng(0)
    means = rng.lognormal(4, 1.5, (500, 1)) * rng.uniform(0.5, 2, 12) * rng.gamma(10, 0.1, (500, 12))
    counts = pd.DataFrame(rng.poisson(means)).rename(index="SIM{}".format, columns="S{}".format).rename_axis("gene")
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    sheet = {"Sample": counts.columns, "Patient": np.repeat(list("ABCDEF"), 2), "timepoint": ["pre", "post"] * 6}
    pd.DataFrame(sheet).to_excel(tmp_path / "samples.xlsx", index=False)
    ov(tmp_path, examples("sh")["README-sh-1"], program=[*installed, "sh", "-ec"])
    root = tmp_path / "lab"
    assert "12 samples of 6 patients" in words_of(report(root, "cohorts/tumours"))
    assert 'scale = "counts"' in (root / "ov.toml").read_text()

    with (root / "ov.toml").open("a") as file:
        file.write(f"\n{examples('toml')['README-toml-1']}")
    ov(root, "run", program=[*installed, "ov"])
    assert "within 6 patients" in words_of(report(root, "chemotherapy"))


def test_the_examples_of_the_docstrings_print_what_they_show_in_the_demo(demo, installed):
    """In the wheel's environment: with other libraries the demo's results are stale, and cannot be bundled."""
    check = f"runpy.run_path({manual.__file__!r})['assert_docstring_runs']"
    code = f"import runpy; list(map({check}, {NEED_THE_DEMO}))"
    ov(demo, code, program=[*installed, "python", "-c"])


def test_ov_ui_serves_the_demo(demo, program):
    with serving(demo, program=program) as ui:
        pages = [
            build_opener(ProxyHandler({})).open(url).read().decode() for url in (ui.dagster, ui.mlflow, ui.reports)
        ]
    for page, word in zip(pages, ("Dagster", "MLflow", "markers"), strict=True):
        assert word in page


def test_the_published_models_score_as_in_the_checkout(program, tmp_path):
    levels = usual_abundance().filter(SHIPPED["subtype"].weights.index).clip(lower=0) + 4
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(levels), 40)), levels.index).add_prefix("S")
    noise.add(levels, axis=0).rename_axis("gene").to_csv(tmp_path / "tumours.csv")
    command = ("predict", "subtype", "tumours.csv", "--as-cohort")
    scored = ov_table(tmp_path, *command, program=program)
    assert scored.call.nunique() > 3
    pd.testing.assert_frame_equal(scored, ov_table(tmp_path, *command))


def test_the_tests_of_the_readers_pass_with_the_lowest_versions(installed, tmp_path):
    """The demo has only text and NIfTI. The test tools stay out of the environment, where they could hide a lack."""
    tools = ["pytest", "pytest-timeout", "pytest-xdist", "hypothesis", "openpyxl"]
    shutil.copytree(REPOSITORY / "ov_assets_tests", tmp_path / "ov_assets_tests", ignore=shutil.ignore_patterns("*.xz"))
    shutil.copy(REPOSITORY / "pyproject.toml", tmp_path)
    subprocess.run(
        [UV, "pip", "install", "--quiet", "--python", sys.executable, "--target", tmp_path, *tools], check=True
    )
    paths = [f"ov_assets_tests/{it}" for it in READER_TESTS]
    ov(tmp_path, "-m", "not slow", *paths, program=[*installed, "python", "-m", "pytest", "-q"])
