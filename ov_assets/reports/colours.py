"""One colour for each class or model throughout a project.

A figure is drawn by a step that knows no other, so it only records its legend. The project's colours are chosen from
all legends when the pages are published, and each figure is then painted in them.
"""

import colorsys
import io
import re
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from hashlib import sha256
from itertools import count

import numpy as np

Colours = Mapping[str, str]
"""By `name_key`."""
# Okabe and Ito's colours, with their faint yellow replaced, then some of Paul Tol's muted ones.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#999933", "#882255", "#444444")
_NAMES_BY_COLOUR = (
    "healthy, normal, control, sensitive, low, no, pre, external, final, final panel, registered, combined",
    "tumor, tumour, cancer, malignant, resistant, high, yes, post, nested, clinical, markers, svm-rfe",
    "borderline, medium, middle, as published, expression, whole tumour, hsic lasso",
    "benign, cohort left out, scanner left out, copy number, all habitats, mrmr",
    "mutations",
    "mirna",
    "methylation",
    "protein",
)
_LEGEND = re.compile(r'<svg data-colours="([^"]*)"')
_EMBEDDED = re.compile(r'(?<=data:image/svg\+xml;base64,)[^"]+')
_PIXELS = re.compile(r'(?<=data:image/png;base64,)[^"]+')


def name_key(name: object) -> str:
    """A label may go on with an estimate or a count. The digest spells out nothing that a figure does not show."""
    return sha256(re.split(r": | \(", str(name))[0].casefold().replace("_", " ").encode()).hexdigest()[:8]


USUAL = {name_key(name): PALETTE[at] for at, names in enumerate(_NAMES_BY_COLOUR) for name in names.split(", ")}
"""The classes, protocols and models that have the same colour in every project."""


def free_colour(taken: Collection[str]) -> str:
    return next(colour for colour in map(_colour, count()) if colour not in taken)


def palette_of(size: int) -> list[str]:
    """For things that have no name beyond one figure."""
    return list(map(_colour, range(size)))


def _colour(position: int) -> str:
    if position < len(PALETTE):
        return PALETTE[position]
    # No larger palette is safe for all readers. Steps of the golden ratio at least keep neighbours apart.
    parts = colorsys.hls_to_rgb(position * 0.618034 % 1, (0.35, 0.5, 0.65)[position % 3], 0.7)
    return "#" + bytes(round(255 * it) for it in parts).hex()


def with_legend(svg: str, legend: Colours) -> str:
    record = " ".join(key + colour for key, colour in legend.items())
    return f'<svg data-colours="{record}"' + svg.removeprefix("<svg") if legend else svg


def legend_of(svg: str) -> dict[str, str]:
    found = _LEGEND.match(svg)
    return {it[:8]: it[8:] for it in found[1].split()} if found else {}


def legends_in(html: str) -> list[dict[str, str]]:
    return [legend_of(b64decode(it).decode()) for it in _EMBEDDED.findall(html)]


def agreed(legends: Iterable[Colours]) -> dict[str, str]:
    """A colour for each name that none has with which it shares a legend: the one it was first drawn in, if it can."""
    drawn, met = dict[str, str](), defaultdict[str, set[str]](set)
    # The few classes of a comparison choose before the many batches of a cohort.
    for legend in sorted(legends, key=len):
        for key, colour in legend.items():
            drawn.setdefault(key, colour)
            met[key].update(legend)
    chosen = dict(USUAL)
    for key, colour in drawn.items():
        taken = {chosen[it] for it in met[key] if it in chosen}
        chosen.setdefault(key, free_colour(taken) if colour in taken else colour)
    return chosen


def painted(svg: str, colours: Colours) -> str:
    """The figure in these colours. What it tells apart stays apart, even if both names have one colour."""
    legend, new = legend_of(svg), dict[str, str]()
    for key, old in sorted(legend.items(), key=lambda it: colours.get(it[0]) != it[1]):
        if key in colours and colours[key] not in new.values():
            new.setdefault(old, colours[key])
    for old in legend.values():
        new.setdefault(old, free_colour({*new.values(), *legend.values()}) if old in new.values() else old)
    if not (changes := {old: it for old, it in new.items() if old != it}):
        return svg
    # Only within tags, since a label may look like a colour.
    either = re.compile(f"(?:{'|'.join(changes)})\\b")
    svg = re.sub("<[^>]*>", lambda tag: either.sub(lambda it: changes[it[0]], tag[0]), svg)
    return _PIXELS.sub(lambda it: b64encode(_painted_pixels(b64decode(it[0]), tuple(changes.items()))).decode(), svg)


def colours_of(names: Iterable[str], colours: Colours) -> list[str]:
    """For a figure that is drawn when the project's colours are known already."""
    wanted = [colours.get(key) or USUAL.get(key, "") for key in map(name_key, names)]
    chosen = list[str]()
    for colour in wanted:
        chosen.append(colour if colour and colour not in chosen else free_colour({*wanted, *chosen}))
    return chosen


def painted_page(html: str, colours: Colours) -> str:
    return _EMBEDDED.sub(lambda it: b64encode(painted(b64decode(it[0]).decode(), colours).encode()).decode(), html)


@lru_cache(maxsize=256)
def _painted_pixels(png: bytes, changes: tuple[tuple[str, str], ...]) -> bytes:
    """A run publishes every page again after each study, mostly in the same colours."""
    from PIL import Image

    pixels, file = np.array(Image.open(io.BytesIO(png)).convert("RGBA")), io.BytesIO()
    before = pixels.view("<u4")[..., 0] & 0xFFFFFF
    for old, new in changes:
        pixels[before == int.from_bytes(bytes.fromhex(old[1:]), "little"), :3] = list(bytes.fromhex(new[1:]))
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()
