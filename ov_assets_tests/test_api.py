import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.errors import InputError
from ov_assets.project.folder import Folder
from ov_assets.warehouse.store import GENES_PER_GROUP, Store
from ov_assets_tests.projects import value


def test_the_worked_example_repeats_the_published_results(finished, monkeypatch, capsys):
    monkeypatch.chdir(finished)
    runpy.run_path(Path(__file__).parents[1] / "examples" / "notebook.py")
    printed = capsys.readouterr().out
    assert f"markers has an AUC of {value(finished, 'SELECT value FROM study_summary'):.3f} in other." in printed
    assert "by at most 0.000000." in printed


def test_a_matrix_is_the_file_that_was_declared_in_the_order_of_its_samples(finished):
    project = open_project(finished)
    written = pd.read_csv(finished / "data" / "lab_expression.tsv.gz", sep="\t", index_col=0).T
    matrix = project.expression("lab")
    np.testing.assert_allclose(matrix, written.loc[matrix.index, matrix.columns])
    assert list(matrix.index) == list(project.samples("lab").index)
    assert project.expression("lab", "SIM0007").equals(matrix[["SIM0007"]])


def test_a_study_scores_a_data_frame_and_no_error_quotes_its_values(finished):
    project = open_project(finished)
    frame = project.expression("other")
    pd.testing.assert_frame_equal(project.predict("markers", frame), project.model("markers").predict(frame))
    for wrong in (frame.add_prefix("other_"), frame.iloc[0], frame.to_numpy()):
        with pytest.raises(InputError) as raised:
            project.predict("markers", wrong)
        assert not re.search(r"\d\.\d{3}", str(raised.value))


def test_chosen_genes_come_from_several_groups_in_the_order_asked(tmp_path):
    store, width = Store(Folder(tmp_path)), 2 * GENES_PER_GROUP + 5
    name = store.put_matrix(pd.DataFrame(np.arange(3.0 * width).reshape(3, -1), list("abc")).add_prefix("G"))
    for positions in ([width - 1, 3, 3, 2 * GENES_PER_GROUP], [GENES_PER_GROUP, width - 1, GENES_PER_GROUP - 1], []):
        pd.testing.assert_frame_equal(store.columns(name, positions), store.matrix(name).iloc[:, positions])


def test_filters_take_values_lists_and_none_as_data(finished):
    project = open_project(finished)
    assert set(project.table("samples", cohort=["lab", "x' OR true --"]).cohort) == {"lab"}
    assert project.table("samples", cohort=[]).empty
    assert len(project.table("findings", study=None)) == value(finished, "SELECT count(*) - count(study) FROM findings")
    assert "Metrics with 95% intervals" in project.tables["performance"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda it: it.table("panel"), 'Did you mean "panels"'),
        (lambda it: it.table("panels", methd="final"), 'Did you mean "method"'),
        (lambda it: it.expression("labs"), 'Did you mean "lab"'),
        (lambda it: it.expression("lab", ["sim0001"]), 'Did you mean "SIM0001"'),
        (lambda it: it.model("marker"), 'Did you mean "markers"'),
        (lambda it: it.model("markers", 9), "has no version 9"),
        (lambda it: it.sql("DROP TABLE samples"), "read-only"),
    ],
)
def test_a_mistake_is_explained(finished, ask, message):
    with pytest.raises(InputError, match=message):
        ask(open_project(finished))
