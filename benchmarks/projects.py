"""Simulated projects at the papers' sizes, each with one study, named `study`.

The keys that set the amount of work are written out for the plain scripts to read. They have their defaults, but where
a script would then take over three minutes, or do other work. Each function gives the size, with what it has changed.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.harness import Bench
from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.references import write_references
from ov_assets.demo.scans import Protocol, write_patients
from ov_assets.demo.screen import DRUG, Screen
from ov_assets.demo.simulator import simulate_biology, simulate_cohort, with_immune_cells
from ov_assets.demo.tumours import simulate_mirna, simulate_tumours, with_platinum_status
from ov_assets.studies.imaging.names import RIDGE
from ov_assets.studies.imaging.settings import Name


def write_config(root: Path, tables: str, **study: object) -> None:
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in study.items())
    (root / "ov.toml").write_text(f"{tables}\n[studies.study]\n{keys}")


def diagnostic(root: Path, bench: Bench) -> str:
    training = {"a": (185, 10), "b": (32, 6), "c": (18, 12), "d": (30, 10), "e": (16, 6), "f": (28, 10)}
    genes, rng = bench.sized(13_000, 1200), np.random.default_rng(0)
    biology = with_immune_cells(simulate_biology(genes - 22 * 25, n_markers=bench.sized(380, 150)), 22, 25)
    sets, signature = write_references(biology, root)
    sizes = np.exp(rng.uniform(np.log(15), np.log(500), bench.sized(500, 50))).astype(int)
    with (root / sets).open("a") as file:
        for number, size in enumerate(sizes):
            print(f"set{number}", "", *rng.choice(biology.baseline.index, size, replace=False), sep="\t", file=file)
    cohorts = (simulate_cohort(biology, name, *sizes) for name, sizes in (training | {"new": (40, 10)}).items())
    write_config(
        root,
        f'[reference]\ncell_signature = "{signature}"\ngene_sets.sets = "{sets}"\n'
        + "".join(cohort.declare(root) for cohort in cohorts),
        kind="diagnostic",
        repeats=1,
        train=list(training),
        validate=["new"],
        mrmr="f_test",
        resamples=(resamples := bench.sized(4, 2)),
        trees=bench.sized(500, 20),
        random_panels=bench.sized(1000, 10),
        gsea_permutations=(permutations := bench.sized(30, 10)),
        cell_permutations=20,
    )
    return (
        f"363 + 50 samples, {genes:,} genes, {len(sizes):,} sets, 22 cell types; {permutations} permutations of GSEA "
        f"and 20 of cells (default 1,000), {resamples} resamples (10)"
    )


def subtypes(root: Path, bench: Bench) -> str:
    biology = simulate_biology(genes := bench.sized(12_000, 2000))
    bank, sizes = simulate_tumours(biology, "bank", 129), {"a": 118, "b": 110, "c": 285}
    cohorts = [bank, simulate_mirna(bank, "mirna", follows="planted_1")]
    cohorts += [simulate_tumours(biology, name, size) for name, size in sizes.items()]
    write_config(
        root,
        "".join(cohort.declare(root) for cohort in cohorts),
        kind="subtypes",
        train=["bank"],
        validate=list(sizes),
        mirna="mirna",
        starts=bench.sized(150, 20),
        resamples=bench.sized(30, 2),
    )
    return f"129 + {sum(sizes.values())} patients, {genes:,} genes, miRNAs"


def response(root: Path, bench: Bench) -> str:
    screen = Screen.of(genes := bench.sized(18_000, 500))
    lines, responses = screen.lines("lines", 25)
    responses.to_csv(root / "screen.csv", index=False)
    write_config(
        root,
        lines.declare(root) + screen.patients("tumours", 300).declare(root),
        kind="response",
        repeats=1,
        train=["lines"],
        validate=["tumours"],
        drug_response="screen.csv",
        drug=DRUG,
        population=bench.sized(100, 10),
        generations=bench.sized(10),
        permutations=19,
        resamples=bench.sized(20, 2),
        random_panels=(panels := bench.sized(20_000, 100)),
    )
    return f"25 lines + 300 patients, {genes:,} genes; 19 shuffles (default 99), {panels:,} random panels (100,000)"


def cell_lines(root: Path, bench: Bench) -> str:
    """Nine lines in triplicate, and eight single controls."""
    biology = simulate_biology(genes := bench.sized(63_000, 4000), n_markers=100, effect=2)
    lines = simulate_lines(biology, groups=(3, 2, 2), n_controls=10)
    sheet = lines.cohort.sheet
    sheet = sheet[~(sheet.patient_id.isin(lines.truth.index[-8:]) & sheet.patient_id.duplicated())]
    write_config(
        root,
        replace(lines.cohort, matrix=lines.cohort.matrix[sheet.sample_id], sheet=sheet).declare(root),
        kind="cell_lines",
        repeats=1,
        train=["lines"],
        positive="cancer",
        negative="control",
        trees=bench.sized(200, 10),
        resamples=bench.sized(50, 2),
    )
    return f"35 samples, {genes:,} genes"


def imaging(root: Path, bench: Bench) -> str:
    """A fifth of the paper's patients, in a closer view. The script has no ridge, and no library finds muscle."""
    patients, width, diameter = 28, bench.sized(256, 64), bench.sized(40, 20)
    write_patients(root, "lab", patients, protocol=Protocol((width // 8, width, width), (4, 1, 1), (diameter,) * 2))
    write_config(
        root,
        '[cohorts.lab]\nsamples = "lab.csv"\n',
        kind="imaging",
        repeats=1,
        train=["lab"],
        positive="malignant",
        negative="borderline",
        markers=["HE4"],
        normalize="body",
        classifiers=[name for name in get_args(Name) if name != RIDGE],
        trees=bench.sized(100, 5),
    )
    return (
        f"{patients} scans (the paper has 127) of {width} × {width} × {width // 8}, tumours of {diameter} mm; scaled "
        "by the body (default: muscle), the paper's eight classifiers (and ridge)"
    )


def prognostic(root: Path, bench: Bench) -> str:
    biology = simulate_biology(genes := bench.sized(10_000, 600))
    sizes = {"a": 400, "b": 190, "c": 130, "d": 110, "e": 120, "f": 80}
    for name, module in (("planted", 0), ("idle", 3)):
        biology.modules[module][lambda it: it > 0].head(30).rename("weight").to_csv(root / f"{name}.csv")
    write_config(
        root,
        "".join(simulate_tumours(biology, name, size).declare(root) for name, size in sizes.items()),
        kind="prognostic",
        repeats=1,
        train=list(sizes)[:4],
        validate=list(sizes)[4:],
        random_signatures=bench.sized(1000, 19),
        **{f"signatures.{name}.path": f"{name}.csv" for name in ("planted", "idle")},
        **{f"signatures.{name}.direction": "risk" for name in ("planted", "idle")},
    )
    return f"830 + 200 patients in 6 cohorts, {genes:,} genes, 2 signatures"


def compare(root: Path, bench: Bench) -> str:
    samples, genes = 4 * bench.sized(75, 10), bench.sized(20_000, 600)
    biology = simulate_biology(genes, n_markers=genes // 50)
    cohort = simulate_cohort(biology, "lab", samples // 2, samples // 2, platform="rnaseq", n_batches=3)
    cohort.matrix[:] = np.random.default_rng(0).poisson(cohort.matrix * genes / 1000)
    cohort.sheet["arm"] = cohort.sheet.diagnosis + (np.arange(samples) % 2).astype(str)
    write_config(
        root,
        cohort.declare(root) + 'scale = "counts"\n',
        kind="compare",
        cohorts="lab",
        by="arm",
        groups=sorted(set(cohort.sheet.arm)),
        covariates="age",
    )
    return f"{samples} samples in 4 groups and 3 batches, counts of {genes:,} genes"


def outcome(root: Path, bench: Bench) -> str:
    patients, genes, others = bench.sized(250, 100), bench.sized(20_000, 600), bench.sized(800, 50)
    cohort = with_platinum_status(simulate_tumours(simulate_biology(genes), "lab", patients))
    mirna = simulate_mirna(cohort, "mirna", follows="planted_2", n_features=others).matrix
    table = cohort.declare(root) + 'assays.mirna = "mirna.csv"\n'
    mirna.set_axis(cohort.matrix.columns, axis=1).to_csv(root / "mirna.csv")
    write_config(
        root,
        table,
        kind="outcome",
        repeats=1,
        train=["lab"],
        outcome="platinum_status",
        classes=["sensitive", "resistant"],
        assays=["expression", "mirna"],
    )
    return f"{patients} patients, {genes:,} genes and {others} miRNAs"
