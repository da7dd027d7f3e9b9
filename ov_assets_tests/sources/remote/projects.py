"""Projects that are run as the commands run them, but without Dagster."""

import pytest

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.planner import plan
from ov_assets.orchestration.records import Records
from ov_assets.project.lock import writing
from ov_assets.warehouse.catalogue import build_catalogue
from ov_assets.warehouse.query import reading
from ov_assets_tests.advice import advised_lines


class Trial:
    def __init__(self, folder, config=None):
        if config is not None:
            folder.config.write_text(config, encoding="utf-8")
        self.folder, self.records = folder, Records(folder)
        self.project = load_project(folder)
        self.graph = build_graph(self.project)
        self.computed = []

    def make(self, group, step, rechecks=False):
        """The output of one node. ``computed`` then lists the steps that had to run."""
        key, executor = Key(group, step), Executor(self.graph, self.records, rechecks=rechecks)
        with writing(self.folder):
            executor.refresh(key)
        self.computed = [each.step for each in executor.computed]
        return self.records.load(key, self.graph[key].output)

    def pasted(self, message, choice=0):
        """The project with one advised line added to the last table of its ov.toml."""
        config = self.folder.config.read_text(encoding="utf-8")
        return Trial(self.folder, f"{config}\n{advised_lines(message)[choice]}\n")

    def refusal(self, match):
        with pytest.raises(InputError, match=match) as caught:
            self.cohort()
        return caught.value

    def cohort(self, name="c") -> Cohort:
        return self.make(name, "cohort")

    def table(self, name, cohort="c"):
        """A table of the warehouse, once the cohort is published."""
        self.make(cohort, "published")
        build_catalogue(self.folder)
        with reading(self.folder) as warehouse:
            return warehouse.table(name).df()

    def version(self, step):
        return self.records.success(Key("c", step)).version

    def state(self, group="c", step="cohort"):
        return plan(self.graph, self.records)[Key(group, step)].state

    def recheck(self):
        for node in self.graph.values():
            if node.recheck:
                node.recheck()


def place_by_hand(folder, name, content):
    path = folder.root / "downloads" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
