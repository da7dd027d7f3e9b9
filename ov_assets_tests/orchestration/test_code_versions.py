"""A step's code version covers what it can reach, and no more."""

import sys
import threading
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pandas as pd
import pytest

import ov_assets
from ov_assets.cohorts.assays.scans import ROLES, Scans
from ov_assets.demo.project import write_demo
from ov_assets.orchestration import code_versions
from ov_assets.orchestration.cache import Cache
from ov_assets.orchestration.code_index import QUOTE, index_of
from ov_assets.orchestration.code_versions import Code, code_version, installed, keep_versions, recall_versions
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.planner import code_of
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.studies.imaging.extraction import _extracted, measure_all
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets_tests.projects import not_fresh, refreshed

ROOT = Path(ov_assets.__path__[0]).parent
PAGES_AND_PUBLICATION = {"report", "published", "features_published"}


@pytest.fixture(scope="module", autouse=True)
def _each_source_is_parsed_once():
    """The tests make many variants of the package, which differ in one file at most."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(code_versions, "index_of", cache(index_of))
        yield


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """The demo's, which has every kind of study."""
    return build_graph(load_project(Folder(write_demo(tmp_path_factory.mktemp("code") / "demo"))))


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("ov_assets", "dbt_like_sql", include_external_packages=True, cache_dir=None)


def module_of(path):
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def edited(suffix):
    """The package, with a line added to the one file whose path ends so."""
    (path,) = [path for path in installed().files if path.endswith(suffix)]
    return Code(installed().files | {path: installed().files[path] + b"\n"})


def install(monkeypatch, code):
    monkeypatch.setattr(code_versions, "installed", lambda: code)


def changed(graph, code):
    return {key for key, node in graph.items() if code.version(code_of(node)) != code_version(code_of(node))}


def test_every_import_that_grimp_finds_is_in_the_index_and_no_other(imports):
    def imported(dotted):
        while dotted not in imports.modules and "." in dotted:
            dotted = dotted.rpartition(".")[0]
        return dotted

    for path in (path for path in installed().files if path.endswith(".py")):
        module = module_of(path)
        used = {name for names in index_of(module, installed().files[path]).values() for name in names}
        direct = imports.find_modules_directly_imported_by(module)
        found = {imported(name) for name in used if not name.startswith((QUOTE, "__file__"))}
        assert direct - {module} <= found
        # A name that is used through its package, as in `package.module.name`, leads to the module too.
        assert all(name.startswith((module, *direct)) for name in found)


def test_a_study_step_reaches_nothing_outside_the_import_graph(graph, imports):
    steps = [code_of(node) for node in graph.values() if node.compute.__module__.endswith(".steps")]
    assert len(steps) > 50
    for step in steps:
        starts = {module for module, _ in installed()._starts(step, set())}
        upstream = starts.union(*map(imports.find_upstream_modules, starts))
        modules = {module_of(path) for path in installed().scope(step).files if path.endswith(".py")}
        assert modules <= upstream | {parent.rpartition(".")[0] for parent in upstream}


def test_all_code_that_a_step_runs_is_in_its_scope(project):
    records, ran = Records(Folder(project)), set()

    def note(frame, *_):
        if frame.f_code.co_filename.startswith(str(ROOT / "ov_assets/")):
            ran.add(frame.f_code.co_filename)

    refreshed(project)
    records.folder.scratch.mkdir()
    for node in build_graph(load_project(Folder(project))).values():
        node.compute(records)  # Whatever it imports is imported now.
        ran.clear()
        threading.settrace(note), sys.settrace(note)
        try:
            node.compute(records)
        finally:
            threading.settrace(None), sys.settrace(None)
        assert ran
        assert {Path(file).relative_to(ROOT).as_posix() for file in ran} <= installed().scope(code_of(node)).files


def test_every_template_table_and_sql_model_is_in_some_scope(graph):
    covered = set().union(*(installed().scope(code_of(node)).files for node in graph.values()))
    data = {path for path in installed().files if path.endswith((".html", ".css", ".js", ".sql", "tables.toml"))}
    assert data <= covered


def test_an_edit_of_the_style_sheet_refits_no_study_and_extracts_no_scan(graph):
    code = edited("report.css")
    assert {key.step for key in changed(graph, code) if key.group != "warehouse"} == PAGES_AND_PUBLICATION
    assert code.version(_extracted) == code_version(_extracted)


def test_an_edit_of_a_method_reaches_only_those_that_use_it(graph):
    code = edited("/n4.py")
    assert {key.group for key in changed(graph, code) if key.step not in PAGES_AND_PUBLICATION} <= {"mri", "warehouse"}
    assert Key("mri", "training_features") in changed(graph, code)
    assert code.version(_extracted) != code_version(_extracted)


@pytest.mark.parametrize(
    ("package", "studies", "extracts"),
    [
        ("xgboost", {"mri", "line_groups"}, False),
        ("lightgbm", {"mri", "line_groups"}, False),
        ("SimpleITK", {"mri"}, True),
    ],
)
def test_an_upgrade_reaches_only_the_steps_that_use_the_library(graph, monkeypatch, package, studies, extracts):
    versions = {key: code_version(code_of(node)) for key, node in graph.items()}
    extraction, names, real = code_version(_extracted), packages_distributions()[package], code_versions.library_version
    monkeypatch.setattr(code_versions, "library_version", lambda it: "99" if it in map(str.lower, names) else real(it))
    code = Code(installed().files)
    stale = {key for key, node in graph.items() if code.version(code_of(node)) != versions[key]}
    fitting = {key.group for key in stale if key.step in ("model", "nested_validation", "training_features")}
    assert fitting == studies
    assert not {key.step for key in stale} & {"measurements", "cohort"}
    assert (code.version(_extracted) != extraction) == extracts


def test_a_library_brings_those_that_it_requires():
    assert {"numba", "llvmlite"} <= installed().scope(_extracted).libraries


def test_the_cache_of_features_is_keyed_by_the_code_that_extracts_them(tmp_path, monkeypatch):

    def claimed():
        scans = Scans("lab", pd.DataFrame(dict.fromkeys(ROLES, ""), ["a"]))
        measure_all([scans], Extraction(), Cache(tmp_path, step=Key("mri", "features")))
        return Records(Folder(tmp_path)).note(Key("mri", "features"), "claim").read_text()

    before = claimed()
    for file, is_same in (("report.css", True), ("/n4.py", False)):
        install(monkeypatch, edited(file))
        assert (claimed() == before) == is_same


def test_other_code_makes_only_its_steps_stale(project, monkeypatch):
    install(monkeypatch, edited("report.css"))
    assert not_fresh(project)["lab/report"].reason == "its code or a library changed"
    assert not refreshed(project) & {"lab/measurements", "lab/cohort", "markers/model", "markers/nested_validation"}


def test_a_later_run_reads_no_source_until_something_is_installed(tmp_path, monkeypatch):
    def recalled():
        install(monkeypatch, Code(installed().files))
        code_versions._library_records.cache_clear()
        recall_versions()
        return code_versions.installed().versions.values()

    version = code_version(_extracted)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    keep_versions()
    assert version in recalled()
    (tmp_path / "other-1.dist-info").mkdir()
    (tmp_path / "other-1.dist-info" / "METADATA").write_text("Name: other\nVersion: 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert not recalled()
