from ov_assets.orchestration.planner import with_ancestors, with_descendants
from ov_assets_tests.orchestration.trivial import Text, key, node


def test_a_touched_file_leaves_all_fresh(trivial):
    trivial.a.write_text("one")
    assert not trivial.not_fresh()


def test_a_changed_file_makes_stale_what_lies_below_it(trivial):
    trivial.a.write_text("three")
    assert trivial.not_fresh() == {
        "a/file": "stale: what it reads changed",
        "a/word": "stale: a/file is stale",
        "study/joined": "stale: a/word is stale",
        "warehouse/last": "stale: study/joined is stale",
    }


def test_new_settings_and_a_new_node_leave_their_inputs_fresh(trivial):
    trivial.change("warehouse/last", settings="other")
    trivial.graph[key("new/node")] = node("new/node", lambda _: Text(""), inputs=(key("a/word"),))
    assert trivial.not_fresh() == {"warehouse/last": "stale: ov.toml changed", "new/node": "stale: not made yet"}


def test_a_node_that_lost_an_input_is_stale(trivial):
    trivial.change("study/joined", inputs=(key("a/word"),))
    assert trivial.not_fresh()["study/joined"] == "stale: b/word changed"


def test_a_missing_file_is_noticed_in_the_store_and_outside_it(trivial):
    trivial.records.store.path(trivial.records.success(key("study/joined")).version).unlink()
    assert trivial.not_fresh()["study/joined"] == "stale: a stored file is missing"
    assert trivial.computed() == ["study/joined"]
    trivial.change("warehouse/last", is_intact=lambda _: False)
    assert trivial.not_fresh() == {"warehouse/last": "stale: a stored file is missing"}


def test_a_failure_blocks_what_needs_it_until_its_input_changes(trivial):
    trivial.a.write_text(" ")
    trivial.run()
    assert trivial.not_fresh() == {"a/word": "failed: a.txt is empty.", "study/joined": "blocked: a/word failed"}
    trivial.a.write_text("three")
    assert trivial.not_fresh()["a/word"] == "stale: a/file is stale"


def test_a_node_that_only_comes_after_another_follows_it_and_does_not_need_it(trivial):
    below = {"b/word", "study/joined", "warehouse/last"}
    assert set(map(str, with_descendants(trivial.graph, [key("b/word")]))) == below
    assert with_ancestors(trivial.graph, [key("warehouse/last")]) == {key("warehouse/last")}
    assert with_ancestors(trivial.graph, [key("study/joined")]) == trivial.graph.keys() - {key("warehouse/last")}
