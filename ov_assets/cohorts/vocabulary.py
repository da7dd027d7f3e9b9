"""Clinical values as people write them. Each reader gives None for what it cannot read with certainty."""

import re
import unicodedata

from ov_assets.sources.cells import is_missing, name_key

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
UNITS = {"days": "days?", "weeks": "weeks?|wks?", "months": "months?|mths?|mos?", "years": "years?|yrs?"}

_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_LEVEL = r"(iv|i{1,3}|[1-4])(?:[.,]0)?"
_STAGE = re.compile(rf"(?:figo)?(?:stage)?{_LEVEL}(?:-?[abc][1-3]?(?:\(?i{{1,2}}\)?)?)?")
_GRADE = re.compile(rf"(?:figo)?(?:grade|g)?{_LEVEL}(?:[-(](?:well|moderate|poor|undiff)[a-z]*\)?)?")
_DIFFERENTIATION = {"well": 1, "moderate": 2, "poor": 3}
_DURATION = re.compile(r"(\d+(?:\.\d+|,\d\d?)?) ?([a-z]+)\.?")
# Excel writes TRUE and FALSE in its own language.
_YES_NO = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "ja", "oui", "wahr", "waar", "vrai", "vero", "verdadero"), True),
    **dict.fromkeys(("0", "no", "n", "false", "f", "nein", "non", "falsch", "onwaar", "faux", "falso"), False),
}
_EVENT = _YES_NO | {"event": True, "censored": False, "noevent": False}
_DEATH = (
    _EVENT
    | dict.fromkeys(("dead", "deceased", "died", "death", "dod", "deadofdisease", "diedofdisease"), True)
    | dict.fromkeys(("doc", "deadofothercause", "deadofothercauses", "diedofothercause", "diedofothercauses"), True)
    | dict.fromkeys(("alive", "living", "ned", "awd", "alivewithdisease", "noevidenceofdisease"), False)
)
_RECURRENCE = (
    _EVENT
    | dict.fromkeys(("recurrence", "recurred", "relapse", "relapsed", "progression", "recurredprogressed"), True)
    | dict.fromkeys(("norecurrence", "norelapse", "noprogression", "diseasefree", "recurrencefree"), False)
)
_DEBULKING = {
    "optimal": re.compile(
        r"(optimal|complete)(ly)?(debulked|debulking|resection)?|r0|nil|microscopic|no(macroscopic|gross)(disease|residual)?"
        r"|(<=?|≤)(1cm|10mm)|1-10mm|0[cm]m"
    ),
    "suboptimal": re.compile(r"(sub|non|not)-?optimal(ly)?(debulked|debulking)?|>([12]cm|[12]0mm)|11-20mm"),
}
_UNKNOWN = {"unknown", "unk", "notavailable", "notapplicable", "notreported", "notevaluated", "notknown", "gx"}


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


def duration(text: str) -> float | None:
    """The days of a number with its unit, such as ``13.5 months``."""
    found = _DURATION.fullmatch(text.casefold())
    for unit, spellings in UNITS.items():
        if found and (re.fullmatch(spellings, found[2]) or found[2] == unit[0] != "m"):
            return float(found[1].replace(",", ".")) * DAYS[unit]
    return None


def yes_or_no(text: str) -> bool | None:
    return _flag(_YES_NO, text)


def death(text: str) -> bool | None:
    return _flag(_DEATH, text)


def recurrence(text: str) -> bool | None:
    return _flag(_RECURRENCE, text)


def code(text: str) -> str:
    """A coded value without its case, or the zero decimals that programs add to whole numbers."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.strip().casefold())


def _level(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.fullmatch(re.sub(r"[\s_:]+", "", unicodedata.normalize("NFKC", text).casefold()))
    return _NUMERALS[found[1]] if found else None


def _flag(words: dict[str, bool], text: str) -> bool | None:
    value = re.sub(r"^[01]:(?=\D)", "", code(text))  # cBioPortal writes 1:DECEASED.
    value = re.sub(r"(?<=[a-z])\s*\([a-z ]+\)$", "", value)  # As in "DOD (dead of disease)".
    return words.get(value if re.search(r"\d", value) else name_key(value))
