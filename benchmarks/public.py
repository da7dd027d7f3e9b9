"""The README's study of public cohorts: each everyday command's time, and then its estimates. It needs `--data`."""

import shutil
from functools import partial
from pathlib import Path

from benchmarks.harness import OV, ROOT, Bench, Table, command, just_installed, scratch

COMMANDS: dict[str, tuple[list[str], float | None]] = {
    "`ov run --force` of the study": (["run", "--force", "markers"], None),
    "`ov run`, with nothing to do": (["run"], 5),
    "`ov --help`": (["--help"], 1),
    "`ov check`": (["check"], None),
    "`ov status`": (["status"], None),
    "`ov sql`, one gene": (["sql", "SELECT cohort, avg(value) FROM expression WHERE gene = 'REEP1' GROUP BY 1"], 1),
    "`ov sql`, every value": (["sql", "SELECT cohort, avg(value) FROM expression GROUP BY 1"], None),
    "`ov predict`, a cohort's matrix": (["predict", "markers", "data/cohorts/GSE51088/expression.tsv.gz"], 4),
    "`ov gene`": (["gene", "REEP1"], None),
    "`ov export`, a workbook": (["export", "results.xlsx"], None),
}
"""Each one's arguments, and the most seconds."""


def run(bench: Bench) -> None:
    if not bench.data:
        print("\nLeft out: it needs the public data.")
        return
    with scratch() as root:
        shutil.copy(ROOT / "benchmarks/ov.toml", root)
        (root / "data").symlink_to(bench.data)
        table = bench.table("What", "Seconds", "GB", "Target")
        table.row("`ov run`, with no kernel compiled", partial(_cells, table, root, ["run"], 60))
        if not (root / "ov.duckdb").exists():
            _cells(table, root, ["run"], None)
        for name, (arguments, most) in COMMANDS.items():
            table.row(name, partial(_cells, table, root, arguments, most))
        print(f"\n{command([OV, 'sql', 'FROM study_summary'], root).output}")


def _cells(table: Table, root: Path, arguments: list[str], most: float | None) -> list[object]:
    return table.cost(command([OV, *arguments], root, just_installed(root)), most)
