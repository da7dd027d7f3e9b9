"""Dagster promises to keep only what it marks `@public`."""

import inspect
import re
from pathlib import Path

import dagster as dg
from dagster._annotations import is_public

import ov_assets
from ov_assets.orchestration.dagster.instance import dagster_home, open_instance
from ov_assets.orchestration.graph import load_project
from ov_assets.project.lock import writing

ROOT = Path(ov_assets.__file__).parent


def test_the_instance_s_methods_that_we_call_are_public_or_listed_in_the_architecture_page():
    source = "".join(path.read_text() for path in (ROOT / "orchestration" / "dagster").glob("*.py"))
    called = set(re.findall(r"(?:\binstance|DagsterInstance)\.(\w+)", source)) & set(dir(dg.DagsterInstance))
    private = {name for name in called if not is_public(inspect.getattr_static(dg.DagsterInstance, name))}
    page = (ROOT.parent / "docs" / "architecture.md").read_text()
    assert private == set(re.findall(r"`DagsterInstance\.(\w+)`", page))


def test_the_history_of_another_version_is_migrated_and_keeps_its_events(trivial):
    trivial.folder.config.write_text("")
    project, version = load_project(trivial.folder), dagster_home(trivial.folder) / "version"
    with writing(trivial.folder):
        with open_instance(project) as instance:
            instance.report_runless_asset_event(dg.AssetMaterialization("earlier"))
        version.write_text("1.0.0")
        with open_instance(project) as instance:
            assert instance.has_asset_key(dg.AssetKey("earlier"))
    assert version.read_text() == dg.__version__
