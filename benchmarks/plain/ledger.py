"""The plain scripts' loops. They use all cores, and a slow one does its first items and books the time of the rest.

What is booked is CPU time divided evenly among the cores, which favours the script.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from time import process_time
from typing import Any

from joblib import Parallel, cpu_count, delayed
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

SHARED = "shared"
booked: ContextVar[Counter] = ContextVar("booked")
"""Seconds that were skipped, by the outermost loop's name; and under `SHARED`, those in calls that we make too."""
_is_inside = ContextVar("inside", default=False)


def each(name: str, work: Callable[[Any], Any], items: Iterable[Any], most: int | None = None) -> list[Any]:
    """The results of the first `most` items, which must be typical of all."""
    items = list(items)
    width = 1 if _is_inside.get() else min(cpu_count(), len(items))
    done = Parallel(width)(delayed(_task)(work, item) for item in items[:most])
    results, spent, books = zip(*done, strict=True)
    inner, factor = sum(books, Counter()), len(items) / len(done)
    booked.get()[SHARED] += inner.pop(SHARED, 0) * factor / width
    booked.get()[name] += ((sum(spent) + inner.total()) * factor - sum(spent)) / width
    return list(results)


def _task(work: Callable[[Any], Any], item: Any) -> tuple[Any, float, Counter]:
    book, start = Counter(), process_time()
    books, inside = booked.set(book), _is_inside.set(True)
    result = work(item)
    booked.reset(books)
    _is_inside.reset(inside)
    return result, process_time() - start, book


def extended(work: Callable[[int], Any], few: int, more: int, whole: int) -> Any:
    """Inside `each`, for a library's own loop: `work` with two counts, and the line through their times booked."""
    start = process_time()
    work(few)
    middle = process_time()
    result = work(more)
    first, second = middle - start, process_time() - middle
    booked.get()["rest"] += max((second - first) / (more - few) * (whole - more) - first, 0)
    return result


@contextmanager
def shared() -> Iterator[None]:
    """Round a library call that ov-assets makes just the same."""
    start = process_time()
    yield
    booked.get()[SHARED] += process_time() - start


def fit(classifier: Any, values: Any, classes: Any) -> Any:
    """As a shared call, but for a forest, whose trees ov-assets grows in a quicker way."""
    with nullcontext() if isinstance(classifier, RandomForestClassifier | ExtraTreesClassifier) else shared():
        return classifier.fit(values, classes)
