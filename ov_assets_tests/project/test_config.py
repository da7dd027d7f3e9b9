import re
from pathlib import Path

import pytest

from ov_assets.errors import InputError
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Document, parse_study
from ov_assets.project.folder import Folder
from ov_assets.project.scaffold import template
from ov_assets.studies.kind import kinds

VALID = '[cohorts.lab]\nexpression = "m.csv"\n[studies.s]\nkind = "diagnostic"\ntrain = ["lab"]\n'
LIBRARY_WORDS = re.compile("should|Input|[Tt]uple|function-|has its form")


def parsed(text):
    return load_project(Folder(Path("nowhere")), text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID + "validat = []", r'\[studies.s\]: unknown key "validat". Did you mean "validate"'),
        (VALID.replace("expression", "expresion"), 'Did you mean "expression"'),
        (VALID.replace("[cohorts", "[cohort"), 'unknown key "cohort". Did you mean "cohorts"'),
        (VALID + "[cohorts.lab.fields]\ndiagnosys = 'x'", 'Did you mean "diagnosis"'),
        (VALID.replace("diagnostic", "diagnostics"), 'Did you mean "diagnostic"'),
        (VALID.replace('["lab"]', '["Lab"]'), 'there is no cohort "Lab". Did you mean "lab"'),
        (VALID + 'validate = ["lab"]', "lab stands twice"),
        (VALID + 'negative = "Tumor"', "tumor stands in both"),
        (VALID + "max_panel = 0", "max_panel cannot be 0. It must be at least"),
        (VALID + 'seed = "one"', 'seed cannot be "one". It must be a whole number'),
        (VALID.replace('["lab"]', "[]"), r"train cannot be \[\]. It must be a list of 1 or more"),
        (VALID + 'paired_by = "patient_id"', r'"paired_by" is a key of another kind of study \("compare"\)'),
        (VALID + "seed = ", "not valid TOML.*line 6|not valid TOML.*end of document"),
        (VALID.replace("studies.s", 'studies."../s"'), "Rename it"),
        (VALID + '[refresh]\nschedule = "on Mondays"', "not daily, weekly"),
        (VALID + '[refresh]\nschedule = "0 0 31 2 *"', "not daily, weekly"),
    ],
)
def test_a_mistake_is_named_with_its_mend(text, message):
    with pytest.raises(InputError, match=message):
        parsed(text)


@pytest.mark.parametrize("kind", kinds())
def test_no_value_of_any_key_gets_the_words_of_a_library(kind):
    said = []
    for name, field in kinds()[kind].settings.model_fields.items():
        for value in ([], [[]], [1.5], {"a": {}}, "", "x", -1, 0.5, 1e12, True, float("nan")):
            table = {"kind": kind, "train": ["lab"]} | {field.alias or name: value}
            try:
                parse_study(table, "here", ["lab"], {kind: kinds()[kind].settings})
            except InputError as error:
                said += str(error).splitlines()
    assert len(said) > 100
    assert not [line for line in said if LIBRARY_WORDS.search(line)]


def test_nor_does_any_key_of_a_cohort_or_at_the_top():
    cohort = [*CohortSettings.model_fields, "assays.rppa", "assays.rppa.path", "fields.age", "fields.age.values"]
    keys = [f"cohorts.lab.{key}" for key in cohort]
    for name, field in Document.model_fields.items():
        keys += [name, *(f"{name}.{key}" for key in getattr(field.annotation, "model_fields", ()))]
    said = []
    for key in keys:
        sheet = 'cohorts.lab.samples = "s.csv"' if key.startswith("cohorts.") and "samples" not in key else ""
        for value in ("[]", "[[]]", "[1.5]", "{ a = {} }", '""', '"x"', "-1", "0.5", "1e12", "true", "nan"):
            try:
                parsed(f"{key} = {value}\n{sheet}")
            except InputError as error:
                said += str(error).splitlines()
    assert len(said) > 300
    assert not [line for line in said if LIBRARY_WORDS.search(line) or "not valid TOML" in line]


def test_the_template_is_valid_once_its_comments_are_taken_off():
    examples = template("ov.toml").partition("\n\n")[2]
    project = parsed("\n".join(line.removeprefix("#") for line in examples.splitlines()))
    assert list(project.studies) == ["markers"]
    assert project.refresh.cron == "0 3 * * 1"


def test_names_that_dagster_would_confuse_get_groups_of_their_own():
    names = ["E-MTAB-1", "E_MTAB_1", "warehouse"]
    graph = build_graph(parsed("".join(f'[cohorts.{name}]\nsamples = "s.csv"\n' for name in names)))
    assert len({key.group for key in graph}) == 4
