"""Comparisons: how often each design errs on noise, its tests beside limma and voom, and a whole study."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import arrays, made
from benchmarks.comparison import Case, Peer, compare
from benchmarks.harness import OV, Bench, Table, command, figure, scratch
from benchmarks.projects import write_config
from ov_assets.demo.references import write_references
from ov_assets.demo.simulator import simulate_biology, simulate_cohort, with_immune_cells

SAMPLES, GENES = 300, 20_000


def _sheet(*visits: tuple[int, str]) -> pd.DataFrame:
    """So many patients with each string of arms, a sample for each letter. Batches go with the arms, but not wholly."""
    patients = [arms for count, arms in visits for _ in range(count)]
    sheet = pd.DataFrame([(at, arm) for at, arms in enumerate(patients) for arm in arms], columns=["patient_id", "arm"])
    rng = np.random.default_rng(0)
    ages = rng.normal(60, 9, len(patients)).round()[sheet.patient_id]
    batch = (rng.random(len(sheet)) < np.where(sheet.arm == "a", 0.3, 0.7)).astype(str)
    return sheet.assign(age=ages, batch=batch, response=np.where(sheet.patient_id % 3, "no", "yes"))


_UNEQUAL, _PAIRS = _sheet((6, "a"), (24, "b")), _sheet((10, "ab"), (4, "aab"), (3, "a"))
_PAIRED = {"paired_by": "patient_id"}
DESIGNS: dict[str, tuple[list[pd.DataFrame], dict[str, object]]] = {
    "Two samples a group": ([_sheet((2, "a"), (2, "b")).drop(columns="batch")], {}),
    "Unequal groups": ([_UNEQUAL], {}),
    "Four groups with age": ([_sheet((4, "a"), (8, "b"), (12, "cc"), (20, "d"))], {"covariates": "age"}),
    "Replicates in the large group": ([_sheet((5, "a"), (20, "bbbb"))], {}),
    "Replicates in the small group": ([_sheet((5, "aaaa"), (20, "b"), (3, "bb"))], {}),
    "Pairs": ([_PAIRS], _PAIRED),
    "Some pairs, undeclared": ([_sheet((6, "ab"), (5, "a"), (14, "bb"))], {}),
    "Three visits": ([_sheet((8, "abc"), (4, "ab"))], _PAIRED),
    "Pairs beside a third group": ([_sheet((12, "ab"), (6, "c"))], _PAIRED),
    "Trend": ([_sheet((10, "a"), (10, "aaa"))], {"by": "age"}),
    "Interaction within patients": ([_PAIRS], _PAIRED | {"interaction": "response"}),
    "Interaction between patients": ([_sheet((12, "a"), (24, "bb"))], {"interaction": "response"}),
    "Three cohorts": ([_PAIRS, _UNEQUAL, _sheet((20, "ab"))], {}),
}
"""Each has its cohorts' sheets and the study's keys."""
ASSAYS = ("Intensities", "30% missing", "Counts")


def false_positives(design: str, assay: str, genes: int) -> pd.Series:
    """The share of p-values under 0.05 on noise, in each cohort and contrast."""
    (sheets, keys), cohorts = DESIGNS[design], []
    for seed, sheet in enumerate(sheets):
        values = made.noise(sheet, genes, seed)
        values[np.random.default_rng(seed + 9).random(values.shape) < 0.3 * (assay == "30% missing")] = np.nan
        cohorts.append(made.cohort(sheet, values, f"lab{'abc'[seed]}", counts=assay == "Counts"))
    tests = made.compare(*cohorts, **keys).table("differential_expression").dropna(subset="p_value")
    return (tests.p_value < 0.05).groupby([tests.cohort, tests.contrast]).mean()


def run(bench: Bench) -> None:
    genes = bench.sized(GENES, 600)
    errors = bench.table("Noise", *ASSAYS, "Target")

    def worst(design: str) -> list[object]:
        shares = [false_positives(design, assay, genes).max() for assay in ASSAYS]
        return [*(f"{share:.1%}" for share in shares), errors.target("7%", max(shares) <= 0.07)]

    for design in DESIGNS:
        errors.row(design, partial(worst, design))
    cases = [
        Case(f"{name}, {SAMPLES} × {genes:,}", inputs, f"ours:{call}", [Peer(peer, f"R:{call}")], target=4)
        for name, inputs, call, peer in [
            ("Four groups, 6 contrasts and F", lambda _: _groups(genes, is_counted=False), "four_groups", "limma"),
            ("voom of four groups", lambda _: _groups(genes, is_counted=True), "voom", "edgeR and limma"),
        ]
    ]
    compare(bench, cases)
    studies = bench.table("Whole study", "Seconds", "CPU seconds", "GB", "Target")
    for groups in (2, 4):
        studies.row(f"Study of {groups} groups, counts, {SAMPLES} × {genes:,}", partial(_study, studies, genes, groups))


def _groups(genes: int, is_counted: bool) -> arrays.Arrays:
    inputs, rng = arrays.cohort(SAMPLES, genes), np.random.default_rng(0)
    counts = {"values": rng.poisson(2 ** (inputs["values"] / 2) * rng.lognormal(1, 2, genes))} if is_counted else {}
    return inputs | counts | {"classes": np.arange(SAMPLES) % 4}


def _study(table: Table, genes: int, groups: int) -> list[object]:
    """The first `ov run`, from the files, with gene sets and a cell signature."""
    biology, rng = with_immune_cells(simulate_biology(genes - 90, n_markers=genes // 50)), np.random.default_rng(0)
    cohort = simulate_cohort(biology, "lab", SAMPLES // 2, SAMPLES // 2, platform="rnaseq", n_batches=3)
    cohort.matrix[:] = rng.poisson(20 * cohort.matrix)
    cohort.sheet["arm"] = cohort.sheet.diagnosis + (np.arange(SAMPLES) % (groups // 2)).astype(str)
    with scratch() as root:
        sets, signature = write_references(biology, root)
        tables = f'[reference]\ncell_signature = "{signature}"\ngene_sets.sets = "{sets}"\n{cohort.declare(root)}'
        write_config(root, tables + 'scale = "counts"\n', kind="compare", cohorts="lab", by="arm", covariates="age")
        cost = command([OV, "run"], root)
    target = table.target("30 s, 2 GB", cost.seconds < 30 and cost.gigabytes < 2)
    return [figure(cost.seconds), figure(cost.cpu_seconds), figure(cost.gigabytes), target]
