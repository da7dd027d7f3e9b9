import duckdb
import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.records import Records
from ov_assets.project.lock import writing
from ov_assets.project.study_settings import Names
from ov_assets.studies.core import Analysis, Step
from ov_assets.studies.core.settings import DescriptiveSettings
from ov_assets.studies.kind import Kind, kinds
from ov_assets.studies.results import Results
from ov_assets_tests.formats import log_matrix, write
from ov_assets_tests.projects import champion, edit, ov, query, refresh, refreshed, value

PROTEINS = 'assays.rppa = { path = "rppa.tsv", assay = "protein" }'
TRAINING = "FROM predictions WHERE cohort = 'lab' AND protocol = 'nested' AND model = 'final'"


def of_study(steps):
    return {step for step in steps if step.startswith("markers/")}


def with_columns(project):
    path = project / "data/lab_samples.csv"
    sheet = pd.read_csv(path, dtype=str)
    sites = ["omentum" if at % 7 == 0 else "ovary" for at in range(len(sheet))]
    sheet = sheet.assign(group=sites, purity=[at / 50 for at in range(len(sheet))], remark="unspeakable")
    sheet.to_csv(path, index=False)
    return sheet


def test_an_assay_comes_and_changes_without_touching_a_study_of_expression(project, tmp_path):
    samples = open_project(project).samples("lab").index.tolist()
    proteins = log_matrix(["p53", "HER2", "AR"], [*samples[:5], "extra"]).rename_axis("antibody")
    write(project, "rppa.tsv", proteins)
    edit(project / "ov.toml", "[cohorts.lab]", f"[cohorts.lab]\n{PROTEINS}")
    assert not of_study(refreshed(project))
    write(project, "rppa.tsv", proteins + 1)
    steps = refreshed(project)
    assert "lab/assay_rppa" in steps
    assert not of_study(steps) | {"lab/cohort"} & steps

    opened = open_project(project)
    assert opened.assays("lab") == ["expression", "rppa"]
    assert opened.samples("lab").index.tolist() == [*samples, "extra"]
    assert opened.measurements("lab", "rppa", "HER2").HER2.to_dict() == pytest.approx((proteins + 1).T.HER2.to_dict())
    rows = query(project, "SELECT assay, count(*) AS n FROM measurements WHERE cohort = 'lab' GROUP BY 1")
    expression = value(project, "SELECT count(*) FROM expression WHERE cohort = 'lab'")
    assert dict(rows.to_numpy()) == {"expression": expression, "rppa": 18}
    assert "3 features as log2 abundances" in (project / "reports/cohorts/lab.html").read_text()
    ov(project, "export", str(tmp_path / "all.duckdb"))
    with duckdb.connect(tmp_path / "all.duckdb", read_only=True) as export:
        assert export.sql("SELECT count(*) FROM measurements WHERE assay = 'rppa'").fetchall() == [(18,)]


def test_a_cohort_may_be_assays_alone(tmp_path):
    write(tmp_path, "rppa.tsv", log_matrix(["p53", "HER2", "AR"], 4).rename_axis("antibody"))
    write(tmp_path, "ov.toml", f"[cohorts.lab]\n{PROTEINS}\n")
    assert "rppa (protein): 4 samples, 3 features" in ov(tmp_path, "check").stdout
    refreshed(tmp_path)
    assert value(tmp_path, "SELECT count(*) FROM measurements JOIN samples USING (cohort, sample_id)") == 12


def test_only_named_columns_leave_the_sheet_and_naming_one_refits_nothing(project):
    sheet = with_columns(project)
    refreshed(project)
    edit(project / "ov.toml", "[cohorts.lab]", '[cohorts.lab]\ncolumns = ["purity"]')
    assert not of_study(refreshed(project))
    cells = query(project, "FROM sample_columns").set_index("sample_id")
    assert set(cells.name) == {"purity"}
    assert cells.number.to_dict() == sheet.set_index("sample_id").purity.to_dict()
    assert not any(b"unspeakable" in it.read_bytes() for it in (project / "reports").rglob("*.html"))
    opened = open_project(project)
    gene = opened.expression("lab").columns[0]
    chosen = opened.gene(gene, where="purity < 0.2").samples.query("tissue == 'tumour'")
    assert set(chosen.sample_id) == set(sheet.sample_id[(sheet.purity < 0.2) & (sheet.diagnosis == "tumor")])

    edit(project / "ov.toml", '["purity"]', '["purty"]')
    assert "lab/sample_columns" in map(str, refresh(project).failed)


def test_a_study_selects_by_a_column(project):
    sheet = with_columns(project)
    edit(project / "ov.toml", 'validate = ["other"]', """where = '''"group" = 'ovary' '''""")
    refreshed(project)
    assert set(query(project, TRAINING).sample_id) == set(sheet.sample_id[sheet.group == "ovary"])
    assert value(project, "SELECT count(*) FROM sample_columns WHERE name = 'group'") == len(sheet)
    assert int(champion(project).version) == 2


class _Taking(DescriptiveSettings):
    assays: Names = ("expression",)

    @property
    def assay_names(self):
        return self.assays

    @property
    def sheet_columns(self):
        return ("purity",)


def taken(train_assays: list[Cohort], settings: _Taking, sheet_columns: SheetColumns) -> Results:
    """What the study is given."""
    parts = []
    for it in train_assays:
        rows = pd.DataFrame({"cohort": it.name, "assay": it.assay, "sample_id": it.samples.index})
        parts.append(
            rows.assign(
                meets=matching(it.samples, settings.where, ""),
                purity=sheet_columns.of(rows, "purity"),
                features=" ".join(it.expression.columns[:3]),
                library=it.counts.reads.sum(axis=1).to_numpy() if it.counts else None,
            )
        )
    return Results(tables={"taken": pd.concat(parts)})


def everyone(train_samples: list[Cohort], settings: _Taking) -> Results:
    """The samples that meet `where`."""
    (cohort,) = train_samples
    assert cohort.expression.empty
    return Results(tables={"taken": cohort.samples[matching(cohort.samples, settings.where, "")].reset_index()})


@pytest.fixture
def taking(tmp_path, monkeypatch):
    """Runs a study of one step on eight samples, of which each assay measured some. Gives its table, and what ran."""
    ids = [f"S{at}" for at in range(8)]
    sheet = pd.DataFrame({"site": ["ovary", "omentum"] * 4, "purity": np.arange(8) / 10}, pd.Index(ids, name="id"))
    sheet.to_csv(tmp_path / "sheet.csv")
    sheet[["purity"]].assign(volume=np.arange(8) * 1.5)[1:].to_csv(tmp_path / "ready.csv")
    write(tmp_path, "rna.tsv", log_matrix(["TP53", "MYC", "AR"], ids[:4]))
    write(tmp_path, "rppa.tsv", log_matrix(["p53", "HER2", "AR"], ids[2:6]))
    write(tmp_path, "mirna.tsv", (2 ** log_matrix(["miR-21", "miR-200c", "let-7a"], ids[6:])).round().astype(int))
    cohort = f'[cohorts.lab]\nexpression = "rna.tsv"\nsamples = "sheet.csv"\nradiomics = "ready.csv"\n{PROTEINS}\n'
    cohort += 'assays.mirna = { path = "mirna.tsv", scale = "counts" }\n'

    def run(step, *assays):
        monkeypatch.setitem(kinds(), "taking", Kind(_Taking, lambda _: [Analysis([Step(step)])], None))
        study = f'[studies.s]\nkind = "taking"\ntrain = "lab"\nassays = {list(assays)}\nwhere = "site = \'ovary\'"\n'
        write(tmp_path, "ov.toml", cohort + study)
        folder = open_folder(tmp_path)
        executor, key = Executor(build_graph(load_project(folder)), Records(folder)), Key("s", step.__name__)
        with writing(folder):
            executor.refresh(key)
            executor.refresh(Key("s", "provenance"))
        return executor.records.load(key, Results).tables["taken"], {it.step for it in executor.computed}

    return run


def test_a_study_takes_any_assay_with_its_columns_and_its_where(taking, tmp_path):
    rows = taking(taken, "expression", "RPPA", "mirna", "radiomics")[0]
    assert rows.groupby("assay").sample_id.agg("".join).to_dict() == {
        "expression": "S0S1S2S3",
        "RPPA": "S2S3S4S5",
        "mirna": "S6S7",
        "radiomics": "S1S2S3S4S5S6S7",
    }
    numbers = rows.sample_id.str[1].astype(int)
    assert (rows.meets == (numbers % 2 == 0)).all()
    assert (rows.purity == numbers / 10).all()
    assert set(rows.features[rows.assay == "radiomics"]) == {"volume"}
    assert rows.library.dropna().tolist() == pd.read_table(tmp_path / "mirna.tsv", index_col=0).sum().tolist()
    assert taking(everyone, "rppa")[0].sample_id.tolist() == ["S0", "S2", "S4", "S6"]
    with pytest.raises(InputError, match=r'an assay "protein"\. lab has expression, radiomics, rppa'):
        taking(taken, "protein")


def test_a_study_of_proteins_stays_as_it_is_when_other_assays_change(taking, tmp_path):
    assert {"taken", "provenance"} <= taking(taken, "rppa")[1]
    write(tmp_path, "rna.tsv", log_matrix(["TP53", "MYC", "AR"], ["S1", "S2", "S3"]) + 1)
    write(tmp_path, "mirna.tsv", (2 ** log_matrix(["miR-21", "miR-200c", "let-7a"], ["S0", "S7"])).round().astype(int))
    assert not {"taken", "provenance"} & taking(taken, "rppa")[1]
    write(tmp_path, "rppa.tsv", log_matrix(["p53", "HER2", "AR"], ["S2", "S3"]))
    assert {"taken", "provenance"} <= taking(taken, "rppa")[1]
