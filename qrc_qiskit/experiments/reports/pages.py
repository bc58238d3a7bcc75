"""Reports: single pages that need no network."""

import base64
import io
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from .. import plots
from ..jobs.setups import Setup
from ..results.findings import study_findings
from ..results.of_run import Run
from ..results.of_study import Study
from ..results.summaries import run_findings
from .exports import angle_legend, step_drawing

_MOST_PLOTTED_TARGETS = 4


def picture(
    plot: Callable[..., None],
    *arguments: Any,
    form: str = "svg",
    size: tuple[float, float] = (6, 3.8),
) -> bytes:
    """One plot as an image file's content."""
    figure, buffer = Figure(size, layout="constrained"), io.BytesIO()
    with (
        matplotlib.rc_context({"svg.hashsalt": "qrc", "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        plot(figure.subplots(), *arguments)
        figure.savefig(
            buffer, format=form, dpi=150, metadata={"Date": None} if form == "svg" else None
        )
    return buffer.getvalue()


def _figure(plot: str, *arguments: Any, wide: bool = False) -> str:
    drawn = picture(
        getattr(plots, f"plot_{plot}"), *arguments, size=(11, 3.6) if wide else (5.6, 3.9)
    )
    return "data:image/svg+xml;base64," + base64.b64encode(drawn).decode()


def _number(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\u2013"
    if not isinstance(value, float):
        return str(value)
    return (
        "\u221e"
        if math.isinf(value)
        else f"{value:,.0f}"
        if 1e5 <= abs(value) < 1e9
        else f"{value:.5g}"
    )


def _page(template: str, setup: Setup, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["number"] = _number
    # A report is for sharing, so it names the data's file without its folder.
    job = setup.job.changed(data={"file": setup.job.data.file and Path(setup.job.data.file).name})
    title = ", ".join(setup.source.targets)
    return pages.get_template(template).render(
        title=title, job=job.to_toml(), figure=_figure, **values
    )


def run_report(run: Run) -> str:
    """The page of a run."""
    source, forecast, loop = run.setup.source, None, run.result.closed_loop
    if run.outlook and loop:
        scores = {"closed-loop test NMSE": loop.nmse, "test coverage": loop.coverage}
        forecast = run.forecast_table().astype({"time": str}).assign(**scores)
    return _page(
        "run.html",
        run.setup,
        run=run,
        result=run.result,
        findings=run_findings(run.result),
        targets=range(min(len(source.targets), _MOST_PLOTTED_TARGETS)),
        forecast=forecast,
        circuit=step_drawing(run.setup),
        legend=angle_legend(run.setup.design.reservoirs[0]),
    )


def study_report(study: Study) -> str:
    """The page of a study."""
    result = study.result
    return _page(
        "study.html", study.setup, result=result, findings=study_findings(result), table=study.table
    )
