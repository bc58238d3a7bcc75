"""A report's figures, as images for its page and as files for a paper."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.tables import to_csv

FOLDER = "report-figures"
WIDE, HALF = (11, 3.6), (5.6, 3.9)
Panel = Callable[[Axes], None]
# Text stays text, with fonts of the kind that journals accept; equal figures give equal files.
_SETTINGS: Any = {"svg.hashsalt": "qrc", "svg.fonttype": "none", "pdf.fonttype": 42}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def _images(
    panels: Sequence[Sequence[Panel]],
    size: tuple[float, float],
    forms: Sequence[str],
    sharey: Any = False,
) -> list[bytes]:
    """Rows of panels as one image, in each of the forms."""
    figure, images = Figure(size, layout="constrained"), []
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has its own fonts
        grid = figure.subplots(len(panels), len(panels[0]), sharey=sharey, squeeze=False)
        for ax, panel in zip(grid.flat, (panel for row in panels for panel in row), strict=True):
            panel(ax)
        for form in forms:
            figure.savefig(
                buffer := io.BytesIO(), format=form, dpi=150, metadata=_UNDATED.get(form)
            )
            figure.set_layout_engine("none")  # finding the layout is the slow part
            images.append(buffer.getvalue())
    return images


def picture(
    plot: Callable[..., None],
    *arguments: Any,
    form: str = "svg",
    size: tuple[float, float] = (6, 3.8),
) -> bytes:
    """One plot as an image file's content."""
    return _images([[lambda ax: plot(ax, *arguments)]], size, [form])[0]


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

    def files(self, name: str) -> dict[str, bytes]:
        """The vector files and the table, by their paths within a run folder."""
        svg, pdf = _images(self.panels, self.size, ("svg", "pdf"), self.sharey)
        contents = {"svg": svg, "pdf": pdf, "csv": to_csv(self.table).encode()}
        return {f"{FOLDER}/{name}.{suffix}": content for suffix, content in contents.items()}
