"""What a sample sheet's header says besides its subject: a unit, as in ``OS (M)``, or codes, as in ``1=alive``."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from ov_assets.cohorts.clinical import vocabulary
from ov_assets.cohorts.clinical.vocabulary import UNITS

_CHANNEL = re.compile(r"[\W_]ch1$", re.IGNORECASE)
"""GEOquery names a characteristic ``stage:ch1``."""
_ENTITY = re.compile(
    r"^(cases|demographic|diagnoses)\.(?=[a-z_]+$)|^donor_(?!id$)|^characteristics ?(?=\[)", re.IGNORECASE
)
_ALTERNATIVES = re.compile(r"(?<=.)[(\[]\s*([01]|[a-z]+)\s*(/|or)\s*([01]|[a-z]+)\s*[)\]]|[\W_]+y(es)?[\W_]?no?$", re.I)
_LETTERED_CODE = re.compile(r"\b(yes|no|true|false|[a-z])\s*=", re.IGNORECASE)
_LONE_CODE = re.compile(r"(.+?)(?:\((\d)\)|\.\.(\d)\.)\s*")


@dataclass(frozen=True)
class Heading:
    """A header taken apart.

    Attributes:
        words: In lower case, without the codes, and with a unit's letter written out.
        codes: What the header says that each code means. ``Death (1)`` gives 1 an empty meaning.
    """

    words: tuple[str, ...]
    codes: dict[str, str]
    is_of_channel: bool

    @property
    def key(self) -> str:
        return "".join(self.words)

    @property
    def unit(self) -> str | None:
        """A short form counts only as a word of its own, since "tumour" holds a "mo"."""
        units = [
            unit
            for unit, spellings in UNITS.items()
            if unit.removesuffix("s") in self.key or any(re.fullmatch(spellings, word) for word in self.words)
        ]
        return units[0] if len(units) == 1 else None


@lru_cache(maxsize=50_000)
def heading(name: str) -> Heading:
    """
    >>> heading("OS (M)").key, heading("Status (0 = dead, 1 = alive)").codes
    ('osmonths', {'0': 'dead', '1': 'alive'})
    """
    text = _ALTERNATIVES.sub("", _ENTITY.sub("", _CHANNEL.sub("", name)))
    words, codes = _without_codes(text)
    if len(words) > 1:
        words[-1] = next((unit for unit in UNITS if words[-1] == unit[0]), words[-1])
    return Heading(tuple(words), codes, bool(_CHANNEL.search(name)))


def words_of(text: str) -> list[str]:
    """The words and numbers of a text, in lower case. A capital starts a word, as in ``VitalStatus``."""
    text = unicodedata.normalize("NFKC", text)
    return re.findall(
        r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", text).casefold()
    )


def _without_codes(text: str) -> tuple[list[str], dict[str, str]]:
    words = words_of(text)
    places = [at for at, word in enumerate(words) if len(word) == 1 and word.isdigit()]
    if not places:
        lettered = {found.casefold() for found in _LETTERED_CODE.findall(text)}
        places = [at for at, word in enumerate(words) if word in lettered]
    if not places:
        return words, {}
    if (lone := _LONE_CODE.fullmatch(text)) and len(places) == 1:
        return words_of(lone[1]), {lone[2] or lone[3]: ""}
    before_bracket = len(words_of(re.split(r"[(\[:]", text)[0]))
    if places[-1] < len(words) - 1:
        start = places[0]
        codes = {words[at]: " ".join(words[at + 1 : end]) for at, end in pairwise([*places, len(words)])}
    else:
        start = before_bracket if before_bracket < places[0] else max(places[0] - 1, 0)
        codes = {words[at]: " ".join(words[after + 1 : at]) for after, at in pairwise([start - 1, *places])}
    codes = {code: re.sub("^(or|and|vs) | (or|and|vs)$", "", meaning) for code, meaning in codes.items()}
    # Without an equals sign, only outcomes show that the numbers are codes. "Alive at 5 years" has none.
    is_outcome = all(vocabulary.is_outcome(meaning) for meaning in codes.values()) and (start or len(codes) > 1)
    # A last number may count events, as in "site of recurrence 1", unless a bracket or a status stands before it.
    is_set_off = before_bracket < places[0] or words[:start][-1:] == ["status"]
    if "=" in text or (is_outcome and (len(codes) > 1 or places[-1] < len(words) - 1 or is_set_off)):
        return _subject(words[:start], codes), codes
    return words, {}


def _subject(words: list[str], codes: dict[str, str]) -> list[str]:
    """``Status`` says nothing, but its codes may name the outcome."""
    if words not in ([], ["status"], ["event"], ["outcome"]):
        return words
    named = [meaning for meaning in codes.values() if not vocabulary.yes_or_no(meaning) and meaning != "event"]
    if recurred := next(filter(vocabulary.recurrence, named), None):
        return ["progression" if "progress" in recurred else "recurrence"]
    is_vital = any(vocabulary.death(it) is not None and vocabulary.recurrence(it) is None for it in named)
    return ["vital", "status"] if is_vital else words or ["status"]
