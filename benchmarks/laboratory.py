"""The demo, and a project of many cohorts and studies."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.harness import OV, Bench, Cost, command, just_installed, scratch, step_ends
from benchmarks.simulated import LITTLE_WORK, declare, write_laboratory

GENES, COHORTS, COHORT_SIZE, STUDIES = 20_000, 50, 72, 20
_LEARNING = {"shortlist", "candidate_splits", "groups", "risk_score", "panel", "nested_validation"}
"""Steps that fit something. Every kind has at least one."""
_LOAD = "from ov_assets.definitions import defs; defs.get_repository_def().load_all_definitions()"


def run(bench: Bench) -> None:
    table = bench.table("What", "Seconds", "GB", "Target")
    with scratch() as root:
        many = Laboratory(root / "laboratory", bench.sized(GENES, 500))
        rows: dict[str, tuple[Callable[[], Cost], float | None]] = {
            "`ov demo`, with no kernel compiled": (lambda: command([OV, "demo"], root, just_installed(root)), 120),
            "Many studies: the first run": (lambda: many.first_run, None),
            "Many studies: loading the definitions": (lambda: many.then(sys.executable, "-c", _LOAD), 5),
            "Many studies: a run with nothing to do": (many.idle, 5),
            "Many studies: `ov predict` on a cohort's matrix": (many.predict, 4),
            "Many studies: one more validation cohort for each, which refits nothing": (many.validate_more, None),
        }
        for name, (measure, most) in rows.items():
            table.row(name, lambda measure=measure, most=most: table.cost(measure(), most))


@dataclass
class Laboratory:
    root: Path
    genes: int

    @cached_property
    def first_run(self) -> Cost:
        write_laboratory(self.root, COHORTS, STUDIES, COHORT_SIZE, self.genes)
        return command([OV, "run"], self.root)

    def then(self, *program: str | Path) -> Cost:
        assert self.first_run
        return command(program, self.root)

    def idle(self) -> Cost:
        if "Nothing to do" not in (cost := self.then(OV, "run")).output:
            raise RuntimeError("The run found something to do.")
        return cost

    def predict(self) -> Cost:
        return self.then(OV, "predict", "diagnostic_study_1", "data/diagnostic_6_expression.tsv.gz")

    def validate_more(self) -> Cost:
        assert self.first_run
        config, before = self.root / "ov.toml", step_ends(self.root)
        text = config.read_text()
        for kind in LITTLE_WORK:
            opening, *studies = text.split(f"[studies.{kind}_study")
            studies = [each.replace("validate = [", f"validate = ['new_{kind}', ", 1) for each in studies]
            text = f"[studies.{kind}_study".join([opening, *studies])
            text += declare(self.root, kind, f"new_{kind}", COHORT_SIZE, self.genes)
        config.write_text(text)
        cost = self.then(OV, "run")
        again = [step for step, time in step_ends(self.root).items() if time != before.get(step)]
        if refitted := [step for step in again if step.partition("/")[2] in _LEARNING]:
            raise RuntimeError(f"These were fitted again: {', '.join(refitted)}.")
        return cost
