"""The parts of a report. All text is plain, and is escaped when the page is rendered."""

import gzip
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import unescape

import pandas as pd

from ov_assets.reports.picture import Picture
from ov_assets.reports.templating import fill

FOUND, TRUST, ADVICE = "What was found", "How far to trust it", "What to do next"
_MOST_UNPACKED = 1_000_000
_FIGURE = re.compile(
    r'svg\+xml;base64,([^"]*)"></div>\s*<figcaption[^>]*><b>Figure (\d+)\.</b> ([^<]*) <a download="([^"]*)\.svg"'
)


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """A frame under its own column names. Its index is shown only when it has a name.

    Attributes:
        emphasis: Positions of the rows to highlight.
        collapsed: Show only the caption until the reader opens it.
    """

    frame: pd.DataFrame
    caption: str
    emphasis: Sequence[int] = ()
    collapsed: bool = False


@dataclass(frozen=True)
class Figure:
    """A picture with its caption. It is saved as ``name``.svg."""

    name: str
    picture: Picture
    caption: str


@dataclass(frozen=True)
class Explorer:
    """A network that the reader can search, thin out and zoom, as `ov_assets.reports.explorer` makes it.

    Attributes:
        nodes: ``name``, ``about``, ``x``, ``y``, ``colour`` and ``is_hub``.
        edges: ``source`` and ``target``, as positions among the nodes, and ``weight``.
        box: The left, top, width and height of the first view.
        legend: The colour of each community.
        graphml: What is saved as ``name``.graphml.
    """

    name: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    box: Sequence[float]
    legend: dict[str, str]
    graphml: str
    caption: str

    @property
    def download(self) -> tuple[str, str]:
        """The file's name and its data URL. A large network would outweigh the rest of the page, and is packed."""
        name, kind, content = f"{self.name}.graphml", "graphml+xml", self.graphml.encode()
        if len(content) > _MOST_UNPACKED:
            name, kind, content = f"{name}.gz", "gzip", gzip.compress(content, compresslevel=6, mtime=0)
        return name, f"data:application/{kind};base64,{b64encode(content).decode()}"


Block = Paragraph | Bullets | Table | Figure | Explorer


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Fact:
    """A headline figure, with a note such as its interval."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Page:
    """The report of a study or a cohort.

    Attributes:
        summary: What was found, a paragraph an item.
        notice: A few words that no reader may miss, such as "Simulated data".
        home: The front page, relative to this one.
        trust: How far to trust it, as one paragraph.
        advice: What to do next, likewise.
        paper: What the page means by "the paper".
    """

    title: str
    subtitle: str
    summary: Sequence[str]
    facts: Sequence[Fact]
    sections: Sequence[Section]
    notice: str | None = None
    footer: str = ""
    home: str = "index.html"
    trust: str = ""
    advice: str = ""
    paper: str = ""

    @property
    def parts(self) -> dict[str, list[str]]:
        """The paragraphs of the opening, under their headings."""
        parts = {FOUND: self.summary, TRUST: [self.trust], ADVICE: [self.advice]}
        return {heading: list(filter(None, texts)) for heading, texts in parts.items() if any(texts)}

    @property
    def answer(self) -> str:
        """The opening as plain text, with a line for each part."""
        return "\n".join(f"{it}: " * (it != FOUND) + " ".join(texts) for it, texts in self.parts.items())


def render(page: Page) -> str:
    """The page as one HTML document that loads nothing else."""
    explores = any(isinstance(block, Explorer) for section in page.sections for block in section.blocks)
    return fill("page.html", ["explorer.js"] * explores, parts=page.parts, **vars(page))


def figures_in(html: str) -> dict[int, Figure]:
    """The figures of a page that `render` made, by their number. Its text is escaped, so nothing else can match."""
    return {
        int(number): Figure(unescape(name), Picture(b64decode(svg).decode()), unescape(caption))
        for svg, number, caption, name in _FIGURE.findall(html)
    }
