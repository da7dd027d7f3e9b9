"""A graph of nodes that only pass text on, to test what plans, starts and executes runs.

a/file ─ a/word ─┐
b/file ─ b/word ─┴─ study/joined ┄ warehouse/last, which only comes after it
"""

from dataclasses import dataclass, replace

from ov_assets.errors import InputError
from ov_assets.orchestration.digests import file_digest
from ov_assets.orchestration.node import Key, Node
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.planner import plan
from ov_assets.orchestration.records import Records
from ov_assets_tests.projects import refresh_graph


@dataclass(frozen=True)
class Text:
    text: str


def key(name):
    return Key(*name.split("/"))


def node(name, compute, **options):
    return Node(key(name), key(name).group, name, compute, Text, **options)


def word_nodes(path):
    """A file, and its word. Blanks around the word make no difference, and a file of blanks is a mistake."""
    file = key(f"{path.stem}/file")

    def word(context):
        if not (text := context.load(file, Text).text.strip()):
            raise InputError(f"{path.name} is empty.")
        return Text(text)

    yield node(str(file), lambda _: Text(path.read_text()), observe=lambda: file_digest(path), watched=(path,))
    yield node(f"{path.stem}/word", word, inputs=(file,), is_quick=True)


class Trivial:
    """A project folder with this graph, after its first run."""

    def __init__(self, root):
        (root / "ov.toml").touch()
        self.folder, self.a, self.b = open_folder(root), root / "a.txt", root / "b.txt"
        self.a.write_text("one")
        self.b.write_text("two")
        words = key("a/word"), key("b/word")
        nodes = [
            *word_nodes(self.a),
            *word_nodes(self.b),
            node("study/joined", lambda it: Text(" ".join(it.load(each, Text).text for each in words)), inputs=words),
            node("warehouse/last", lambda _: Text("done"), after=(key("study/joined"),)),
        ]
        self.graph, self.records = {each.key: each for each in nodes}, Records(self.folder)
        self.first_run = self.run()

    def change(self, name, **fields):
        self.graph[key(name)] = replace(self.graph[key(name)], **fields)

    def run(self, **options):
        return refresh_graph(self.folder, self.graph, **options)

    def computed(self, **options):
        return list(map(str, self.run(**options).computed))

    def not_fresh(self):
        statuses = plan(self.graph, self.records).items()
        return {str(each): f"{it.state}: {it.reason}" for each, it in statuses if it.state != "fresh"}

    def result(self):
        return self.records.load(key("study/joined"), Text).text
