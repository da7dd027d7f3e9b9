"""Comparing what a bundle's page and checklists say with what a rerun's say."""

import csv
import io
import re
from collections.abc import Mapping
from html import unescape
from itertools import zip_longest

from ov_assets.bundles.archive import PAGE
from ov_assets.bundles.privacy import WITHHELD

_UNSEEN = re.compile(r"<(style|script)\b.*?</\1>", re.DOTALL)
_BLOCK = re.compile(r"</?(?:p|li|t[dhr]|d[dt]|h\d|div|title|summary|figcaption|footer)\b[^<>]*>")
_NOTICE = re.compile(r'<strong class="notice">[^<>]*</strong>')
_CONTEXT = 40


def passages(name: str, content: str) -> list[str]:
    """The paragraphs and cells of a page, or the cells of a checklist."""
    if name == PAGE:
        content = _NOTICE.sub("", content, count=1)  # The authors' own line, which no rerun writes.
        parts = [unescape(re.sub(r"<[^<>]*>", "", it)) for it in _BLOCK.split(_UNSEEN.sub("", content))]
    else:
        parts = [cell for row in csv.reader(io.StringIO(content, newline="")) for cell in row]
    return [text for it in parts if (text := " ".join(it.split()))]


def text_difference(claimed: list[str], rerun: list[str], renamed: Mapping[str, str]) -> str:
    """The first one. ``renamed`` has the rerun's words for the bundle's, where they differ with good reason."""
    for then, now in zip_longest(claimed, rerun, fillvalue=""):
        alike = then
        for old, new in renamed.items():
            alike = re.sub(rf"(?<![\w.]){re.escape(old)}(?!\.?\w)", new.replace("\\", "\\\\"), alike)
        if not (_fits(then, now) or _fits(alike, now)):
            place = next(at for at, (left, right) in enumerate(zip_longest(alike, f"{now}\n")) if left != right)
            start = max(place - _CONTEXT, 0)
            end = start + 2 * _CONTEXT
            return f'The bundle says "{alike[start:end]}", and the rerun "{now[start:end]}".'
    return ""


def _fits(claimed: str, rerun: str) -> bool:
    """What the bundle withholds may be anything."""
    if WITHHELD not in claimed:
        return claimed == rerun
    first, *middle, last = claimed.split(WITHHELD)
    rest = rerun.removeprefix(first)
    for part in filter(None, middle):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rerun.startswith(first) and rest.endswith(last)
