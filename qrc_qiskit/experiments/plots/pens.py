"""What all plots share: the caller's label and colour, axes that can be read, and the legend."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.ticker import FixedLocator, NullFormatter, NullLocator, StrMethodFormatter
from matplotlib.transforms import Bbox, TransformedBbox

_LEGEND_CHARACTERS_PER_INCH, _LABEL_CHARACTERS_PER_INCH = 14, 11
_INFINITY_AT = 1.045  # of the axes' width
_WITH_INFINITY = Bbox.from_extents(0, 0, 1.1, 1)
_MOST_TICKS = 9


def as_text(words: Any) -> str:
    """A pair of dollar signs in a user's name would be read as mathematics."""
    return str(words).replace("$", r"\$")


class Pen:
    """Draws the lines of one call, under the caller's ``label`` and in the caller's ``color``."""

    def __init__(self, ax: Axes, label: str | None, color: Any) -> None:
        self.ax, self.label, self.color = ax, label, color
        if label is not None and color is None:  # each labelled call takes the axes' next colour
            (probe,) = ax.plot([], [])
            self.color = probe.get_color()
            probe.remove()

    def style(self, name: str | None, usual: str) -> dict[str, Any]:
        """The colour and the legend's entry of a line. One without a name has no entry."""
        entry = name and (name if self.label is None else f"{self.label}: {name}")
        return {"color": usual if self.color is None else self.color, "label": entry}

    def line(self, x: Any, y: Any, form: str, name: str | None, usual: str, **more: Any) -> None:
        """Draw a line, unless it has no value. A point at infinity stands beside the axes."""
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        if np.isfinite(y).any():
            self.ax.plot(
                x[np.isfinite(x)], y[np.isfinite(x)], form, **self.style(name, usual), **more
            )
            if np.isinf(x).any():
                marker = form.strip("-:") or "_"
                self._at_infinity(y[np.isinf(x)], marker, self.style(None, usual) | more)

    def points(self, x: Any, y: Any, margin: Any, name: str, usual: str, form: str = "o-") -> None:
        """The same for measured values, each with its margin if it has one."""
        x, y, margin = (np.asarray(values, dtype=float) for values in (x, y, margin))
        style: dict[str, Any] = self.style(name, usual) | {"markersize": 4.5}
        finite = np.isfinite(x)
        self.ax.errorbar(x[finite], y[finite], margin[finite], fmt=form, capsize=3, **style)
        for value, half in zip(y[~finite], margin[~finite], strict=True):
            self._at_infinity([value], "o", style | {"label": None})
            self._at_infinity([value - half, value + half], "_-", style | {"label": None})

    def _at_infinity(self, values: Any, form: str, style: dict[str, Any]) -> None:
        ax, places = self.ax, np.full(len(values), _INFINITY_AT)
        (line,) = ax.plot(places, values, form, transform=ax.get_yaxis_transform(), **style)
        line.set(clip_box=TransformedBbox(_WITH_INFINITY, ax.transAxes), in_layout=False)
        line.set_clip_path(None)
        if not any(text.get_text() == "\N{INFINITY}" for text in ax.texts):
            below: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
            ax.annotate("\N{INFINITY}", (_INFINITY_AT, 0), (0, -7), ha="center", va="top", **below)

    def ticks_at(self, counts: pd.Series) -> None:
        """Mark whole numbers on the horizontal axis, besides those of an earlier call."""
        axis, ticks = self.ax.xaxis, set(counts[np.isfinite(counts)])
        if isinstance(axis.get_major_locator(), FixedLocator):
            ticks |= set(axis.get_majorticklocs())
        axis.set_major_locator(FixedLocator(sorted(ticks), nbins=_MOST_TICKS))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axis.set_minor_locator(NullLocator())

    def _inches(self) -> tuple[float, float]:
        """About the width and the height that the axes will have, once the figure is laid out."""
        figure, place = self.ax.get_figure(root=True), self.ax.get_subplotspec()
        assert figure is not None
        rows, columns = place.get_geometry()[:2] if place else (1, 1)
        width, height = figure.get_size_inches()
        return 0.9 * width / columns, 0.7 * height / rows

    def finish(self, x: str, y: str, log: str = "", *, legend: bool = True) -> None:
        """Name the axes, in as many lines as they need, and put the legend above them."""
        ax, (width, height) = self.ax, self._inches()
        room = max(20, int(_LABEL_CHARACTERS_PER_INCH * height))
        wrapped = textwrap.fill(y, room, max_lines=5, placeholder=" ...")
        ax.set(xlabel=as_text(x), ylabel=as_text(wrapped))
        if "x" in log and ax.get_xscale() != "log":  # setting it again would drop the ticks
            low, high = ax.dataLim.intervalx
            if not high > 1.01 * low > 0:  # a logarithmic axis finds no room for a single value
                middle = high if 0 < high < np.inf else 1
                ax.update_datalim([(middle / 2, 0), (middle * 2, 0)], updatey=False)
                ax.autoscale_view()
            ax.set_xscale("log")
            ax.xaxis.set_minor_formatter(NullFormatter())
        if "y" in log:
            ax.set_yscale("log")
        ax.grid(visible=True, alpha=0.25)
        # Matplotlib would list measured values last, as they have error bars, and mix the calls.
        handles, labels = ax.get_legend_handles_labels()
        calls = [name.partition(": ")[0] if ": " in name else "" for name in labels]
        entries = sorted(
            zip(calls, handles, labels, strict=True),
            key=lambda one: (calls.index(one[0]), not isinstance(one[1], ErrorbarContainer)),
        )
        names = {as_text(name): handle for _, handle, name in entries}
        if legend and names:
            fitting = int(_LEGEND_CHARACTERS_PER_INCH * width / (max(map(len, names)) + 6))
            ax.legend(
                names.values(),
                names.keys(),
                loc="lower right",  # a large axis shows its power of ten on the left
                bbox_to_anchor=(1, 1.01),
                ncols=max(1, fitting),
                borderaxespad=0,
                columnspacing=1,
                frameon=False,
                fontsize="small",
            )
