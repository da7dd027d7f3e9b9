"""A finished figure, which pages can hold without importing matplotlib."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.reports.colours import Colours, painted

FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_DOTS_AN_INCH = 600
PRIVATE = "patients_"
"""Opens the name of a figure that shows or names patients. It stays in the project, and off a tracking server."""


@dataclass(frozen=True)
class Picture:
    """A whole SVG document that refers to nothing outside itself."""

    svg: str = field(repr=False)

    def painted(self, colours: Colours) -> "Picture":
        """In a project's colours."""
        return Picture(painted(self.svg, colours))

    def encoded(self, kind: str) -> bytes:
        """As one of the `FORMATS`, at the size that it was drawn for."""
        if kind == "svg":
            return self.svg.encode()
        import vl_convert

        # The converter makes a point of each pixel, so a size in points would come out a third too large.
        svg = re.sub(r'(="[\d.]+)pt"', r'\1"', self.svg, count=2)
        return vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, ppi=_DOTS_AN_INCH)

    def save(self, path: Path) -> None:
        """In the format that the file's ending names."""
        if (kind := path.suffix[1:].casefold()) not in FORMATS:
            raise InputError(f"{path}: a figure's name must end in .pdf, .svg or .png.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.encoded(kind))
