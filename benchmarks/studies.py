"""Each kind of study beside a plain script that runs to its end. Both read the same files, and may use all cores."""

import json
from functools import partial
from math import floor
from typing import NamedTuple

import pandas as pd

from benchmarks import projects
from benchmarks.harness import (
    ROOT,
    Bench,
    Table,
    Verdict,
    command,
    compiled_run,
    environment,
    figure,
    forget_results,
    scratch,
)
from benchmarks.ui import serving
from ov_assets.api import Project, open_project

NEW_PROCESS, UNDER_UI = 4, 10
"""The targets."""


class Check(NamedTuple):
    """At least the share `least` of a script's values must lie so near to ours, which `query` gives by key."""

    query: str
    tolerance: float = 0
    least: float = 1


def _calls(protocol: str, least: float = 0.95) -> Check:
    return Check(f"SELECT sample_id, call FROM predictions WHERE model = 'final' AND protocol {protocol}", least=least)


_T = Check("SELECT gene, t FROM differential_expression", 1e-3)
_PANEL = Check("SELECT feature, 1 FROM panels WHERE method = 'final'", least=0.8)
_CALLS = {"nested calls": _calls("= 'nested'", 0.9), "external calls": _calls("= 'external'")}
CHECKS = {
    "diagnostic": {
        "t": _T,
        "panel": _PANEL,
        **_CALLS,
        "enrichment scores": Check("SELECT gene_set, es FROM enrichment WHERE method = 'gsea_preranked'", 1e-3),
        "cell fractions": Check("SELECT sample_id, fraction FROM cell_fractions WHERE cell_type LIKE '% 1'", 0.01),
    },
    "subtypes": {"calls": _calls("IS NOT NULL")},
    "response": {
        "H": Check("SELECT gene, h FROM response_genes", 0.1, 0.99),
        "panel": _PANEL,
        **_CALLS,
        "shuffles": Check("SELECT 'n', n FROM performance WHERE metric = 'permutation_p'"),
    },
    "cell_lines": {
        "t": _T,
        "panel": _PANEL,
        "nested calls": _CALLS["nested calls"],
        "groups": Check("SELECT DISTINCT line, min(line) OVER (PARTITION BY community) FROM cell_lines"),
    },
    "imaging": {
        "unfiltered features": Check(
            "SELECT concat_ws(' ', sample_id, region, feature), ln(greatest(abs(value), 1e-9)) FROM radiomics",
            0.02,
            0.9,
        ),
        # Among so few patients the choice of classifier is close, and ComBat is not the script's plain scaling.
        "nested calls": _calls("= 'nested'", 0.75),
    },
    "prognostic": {
        "screen": Check("SELECT term, log_hr FROM hazard_ratios WHERE method = 'screen' AND cohort = 'a'", 1e-3),
        "C-indices": Check("SELECT cohort, value FROM performance WHERE model = 'final' AND metric = 'c_index'", 0.02),
        "signatures": Check("SELECT signature, c_index FROM leaderboard WHERE cohort = 'pooled'", 0.01),
    },
    "compare": {
        "t": Check("SELECT contrast || ' ' || gene, t FROM differential_expression", 1e-3),
    },
    "outcome": {
        "nested probabilities": Check(
            "SELECT sample_id, score FROM predictions WHERE model = 'final' AND protocol = 'nested'", 0.01, 0.95
        ),
    },
}


def run(bench: Bench) -> None:
    table = bench.table(
        *("Study", "Size", "Script's seconds", "New process", f"Ratio (target {NEW_PROCESS}×)", "Under `ov ui`"),
        *(f"Ratio (target {UNDER_UI}×)", "Busy cores", "Values that agree"),
    )
    for kind in CHECKS:
        table.row(kind, partial(_cells, kind, table))


def _cells(kind: str, table: Table) -> list[object]:
    in_r = ROOT / "benchmarks" / "plain" / f"{kind}.R"
    script = ["Rscript", in_r] if in_r.exists() else [environment("peers"), "-m", "benchmarks.plain"]
    with scratch() as root:
        size = getattr(projects, kind)(root, table.bench)
        with (root / "ov.toml").open("a") as config:
            config.write("\n[refresh]\nsensor = false\n")
        ours = compiled_run(root)
        # A project with no results, since the job `recompute` would take the features of scans from the cache.
        forget_results(root)
        with serving(root) as ui:
            served = ui.materialize()
        theirs = command(script, root)
        project, written = open_project(root), json.loads((root / "plain.json").read_text())
        shares = {name: _agreement(project, check, written[name]) for name, check in CHECKS[kind].items()}

    def against_script(seconds: float, target: int) -> list[object]:
        ratio = theirs.seconds / seconds
        return [figure(seconds), table.held(f"{figure(ratio)}×", ratio >= target)]

    agreed = ", ".join(f"{name} {floor(share * 1000) / 10:g}%" for name, share in shares.items() if share < 1)
    agreed = "all" if not agreed else agreed + ", all others" * (max(shares.values()) == 1)
    return [
        size,
        f"{figure(theirs.seconds)} ({'R' if in_r.exists() else 'Python'})",
        *against_script(ours.seconds, NEW_PROCESS),
        *against_script(served, UNDER_UI),
        table.cores(ours),
        Verdict(agreed, all(shares[name] >= check.least for name, check in CHECKS[kind].items())),
    ]


def _agreement(project: Project, check: Check, values: dict[str, object]) -> float:
    theirs = pd.Series(values)
    ours = pd.Series(dict(project.sql(check.query).to_numpy())).reindex(theirs.index)
    return float(((ours - theirs).abs() <= check.tolerance if check.tolerance else ours == theirs).mean())
