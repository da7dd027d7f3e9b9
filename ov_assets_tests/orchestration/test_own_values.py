"""What becomes of the value of an own asset, and which code counts as the asset's."""

import pandas as pd
import pytest

from ov_assets.orchestration.nodes.own import Values
from ov_assets.project.own_code import own_version
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.store import Store


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (pd.DataFrame({"v": [1.0, 2.0]}, index=[7157, 672]), {"index": [7157, 672], "v": [1, 2]}),
        (pd.DataFrame({"v": [1.0, 2.0]}, index=[0, 1]), {"v": [1, 2]}),
        (pd.DataFrame({"v": [1, 2]}).set_index("v", drop=False), {"v": [1, 2]}),
        (pd.DataFrame({"v": [1, 2]}, index=pd.Index([5, 6], name="v")), {"v_index": [5, 6], "v": [1, 2]}),
        (pd.DataFrame({"age": pd.cut([40, 70], [0, 50, 99])}), {"age": ["(0, 50]", "(50, 99]"]}),
        (pd.DataFrame({"ca125": [1, ">5000", 2.5]}), {"ca125": ["1", ">5000", "2.5"]}),
        (pd.Series({"TP53": 1.5}), {"index": ["TP53"], "value": [1.5]}),
        (pd.cut(pd.Series([40], name="age"), [0, 50]).value_counts(), {"age": ["(0, 50]"], "count": [1]}),
    ],
)
def test_a_table_loses_nothing_and_the_next_asset_gets_the_value_itself(trivial, value, expected):
    values = Values(trivial.folder)
    values.put(("mine",), value)
    table = Store(trivial.folder).frame(published(trivial.folder, "defs")["mine"].tables["mine"])
    assert table.to_dict("list") == expected
    assert value.equals(values.get(("mine",)))


@pytest.mark.parametrize(
    ("rest", "follows"),
    [
        ("def caller(): return base()", True),
        ("def middle(): return base()\ndef caller(): return middle()", True),
        ("steps = [base]\ndef caller(): return steps[0]()", True),
        ("def caller(base): return base", False),
        ("@dg.asset(deps=[base])\ndef caller(): ...\ndefs = dg.Definitions(assets=[base, caller])", False),
    ],
)
def test_an_asset_that_is_called_counts_as_its_callers_code(tmp_path, rest, follows):
    def version(number):
        (tmp_path / "defs.py").write_text(f"def base(): return {number}\n{rest}")
        return own_version(tmp_path, without=["base", "middle"])[0]

    assert (version(1) != version(2)) == follows
