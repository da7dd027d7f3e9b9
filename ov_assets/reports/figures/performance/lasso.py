"""The LASSO's path, and the weights that it ends with."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from ov_assets.reports.figures.canvas import Canvas, Key
from ov_assets.reports.figures.style import BLUE, GREY, INK, RED, styled
from ov_assets.reports.picture import Picture


@styled()
def lasso_plot(path: pd.DataFrame, errors: pd.DataFrame, chosen: float) -> Picture:
    """Both are indexed by penalty. ``path`` has a column a feature, and ``errors`` has ``deviance`` and ``error``."""
    canvas, x, kept = Canvas(), np.log10(path.index.to_numpy(float)), path.loc[chosen].to_numpy()
    left, right = canvas.panels(["Weights", "Cross-validation"], aspect=0.8)
    for is_drawn, colour in ((kept == 0, GREY), (kept < 0, BLUE), (kept > 0, RED)):
        lines = [np.column_stack([x, weights]) for weights in path.to_numpy().T[is_drawn]]
        left.add_collection(LineCollection(lines, colors=colour, linewidths=0.5 if colour == GREY else 0.9))
    left.autoscale()
    right.vlines(x, errors["deviance"] - errors["error"], errors["deviance"] + errors["error"], GREY, linewidth=0.9)
    right.plot(x, errors["deviance"], "o", color=INK, markersize=2.8)
    for axes, label in ((left, "Weight for one SD"), (right, "Binomial deviance ± SE")):
        axes.axvline(np.log10(chosen), color=INK, linestyle="--", linewidth=0.8)
        axes.set(xlabel="log10 λ", ylabel=label)
    keys = [Key("Kept, positive", RED, "", "-"), Key("Kept, negative", BLUE, "", "-"), Key("Not kept", GREY, "", "-")]
    canvas.legend([*keys, Key(f"λ = {chosen:.3g}: {np.count_nonzero(kept)} kept", INK, "", "--")])
    return canvas.picture()


@styled()
def weight_plot(weights: pd.Series, directions: tuple[str, str], method: str = "LASSO") -> Picture:
    """A bar for each feature, top down. ``directions`` say what a positive and a negative weight mean."""
    canvas = Canvas()
    axes = canvas.rows(weights.index, step=0.19, notes=[f"{weight:+.2f}" for weight in weights], share=0.62)
    axes.barh(range(len(weights)), weights, height=0.66, color=[RED if weight > 0 else BLUE for weight in weights])
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.locator_params(axis="x", nbins=4)
    canvas.xlabel(axes, f"{method} weight for one SD")
    canvas.legend([Key(directions[0], RED, "s"), Key(directions[1], BLUE, "s")])
    return canvas.picture()
