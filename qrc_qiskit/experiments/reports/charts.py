"""A report's figures, as images for its page and as files for a paper."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.tables import to_csv

PREFIX = "report-"  # of the name of each figure's files
WIDE, HALF = (11, 3.6), (5.6, 3.9)
Panel = Callable[[Axes], None]
# Text stays text, with fonts of the kind that journals accept; equal figures give equal files.
_SETTINGS: Any = {"svg.hashsalt": "qrc", "svg.fonttype": "none", "pdf.fonttype": 42}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has its own fonts
        yield


def _image(figure: Figure, form: str) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=form, dpi=150, metadata=_UNDATED.get(form))
    return buffer.getvalue()


def picture(
    plot: Callable[..., None],
    *arguments: Any,
    form: str = "svg",
    size: tuple[float, float] = (6, 3.8),
) -> bytes:
    """One plot as an image file's content."""
    with _drawing():
        figure = Figure(size, layout="constrained")
        plot(figure.subplots(), *arguments)
        return _image(figure, form)


@dataclass(frozen=True, eq=False)
class Chart:
    """One figure: its rows of ``panels``, the ``table`` of what they show, and its inches."""

    caption: str
    panels: Sequence[Sequence[Panel]]
    table: pd.DataFrame
    size: tuple[float, float] = HALF
    sharey: Any = False  # as in Matplotlib's subplots

    @classmethod
    def single(
        cls,
        caption: str,
        table: pd.DataFrame,
        plot: Callable[..., None],
        *arguments: Any,
        size: tuple[float, float] = HALF,
    ) -> Chart:
        """With one panel, which ``plot`` draws from the arguments."""
        return cls(caption, [[lambda ax: plot(ax, *arguments)]], table, size)

    def figure(self) -> Figure:
        """Draw the panels."""
        figure = Figure(self.size, layout="constrained")
        shape = len(self.panels), len(self.panels[0])
        grid = figure.subplots(*shape, sharey=self.sharey, squeeze=False)
        for ax, panel in zip(grid.flat, chain(*self.panels), strict=True):
            panel(ax)
        return figure

    def files(self, name: str) -> dict[str, bytes]:
        """The vector files and the table, by their names."""
        with _drawing():
            contents = {"svg": _image(figure := self.figure(), "svg")}
            figure.set_layout_engine("none")  # the layout is slow to find, and serves again
            contents |= {"pdf": _image(figure, "pdf"), "csv": to_csv(self.table).encode()}
        return {f"{PREFIX}{name}.{suffix}": content for suffix, content in contents.items()}
