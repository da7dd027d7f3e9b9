"""Figures of a drug screen, and of a search for genes that predict it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, MUTED, RED, SMALL, colours, styled
from ov_assets.reports.figures.text import counted, fit, fit_all
from ov_assets.reports.picture import Picture

_MOST_NAMED = 60


@styled()
def waterfall_plot(lines: pd.DataFrame, groups: Sequence[str], ylabel: str, logarithmic: bool) -> Picture:
    """A point for each row of ``cell_line, value, response``, from the left in the given order."""
    canvas, colour, places = Canvas(), colours(sorted(groups)), np.arange(len(lines))
    names, longest = fit_all(lines["cell_line"], 1.1) if len(lines) <= _MOST_NAMED else ([], 0)
    axes = canvas.axes(0.65, canvas.bottom + 0.05, canvas.width - 0.8, 1.9, below=longest + 0.2)
    axes.scatter(places, lines["value"], s=22 if names else 8, c=lines["response"].map(colour).tolist(), linewidths=0)
    for edge in np.flatnonzero(lines["response"].to_numpy()[1:] != lines["response"].to_numpy()[:-1]):
        axes.axvline(edge + 0.5, color=MUTED, linestyle="--", linewidth=0.6)
    axes.set(xlim=(-0.7, len(lines) - 0.3), ylabel=fit(ylabel, 2.0), yscale="log" if logarithmic else "linear")
    if logarithmic:
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    axes.set_xticks(places[: len(names)], names, rotation=90, size=SMALL)
    axes.grid(axis="y")
    canvas.legend(
        [Key(counted(group, (lines["response"] == group).sum()), colour[group]) for group in groups], "Response"
    )
    return canvas.picture()


@styled()
def convergence_plot(fitness: np.ndarray, lines: int) -> Picture:
    """From the accuracy on so many lines of each generation's panels: (generations, population)."""
    canvas = Canvas(4.4)
    (axes,), generations = canvas.panels([""], aspect=0.55), np.arange(len(fitness))
    axes.fill_between(generations, *np.quantile(fitness, [0.1, 0.9], axis=1), color=GREY, alpha=0.5, linewidth=0)
    axes.plot(generations, fitness.mean(axis=1), color=BLUE)
    axes.plot(generations, fitness.max(axis=1), color=RED, marker="o" if len(fitness) < 40 else "", markersize=3)
    axes.set(xlabel="Generation", ylabel=f"Leave-one-out accuracy (n = {lines})")
    axes.set_yticks([tick for tick in axes.get_yticks() if axes.get_ylim()[0] <= tick <= 1.0001])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y")
    middle = Key(f"Middle 80% of {fitness.shape[1]} panels", GREY, "s")
    canvas.legend([Key("Best", RED, "o", "-"), Key("Mean", BLUE, "", "-"), middle])
    return canvas.picture()


@styled()
def hits_plot(null: np.ndarray, observed: int, lines: int, label: str) -> Picture:
    """A bar for each number of right calls that the null gave, as an accuracy, and a line at the observed number."""
    canvas = Canvas(4.4)
    (axes,) = canvas.panels([""], aspect=0.5)
    shares = np.bincount(null, minlength=lines + 1) / len(null)
    axes.bar(np.flatnonzero(shares) / lines, shares[shares > 0], width=0.85 / lines, color=GREY)
    axes.axvline(observed / lines, color=RED, linewidth=1.5)
    axes.set(xlim=(-0.03, 1.03), xlabel=f"Accuracy on {lines} lines", ylabel="Share")
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    canvas.legend([Key(counted(label, len(null)), GREY, "s"), Key(f"Observed: {observed / lines:.2f}", RED, "", "-")])
    return canvas.picture()
