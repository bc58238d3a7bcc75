"""The results of PAC learning."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .pens import Pen
lazy from ...pac import Experiment


def plot_floors(
    ax: Axes, floors: list[Any], *, label: str | None = None, color: Any = None
) -> None:
    """The shots that tell two histories apart, against the delay at which they differ."""
    pen, table = Pen(ax, label, color), pd.DataFrame(floors)
    pen.line(table.index, table["floor_any_measurement"], "o-", "any measurement needs", "C0")
    pen.line(table.index, table["floor_z"], "s-", "Z-basis shots need", "C1")
    pen.line(table.index, table["enough_z"], "^--", "Z-basis shots that suffice", "C1")
    pen.finish("steps since the histories differed", "shots", "y")


def plot_figure_one(
    ax: Axes, curves: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """Figure 1 of the PAC paper, from ``pac.figure_one``."""
    pen, alpha = Pen(ax, label, color), "\N{GREEK SMALL LETTER ALPHA}"
    for index, (name, form) in enumerate({"C1": "-", "C2": "--", "C3": "-."}.items()):
        pen.line(curves["alpha"], curves[name], form, name, f"C{index}")
    pen.line(curves["alpha"], curves["upper bound"], ":", f"min(-ln F, 2{alpha})", "black")
    pen.finish(alpha, "Lambda")


def plot_experiment(
    ax: Axes, experiment: Experiment, *, label: str | None = None, color: Any = None
) -> None:
    """A learner's failure rate, beside the necessary and the sufficient number of examples."""
    pen, rows, limits = Pen(ax, label, color), pd.DataFrame(experiment.rows), experiment.bounds
    rates, style = rows["failure"], pen.style(f"{experiment.learner}, 95% interval", "C0")
    margins = [rates - rows["low"], rows["high"] - rates]
    ax.errorbar(rows["examples"], rates, margins, fmt="o-", capsize=3, **style)
    ax.axhline(limits.delta, linestyle=":", **pen.style("delta", "black"))
    if experiment.copies == 1 and 0 < limits.necessary < np.inf:
        ax.axvline(limits.necessary, ls="-.", **pen.style("necessary in the worst case", "C3"))
    ax.axvline(experiment.guarantee, linestyle="--", **pen.style("sufficient without noise", "C2"))
    pen.finish("examples", "failure rate", "x")
