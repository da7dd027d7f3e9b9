from ov_assets.cli import output
from ov_assets.progress import counted


def test_a_log_gets_the_current_step_at_most_once_a_minute(monkeypatch, capsys):
    seconds = iter([0, 5, 61, 70, 119, 185])
    monkeypatch.setattr(output, "monotonic", lambda: next(seconds))
    with output.showing_progress() as step:
        step("lab/cohort", 3)
        step("markers/panel", 3)
        step("markers/nested_validation", 3)
        list(counted("ab", "fold"))
    printed = capsys.readouterr()
    assert printed.err.splitlines() == [
        "After 1 minute: markers/panel",
        "After 3 minutes: markers/nested_validation (fold 2 of 2)",
    ]
    assert not printed.out
