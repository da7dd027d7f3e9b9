"""What three sets share."""

from collections import Counter
from collections.abc import Collection, Mapping

from matplotlib.patches import Circle

from ov_assets.reports.figures.canvas import Canvas
from ov_assets.reports.figures.style import INK, MUTED, PALETTE, TEXT, styled
from ov_assets.reports.figures.text import counted, fit
from ov_assets.reports.picture import Picture

_CENTRES = ((-0.55, 0.32), (0.55, 0.32), (0, -0.63))
_NAMES = ((-0.12, 1.45, "right"), (0.12, 1.45, "left"), (0, -1.88, "center"))
_REGIONS = {
    (True, False, False): (-0.98, 0.55),
    (False, True, False): (0.98, 0.55),
    (False, False, True): (0, -1.12),
    (True, True, False): (0, 0.7),
    (True, False, True): (-0.6, -0.35),
    (False, True, True): (0.6, -0.35),
    (True, True, True): (0, 0),
}


@styled()
def venn_plot(sets: Mapping[str, Collection[str]]) -> Picture:
    """Three equal circles, with the count of members in each region."""
    if len(sets) != len(_CENTRES):
        raise ValueError(f"A Venn diagram takes three sets, not {len(sets)}.")
    members = [set(names) for names in sets.values()]
    counts = Counter(tuple(name in each for each in members) for name in set.union(*members))
    canvas = Canvas(4.2)
    axes = canvas.axes(0, canvas.bottom, 4.2, 2.59)
    axes.set(xlim=(-3, 3), ylim=(-2, 1.7))
    axes.set_axis_off()
    for name, each, centre, (x, y, side), colour in zip(sets, members, _CENTRES, _NAMES, PALETTE, strict=False):
        axes.add_patch(Circle(centre, 1, facecolor=(colour, 0.16), edgecolor=colour))
        axes.text(x, y, fit(counted(name, len(each)), 1.95, TEXT), ha=side)
    for region, (x, y) in _REGIONS.items():
        count, weight = counts[region], "bold" if all(region) else "normal"
        axes.text(x, y, f"{count:,}", size=10, weight=weight, color=INK if count else MUTED, ha="center", va="center")
    return canvas.picture()
