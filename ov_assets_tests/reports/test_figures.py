import io
import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from ov_assets.reports import figures
from ov_assets.reports.figures.style import BLUE, GREY, INK, RED, colours
from ov_assets.reports.figures.text import width_of
from ov_assets_tests.reports.examples import arguments

pytestmark = pytest.mark.filterwarnings("error")
every_figure = pytest.mark.parametrize("figure", figures.__all__)
PLAIN = arguments()
AWKWARD = arguments(name=lambda name: f"_$^$<b>&卵\x07 {'long ' * 40}{name}")
LARGE = arguments(n_samples=3600, n_genes=20_000, n_groups=50)
SINGLE = arguments(n_samples=1, n_genes=1, n_groups=1)


def draw(figure, examples):
    return getattr(figures, figure)(*examples[figure])


def elements(picture, tag):
    return ElementTree.fromstring(picture.svg).findall(f".//{{*}}{tag}")


def texts(picture):
    return [element.text for element in elements(picture, "text")]


def boxes(picture):
    """Text, left, top, right and bottom of each horizontal text, in points."""
    for element in elements(picture, "text"):
        if "rotate(-90" not in element.get("transform"):
            style = element.get("style")
            size = float(re.search(r"font-size: ([\d.]+)", style)[1])
            width = 72 * width_of(element.text, size)
            left = float(element.get("x")) - width * (0.5 if "middle" in style else "anchor: end" in style)
            yield element.text, left, float(element.get("y")) - 0.75 * size, left + width, float(element.get("y"))


def overlapping(picture):
    pairs = combinations(boxes(picture), 2)
    return [(a[0], b[0]) for a, b in pairs if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]]


def strokes(picture, colour):
    """The x coordinates of each line of a colour inside the axes."""
    paths = [path for path in elements(picture, "path") if path.get("clip-path")]
    drawn = [path.get("d") for path in paths if f"stroke: {colour}" in path.get("style")]
    return [[float(x) for x in re.findall(r"[ML] ([\d.]+)", line)] for line in drawn]


def pixels(picture):
    """Each embedded image, top row first. The document holds them upside down."""
    links = [image.get("{http://www.w3.org/1999/xlink}href") for image in elements(picture, "image")]
    return [imread(io.BytesIO(b64decode(link.split(",")[1])))[::-1] for link in links]


@pytest.mark.slow
@every_figure
def test_a_figure_neither_depends_on_matplotlibs_settings_nor_changes_them(figure):
    first = draw(figure, PLAIN)
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "svg.image_inline": False}):
        before = matplotlib.rcParams.copy()
        assert draw(figure, PLAIN) == first
        assert matplotlib.rcParams.copy() == before


def test_threads_draw_the_same_figure():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(draw, ["venn_plot"] * 6, [PLAIN] * 6)) == {draw("venn_plot", PLAIN)}


@pytest.mark.slow
@every_figure
@pytest.mark.parametrize("examples", [PLAIN, AWKWARD, LARGE, SINGLE], ids=["plain", "awkward", "large", "single"])
def test_a_figure_is_small_and_its_text_is_clear_and_on_the_sheet(figure, examples):
    picture = draw(figure, examples)
    width, height = map(float, ElementTree.fromstring(picture.svg).get("viewBox").split()[2:])
    assert len(picture.svg) < 300_000
    assert overlapping(picture) == []
    assert [box for box in boxes(picture) if min(box[1:3]) < 0 or box[3] > width or box[4] > height] == []
    if examples is AWKWARD and figure not in ("consensus_plot", "lasso_plot"):  # Those show no name of a user's.
        assert any(text.startswith("_$^$<b>") for text in texts(picture))


def test_pca_counts_each_sample_once_and_keeps_those_without_a_group():
    frame = pd.DataFrame({"x": 0.0, "y": 0.0, "group": ["b10", "b2", None], "kind": "tumor"})
    frame = frame.assign(x_share=0.25, y_share=np.nan)
    shown = texts(figures.pca_plot({"Before": frame, "After": frame}))
    assert shown[-4:] == ["tumor (n = 3)", "b2 (n = 1)", "b10 (n = 1)", "unknown (n = 1)"]
    assert {"PC1 (25.0% of variance)", "PC2"} <= set(shown)


def test_volcano_leaves_out_untested_genes_and_marks_p_values_of_zero():
    table = pd.DataFrame({"gene": list("ABCD"), "log2_fc": [2, -1, np.nan, 0], "p_value": [0, 1e-9, np.nan, 1]}).assign(
        fdr=lambda rows: rows.p_value
    )
    shown = set(texts(figures.volcano_plot(table, "a against b")))
    assert {"A", "B", "Higher (n = 1)", "Lower (n = 1)", "FDR ≥ 0.05 (n = 1)", "p = 0, off the scale"} <= shown
    assert not {"C", "D"} & shown
    assert "Higher (n = 0)" in texts(figures.volcano_plot(table[2:3], "a against b"))


def test_volcano_keeps_a_small_significant_change_apart_from_no_evidence():
    table = pd.DataFrame({"gene": list("ABCD"), "log2_fc": [1, 0.4, -0.9, 3], "p_value": [1e-3, 1e-9, 1e-4, 0.02]})
    shown = set(texts(figures.volcano_plot(table.assign(fdr=table.p_value), "a against b", fdr=0.01, min_log2_fc=1)))
    assert {"B", "FDR ≥ 0.01 (n = 1)", "Significant, within ±1 (n = 2)", "Higher (n = 1)", "Lower (n = 0)"} <= shown


def test_volcano_separates_the_names_of_genes_at_one_point():
    genes = [f"GENE{number}" for number in range(200)]
    table = pd.DataFrame({"gene": genes, "log2_fc": 1.0, "p_value": 0.01, "fdr": 0.01})
    picture = figures.volcano_plot(table, "a against b")
    assert set(genes[:8]) <= set(texts(picture))
    assert overlapping(picture) == []


def test_heatmap_standardises_each_gene_and_keeps_the_order():
    values = pd.DataFrame({"Z": [100, 102], "A": [2, 1], "flat": [0.1, 0.1], "blank": np.nan}, index=["s2", "s1"])
    annotations = pd.DataFrame({"class": ["a", "b"]}, index=["s1", "s2"])
    bar, image = pixels(figures.heatmap(values, annotations))
    cells = image[len(image) // 8 :: len(image) // 4][:, [5, -5]]
    assert np.sign(cells[:2, :, 0] - cells[:2, :, 2]).tolist() == [[-1, 1], [1, -1]]
    assert cells[2].min() > 0.95
    assert [matplotlib.colors.to_hex(pixel) for pixel in (cells[3, 0], bar[5, 5], bar[5, -5])] == [GREY, RED, BLUE]


def test_a_heatmap_too_large_to_show_is_averaged_and_says_so():
    picture = figures.heatmap(pd.DataFrame(np.random.default_rng(0).normal(size=(600, 160))), pd.DataFrame())
    assert len(picture.svg) < 300_000
    assert "Columns: samples (n = 600); rows: genes (n = 160); neighbours are averaged" in texts(picture)


def test_a_heatmap_of_no_genes_says_so():
    values, annotations = PLAIN["heatmap"]
    assert any("genes (n = 0)" in text for text in texts(figures.heatmap(values.iloc[:, :0], annotations)))


def test_size_plot_shows_no_accuracy_above_one():
    curves = pd.DataFrame({"method": ["a", "b"], "size": 3, "accuracy": 1.0, "error": 0.0})
    shown = texts(figures.size_plot(curves, {"a": 3}))
    assert shown[-2:] == ["a (3 chosen)", "b"]
    ticks = [float(text.replace("−", "-")) for text in shown if "." in text]
    assert (min(ticks), max(ticks)) == (0, 1)


def test_venn_counts_each_region():
    sizes = {"a": 1, "b": 2, "c": 3, "ab": 4, "ac": 5, "bc": 6, "abc": 7}
    sets = {name: [f"{key}{n}" for key in sizes if name in key for n in range(sizes[key])] * 2 for name in "abc"}
    assert texts(figures.venn_plot(sets)) == ["a (n = 17)", "b (n = 19)", "c (n = 21)", *"1234567"]
    with pytest.raises(ValueError, match="three sets"):
        figures.venn_plot({"a": []})


def test_stability_keeps_the_given_order():
    picture = figures.stability_plot(pd.Series({"Z": 0.25, "A": 1.0, "M": np.nan}), "Share")
    downwards = [box[0] for box in sorted(boxes(picture), key=lambda box: (round(box[4] / 4), box[1]))]
    assert [text for text in downwards if text.isalpha()] == ["Z", "A", "M", "Share"]
    assert {"25%", "–"} <= set(downwards)


def test_a_class_or_model_keeps_its_colour_whatever_else_a_figure_shows():
    alone = colours(["cancer"]) | colours(["clinical: 0.71"])
    mixed = colours(["adenoma", "cancer", "control", "tumor"]), colours(["final: 0.9", "mine", "clinical: 0.71"])
    assert alone == {"cancer": mixed[0]["cancer"], "clinical: 0.71": mixed[1]["clinical: 0.71"]}
    assert [len(set(it.values())) for it in mixed] == [4, 3]


def test_roc_panels_wrap_into_rows_of_three_and_share_colours():
    picture = draw("roc_plot", LARGE)
    titles = [box for box in boxes(picture) if box[0].startswith("GSE")]
    assert [len({box[side] for box in titles}) for side in (1, 2)] == [3, 4]
    assert [len(strokes(picture, it)) for it in colours(["SVM-RFE", "HSIC Lasso", "mRMR"]).values()] == [12] * 3


@pytest.mark.parametrize(("null", "count"), [([1.0] * 9, 9), ([np.nan], 0), ([0.3, 0.3 + 1e-16, np.nan], 2)])
def test_null_plot_marks_the_observed_value_whatever_the_null(null, count):
    picture = figures.null_plot({"a": (np.array(null), 1.0)}, "AUC", "Chance", "Seen")
    assert texts(picture)[-2:] == [f"Chance (n = {count})", "Seen: 1.000"]
    assert len(strokes(picture, RED)) == 1


def test_score_plot_draws_a_threshold_only_where_there_is_one():
    scores, _ = PLAIN["score_plot"]
    assert "dasharray" not in figures.score_plot(scores, {"elsewhere": 0.5}).svg
    picture = figures.score_plot(scores, {"GSE12471": 0.4})
    (line,) = strokes(picture, INK)
    tick = next(box for box in boxes(picture) if box[0] == "0.4")
    assert line == pytest.approx([(tick[1] + tick[3]) / 2] * 2)
    assert texts(picture).count("tumor (n = 30)") == 3


def test_interval_plot_writes_what_is_known_of_each_estimate():
    rows = pd.DataFrame({"label": "same", "kind": "nested", "value": [0.9, 0.8, None], "ci_low": [0.7, None, None]})
    shown = texts(figures.interval_plot(rows.assign(ci_high=1.0), "AUC", 0.5))
    assert shown[-8:-2] == ["same"] * 3 + ["0.900 (0.700 to 1.000)", "0.800", "–"]
