"""``ov check``."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd
import typer

from ov_assets.cli.output import printable, say, showing_progress
from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.orchestration.check import check_project
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.folder import Folder

_MOST_OF_A_KIND = 3


def check_and_report(folder: Folder) -> None:
    with showing_progress() as step:
        checked = check_project(folder, lambda node: step(str(node.key), None))
    for name, everyone in checked.cohorts.items():
        assays = [it for it in checked.outputs.values() if isinstance(it, Cohort) and it.name == name]
        assays = [it for it in assays if it.assay != EXPRESSION or it.expression.size]
        lines = [_contents(name, everyone.samples, assays), *_decisions(everyone.findings)]
        for it in assays if any(it.assay != EXPRESSION for it in assays) else ():
            lines.append(f"{it.assay} ({it.type}): {len(it.samples):,} samples, {it.contents}.")
            own = _decisions([each.plain for each in it.findings]) if it.assay != EXPRESSION else []
            lines += [f"  {message}" for message in own]
        print(printable("\n  ".join(lines)))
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


def _contents(name: str, samples: pd.DataFrame, assays: list[Cohort]) -> str:
    samples = samples.drop(columns="patient_id")
    fields = [name for name in SAMPLE_DTYPES if name in samples and samples[name].count()]
    measured = f"{len(assays)} assays" if len(assays) > 1 else assays[0].size if assays else ""
    size = f"{len(samples):,} samples" + f", {measured}" * bool(measured)
    return f"{name}: {size}. Fields: {', '.join(fields) or 'none'}."


def _decisions(findings: list[Finding]) -> list[str]:
    """How the cohort was read, and what was set aside. Its page has the findings about single samples."""
    return [it.message for it in findings if it.severity == "info" and it.sample_id is None]
