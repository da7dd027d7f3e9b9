"""Projects of any size, simulated with missing values, ties and unequal classes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.scans import SMALL, Protocol, write_patients
from ov_assets.demo.screen import DRUG, Screen
from ov_assets.demo.simulator import Biology, SimulatedCohort, simulate_biology, simulate_cohort
from ov_assets.demo.tumours import simulate_tumours, with_platinum_status

_MISSING, _DECIMALS = 0.002, 2
_SCAN = Protocol((32, 256, 256), (4, 1, 1), (30, 70))


def specimens(biology: Biology, name: str, n: int) -> SimulatedCohort:
    """Four tumours for each normal, in two batches, and one normal in three from a patient with a tumour."""
    return simulate_cohort(biology, name, n - n // 5, n // 5, n_batches=2, n_matched=n // 15, missing=_MISSING)


def tumours(biology: Biology, name: str, n: int) -> SimulatedCohort:
    return simulate_tumours(biology, name, n, missing=_MISSING)


def treated(biology: Biology, name: str, n: int) -> SimulatedCohort:
    return with_platinum_status(tumours(biology, name, n))


def patients(biology: Biology, name: str, n: int) -> SimulatedCohort:
    return Screen(biology).patients(name, n)


def cultures(biology: Biology, name: str, n: int) -> SimulatedCohort:
    """Lines in triplicate: three unequal groups, and controls."""
    seed, tenth = int.from_bytes(name.encode()), max(n // 30, 1)
    return simulate_lines(biology, name, (4 * tenth, 2 * tenth, tenth), 3 * tenth, seed=seed).cohort


KINDS: dict[str, tuple[Callable[[Biology, str, int], SimulatedCohort], str]] = {
    "diagnostic": (specimens, 'kind = "diagnostic"'),
    "subtypes": (tumours, 'kind = "subtypes"'),
    "consensus": (tumours, 'kind = "subtypes"\nmethod = "consensus"'),
    "prognostic": (tumours, 'kind = "prognostic"'),
    "response": (patients, f'kind = "response"\ndrug_response = "data/screen.csv"\ndrug = "{DRUG}"'),
    "cell_lines": (cultures, 'kind = "cell_lines"\npositive = "cancer"\nnegative = "control"'),
    "compare": (treated, 'kind = "compare"\nby = "platinum_status"\ncovariates = "age"'),
    "outcome": (treated, 'kind = "outcome"\noutcome = "platinum_status"\nclasses = ["sensitive", "resistant"]'),
}
"""What each study's cohorts hold, and its keys."""

_REPEATED = {"diagnostic", "prognostic", "response", "cell_lines", "outcome"}
"""Kinds that repeat their folds while the result is unclear. One repeat makes the work the same at any size."""
LITTLE_WORK = {
    "diagnostic": "trees = 20\nresamples = 2\nfolds = 2\nrandom_panels = 20",
    "subtypes": "resamples = 2\nstarts = 10\nsplits = 1",
    "consensus": "resamples = 5\nnulls = 39\nmax_groups = 2",
    "prognostic": "max_genes = 20\nfolds = 3",
    "response": "population = 4\ngenerations = 1\npermutations = 19\nresamples = 2\nfolds = 2\nrandom_panels = 20",
    "cell_lines": "trees = 10\nresamples = 2\nfolds = 2\nnetwork_genes = 30",
}


def declare(root: Path, kind: str, name: str, samples: int, genes: int) -> str:
    """Write a cohort for a kind of study, and give its table for ov.toml."""
    cohort = KINDS[kind][0](simulate_biology(genes), name, samples)
    return replace(cohort, matrix=cohort.matrix.round(_DECIMALS)).declare(root)


def declare_screen(root: Path, genes: int) -> str:
    """The cohort ``lines``, which a response study trains on. A screen does not grow with the patients."""
    lines, responses = Screen(simulate_biology(genes)).lines("lines", 27)
    table = lines.declare(root)
    responses.to_csv(root / "data" / "screen.csv", index=False)
    return table


def study(name: str, kind: str, train: Sequence[str], validate: Sequence[str], little_work: bool) -> str:
    if kind == "response":
        train, validate = ["lines"], [*train, *validate]
    roles = {"cohorts": [*train, *validate]} if kind == "compare" else {"train": train, "validate": validate}
    keys = [KINDS[kind][1], *(f"{role} = {list(names)}" for role, names in roles.items())]
    keys += ["repeats = 1"] * (kind in _REPEATED) + [LITTLE_WORK.get(kind, "")] * little_work
    return "\n".join([f"\n[studies.{name}]", *keys, ""])


def write_study(
    root: Path, kind: str, train: Sequence[int], validate: Sequence[int], genes: int, little_work: bool = False
) -> Path:
    """A project of one study, named after its kind, with cohorts of the given sizes."""
    sizes = {f"c{number}": size for number, size in enumerate([*train, *validate], 1)}
    if kind == "imaging":
        return _write_imaging(root, sizes, len(train), little_work)
    tables = [declare(root, kind, name, size, genes) for name, size in sizes.items()]
    tables += [declare_screen(root, genes)] if kind == "response" else []
    names = list(sizes)
    (root / "ov.toml").write_text(
        "".join(tables) + study(kind, kind, names[: len(train)], names[len(train) :], little_work)
    )
    return root


def _write_imaging(root: Path, sizes: dict[str, int], training: int, little_work: bool) -> Path:
    for seed, (name, size) in enumerate(sizes.items()):
        write_patients(root, name, size, seed, SMALL if little_work else _SCAN)
    cohorts, names = "".join(f'[cohorts.{name}]\nsamples = "{name}.csv"\n' for name in sizes), list(sizes)
    keys = 'kind = "imaging"\npositive = "malignant"\nnegative = "borderline"\nmarkers = "HE4"\nrepeats = 1'
    keys += '\nclassifiers = "naive_bayes"' * little_work
    roles = f"train = {names[:training]}\nvalidate = {names[training:]}"
    (root / "ov.toml").write_text(f"{cohorts}[studies.imaging]\n{keys}\n{roles}\n")
    return root


def write_laboratory(root: Path, cohorts: int, studies: int, samples: int, genes: int) -> Path:
    """Studies of several kinds in turn. Each trains on one cohort of its kind, and validates on the next two.

    They do little work, since it is their number that is on trial.
    """
    kinds = list(LITTLE_WORK)
    names = {kind: [f"{kind}_{n}" for n in range(at, cohorts - 1, len(kinds))] for at, kind in enumerate(kinds)}
    tables = [declare(root, kind, name, samples, genes) for kind in kinds for name in names[kind]]
    tables.append(declare_screen(root, genes))
    for number in range(studies):
        turn, kind = number // len(kinds), kinds[number % len(kinds)]
        first, *others = names[kind][turn : turn + 3]
        tables.append(study(f"{kind}_study_{turn + 1}", kind, [first], others, little_work=True))
    (root / "ov.toml").write_text("".join(tables))
    return root
