"""Compiled kernels on all cores. They release the interpreter's lock, so threads serve, and nothing is copied."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from ov_assets.progress import counted

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], noun: str) -> list[Result]:
    """`work` on each item, in order, announcing the progress. Draw anything random beforehand."""
    with threadpool_limits(1):  # BLAS's own threads would fight these for the cores.
        results = Parallel(n_jobs=-1, backend="threading", return_as="generator")(map(delayed(work), items))
        return [result for _, result in zip(counted(items, noun), results, strict=True)]
