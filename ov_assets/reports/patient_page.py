"""A printable page for one patient. Its figures are plain shapes, so that a file of hundreds needs no matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ov_assets.reports.colours import Colours, colours_of
from ov_assets.reports.page import Fact
from ov_assets.reports.templating import fill

_BINS = 32


@dataclass(frozen=True)
class Placing:
    """Her ``score`` among others', which ``groups`` has by their class or call."""

    score: float
    groups: Mapping[str, np.ndarray]
    label: str
    caption: str

    @property
    def _ends(self) -> tuple[float, float]:
        scores = np.concatenate([[self.score], *self.groups.values()])
        margin = 0.03 * np.ptp(scores) or 0.5
        return scores.min() - margin, scores.max() + margin

    def at(self, score: float) -> float:
        """From 0 at the left to 1 at the right."""
        return float(np.interp(score, self._ends, (0, 1)))

    @property
    def bars(self) -> list[tuple[int, float, float, float, float]]:
        """Of a stacked histogram in the unit square: the group's position, left, width, top and height."""
        counts = np.array([np.histogram(scores, _BINS, self._ends)[0] for scores in self.groups.values()])
        heights = counts / counts.sum(axis=0).max()
        tops = heights.cumsum(axis=0)
        return [
            (group, at / _BINS, 1 / _BINS, tops[group, at], heights[group, at]) for group, at in np.argwhere(counts)
        ]

    @property
    def ticks(self) -> dict[str, float]:
        low, high = self._ends
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / 8))
        step = steps[steps >= (high - low) / 8][0]
        values = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
        return {f"{value:zg}".replace("-", "−"): self.at(value) for value in values}


@dataclass(frozen=True)
class Mover:
    """A feature, her ``value`` of it, and its ``effect`` on her score: in words, and as a ``share`` from -1 to 1."""

    feature: str
    value: str
    effect: str
    share: float


@dataclass(frozen=True)
class PatientPage:
    """``paragraphs`` has the closing sections, by their titles."""

    sample: str
    subtitle: str
    summary: Sequence[str]
    facts: Sequence[Fact]
    placing: Placing | None
    moved: str
    movers: Sequence[Mover]
    about_movers: str
    paragraphs: Mapping[str, str]


def render_patients(pages: Sequence[PatientPage], notice: str | None = None, colours: Colours | None = None) -> str:
    """One HTML document that loads nothing else, and prints each patient on her own sheet."""
    title = pages[0].sample if len(pages) == 1 else f"{len(pages):,} patients"
    return fill(
        "patients.html",
        title=title,
        pages=pages,
        notice=notice,
        shades_of=lambda names: colours_of(names, colours or {}),
    )
