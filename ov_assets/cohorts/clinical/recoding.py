"""The `values` and `patterns` of a field in ov.toml."""

import re
from collections.abc import Iterable

from ov_assets.cohorts.clinical.vocabulary import code
from ov_assets.project.cohort_settings import FieldMapping


def recodings(texts: Iterable[str], mapping: FieldMapping) -> dict[str, str | None]:
    """What each text stands for, or None if the mapping does not say."""
    values = {code(written): str(meant) for written, meant in (mapping.values or {}).items()}

    def recode(text: str) -> str | None:
        for pattern, meant in (mapping.patterns or {}).items() if code(text) not in values else ():
            if found := re.fullmatch(pattern, text, re.IGNORECASE):
                return found.expand(str(meant))
        return values.get(code(text))

    return {text: recode(text) for text in texts}
