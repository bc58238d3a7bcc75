"""Reports: single pages that need no network."""

import base64
import math
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..jobs.setups import Setup
from ..results.findings import study_findings
from ..results.of_run import Run
from ..results.of_study import Study
from ..results.summaries import run_findings
from ..results.tables import to_csv
from .charts import PREFIX, Chart
from .exports import angle_legend, step_drawing
from .run_charts import run_charts
from .study_charts import study_charts
from .study_tables import study_tables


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


def _report(
    template: str, setup: Setup, charts: dict[str, Chart], **values: Any
) -> dict[str, bytes]:
    """The page, which holds its own images, and each figure's files."""
    files: dict[str, bytes] = {}
    shown = {}
    for name, chart in charts.items():
        files |= chart.files(name)
        image = base64.b64encode(files[f"{PREFIX}{name}.svg"]).decode()
        shown[name] = {"image": image, "caption": chart.caption, "path": f"{PREFIX}{name}"}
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
    page = pages.get_template(template).render(
        title=title, job=job.to_toml(), charts=shown, **values
    )
    return files | {"report.html": page.encode()}


def run_report(run: Run) -> dict[str, bytes]:
    """The page of a run and its figures, by the names of their files."""
    forecast, loop = None, run.result.closed_loop
    if run.outlook and loop:
        scores = {"closed-loop test NMSE": loop.nmse, "test coverage": loop.coverage}
        forecast = run.forecast_table().astype({"time": str}).assign(**scores)
    return _report(
        "run.html",
        run.setup,
        run_charts(run),
        result=run.result,
        findings=run_findings(run.result),
        forecast=forecast,
        circuit=step_drawing(run.setup),
        legend=angle_legend(run.setup.design.reservoirs[0]),
    )


def study_files(study: Study) -> dict[str, bytes]:
    """The tables of a study, its page and its figures, by the names of their files."""
    result, tables = study.result, {"study.csv": study.table, "study-seeds.csv": study.seeds}
    words = {"result": result, "findings": study_findings(result), "tables": study_tables(study)}
    report = _report("study.html", study.setup, study_charts(study), **words)
    return {name: to_csv(table).encode() for name, table in tables.items()} | report
