"""``ov add``."""

import shlex
import sys
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import typer

from ov_assets.adding.decisions import Draft
from ov_assets.adding.roles import file_keys
from ov_assets.adding.table import Keys, append_cohort, merged, parsed, rendered, with_cohort
from ov_assets.advice import offered
from ov_assets.cli.checking import folded
from ov_assets.cli.output import printable, say
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.orchestration.nodes.genes import last_nomenclature
from ov_assets.project.folder import Folder


def add_cohort(folder: Folder, name: str, files: Sequence[str], lines: Sequence[str]) -> None:
    """``ov.toml`` is changed last, and only if the cohort can be read."""
    project = with_cohort(folder, name, {"samples": "-"})
    nomenclature = (last_nomenclature(project) or packaged_nomenclature()) if project.reference.genes else None
    paths = list(dict.fromkeys(_within(folder.root, file) for file in files))
    given = reduce(merged, map(parsed, lines), Keys())
    genes = (nomenclature or packaged_nomenclature()).known_names
    draft = Draft(folder, name, file_keys(folder.root, paths, given, genes, _ask), nomenclature, _ask)
    findings = draft.settle()
    append_cohort(folder, name, draft.keys)
    print(printable(rendered(name, draft.keys)), end="")
    for keys in draft.unwritten:
        say(f"Left to the file, since the line would change the cohort: {rendered(name, keys).splitlines()[1]}")
    for _, message in folded({it: name for it in findings if it.severity == "warning"}):
        say(f"Warning: {message}")
    say(f"Added {name} to ov.toml. `ov check` says how it is read, and `ov run` loads it.")


def _within(root: Path, file: str) -> str:
    """A path in the project starts from its folder, so that the project can move."""
    return str(Path(file).relative_to(root) if Path(file).is_relative_to(root) else Path(file))


def _ask(error: InputError) -> Keys:
    question, lines = offered(str(error))
    if not lines:
        raise error
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        example = shlex.quote(next(iter(lines.values())))
        raise InputError(f"{error}\nNothing was added. Run the command again with one of them, as in: --set {example}")
    say(question)
    for number, (meaning, line) in enumerate(lines.items(), start=1):
        say(f"  {number}. {line}   # {meaning}")
    numbered = {str(number): line for number, line in enumerate(lines.values(), start=1)}
    while True:
        answer = typer.prompt("A number, or a line of your own", err=True).strip()
        try:
            return parsed(numbered.get(answer, answer))
        except InputError:
            say(f"Give a number from 1 to {len(lines)}, or a line such as those above. Ctrl-C adds nothing.")
