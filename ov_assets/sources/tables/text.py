"""A text file, read forwards by lines or by blocks of lines, within the limits."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.files import File, damaged, reading, survey, unpacked

UNDECODED = "\ufffd"
"""Stands for a byte that is not UTF-8. It does no harm in a title or in a column that is not read."""

_CHUNK = 2**20
_LINES_IN_A_CELL = 200


class Text:
    """``line`` is the number of the last line that was handed out."""

    def __init__(self, stream: io.TextIOWrapper, file: File, path: str, share_read: Callable[[], float]) -> None:
        self.path, self.line = path, 0
        self._stream, self._file, self._share_read = stream, file, share_read
        self._buffer, self._at, self._size = "", 0, 0
        self._surveyed: set[int] = set()

    def __iter__(self) -> Iterator[str]:
        while self._at < len(self._buffer) or self._fill(_CHUNK):
            yield self._take(self._buffer.index("\n", self._at) + 1).rstrip("\r\n")

    def peek(self, lines: int) -> list[str]:
        """The next lines, with their ends, without moving on. Very long lines give fewer, but at least six."""
        while self._buffer.count("\n", self._at) < 6 and self._fill(_CHUNK):
            pass
        return [line + "\n" for line in self._buffer[self._at :].split("\n", lines)[:-1]]

    def blocks(
        self, width: int, marker: str | None = None, *, is_one_of_many: bool = False
    ) -> Iterator[tuple[int, str]]:
        """The lines of a table in blocks, each after the number of its first line.

        Args:
            marker: Starts the line that ends the table. Without one, the table ends with the file.
            is_one_of_many: The file's other lines are not this table's.
        """
        # Each block costs a little for each column, which about a thousand rows make up for.
        # Past 32 MiB the allocator asks the system for new pages for every block.
        size, start = min(max(_CHUNK, 12_000 * width), 24 * _CHUNK), self.line
        while self._at < len(self._buffer) or self._fill(size):
            end = self._find(marker) if marker else -1
            first, block = self.line + 1, self._take(len(self._buffer) if end < 0 else end)
            if not marker and block.count('"') % 2:
                block += self._rest_of_cell()
            limits.check_table(self.path, self.line - start, width)
            rows = 0 if is_one_of_many else (self.line - start) / self._share_read()
            if rows > limits.MAX_ROWS or rows * width > limits.MAX_CELLS:
                self._survey(width)
            if block:
                yield first, block
            if end >= 0:
                next(iter(self))
                return
        if marker:
            raise damaged(self.path, f"it ends at line {self.line:,}, without {marker}")

    def _survey(self, width: int) -> None:
        """A file that looks set to pass a limit is measured whole before more of it is kept."""
        if width not in self._surveyed:
            self._surveyed.add(width)
            survey(self._file, self.path, width)

    def _find(self, marker: str) -> int:
        at = self._buffer.find(marker[0], self._at)
        while at >= 0 and self._buffer[at : at + len(marker)].lower() != marker:
            at = self._buffer.find(marker[0], at + 1)
        return at if at < 0 else max(self._buffer.rfind("\n", self._at, at) + 1, self._at)

    def _rest_of_cell(self) -> str:
        lines = []
        for line in self:
            lines.append(line + "\n")
            if line.count('"') % 2 or len(lines) == _LINES_IN_A_CELL:
                break
        return "".join(lines)

    def _take(self, end: int) -> str:
        taken, self._at = self._buffer[self._at : end], end
        self.line += taken.count("\n")
        return taken

    def _fill(self, size: int) -> bool:
        """Read on, to the end of a line. False at the end of the file."""
        more = self._stream.read(size)
        if not more:
            return False
        if not more.endswith("\n"):
            more += self._stream.readline(limits.MAX_LINE_BYTES).removesuffix("\n")
            limits.check_limit(self.path, len(more) - more.rfind("\n") - 1, limits.MAX_LINE_BYTES, "bytes in one line")
            more += "\n"
        self._size += len(more)
        limits.check_limit(self.path, self._size, limits.MAX_BYTES, "bytes when unpacked")
        if self._size / self._share_read() > limits.MAX_BYTES:
            self._survey(0)
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return True


@contextmanager
def open_text(root: Path, path: str, newline: str | None = None) -> Iterator[Text]:
    """Open UTF-8 text, compressed or not. ``newline`` is as in `open`."""
    with reading(root, path) as file, unpacked(file, path) as (stream, share_read):
        decoded = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline=newline)
        text = Text(decoded, file, path, share_read)
        start = "".join(text.peek(20)).lstrip()[:10_000].lower()
        if "\0" in start:
            raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.')
        if start.startswith(("<!doctype", "<html", "<?xml")):
            raise InputError(f"{path} is a web page, not a table. Download the data again.")
        if start.startswith("version https://git-lfs"):
            raise InputError(f"{path} is a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.")
        yield text


def require_decoded(place: str, texts: list[str]) -> None:
    """Refuse names or values that are about to be used, if they lost a letter to another encoding."""
    if UNDECODED in "".join(texts):
        example = next(text for text in texts if UNDECODED in text)
        raise InputError(f'{place}: "{example[:40]}" is not UTF-8 text. Save the file as "CSV UTF-8" or as .xlsx.')
