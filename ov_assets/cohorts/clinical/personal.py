"""Columns that identify people. They never become ids, since ids reach reports, logs and MLflow."""

import re
from collections.abc import Iterable

from ov_assets.cohorts.clinical.headings import words_of
from ov_assets.sources.tables.cells import is_missing, name_key

_NAME_HEADER = re.compile(
    r"(patients?|pt|pat|subject|participant|donor)?((sur|first|last|family|given|full|maiden|fore|nach|vor)names?|initials)"
    r"|prénom|apellidos?|cognome|(患者|病人)?(姓名|氏名)|성명|фио|фамилия"
)
_NUMBER_HEADER = re.compile(
    r"(patients?|pt)?(mrn|medicalrecord(n[or]|num|number)?|(nhs|chi|hospital|insurance|socialsecurity)(n[or]|num|number)"
    r"|ssn|nationalid|passport(number)?|dob|dateofbirth|birth(date|day)|e?mail(address)?|(tele)?phone(number)?|address)"
)
_MAY_HEAD_NAMES = re.compile(
    r"(patients?|pt|subject|participant|donor)?(names?)?|nom|nombre|nome|naam|patientin|患者|病人"
)
_HEADS_PEOPLE = re.compile(r"(patients?|pt|subject|participant|donor)(names?|id)")
_EMAIL = re.compile(r"\S+@\S+\.[a-z]+", re.IGNORECASE)
_OF_SPECIMENS = re.compile(
    r"(sample|patient|subject|case|donor|control|ctrl|normal|healthy|tumou?r|cancer|cell|tissue|pool|ovary|ovarian|benign"
    r"|primary|blood|serum|plasma|pre|post|treated|untreated|rep|group|line|test|blank|alpha|beta|one|two|three|left|right|omentum|omental"
    r"|peritoneum|peritoneal|tube|fallopian|uterus|bowel|colon|liver|spleen|lung|node|pelvic|pelvis|diaphragm|ascites|met"
    r"|metastasis|metastatic|recurrent|relapse|biopsy|stroma|serous|mucinous|endometrioid|carcinoma|borderline|grade"
    r"|parental|resistant|sensitive|vehicle|mock|dmso|wt|ko|knockout|mutant|scrambled?|organoid|xenograft|baseline"
    r"|\w+(platin|parib|taxel))s?"
)
_MOSTLY = 0.6


def is_identifier_header(header: str) -> bool:
    """Whether a header leaves no doubt, as ``Surname`` or ``MRN``."""
    return any(pattern.fullmatch(name_key(header)) for pattern in (_NAME_HEADER, _NUMBER_HEADER))


def identifies_people(header: str, cells: Iterable[str]) -> bool:
    return is_identifier_header(header) or holds_names(header, cells)


def holds_names(header: str, cells: Iterable[str]) -> bool:
    """Whether most cells read as people's names or e-mail addresses.

    A name may have a year or a number beside it. Codes differ in their numbers alone, and so count as one name.
    """
    key = name_key(header)
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)][:200]
    names = {name for cell in distinct if (name := _name_in(cell, key))}
    return bool(_NAME_HEADER.fullmatch(key)) or len(names) > _MOSTLY * len(distinct)


def _name_in(cell: str, header: str) -> str:
    """The part of a cell that reads as a name, if any. Under a header such as ``Patient``, one word is enough."""
    if _EMAIL.fullmatch(cell) or re.fullmatch(r"[\u4e00-\u9fff\uac00-\ud7a3]{2,4}", cell):
        return cell
    name = re.sub(r"(?<![^\W_])\d+(?![^\W_])", " ", cell)
    words, is_alone = words_of(name), name == cell
    if any(word.isdigit() or _OF_SPECIMENS.fullmatch(word) for word in words):
        return ""
    parts = re.findall(r"[^\W_]+(?:[-'\u2019][^\W_]+)*", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name))
    # Beside a number, single letters are parts of a code.
    is_word = any(len(word) > 2 for word in words) and (is_alone or all(len(it) > 1 for it in parts))
    if is_alone and header and _MAY_HEAD_NAMES.fullmatch(header):
        is_name = is_word or not cell.isascii()
    elif len(parts) == 1:
        is_name = is_word and parts[0].istitle() and bool(_HEADS_PEOPLE.fullmatch(header))
    else:
        # Capitals that are joined, as in HEY_CIS, are a code.
        is_spaced = bool(re.search(r"[\s,^]", name.strip())) and name.strip()[:1].isalpha()
        is_capitalised = all(it[0].isupper() if is_spaced else it.istitle() for it in parts[:1] + parts[-1:])
        is_name = is_word and len(parts) < 6 and (is_capitalised or (name.islower() and min(map(len, parts)) > 1))
    return (cell if is_alone else " ".join(parts)) if is_name else ""
