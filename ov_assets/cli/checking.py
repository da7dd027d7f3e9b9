"""``ov check``."""

from collections import defaultdict
from collections.abc import Mapping

import typer

from ov_assets.cli.output import printable, say, showing_progress
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.fields import SAMPLE_DTYPES
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.orchestration.check import check_project
from ov_assets.project.folder import Folder

_MOST_OF_A_KIND = 3


def check_and_report(folder: Folder) -> None:
    with showing_progress() as step:
        checked = check_project(folder, lambda node: step(str(node.key), None))
    for cohort in {it.name: it for it in checked.outputs.values() if isinstance(it, Cohort)}.values():
        print(printable("\n  ".join([_contents(cohort), *_decisions(cohort.findings)])))
    for owner, message in folded(checked.warnings):
        print(printable(f"Warning, {owner}: {message}"))
    for problem in checked.problems:
        say(problem)
    if checked.problems:
        raise typer.Exit(1)
    print(f"No problems, and {len(checked.warnings) or 'no'} warning{'s' * (len(checked.warnings) != 1)}.")


def folded(warnings: Mapping[Finding, str]) -> list[tuple[str, str]]:
    """Each owner with a message. Warnings of one kind about single samples, or very many, become one with a count."""
    alike: dict[tuple[str, str, bool], list[Finding]] = defaultdict(list)
    for finding, owner in warnings.items():
        alike[owner, finding.kind, finding.sample_id is not None].append(finding)
    lines = []
    for (owner, kind, is_of_samples), findings in alike.items():
        messages = list(dict.fromkeys(finding.message for finding in findings))
        if len(messages) > (1 if is_of_samples else _MOST_OF_A_KIND):
            samples = f", for {listed(dict.fromkeys(it.sample_id for it in findings), 10)}" * is_of_samples
            messages = [f"{len(messages):,} warnings of the kind {kind}{samples}. The first: {messages[0]}"]
        lines += [(owner, message) for message in messages]
    return lines


def _contents(cohort: Cohort) -> str:
    samples, genes = cohort.samples.drop(columns="patient_id"), cohort.expression.shape[1]
    fields = [name.replace("_days", "_time") for name in SAMPLE_DTYPES if name in samples and samples[name].count()]
    size = f"{len(samples):,} samples" + f", {genes:,} genes" * bool(genes)
    return f"{cohort.name}: {size}. Fields: {', '.join(fields) or 'none'}."


def _decisions(findings: list[Finding]) -> list[str]:
    """How the cohort was read, and what was set aside. Its page has the findings about single samples."""
    return [it.message for it in findings if it.severity == "info" and it.sample_id is None]
