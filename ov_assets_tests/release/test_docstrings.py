"""Each public function has its parameters and an example that runs. `test_wheel.py` runs those that need the demo."""

import inspect
import re
from importlib import import_module

import pytest

from ov_assets import api
from ov_assets_tests.release.manual import NEED_THE_DEMO, PAGES, PUBLIC, REFERENCE, assert_docstring_runs


def offered():
    """What the manual imports in its examples, and what a row of its tables names after a module of `methods`."""
    text = "\n".join(page.read_text() for page in PAGES if page.stem not in ("architecture", "CHANGELOG"))
    for module, names in re.findall(r"^from (ov_assets\S+) import (.+)$", text, re.MULTILINE):
        yield from (([module], name) for name in names.split(", "))
    for table in re.findall(r"^\| From `ov_assets.methods.`.*?\n\n", text, re.MULTILINE | re.DOTALL):
        for modules, names in re.findall(r"^\| (`.+?) \| (.+?) \|", table, re.MULTILINE):
            paths = [f"ov_assets.methods.{it}" for it in re.findall(r"`([\w.]+)`", modules)]
            yield from ((paths, name) for name in re.findall(r"`(\w+)`", names))


def test_the_reference_has_all_that_the_manual_offers():
    wanted = {}
    for paths, name in offered():
        found = [getattr(module, name) for module in map(import_module, paths) if hasattr(module, name)]
        assert found, f"{name} is not in {paths}"
        wanted[name] = found[0]
    assert len(wanted) > 30
    wanted |= {name: it for name, it in vars(api).items() if inspect.isfunction(it) and it.__module__ == api.__name__}
    assert [name for name, it in wanted.items() if name[0] != "_" and it not in PUBLIC.values()] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_function_explains_each_parameter_and_has_an_example(name):
    text, signature = inspect.getdoc(PUBLIC[name]), REFERENCE["parameters"](PUBLIC[name])
    explained = re.findall(r"^    (\w+): ", text.partition("Args:")[2].partition("\n\n")[0], re.MULTILINE)
    assert explained == list(signature.parameters if signature else ())
    assert "Example:\n    >>> " in text


@pytest.mark.parametrize("name", [it for it in PUBLIC if it not in NEED_THE_DEMO])
def test_the_example_of_a_method_prints_what_it_shows(name):
    assert_docstring_runs(name)
