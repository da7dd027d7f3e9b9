import dagster as dg
import pytest

from ov_assets.orchestration import graph
from ov_assets_tests.orchestration.screens import Screens
from ov_assets_tests.orchestration.trivial import Trivial


@pytest.fixture
def trivial(tmp_path):
    return Trivial(tmp_path)


@pytest.fixture
def screens(trivial, monkeypatch):
    """The trivial graph as a project's, with a history in memory that has not heard of its first run."""
    monkeypatch.setattr(graph, "declared_graph", lambda _: trivial.graph)
    trivial.folder.config.write_text("[refresh]\nquiet_seconds = 0\n")
    with dg.DagsterInstance.ephemeral() as instance:
        yield Screens(trivial.folder, instance)
