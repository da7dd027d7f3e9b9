"""A known clinical truth, written in many layouts, units and codings, comes back as it was planted."""

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.advice import advised, pasted
from ov_assets_tests.formats import load, write

DAYS = {"days": 1, "weeks": 7, "months": 30.4375, "years": 365.25}
TIMES = ["OS ({letter})", "os_{unit}", "Overall Survival ({unit})", "SURVIVAL{unit}", "{unit} to death", "OS.time"]
# A header, the cells of the dead and of the living, and whether they could be read the other way.
EVENTS = [
    ("vital_status", "Dead", "Alive", False),
    ("OS_STATUS", "1:DECEASED", "0:LIVING", False),
    ("deceased", "yes", "", False),
    ("Death (1)", "1", "0", False),
    ("alive", "N", "Y", False),
    ("os event", "WAHR", "FALSCH", False),
    ("Survival status (1=alive, 0=dead)", "0", "1", False),
    ("Status (1 = alive; 2 = dead)", "2", "1", False),
    ("Survival status", "no", "yes", True),
    ("Survival status", "yes", "no", True),
    ("status", "2", "1", True),
    ("os_censor", "0", "1", True),
    ("os_censor", "1", "0", True),
    ("vital status", "dead", "", True),
]


def pick(rng, options):
    return options[rng.integers(len(options))]


def planted(rng, size=16):
    truth = {
        "stage": rng.integers(1, 5, size),
        "age": rng.integers(35, 85, size),
        "os_days": rng.choice(np.arange(20, 4000), size, replace=False),
        "os_event": rng.permutation(np.arange(size) % 2 == 0),
    }
    return pd.DataFrame(truth, [f"OV{row:02}" for row in range(size)])


def survival_columns(rng, truth):
    """The columns, and whether they are ambiguous."""
    header, dead, alive, is_ambiguous = pick(rng, EVENTS)
    status = {header: np.where(truth.os_event, dead, alive)}
    layout = rng.integers(4)
    if layout == 0:
        form = pick(rng, ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%m/%d/%Y"])
        start = pd.Timestamp("2005-01-28") + pd.to_timedelta(np.arange(len(truth)), "D")
        end = (start + pd.to_timedelta(truth.os_days.to_numpy(), "D")).strftime(form)
        filler = pick(rng, ["", "9999-12-31", "1900-01-01", "n/a"])
        dates = {"Date of diagnosis": start.strftime(form), "Date of death": np.where(truth.os_event, end, filler)}
        dates["Last follow-up date"] = end
        return (dates, False) if rng.random() < 0.5 else (dates | status, is_ambiguous)
    if layout == 1:
        to_death = np.where(truth.os_event, truth.os_days.astype(str), pick(rng, ["", "'--", "0", "[Not Applicable]"]))
        return {
            "days_to_death": to_death,
            "days_to_last_followup": truth.os_days - truth.os_event,
        } | status, is_ambiguous
    unit, name = pick(rng, list(DAYS)), pick(rng, TIMES)
    times = {name.format(unit=unit, letter=unit[0].upper()): (truth.os_days / DAYS[unit]).round(5)}
    return times | status, is_ambiguous or "{" not in name


def written(rng, truth):
    columns, is_ambiguous = survival_columns(rng, truth)
    stages = pick(rng, [["I", "II", "IIIC", "IV"], ["Stage IA", "Stage IIB", "Stage IIIC", "Stage IV"], list("1234")])
    columns[pick(rng, ["stage", "FIGO", "Tumor Stage", "figo_2014"])] = np.array(stages)[truth.stage - 1]
    header, factor = pick(rng, [("Age", 1), ("Diagnosis Age", 1), ("age_at_diagnosis", 365.25), ("Age (months)", 12)])
    columns |= {header: truth.age * factor, "Patient name": "Erika Mustermann"}
    table = pd.DataFrame({name: np.broadcast_to(cells, len(truth)) for name, cells in columns.items()}, truth.index)
    table = table[rng.permutation(table.columns)].rename_axis(pick(rng, ["sample_id", "ID", "record_id"]))
    if rng.random() < 0.3:  # A row for each visit, which fills only its own columns.
        table = pd.concat([table.iloc[:, ::2].astype(object), table.iloc[:, 1::2].astype(object)])
    separator, decimal = pick(rng, [",.", "\t.", ";,"])
    return table.to_csv(sep=separator, decimal=decimal), is_ambiguous


def readings(folder, settings):
    """The cohort or, if it is refused, each cohort that the advised lines lead to."""
    try:
        yield load(folder, **settings.model_dump(exclude_unset=True))
    except InputError as refusal:
        for choice in range(len(advised(refusal))):
            yield from readings(folder, pasted(settings, refusal, choice))


@pytest.mark.parametrize("seed", range(60))
def test_only_the_truth_or_a_refusal_that_leads_to_it(tmp_path, seed):
    rng = np.random.default_rng(seed)
    truth = planted(rng)
    text, is_ambiguous = written(rng, truth)
    cohorts = list(readings(tmp_path, CohortSettings(samples=write(tmp_path, "s.csv", text))))
    assert is_ambiguous or len(cohorts) == 1
    found = [cohort.samples.loc[truth.index, truth.columns].astype(float) for cohort in cohorts]
    assert sum(np.allclose(each, truth.astype(float), atol=0.01) for each in found) == 1
    assert "Mustermann" not in repr([(cohort.samples.to_csv(), cohort.findings) for cohort in cohorts])
