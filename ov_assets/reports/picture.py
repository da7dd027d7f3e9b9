"""A finished figure, which pages can hold without importing matplotlib."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Picture:
    """A whole SVG document that refers to nothing outside itself."""

    svg: str = field(repr=False)
