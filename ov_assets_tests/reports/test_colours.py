"""A class has one colour throughout a project, whatever it is called."""

import io
import re
from base64 import b64decode
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from ov_assets.reports.colours import PALETTE, agreed, legend_of, legends_in, name_key, painted
from ov_assets.reports.figures.expression.values import strip_plot
from ov_assets_tests.projects import refreshed, write_cohort


def strips(names, each=3):
    return strip_plot({"lab": pd.Series(np.arange(each * len(names)), np.repeat(names, each))}, "value").svg


def test_names_that_meet_differ_and_each_has_one_colour_in_all_figures():
    shown = [["clear cell", "serous"], ["mucinous", "serous"], ["clear cell", "mucinous"], ["serous", "tumour"]]
    drawn = list(map(strips, shown))
    colours = agreed(map(legend_of, drawn))
    assert colours[name_key("tumour")] == PALETTE[1]
    for names, svg in zip(shown, drawn, strict=True):
        svg = painted(svg, colours)
        fills = [it for it in dict.fromkeys(re.findall(r"fill: (#\w{6})", svg)) if it in PALETTE]
        assert fills == [colours[name_key(it)] for it in names]
        assert painted(svg, colours) == svg


def test_points_that_are_pixels_are_painted_too():
    svg = painted(strips(["a", "b"], 600), {name_key("a"): PALETTE[1], name_key("b"): PALETTE[4]})
    images = [imread(io.BytesIO(b64decode(it))) for it in re.findall(r'png;base64,([^"]+)', svg)]
    pixels = np.rint(255 * np.concatenate([it[it[..., 3] > 0, :3] for it in images])).astype(np.uint8)
    assert {f"#{it.tobytes().hex()}" for it in np.unique(pixels, axis=0)} == {PALETTE[1], PALETTE[4]}


@pytest.mark.parametrize("known", [{"a": 1}, {"a": 2, "b": 2}])
def test_classes_stay_apart_where_the_project_does_not_know_that_they_meet(known):
    legend = legend_of(painted(strips(["a", "b"]), {name_key(it): PALETTE[at] for it, at in known.items()}))
    assert legend[name_key("a")] == PALETTE[known["a"]] != legend[name_key("b")]


@pytest.mark.slow
def test_the_pages_of_cohorts_with_other_classes_agree(tmp_path):
    classes = {"one": ("adenoma", "cyst"), "two": ("cyst", "fibroma"), "three": ("adenoma", "fibroma")}
    (tmp_path / "ov.toml").write_text("\n".join(write_cohort(tmp_path, it, seed=at) for at, it in enumerate(classes)))
    for cohort, names in classes.items():
        sheet = tmp_path / "data" / f"{cohort}_samples.csv"
        renamed = dict(zip(("tumor", "healthy"), names, strict=True))
        pd.read_csv(sheet).replace({"diagnosis": renamed}).to_csv(sheet, index=False)
    refreshed(tmp_path)
    seen = defaultdict(set)
    for page in (tmp_path / "reports").rglob("*.html"):
        for legend in legends_in(page.read_text()):
            for key, colour in legend.items():
                seen[key].add(colour)
    found = [seen[name_key(it)] for it in ("adenoma", "cyst", "fibroma")]
    assert list(map(len, found)) == [1, 1, 1]
    assert len(set.union(*found)) == 3
