"""What the commands print. Results go to standard output, and talk about them to standard error."""

import csv
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr
from itertools import islice
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO, cast

from ov_assets.errors import number_of
from ov_assets.formulas import inert
from ov_assets.progress import listener

if TYPE_CHECKING:
    import pandas as pd

_TERMINAL_ROWS = 100
_FEW_BYTES = 50e6
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

DISK_FULL = "The disk is full. Published results are whole. Free some space, and run again."


def is_disk_full(message: str) -> bool:
    """Python, SQLite, DuckDB and Arrow each raise their own error, and Dagster and MLflow pass on only its text."""
    if "disk I/O error" in message:  # SQLite's words for any failure to make its journal.
        return shutil.disk_usage(".").free < _FEW_BYTES
    return "No space left on device" in message or "disk is full" in message


class _WithoutFullDisk:
    """A stream that drops each write that tells of a full disk. A log record is one write, with its traceback."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return len(text) if is_disk_full(text) else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def hiding_full_disk_logs() -> AbstractContextManager[TextIO]:
    """Dagster, SQLAlchemy and MLflow print each write that fails, with its SQL. The command says `DISK_FULL` once."""
    return redirect_stderr(cast(TextIO, _WithoutFullDisk(sys.stderr)))


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on a terminal, and CSV elsewhere. None is an empty cell."""
    if not sys.stdout.isatty():
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(inert, header))
        writer.writerows(map(inert, row) for row in rows)
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    shown = list(islice(rows, _TERMINAL_ROWS + 1))
    table = Table(*(Column(Text(printable(name)), overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in shown[:_TERMINAL_ROWS]:
        table.add_row(*(Text(printable(_shown(cell))) for cell in row))
    Console().print(table)
    if len(shown) > _TERMINAL_ROWS:
        say(f"These are the first {_TERMINAL_ROWS} rows. For all of them, add: > FILE.csv")


def print_frame(frame: "pd.DataFrame") -> None:
    print_table(list(frame), frame.astype(object).where(frame.notna(), None).itertuples(index=False))


def _shown(cell: object) -> str:
    return "" if cell is None else f"{cell:.5g}" if isinstance(cell, float) else str(cell)


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int | None], None]]:
    """A bar with the current step on a terminal, and a line a minute in a log.

    Yields a function of the step and the number of steps.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description} {task.fields[detail]}", markup=False)
    columns = (SpinnerColumn(), BarColumn(20), TimeElapsedColumn(), text)
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task("starting", total=None, completed=-1, detail="")
        began, logged = monotonic(), 0

        def update(detail: str, **changes: Any) -> None:
            nonlocal logged
            progress.update(task, detail=detail, **changes)
            if progress.disable and (minutes := int(monotonic() - began) // 60) > logged:
                logged = minutes
                say(f"After {number_of(minutes, 'minute')}: {progress.tasks[0].description} {detail}".rstrip())

        token = listener.set(lambda detail: update(f"({detail})"))
        try:
            yield lambda step, total: update("", description=step, total=total, advance=1)
        finally:
            listener.reset(token)
