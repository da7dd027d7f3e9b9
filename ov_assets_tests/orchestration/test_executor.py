import pytest

from ov_assets.errors import InputError
from ov_assets.orchestration.executor import Executor
from ov_assets_tests.orchestration.trivial import Text, key


def test_each_node_is_computed_once_and_then_reused(trivial):
    assert trivial.first_run.computed == dict.fromkeys(trivial.graph, "not made yet")
    assert trivial.computed() == []
    assert trivial.result() == "one two"


def test_a_change_stops_where_a_result_is_the_same(trivial):
    trivial.a.write_text(" one ")
    assert trivial.computed() == ["a/file", "a/word"]
    assert trivial.computed(forced=[key("b/file")]) == ["b/file"]
    assert not trivial.not_fresh()


def test_one_node_brings_its_stale_inputs_along_and_nothing_else(trivial):
    trivial.a.write_text("three")
    trivial.b.write_text("four")
    started = []
    Executor(trivial.graph, trivial.records, on_start=started.append).refresh(key("a/word"))
    assert [str(each.key) for each in started] == ["a/file", "a/word"]
    assert trivial.computed() == ["b/file", "b/word", "study/joined"]
    assert trivial.result() == "three four"


def test_a_failure_is_tried_once_keeps_the_last_result_and_is_undone_with_its_cause(trivial):
    trivial.a.write_text(" ")
    trivial.b.write_text("four")
    started = []
    run = trivial.run(on_start=lambda each: started.append(str(each.key)))
    assert started == ["a/file", "a/word", "b/file", "b/word"]
    assert run.failed == {key("a/word"): "a.txt is empty."}
    assert trivial.records.failure(key("a/word")).is_lasting
    assert trivial.result() == "one two"
    trivial.a.write_text("one")
    assert trivial.computed() == ["a/file", "study/joined"]
    assert trivial.result() == "one four"


def test_a_file_that_changes_while_it_is_read_gives_no_result(trivial):
    trivial.a.write_text("half")
    trivial.change("a/file", compute=lambda _: Text(str(trivial.a.write_text("half, and more"))))
    assert "a.txt is still being written" in trivial.run().failed[key("a/file")]
    assert trivial.records.load(key("a/file"), Text).text == "one"


def test_a_source_is_asked_again_only_on_request(trivial):
    trivial.change("a/file", recheck=lambda: trivial.a.write_text("newer"))
    assert trivial.computed() == []
    trivial.run(rechecks=True)
    assert trivial.result() == "newer two"


@pytest.mark.parametrize("error", [InputError("It is gone."), OSError("It is gone.")], ids=repr)
def test_a_source_that_does_not_answer_fails_the_run_and_leaves_its_result_fresh(trivial, error):
    def recheck():
        raise error

    trivial.change("a/file", recheck=recheck)
    executor = Executor(trivial.graph, trivial.records, rechecks=True)
    with pytest.raises(type(error)):
        executor.refresh(key("study/joined"))
    assert "It is gone" in executor.failed[key("a/file")]
    assert not trivial.not_fresh()


def test_the_store_keeps_only_what_the_graph_needs(trivial):
    before = len([*trivial.folder.store.iterdir()])
    trivial.a.write_text("three")
    trivial.run()
    assert len([*trivial.folder.store.iterdir()]) == before
    del trivial.graph[key("warehouse/last")]
    trivial.run()
    assert len([*trivial.folder.store.iterdir()]) == before - 1
    assert trivial.records.success(key("warehouse/last")) is None
