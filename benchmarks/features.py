"""The features that came after the papers' studies, and the readers, through each interface that has them.

Times are on the clock. A command starts a new process, and Python's call is made in a session that has made it before.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import pandas as pd

from benchmarks.formats import FORMATS, human_genes
from benchmarks.harness import OV, Bench, Table, command, figure, scratch
from benchmarks.ui import Ui, serving
from ov_assets import api
from ov_assets.demo.simulator import simulate_biology
from ov_assets.demo.tumours import simulate_tumours, with_platinum_status
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.matrices import read_assay

SIZES = ("small", "large")
_TABLES = """scores = ["subtype", "progeny", "purity"]
[studies.compare_{size}]
kind = "compare"
cohorts = ["{size}"]
by = "platinum_status"
covariates = ["age"]
[studies.outcome_{size}]
kind = "outcome"
train = ["{size}"]
outcome = "platinum_status"
classes = ["sensitive", "resistant"]
repeats = 1
"""


def seconds_of(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


@dataclass
class Lab:
    """One project, which is made and served when a row first needs that.

    Attributes:
        shapes: Each cohort's samples and genes.
        keys: What follows each cohort's files in ov.toml.
    """

    folder: Path
    shapes: dict[str, tuple[int, int]]
    keys: str
    servers: ExitStack

    @cached_property
    def root(self) -> Path:
        tables = ["[refresh]\nsensor = false\n"]
        for name, (samples, genes) in self.shapes.items():
            cohort = with_platinum_status(simulate_tumours(simulate_biology(genes), name, samples, missing=0.002))
            levels = human_genes(genes)
            matrix = cohort.matrix.set_axis(levels.index).add(levels - cohort.matrix.mean(axis=1).array, axis=0)
            tables += [replace(cohort, matrix=matrix.round(2)).declare(self.folder), self.keys.format(size=name)]
        (self.folder / "ov.toml").write_text("".join(tables))
        command([OV, "run"], self.folder)
        return self.folder

    @cached_property
    def ui(self) -> Ui:
        return self.servers.enter_context(serving(self.root))


Route = Callable[[Lab, str], float]
"""The seconds at one of the `SIZES`. In a route's texts, ``{}`` stands for the size."""


def ov(words: str) -> Route:
    return lambda lab, size: command([OV, *words.replace("{}", size).split()], lab.root).seconds


def recomputed(steps: str, by: Route) -> Route:
    """Without their records, the steps are due again. A run that fails gets them back, to spare the later rows."""

    def seconds(lab: Lab, size: str) -> float:
        records = {it: it.read_bytes() for it in lab.root.glob(f".ov/steps/{steps.format(size)}.success.json")}
        try:
            for record in records:
                record.unlink()
            taken = by(lab, size)
        finally:
            missing = [record for record in records if not record.exists()]
            for record in missing:
                record.write_bytes(records[record])
        if missing or not records:
            raise RuntimeError(f"The run did not make {steps.format(size)}.")
        return taken

    return seconds


def materialized(steps: str) -> Route:
    return recomputed(steps, lambda lab, _: lab.ui.materialize())


def _answered(ui: Ui, query: str) -> float:
    """The seconds to the page, which holds its figure."""
    start = perf_counter()
    if b"--out figure.pdf" not in ui.get(f"/explore?{query}"):
        raise RuntimeError(f"The explorer gave no answer to {query}.")
    return perf_counter() - start


def explored(query: str) -> Route:
    """The second answer, as when a user changes a choice."""

    def seconds(lab: Lab, size: str) -> float:
        lab.ui.rest()
        return [_answered(lab.ui, f"cohort={size}&{query}") for _ in range(2)][1]

    return seconds


def sql(query: str) -> Route:
    def seconds(lab: Lab, size: str) -> float:
        cost = command([OV, "sql", query.format(size)], lab.root)
        if len(cost.output.splitlines()) < 2:
            raise RuntimeError(f"{query} gave no row.")
        return cost.seconds

    return seconds


def python(call: Callable[[api.Project, str], object]) -> Route:
    def seconds(lab: Lab, size: str) -> float:
        made = partial(call, api.open_project(lab.root), size)
        if size == SIZES[0]:
            made()
        return seconds_of(made)

    return seconds


def _verified(lab: Lab, size: str) -> float:
    api.open_project(lab.root).bundle(f"compare_{size}", lab.root / "compare.zip", force=True)
    return ov("verify compare.zip")(lab, size)


class Routes(NamedTuple):
    command: Route
    ui: Route | None = None
    sql: Route | None = None
    python: Route | None = None


_MATRIX = "data/{}_expression.tsv.gz"
FEATURES = {
    "Compare study": Routes(
        recomputed("compare_{}/*", ov("run")),
        materialized("compare_{}/*"),
        sql("FROM differential_expression WHERE study = 'compare_{}' ORDER BY p_value LIMIT 100"),
        python(lambda it, size: it.compare(size, "platinum_status", covariates=["age"])),
    ),
    "Outcome study": Routes(
        recomputed("outcome_{}/*", ov("run")),
        materialized("outcome_{}/*"),
        sql("FROM predictions WHERE study = 'outcome_{}'"),
        python(lambda it, size: it.table("predictions", study=f"outcome_{size}")),
    ),
    "Outcome model's predictions": Routes(
        ov(f"predict outcome_{{}} {_MATRIX} --cohort {{}}"),
        python=python(
            lambda it, size: it.predict(f"outcome_{size}", it.folder.root / _MATRIX.format(size), cohort=size)
        ),
    ),
    "Scores": Routes(
        ov(f"predict subtype {_MATRIX} --as-cohort"),
        materialized("{}/*score*"),
        sql("FROM scores WHERE cohort = '{}'"),
        python(lambda it, size: api.predict("subtype", it.folder.root / _MATRIX.format(size), as_cohort=True)),
    ),
    "`ov km`, and the explorer": Routes(
        ov("km COL5A1 --cohort {} --adjust age --out km.svg"),
        explored("name=COL5A1&adjust=age"),
        python=python(lambda it, size: it.km("COL5A1", size, adjust="age").save(it.folder.root / "km.svg")),
    ),
    "`ov plot`, and the explorer": Routes(
        ov("plot COL5A1 --by debulking --cohort {} --out plot.svg"),
        explored("name=COL5A1&view=values&by=debulking"),
        sql(
            "SELECT debulking, median(value) FROM expression JOIN samples USING (cohort, sample_id) "
            "WHERE cohort = '{}' AND gene = 'COL5A1' GROUP BY 1"
        ),
        python(lambda it, size: it.plot("COL5A1", "debulking", size).save(it.folder.root / "plot.svg")),
    ),
    "Bundle of the outcome study": Routes(
        ov("bundle outcome_{} outcome.zip --force"),
        python=python(lambda it, size: it.bundle(f"outcome_{size}", it.folder.root / "outcome.zip", force=True)),
    ),
    "Verifying the compare study's bundle": Routes(_verified),
}
QUESTIONS = {
    "Explorer: values by group": "name=COL5A1&view=values&by=debulking",
    "Explorer: values against another gene": "name=COL5A1&view=values&by=COL5A2",
    "Explorer: survival by a gene": "name=COL5A1",
    "Explorer: survival by a column": "name=debulking",
    "Explorer: survival by a gene, in a subgroup": "name=COL5A1&if=stage&sign=>%3D&value=3",
    "Explorer: survival by quartiles, adjusted for age and stage": "name=COL5A1&cut=quartiles&adjust=age,stage",
}
MOST_SECONDS = 1
"""The target for an answer of the explorer."""


def run(bench: Bench) -> None:
    genes = bench.sized(20_000, 2000)
    shapes = dict(zip(SIZES, [(60, 2000), (bench.sized(200, 60), genes)], strict=True))
    files = [(12, 500), (bench.sized(50, 12), bench.sized(20_000, 500))]
    cohorts, read = (" / ".join(f"{n} × {width:,}" for n, width in it) for it in (shapes.values(), files))
    print(f"\nCells hold seconds, small / large. Cohorts are {cohorts}, and the readers' files {read}.")
    table = bench.table("Feature", "Command", "UI", "SQL", "Python")
    with scratch() as folder, ExitStack() as servers:
        lab = Lab(folder, shapes, _TABLES, servers)
        for name, routes in FEATURES.items():
            table.row(name, partial(_cells, lab, routes))
    for name in FORMATS:
        table.row(f"Reader: {name}", partial(_reader_cells, name, files))

    count, samples = bench.sized(10, 2), bench.sized(360, 60)
    print(f"\nThe explorer has {count} cohorts of {samples} samples and 500 genes. Each question is asked four times.")
    table = bench.table("Question", "First answer, seconds", f"Median of the others (target {MOST_SECONDS} s)")
    with scratch() as folder, ExitStack() as servers:
        lab = Lab(folder, {f"c{number}": (samples, 500) for number in range(count)}, "", servers)
        for name, query in QUESTIONS.items():
            table.row(name, partial(_answer_cells, table, lab, query))


def _answer_cells(table: Table, lab: Lab, query: str) -> list[object]:
    lab.ui.rest()
    first, *others = (_answered(lab.ui, query) for _ in range(4))
    return [figure(first), table.held(figure(median(others)), median(others) <= MOST_SECONDS)]


def _cell(seconds: list[float]) -> str:
    return " / ".join(map(figure, seconds))


def _cells(lab: Lab, routes: Routes) -> list[str]:
    return [_cell([route(lab, size) for size in SIZES]) if route else "" for route in routes]


def _reader_cells(name: str, shapes: list[tuple[int, int]]) -> list[str]:
    """`ov check` also harmonises and checks what `read_assay` has read."""
    written, checks, reads = FORMATS[name], [], []
    for samples, genes in shapes:
        with scratch() as root:
            written.write(root / written.path, written.matrix(samples, genes))
            keys = {"expression": written.path} | written.keys
            (root / "ov.toml").write_text("[cohorts.lab]\n" + "".join(f'{key} = "{it}"\n' for key, it in keys.items()))
            checks.append(command([OV, "check"], root).seconds)

            def read(root: Path = root) -> pd.DataFrame:
                return read_assay(root, written.path, settings=MatrixSettings(**written.keys)).matrix

            if len(found := read()) != samples:
                raise RuntimeError(f"{len(found)} of {samples} samples were read.")
            reads.append(seconds_of(read))
    return [_cell(checks), "", "", _cell(reads)]
