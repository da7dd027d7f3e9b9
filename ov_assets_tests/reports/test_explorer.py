import gzip
import shutil
from base64 import b64decode

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from ov_assets.methods.networks.graphs import Network
from ov_assets.reports.explorer import explorer
from ov_assets.reports.figures.networks.network import strongest_edges
from ov_assets.reports.page import Page, Section, render

ODD = '"><img src=x onerror=alert(1)></script>&é'
GRAPH = nx.Graph([(ODD, "b", {"weight": 0.9}), ("b", "c", {"weight": 0.6}), ("d", "e", {"weight": 0.7})])


def block():
    network = Network.of(GRAPH)
    nodes = network.nodes.assign(is_hub=network.nodes.index == "b")
    return explorer("genes", nodes, network.edges, pd.DataFrame({"line": [ODD]}, ["b"]), "A network.")


def test_a_large_networks_graphml_is_packed(monkeypatch):
    monkeypatch.setattr("ov_assets.reports.page._MOST_UNPACKED", 100)
    name, address = (large := block()).download
    assert name.endswith(".graphml.gz")
    assert gzip.decompress(b64decode(address.partition(",")[2])).decode() == large.graphml


def test_the_edges_that_are_drawn_are_spread_over_the_network():
    pairs = pd.DataFrame({"source": range(400), "target": range(400, 800), "weight": 0.5})
    assert 30 < (strongest_edges(pairs, 100).source < 200).sum() < 70


def test_graphml_holds_the_whole_network():
    graph = nx.parse_graphml(block().graphml)
    assert nx.utils.edges_equal(graph.edges(data="weight"), GRAPH.edges(data="weight"))
    assert {key: graph.nodes["b"][key] for key in ("community", "is_hub", "line")} == {
        "community": 1,
        "is_hub": True,
        "line": ODD,
    }


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_network_can_be_explored_offline_and_names_stay_text(tmp_path):
    (tmp_path / "page.html").write_text(render(Page("t", "s", [], [], [Section("n", [block()])])), encoding="utf-8")
    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.goto("about:blank")
        for kind in ("request", "console", "pageerror", "dialog"):
            page.on(kind, events.append)
        page.goto((tmp_path / "page.html").as_uri())
        page.locator('circle[data-name="b"]').click()
        assert page.locator(".status").inner_text() == f"b: community: 1; degree: 2; is hub: yes; line: {ODD}"
        assert (page.locator("path.lit").count(), page.locator("circle.faint").count()) == (2, 2)
        page.locator("[type=range]").fill("0.8")
        assert page.locator("path.hidden").count() == 2
        page.locator("[type=search]").fill("onerror")
        assert page.locator(".status").inner_text() == "2 of 5 nodes match."
        assert ODD in page.locator("text").all_text_contents()
        page.locator("[type=range]").fill("0.6")
        page.locator("[type=search]").fill(" C-")
        assert page.locator(".neighbours li").all_inner_texts() == ["b 0.60"]
        left, top, width, height = map(float, page.locator("svg").get_attribute("viewBox").split())
        centre = [float(page.locator('circle[data-name="c"]').get_attribute(it)) for it in ("cx", "cy")]
        assert [left + width / 2, top + height / 2] == pytest.approx(centre, abs=1e-3)
        page.locator(".neighbours button").press("Enter")
        assert page.locator(".neighbours li").all_inner_texts() == [f"{ODD} 0.90", "c 0.60"]
        page.locator("svg").press("n")
        assert not page.locator(".status").inner_text().startswith("b:")
        assert page.locator(".legend li").all_inner_texts() == ["Community", "1 (n = 3)", "2 (n = 2)", "Hub"]
        before = page.locator("svg").get_attribute("viewBox")
        page.get_by_label("Zoom in").click()
        assert page.locator("svg").get_attribute("viewBox") != before
        saved = page.locator("a[download]").get_attribute("href").partition(",")[2]
        assert set(nx.parse_graphml(b64decode(saved).decode())) == set(GRAPH)
        assert (page.locator("img").count(), len(events)) == (0, 1)
