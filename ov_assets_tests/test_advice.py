import re
import tomllib
from types import SimpleNamespace

import duckdb
import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ov_assets.advice import choices, line, sql_text
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Document
from ov_assets.sources.remote.urls import NAMED
from ov_assets_tests.advice import advised, advised_lines, pasted
from ov_assets_tests.formats import load, log_matrix, write
from ov_assets_tests.release.manual import REPOSITORY

VALUES = st.recursive(
    st.text() | st.booleans() | st.integers(-99, 99),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(VALUES)
def test_an_advised_line_is_toml_for_its_value(value):
    assert tomllib.loads(line("key", value)) == {"key": value}


def test_each_choice_can_be_pasted_with_its_comment():
    message = "Say which:" + choices({"if 1\nis dead": line("a.b", "C:\\run"), "if not": line("c", True)})
    assert advised(message) == [{"a": {"b": "C:\\run"}}, {"c": True}]


def test_text_stays_text_in_sql():
    assert duckdb.sql("SELECT " + sql_text("O'Neil\\r")).fetchall() == [("O'Neil\\r",)]


def test_a_sheet_is_asked_for_where_fields_name_columns(tmp_path):
    settings = CohortSettings(expression=write(tmp_path, "m.csv", log_matrix(30, 2)), fields={"age": "years old"})
    with pytest.raises(InputError, match=r"there is no sheet.*\[cohorts.lab\]") as refusal:
        load(tmp_path, **settings.model_dump(exclude_unset=True))
    settings = pasted(settings, refusal.value)
    write(tmp_path, "data/samples.csv", "id,years old\nS0,61\nS1,48\n")
    assert load(tmp_path, **settings.model_dump(exclude_unset=True)).samples.age.tolist() == [61, 48]


def test_the_example_of_a_condition_is_one(tmp_path):
    sheet = write(tmp_path, "s.csv", "id,stage,histology\na,III,serous\nb,I,serous\nc,IV,mucinous\n")
    with pytest.raises(InputError, match="not one condition") as refusal:
        load(tmp_path, samples=sheet, where="stage")
    example = str(refusal.value).partition("such as: ")[2]
    assert load(tmp_path, samples=sheet, where=example).samples.index.tolist() == ["a"]


def test_the_layers_of_an_anndata_file_without_x_are_offered(tmp_path):
    with h5py.File(tmp_path / "m.h5ad", "w") as store:
        store["layers/lab's counts"] = [[1.0]]
    with pytest.raises(InputError, match="no matrix X") as refusal:
        load(tmp_path, expression="m.h5ad")
    adata = SimpleNamespace(layers={"lab's counts": "values"})
    exec(*advised_lines(refusal.value), {"adata": adata})
    assert adata.X == "values"


def test_the_references_that_reports_advise_can_stand_together():
    source = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "ov_assets/studies").rglob("*.py"))
    lines = set(re.findall(r"""'((?:gene_sets|cell_signature)[\w.]* = [^']*)'""", source))
    reference = Document.model_validate(tomllib.loads("\n".join(["[reference]", *lines]))).reference
    assert {*reference.gene_sets.values(), reference.cell_signature} == {"hallmark", "go_bp", "til10"} <= set(NAMED)


def test_the_extras_that_messages_advise_exist():
    source = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "ov_assets").rglob("*.py"))
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    advised_extras = set(re.findall(rf'pip install "{project["name"]}\[(\w+)\]"', source))
    assert set() < advised_extras <= set(project["optional-dependencies"])
