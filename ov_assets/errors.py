"""The one exception that users are meant to read."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can mend. The message says where, what and how, and is shown without a traceback."""

    def __init__(self, message: str) -> None:
        # A quoted cell of the wrong file can be megabytes long.
        super().__init__(re.sub(r"(?<!\S)(\S{300})\S{200,}(\S{40})", r"\1…\2", message))


def explained(error: Exception) -> str:
    """A failure in a sentence, whether or not it was foreseen."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return f"Unexpected {type(error).__name__}: {error}"


def listed(names: Iterable[object], limit: int = 5) -> str:
    """Names for a message: ``A, B, C and 7 more``."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


def number_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word or, when none is near, lists them."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"The choices are {listed(by_folded.values(), limit=30)}." if by_folded else "There are none."
