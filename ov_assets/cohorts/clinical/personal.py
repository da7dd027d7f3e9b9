"""Columns that identify people. They never become ids, since ids reach reports, logs and MLflow."""

import re
from collections.abc import Iterable

from ov_assets.cohorts.clinical.headings import words_of
from ov_assets.sources.tables.cells import is_missing, name_key

_NAME_HEADER = re.compile(
    r"(patients?|pt|pat|subject|participant|donor)?((sur|first|last|family|given|full|maiden|fore|nach|vor)names?|initials)"
    r"|prénom|apellidos?|cognome"
)
_NUMBER_HEADER = re.compile(
    r"(patients?|pt)?(mrn|medicalrecord(n[or]|num|number)?|(nhs|chi|hospital|insurance|socialsecurity)(n[or]|num|number)"
    r"|ssn|nationalid|passport(number)?|dob|dateofbirth|birth(date|day)|e?mail(address)?|(tele)?phone(number)?|address)"
)
_MAY_HEAD_NAMES = re.compile(r"(patients?|pt|subject|participant|donor)?(names?)?|nom|nombre|nome|naam|patientin")
_EMAIL = re.compile(r"\S+@\S+\.[a-z]+", re.IGNORECASE)
_OF_SPECIMENS = re.compile(
    r"(sample|patient|subject|case|donor|control|ctrl|normal|healthy|tumou?r|cancer|cell|tissue|pool|ovary|ovarian|benign"
    r"|primary|blood|serum|plasma|pre|post|treated|untreated|rep|group|line|test|blank|alpha|beta|one|two|three)s?"
)
_MOSTLY = 0.6


def is_identifier_header(header: str) -> bool:
    """Whether a header leaves no doubt, as ``Surname`` or ``MRN``."""
    return any(pattern.fullmatch(name_key(header)) for pattern in (_NAME_HEADER, _NUMBER_HEADER))


def identifies_people(header: str, cells: Iterable[str]) -> bool:
    return is_identifier_header(header) or holds_names(header, cells)


def holds_names(header: str, cells: Iterable[str]) -> bool:
    """Whether most cells read as people's names or e-mail addresses. Codes have digits, or are one word."""
    key = name_key(header)
    is_expected = bool(key and _MAY_HEAD_NAMES.fullmatch(key))
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)][:200]
    names = sum(_is_name(cell, is_expected) for cell in distinct)
    return bool(_NAME_HEADER.fullmatch(key)) or names > _MOSTLY * len(distinct)


def _is_name(cell: str, is_expected: bool) -> bool:
    """Under a header such as ``Patient``, one word is enough, and so is lower case."""
    if _EMAIL.fullmatch(cell):
        return True
    words = words_of(cell)
    if any(word.isdigit() or _OF_SPECIMENS.fullmatch(word) for word in words):
        return False
    if is_expected:
        return any(len(word) > 2 for word in words) or not cell.isascii()
    parts = re.split(r"[\s,^]+", cell)
    return 1 < len(parts) < 6 and parts[0][:1].isupper() and parts[-1][:1].isupper() and max(map(len, parts)) > 2
