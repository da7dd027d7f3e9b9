"""Times and events as sheets code them. Every line that a refusal or a finding advises is pasted and tried."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.advice import advised, pasted
from ov_assets_tests.formats import load, log_matrix, messages, write

NA = pd.NA


@pytest.fixture
def sheet(tmp_path):
    def loaded(columns, message=None, choices=(0,), **keys):
        """With a message, after its chosen lines are pasted."""
        table = pd.DataFrame(columns)
        write(tmp_path, "s.csv", table.set_axis(pd.Index([f"S{row}" for row in table.index], name="id")))
        settings = CohortSettings(samples="s.csv", **keys)
        for choice in choices if message else ():
            settings = pasted(settings, message, choice)
        return load(tmp_path, **settings.model_dump(exclude_unset=True))

    return loaded


def readings(sheet, columns, field, **keys):
    """The field under each line of the refusal."""
    with pytest.raises(InputError) as refusal:
        sheet(columns, **keys)
    lines = range(len(advised(refusal.value)))
    return [sheet(columns, refusal.value, [choice], **keys).samples[field].tolist() for choice in lines]


def warnings(cohort):
    return [finding.message for finding in cohort.findings if finding.severity == "warning"]


@pytest.mark.parametrize(
    ("header", "dead", "alive"),
    [
        ("deceased", "yes", ""),
        ("Died", "x", ""),
        ("death", "1", ""),
        ("Death (1)", "1", "0"),
        ("Death (Y/N)", "Y", "N"),
        ("alive", "0", "1"),
        ("Vital status (alive: 1)", "0", "1"),
        ("Status(alive 1)", "0", "1"),
        ("vital_status_alive1", "0", "1"),
        ("OS status [dead - 0]", "0", "1"),
        ("Still alive?", "no", "yes"),
        ("Alive (1=yes, 0=no)", "0", "1"),
        ("Vital status (1=alive)", "0", "1"),
        ("Status (0=dead; 1=alive)", "0", "1"),
        ("Status..1.alive..2.dead.", "2", "1"),
        ("OS status (dead=2, alive=1)", "2", "1"),
        ("deceased_1_or_alive_0", "1", "0"),
        ("Censor (1=censored, 0=event)", "0", "1"),
        ("censored", "no", "yes"),
        ("Survival status (no=alive)", "yes", "no"),
        ("Survival status (Yes = alive, No = dead)", "n", "y"),
        ("Status (A=alive; D=dead)", "D", "A"),
        ("Alive at last follow-up", "no", "yes"),
        ("Date of death", "2020-01-31", "9999-12-31"),
        ("Date of death", "01/02/2020", ""),
        ("os_status", "TRUE", "FALSE"),
        ("Survival status", "Dead with tumour", "lost to follow-up"),
    ],
)
@pytest.mark.parametrize("is_declared", [False, True])
def test_events_with_one_reading(sheet, header, dead, alive, is_declared):
    cohort = sheet(
        {"os_days": [10, 20, 30], header: [dead, alive, dead]}, fields={"os_event": header} if is_declared else {}
    )
    assert (cohort.samples["os_event"].tolist(), warnings(cohort)) == ([True, False, True], [])


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Survival status", "yes", "no"),
        ("vital_status", "TRUE", "FALSE"),
        ("Survival", "1", "0"),
        ("status", "y", "n"),
        ("status", "2", "1"),
        ("censored", "1", "0"),
        ("OS_censor", "1", "0"),
        ("alive/dead", "1", "0"),
        ("Vital status (1=tot, 0=lebt)", "1", "0"),
    ],
)
def test_events_with_two_readings_are_refused_with_both(sheet, header, first, second):
    assert readings(sheet, {"os_days": [10, 20], header: [first, second]}, "os_event") == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("header", "cells", "other"),
    [
        ("vital_status", ["dead", ""], False),
        ("dead", ["1", "NA"], False),
        ("dead", ["1", "-1"], False),
        ("alive", ["yes", ""], True),
    ],
)
def test_a_column_cannot_lose_all_its_other_patients(sheet, header, cells, other):
    found = readings(sheet, {"os_days": [10, 20, 30, 40], header: cells * 2}, "os_event")
    assert found == [[not other, other] * 2, [not other, NA] * 2]


def test_an_empty_status_is_unknown_beside_both_answers_or_without_a_time(sheet):
    assert sheet({"os_days": [1, 2, 3], "dead": ["yes", "no", ""]}).samples["os_event"].tolist() == [True, False, NA]
    assert sheet({"os_days": [1, 2, ""], "dead": ["yes", "", ""]}).samples["os_event"].tolist() == [True, False, NA]


def test_codes_that_the_times_of_death_contradict_are_refused(sheet):
    columns = {"vital_status": [0, 1], "days_to_death": [100, ""], "days_to_last_follow_up": ["", 900]}
    with pytest.raises(InputError, match="either could mean death") as refusal:
        sheet(columns)
    assert sheet(columns, refusal.value, [1]).samples["os_days"].tolist() == [100, 900]
    assert sheet(columns, refusal.value, [0]).samples["os_event"].tolist() == [False, True]


def test_the_codes_of_a_status_name_its_endpoint(sheet):
    samples = sheet({"os_days": [9, 9], "rfs_days": [1, 2], "Status (0=no recurrence, 1=recurrence)": [1, 0]}).samples
    assert (samples["rfs_event"].tolist(), samples["os_event"].count()) == ([True, False], 0)


@pytest.mark.parametrize(
    "filler",
    [
        "9999-12-31",
        "1900-01-01",
        "12/31/9999",
        "1899-12-30",
        "00.00.0000",
        "1970-01-01",
        "2958465",
        "0",
        "alive",
        "31.12.99",
    ],
)
def test_a_placeholder_is_no_date_of_death(sheet, filler):
    columns = {
        "Date of diagnosis": "15.01.2019",
        "Date of death": ["15.01.2020", *[filler] * 3],
        "Last contact date": "25.01.2019",
    }
    cohort = sheet(columns)
    assert cohort.samples[["os_days", "os_event"]].to_numpy().tolist() == [[365, True], *[[10, False]] * 3]
    assert not warnings(cohort)


def test_an_unknown_date_of_death_is_not_survival(sheet):
    columns = {"Date of diagnosis": "2019-01-15", "Date of death": ["unknown", ""], "Last contact date": "2019-01-25"}
    assert sheet(columns).samples["os_event"].tolist() == [NA, False]


def test_the_line_for_a_second_column_keeps_the_first(sheet):
    times = {"days_to_death": [10, "", ""], "days_to_last_followup": ["", 20, "soon"], "dead": [1, 0, 0]}
    dates = {"Date of surgery": "2019-01-15", "Date of death": ["2019-01-25", "", ""]}
    for columns in (times, dates | {"Last seen date": ["", "2019-02-04", "soon"]}):
        mended = sheet(columns, *warnings(sheet(columns)))
        assert (mended.samples["os_days"].tolist(), warnings(mended)) == ([10, 20, NA], [])


def test_both_orders_of_dates_are_offered(sheet):
    columns = {"Date of surgery": ["01/02/2020"], "Last seen date": ["01/03/2020"], "dead": ["no"]}
    assert readings(sheet, columns, "os_days") == [[29], [1]]


@pytest.mark.parametrize(
    ("header", "code"), [("os_months", 999), ("os_months", -1), ("os_days", 9999), ("os_years", 99)]
)
def test_an_impossible_time_is_missing_and_its_line_ends_the_warning(sheet, header, code):
    columns = {header: [4, code, 8], "dead": [1, 0, 0]}
    cohort = sheet(columns)
    assert cohort.samples["os_days"].isna().tolist() == [False, True, False]
    assert not warnings(sheet(columns, *warnings(cohort)))


def test_a_possible_placeholder_is_refused_only_where_it_stands_out(sheet):
    assert sheet({"os_days": [400, 999, 1500], "dead": 1}).samples["os_days"].tolist() == [400, 999, 1500]
    found = readings(sheet, {"os_days": [999, 999, 1500], "dead": 1}, "os_days")
    assert found == [[NA, NA, 1500], [999, 999, 1500]]


@pytest.mark.parametrize(
    ("columns", "ages"),
    [
        ({"age": [60, 999, -1, 0]}, [60, NA, NA, NA]),
        ({"age": [0, 3, 60]}, [0, 3, 60]),
        ({"age_at_diagnosis": [21915, 17532]}, [60, 48]),
        ({"Age (months)": [720, 576]}, [60, 48]),
    ],
)
def test_ages(sheet, columns, ages):
    assert sheet(columns).samples["age"].tolist() == ages


def test_a_time_without_a_unit_is_days_only_if_nothing_else_is_possible(sheet):
    assert sheet({"OS": [3000, 2500, 40], "dead": 1}).samples["os_days"].tolist() == [3000, 2500, 40]
    assert readings(sheet, {"OS": [48, 24], "dead": 1}, "os_days") == [
        [1461, 730.5],
        [48, 24],
        [336, 168],
        [17532, 8766],
    ]


def test_advice_keeps_what_was_declared_and_quotes_any_header(sheet):
    header = 'it\'s "C:\\fu"'
    fields = {"os_time": {"column": header, "values": {"lost": "unknown"}}}
    cohort = {header: ["48", "lost"], "dead": 1}
    assert readings(sheet, cohort, "os_days", fields=fields)[0] == [1461, NA]


def test_a_papers_table_is_read_and_described(sheet):
    columns = {"Surgery status": ["optimal", "not optimal"], "Ward": "private", "PFS (M)": [8, 16], "Rec(1)": [1, 0]}
    cohort = sheet(columns | {"OS (M)": [16, 16], "Death (1)": [1, 0]})
    found = cohort.samples[["debulking", "pfs_days", "pfs_event", "os_days", "os_event"]].to_numpy().tolist()
    assert found == [["optimal", 243.5, True, 487, True], ["suboptimal", 487, False, 487, False]]
    said = messages(cohort, "source", "info")
    assert said[0].endswith('debulking from "Surgery status".')
    assert said[1] == 'os: 1 death in 2 patients, from "OS (M)" in months and "Death (1)".'
    assert not warnings(cohort)
    assert "private" not in repr(cohort.findings)


def test_an_unclear_pfs_is_left_unread_and_stops_no_cohort(sheet):
    columns = {"PFS": [8, 16], "PFS status": [1, 0]}
    cohort = sheet(columns)
    assert cohort.samples[["pfs_days", "pfs_event"]].isna().all(axis=None)
    assert sheet(columns, *warnings(cohort)).samples["pfs_days"].tolist() == [243.5, 487]


def test_a_bare_status_is_offered_to_the_time_that_lacks_one(sheet):
    columns = {"rfs_months": [8, 16], "followup_months": [20, 30], "event": [1, 0]}
    cohort = sheet(columns)
    assert cohort.samples["os_event"].isna().all()
    [warning] = warnings(cohort)
    assert sheet(columns, warning).samples["rfs_event"].tolist() == [True, False]


def test_columns_that_are_no_field_may_repeat_or_hold_lost_letters(tmp_path):
    text = "id,Type,Type,outcome,residual disease,age\nA,x,y,décès,très peu,50\n".encode("cp1252")
    assert load(tmp_path, samples=write(tmp_path, "s.csv", text)).samples["age"].tolist() == [50]


def test_a_misspelt_header_is_named_with_its_lines(sheet):
    columns = {"diagnosys": ["tumor", "other"], "state": ["Ohio", "Utah"]}
    [warning] = warnings(sheet(columns))
    assert "tumor" not in warning
    used, left = (sheet(columns, warning, [choice]) for choice in (0, 1))
    assert used.samples["diagnosis"].tolist() == ["tumor", "other"]
    assert (left.samples["diagnosis"].count(), warnings(used), warnings(left)) == (0, [], [])


def test_unread_outcomes_warn_only_where_the_cohort_has_no_other(sheet):
    columns = {"DFS_MONTHS": [8, 16], "DFS_STATUS": ["1:Recurred/Progressed", "0:DiseaseFree"], "BRCA status": [1, 0]}
    [warning] = warnings(sheet(columns))
    assert "BRCA" not in warning
    mended = sheet(columns, warning, [0, 1])
    assert mended.samples[["rfs_days", "rfs_event"]].to_numpy().tolist() == [[243.5, True], [487, False]]
    with_os = sheet(columns | {"os_days": [500, 600], "dead": [1, 0]})
    assert not warnings(with_os) + warnings(mended)
    assert warning in messages(with_os, "source")


def test_unread_dates_are_named_with_their_line(sheet):
    columns = {
        "enrolled": "2019-01-15",
        "died on": ["2019-01-25", ""],
        "censored on": ["", "2019-02-04"],
        "dead": [1, 0],
    }
    [warning] = warnings(sheet(columns))
    assert sheet(columns, warning).samples["os_days"].tolist() == [10, 20]


def test_a_column_of_many_unreadable_values_can_be_switched_off(sheet):
    columns = {"stage": range(5, 30)}
    assert not warnings(sheet(columns, *warnings(sheet(columns))))


def test_other_fields_follow_the_codes_in_their_header(sheet):
    samples = sheet({"Debulking (0=optimal, 1=suboptimal)": [0, 1], "Chemo (1=no, 2=yes)": [1, 2]}).samples
    assert samples[["debulking", "chemotherapy"]].to_numpy().tolist() == [["optimal", False], ["suboptimal", True]]


@pytest.mark.parametrize("where", [None, "sample_id NOT LIKE '%run0%' OR false"])
def test_the_line_for_an_outlier_leaves_it_out(tmp_path, where):
    name = "D:\\raw\\o'run99.d"
    matrix = log_matrix(60, [*(name.replace("99", str(at)) for at in range(11)), name])
    matrix[name] = np.random.default_rng(1).permutation(matrix[name].to_numpy())
    keys = {"expression": write(tmp_path, "m.tsv", matrix), "where": where}
    before = load(tmp_path, **keys)
    after = load(tmp_path, **keys | advised(*messages(before, "outliers"))[0])
    assert after.samples.index.tolist() == before.samples.index.drop(name).tolist()


def test_without_a_status_a_time_of_death_is_the_event(sheet):
    samples = sheet({"days_to_death": [30, "", "unknown"], "days_to_last_follow_up": ["", 90, 50]}).samples
    assert (samples["os_days"].tolist(), samples["os_event"].tolist()) == ([30, 90, NA], [True, False, NA])
    filled = sheet({"days_to_death": [30, 0], "days_to_last_follow_up": [30, 90]})
    assert not filled.samples["os_event"].count()
    assert "does not show who died" in warnings(filled)[0]


def test_the_lines_for_an_unread_status_settle_its_codes(sheet):
    columns = {"os_days": [5, 9], "Vital state at the end": [1, 2]}
    (warning,) = warnings(sheet(columns))
    events = [sheet(columns, warning, [choice]).samples["os_event"].tolist() for choice in (0, 1)]
    assert events == [[False, True], [True, False]]


@pytest.mark.parametrize(("endpoint", "times"), [("rfs", "days_to_recurrence"), ("pfs", "pfs_days")])
def test_a_death_without_recurrence_ends_recurrence_free_survival(sheet, endpoint, times):
    columns = {
        times: [100, 200, 300, 400, "", 600, 700],
        "recurrence": ["yes", "no", "no", "no", "no", "no", ""],
        "os_days": [150, 200, 360, 900, 500, 600, 700],
        "vital_status": ["dead", "dead", "dead", "dead", "dead", "alive", "dead"],
    }
    cohort = sheet(columns, expect={"recurrences": 1})
    assert cohort.samples[f"{endpoint}_days"].tolist() == [100, 200, 360, 400, 500, 600, 700]
    assert cohort.samples[f"{endpoint}_event"].tolist() == [True, True, True, False, True, False, NA]
    said = " ".join(finding.message for finding in cohort.findings)
    assert "3 are events. 1 stay censored" in said
    assert len(sheet(columns, where=f"{endpoint}_event = true").samples) == 4


def test_recurrences_without_any_time_do_not_take_those_of_the_dead(sheet):
    columns = {"recurrence": ["yes", "no", "no"], "os_days": [150, 200, 360], "vital_status": ["dead", "dead", "alive"]}
    samples = sheet(columns).samples
    assert samples.rfs_days.isna().all()
    assert samples.rfs_event.tolist() == [True, False, False]


def test_an_unused_column_changes_nothing_of_a_cohort(sheet):
    columns = {"os_days": [150, 200, 360], "vital_status": ["dead", "dead", "alive"]}
    assert sheet(columns).findings == sheet(columns | {"freezer": ["a", "b", "a"]}).findings
