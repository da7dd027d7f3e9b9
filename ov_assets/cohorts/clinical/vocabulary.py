"""Clinical values as people write them. Each reader gives None for what it cannot read with certainty."""

import re
import unicodedata
from collections.abc import Callable

from ov_assets.sources.tables.cells import is_missing, name_key

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
UNITS = {"days": "days?", "weeks": "weeks?|wks?", "months": "months?|mn?ths?|mos?|mons?", "years": "years?|yrs?"}
UNKNOWN = "unknown"
LOGICAL = ("true", "t", "wahr", "waar", "vrai", "vero", "verdadero", "false", "f", "falsch", "onwaar", "faux", "falso")
"""Excel writes TRUE and FALSE in its own language."""

_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_LEVEL = r"(iv|i{1,3}|[1-4])(?:[.,]0)?"
_STAGE = re.compile(rf"(?:figo)?(?:stage)?{_LEVEL}(?:-?[abc][1-3]?(?:\(?i{{1,2}}\)?)?)?")
_GRADE = re.compile(rf"(?:figo)?(?:grade|g)?{_LEVEL}(?:[-(](?:well|moderate|poor|undiff)[a-z]*\)?)?")
_DIFFERENTIATION = {"well": 1, "moderate": 2, "poor": 3}
_DURATION = re.compile(r"(\d+(?:\.\d+|,\d\d?)?) ?([a-z]+)\.?")
_YES_NO = {
    **dict.fromkeys(("1", "yes", "y", "ja", "oui", *LOGICAL[: LOGICAL.index("false")]), True),
    **dict.fromkeys(("0", "no", "n", "nein", "non", *LOGICAL[LOGICAL.index("false") :]), False),
}
_CENSORED = "censor(ed|ing)?|noevent|lost(tofollowup|tofu)?|ltfu"
_ALIVE = r"(still)?(alive|living|noevidenceofdisease)(?!ordead|dead)[a-z]*|a|ned|awd|surviv(ed|or|al|ing)|notdead"
_DEAD = r"(dead|deceased|died)(?!oralive|alive)[a-z]*|death|d|dod|doc|dwd|expired"
_RECURRED = "(recurrence|recurred|recurrent|relapsed?|progression|progressed)"
_FREE = f"(no|not|non){_RECURRED}|(disease|recurrence|relapse|progression)free|ned"
_DEBULKING = {
    "optimal": re.compile(
        r"(optimal|complete)(ly)?(debulked|debulking|resection)?|r0|nil|microscopic|no(macroscopic|gross)(disease|residual)?"
        r"|(<=?|≤)(1(cm)?|10mm)|1-10mm|0[cm]m"
    ),
    "suboptimal": re.compile(r"(sub|non|not)-?optimal(ly)?(debulked|debulking)?|>([12](cm)?|[12]0mm)|11-20mm"),
}
_UNKNOWN = {
    UNKNOWN,
    "unk",
    "nk",
    "notavailable",
    "notapplicable",
    "notreported",
    "notevaluated",
    "notknown",
    "gx",
    "tooearly",
}


def is_unknown(text: str) -> bool:
    """Whether the cell says that there is no value."""
    return is_missing(text) or name_key(text) in _UNKNOWN


def stage(text: str) -> int | None:
    """FIGO stage 1 to 4, without its substage."""
    return _level(_STAGE, text)


def grade(text: str) -> int | None:
    """Grade 1 to 4. "High grade" spans 2 and 3, so it is not read."""
    return _level(_GRADE, text) or _DIFFERENTIATION.get(re.sub("(ly)?(differentiated)?$", "", name_key(text)))


def debulking(text: str) -> str | None:
    """``optimal`` is at most 1 cm of residue. Cohorts code it as 0 or as 1, so bare numbers are not read."""
    written = re.sub(r"[\s_]+", "", text.casefold()).replace("–", "-")
    written = re.sub("^residual(disease)?", "", written)
    return next((meant for meant, pattern in _DEBULKING.items() if pattern.fullmatch(written)), None)


def platinum_status(text: str) -> str | None:
    """A relapse after 6 to 12 months is called partially sensitive, and is sensitive by the six-month rule."""
    said = re.sub("platinum|^(partial|ful)ly(?=.*sensitive)", "", name_key(text))
    return said if said in ("sensitive", "resistant", "refractory") else None


def duration(text: str) -> float | None:
    """The days of a number with its unit, such as ``13.5 months``."""
    found = _DURATION.fullmatch(text.casefold())
    for unit, spellings in UNITS.items():
        if found and (re.fullmatch(spellings, found[2]) or found[2] == unit[0] != "m"):
            return float(found[1].replace(",", ".")) * DAYS[unit]
    return None


def yes_or_no(text: str) -> bool | None:
    return _YES_NO.get(_bare(text))


def death(text: str) -> bool | None:
    return _event(text, _DEAD, _ALIVE)


def recurrence(text: str) -> bool | None:
    return _event(text, f"{_RECURRED}(or)?{_RECURRED}?", _FREE)


def progression(text: str) -> bool | None:
    """A death ends progression-free survival too."""
    return _event(text, f"{_RECURRED}(or)?({_RECURRED}|death|died)?|{_DEAD}", _FREE)


def is_outcome(text: str) -> bool:
    return any(read(text) is not None for read in (death, recurrence))


READERS: dict[str, Callable[[str], object]] = {
    "stage": stage,
    "grade": grade,
    "debulking": debulking,
    "chemotherapy": yes_or_no,
    "platinum_status": platinum_status,
}
"""The fields that have a vocabulary of their own."""


def code(text: str) -> str:
    """A coded value without its case, or the zero decimals that programs add to whole numbers."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.strip().casefold())


def _level(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.fullmatch(re.sub(r"[\s_:]+", "", unicodedata.normalize("NFKC", text).casefold()))
    return _NUMERALS[found[1]] if found else None


def _event(text: str, event: str, none: str) -> bool | None:
    word = _bare(text)
    if re.fullmatch(f"{none}|{_CENSORED}", word):
        return False
    return True if re.fullmatch(f"{event}|event", word) else _YES_NO.get(word)


def _bare(text: str) -> str:
    value = re.sub(r"^[01] ?[:=] ?(?=\D)", "", code(text))  # cBioPortal writes 1:DECEASED.
    value = re.sub(r"(?<=[a-z])\s*\([a-z ]+\)$", "", value)  # As in "DOD (dead of disease)".
    return value if re.search(r"\d", value) else name_key(value)
