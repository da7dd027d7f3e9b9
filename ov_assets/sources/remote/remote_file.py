"""What a source offers to the graph."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ov_assets.sources.remote.downloads import Downloads


@dataclass(frozen=True)
class RemoteFile:
    """One file of a source. Declaring it costs no request.

    Attributes:
        make: Gives a download as it came, a table to be written out, or None if this source needs no such file.
        by_hand: Patterns below ``downloads/`` of every file that could stand in for one of its downloads.
        url: The user's own address, if that is what it downloads.
    """

    description: str
    make: Callable[[Downloads], Path | pd.DataFrame | None]
    by_hand: tuple[str, ...]
    url: str = field(default="", repr=False)
