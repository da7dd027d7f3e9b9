"""Which cells of a column mean that a patient had the event. Codes that could run either way are refused."""

import re
from collections.abc import Callable, Mapping

import pandas as pd

from ov_assets.cohorts.clinical import vocabulary
from ov_assets.cohorts.clinical.columns import Column, Unclear
from ov_assets.cohorts.clinical.headings import heading, words_of
from ov_assets.cohorts.clinical.vocabulary import UNKNOWN, code, is_unknown, yes_or_no
from ov_assets.errors import listed
from ov_assets.sources.tables.cells import is_missing

Reader = Callable[[str], bool | None]

_CENSORING = re.compile(r"censor|\bcens?\b|\bcnsr\b")
_FREE_OF_EVENT = re.compile(
    r"alive|living|surviv(ed|or|ing)|free$|\b(no|not|non|without) (recur|relap|progr|event|dead)"
)
_EVENT = re.compile(r"dead|death|died|deceased|mortality|event|(recur|relaps|progress)\w*\b(?! free)|\brec\b")
_STATE = re.compile(r"surviv|vital|free")
_STATUS = re.compile(r"status|outcome|^(os|[rpd]fs)$")
_TICKS = ("x", "+", "✓", "✔", "†")
_MOST_CODES = 6


def holds_events(column: Column, read: Reader) -> bool:
    cells = column.cells.dropna()
    is_known = {text: read(text) is not None or code(text) in ("2", *_TICKS) for text in cells.unique()}
    return bool(cells.map(is_known).sum() > 0.8 * len(cells))


def read_events(column: Column, read: Reader, outcome: str, is_followed: pd.Series) -> pd.Series:
    """True for an event, and false for a censored patient.

    Args:
        read: Reads the words for this outcome, and takes a yes for the event.
        is_followed: Which rows have a time.
    """
    written, recoded = column.written.map(code), column.recoded
    given = {cell: read(meant) for cell, meant in zip(written, recoded, strict=True) if pd.notna(meant)}
    rest = sorted(cell for cell in written.unique() if cell not in given and not is_unknown(cell))
    meanings = _meanings(column, rest, read, outcome) | given
    known = {meant for cell, meant in meanings.items() if meant is not None and (written == cell).any()}

    digits = sorted(set(written) & {"0", "1", "2"})
    if len(known) == 1 and len(digits) > 1 and set(digits) & set(rest):
        raise either_way(column, digits, outcome)
    if len(known) == 1:
        # Were the others left out, every patient would have had the event, or none.
        unread = [cell for cell in rest if meanings[cell] is None]
        if 0 < len(unread) <= _MOST_CODES:
            raise _others_unclear(column, unread, outcome, *known)
        blanks = sorted(
            cell for cell in written[is_followed.to_numpy()].unique() if is_missing(cell) and cell not in given
        )
        is_ticked = all(_flag(cell) for cell in rest) and bool(rest)
        if blanks and known == {True} and is_ticked and _EVENT.search(_subject(column)) and set(blanks) <= {"", "none"}:
            meanings |= dict.fromkeys(blanks, False)
            column.note(f"every filled cell says yes, so an empty one beside a time means no {outcome}.")
        elif blanks and (known == {True} or is_ticked) and column.text().count() > 1:
            raise _others_unclear(column, blanks, outcome, *known)
    events = written.map(meanings).astype("boolean")
    is_open_blank = written.map(is_missing).astype(bool) & recoded.isna()
    return column.reported(events.mask(is_open_blank.to_numpy() & ~is_followed.to_numpy()))


def _meanings(column: Column, cells: list[str], read: Reader, outcome: str) -> dict[str, bool | None]:
    """From the codes that the header states, then from words, then from what the header takes a yes to mean."""
    stated: dict[str, bool | None] = {}
    codes = heading(column.name).codes
    for cell, words in codes.items():
        answer = yes_or_no(words or "yes")
        stated[cell] = read(words) if answer is None else _answered(column, "yes" if answer else "no")
        if stated[cell] is None and not is_unknown(words or "yes") and cell in cells:
            raise either_way(column, cells, outcome)
    spelt_otherwise = {yes_or_no(cell): meant for cell, meant in stated.items() if yes_or_no(cell) is not None}
    stated = {cell: spelt_otherwise[_flag(cell)] for cell in cells if _flag(cell) in spelt_otherwise} | stated
    unstated = [cell for cell in cells if cell not in stated and (cell == "2" or _flag(cell) is not None)]
    if stated and unstated:
        said = set(stated.values()) - {None}
        if len(unstated) > 1 or len(said) != 1:
            raise either_way(column, cells, outcome)
        stated[unstated[0]] = not said.pop()
    flags = [cell for cell in cells if cell not in stated and _flag(cell) is not None]
    answers = {cell: _answered(column, cell) for cell in flags}
    if "2" in cells and "2" not in stated:
        raise either_way(column, sorted({*flags, "1", "2"}), outcome)
    if None in answers.values():
        raise either_way(column, flags, outcome)
    return {cell: read(cell) for cell in cells} | answers | stated


def _flag(cell: str) -> bool | None:
    return True if cell in _TICKS else yes_or_no(cell)


def _subject(column: Column) -> str:
    parsed = heading(column.name)
    return " ".join(
        parsed.words if parsed.codes else words_of(re.sub(r"(?i)\W(y(es)?\W?no?|ch1)\W?$", "", column.name))
    )


def _answered(column: Column, cell: str) -> bool | None:
    """Whether a yes, no, 1 or 0 under this header is the event. None where it could be either."""
    subject, answer, is_digit = _subject(column), _flag(cell), cell.isdigit()
    if _CENSORING.search(subject):
        # Many a "censor" column is the event indicator, with 1 for a death.
        return not answer if "censored" in subject and not is_digit and not _EVENT.search(subject) else None
    if free := _FREE_OF_EVENT.search(subject):
        is_plain = not _EVENT.search(subject[: free.start()] + subject[free.end() :]) or free[0] == "free"
        return not answer if is_plain and "status" not in subject else None
    if _EVENT.search(subject):
        return answer
    if _STATE.search(subject):
        # By the convention of survival analysis a status of 1 is the event. "Survival: yes" has no such convention.
        return answer if is_digit and subject not in ("survival", "survive") else None
    is_logical = is_digit or cell in vocabulary.LOGICAL
    return answer if is_logical or not _STATUS.search(subject) else None


def either_way(column: Column, cells: list[str], outcome: str) -> Unclear:
    """The refusal of codes of which any could be the event."""
    cells = sorted(cells, key=lambda cell: (bool(_flag(cell)) and not cell.isdigit(), cell))
    events = [[cell] for cell in reversed(cells)] + ([cells[1:]] if len(cells) != 2 else [])
    named = f"{listed(cells[:-1], 8)} and {cells[-1]}" if len(cells) > 1 else f"all {cells[0]}"
    which = {1: "that may or may not", 2: "either could"}.get(len(cells), "any could")
    return Unclear(
        f"{column.place}: the values are {named}, and {which} mean {outcome}.",
        {
            f"{' or '.join(chosen) or 'none'} means {outcome}": column.advice(values={it: it in chosen for it in cells})
            for chosen in events
        },
    )


def _others_unclear(column: Column, cells: list[str], outcome: str, known: bool) -> Unclear:
    def translated(meant: bool | str) -> Mapping[str, bool | str]:
        return dict.fromkeys(cells, meant)

    said, other = (outcome, f"no {outcome}") if known else (f"no {outcome}", outcome)
    shown = listed(f'"{cell[:30]}"' if cell else "the empty cells" for cell in cells)
    return Unclear(
        f"{column.place}: every value that can be read means {said}, and {shown} could mean {other}, or not known.",
        {other: column.advice(values=translated(not known)), "not known": column.advice(values=translated(UNKNOWN))},
    )
