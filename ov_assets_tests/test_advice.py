import tomllib

import duckdb
from hypothesis import given
from hypothesis import strategies as st

from ov_assets.advice import choices, line, sql_text
from ov_assets_tests.advice import advised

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
