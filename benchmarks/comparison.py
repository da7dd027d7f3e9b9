"""A row that sets one of our calls beside its peers: time, memory and result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.arrays import Arrays
from benchmarks.harness import Bench, Table, Verdict, environment, figure, scratch, timed, write_inputs

Agreement = Callable[[np.ndarray, np.ndarray], bool]
"""Of our result and the peer's, both flat."""


class Peer(NamedTuple):
    name: str
    call: str
    """As `harness.timed` takes it."""
    python: Callable[[], Path] = partial(environment, "peers")


def within(tolerance: float) -> Agreement:
    return lambda ours, theirs: ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=tolerance)


EQUAL = within(1e-6)


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Callable[[Path], Arrays]
    """It may also write files into the folder that it is given, where both sides then run."""
    call: str
    peers: Sequence[Peer]
    """The first one's result is the reference, and the fastest one's time is the one to beat."""
    target: float | None
    agrees: Agreement | None = EQUAL
    """None where the peer computes something else."""


def compare(bench: Bench, cases: Sequence[Case]) -> None:
    columns = ("Method", "Seconds", "Fastest peer", "Its seconds", "Ratio", "Target", "MB", "Its MB", "Result")
    table = bench.table(*columns)
    for case in cases:
        table.row(case.name, partial(_cells, case, table))


def _cells(case: Case, table: Table) -> list[object]:
    with scratch() as folder:
        write_inputs(folder, **case.inputs(folder))
        ours = timed(case.call, folder)
        theirs = {peer: timed(peer.call, folder, peer.python()) for peer in case.peers}
    fastest, reference = min(theirs, key=lambda peer: theirs[peer].cpu_seconds), case.peers[0]
    best, result = theirs[fastest], "not compared"
    if case.agrees:
        is_same = bool(case.agrees(ours.result, theirs[reference].result))
        result = Verdict(f"{'agrees with' if is_same else 'differs from'} {reference.name}", is_same)
    ratio = best.cpu_seconds / ours.cpu_seconds
    return [
        figure(ours.cpu_seconds),
        fastest.name,
        figure(best.cpu_seconds),
        f"{figure(ratio)}×",
        table.target(f"{case.target:g}×", ratio >= case.target) if case.target else "",
        figure(ours.megabytes),
        figure(best.megabytes),
        result,
    ]
