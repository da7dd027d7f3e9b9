"""A cohort's `mask_labels`: numbers for label images, and names for contours."""

import re
from collections.abc import Collection, Iterable

from ov_assets.advice import choices, line


def is_number(label: str) -> bool:
    return re.fullmatch(r"-?[0-9]+", label) is not None


def label_choices(offered: Iterable[str], declared: Collection[str]) -> str:
    """The end of a refusal. Each line keeps the ``declared`` labels, which serve the cohort's other masks."""
    readings = {
        f"if it is {label}": line("mask_labels", [int(it) if is_number(it) else it for it in (*declared, label)])
        for label in offered
    }
    instead = ", in place of its `mask_labels`" * bool(declared)
    return f"Name the tumour's in the cohort's table of ov.toml{instead}:{choices(readings)}"
