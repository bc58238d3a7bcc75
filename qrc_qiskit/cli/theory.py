"""Commands for studies, bounds and PAC learning."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
lazy from matplotlib.backend_bases import FigureCanvasBase

from .. import experiments, pac
from ..errors import InputError
from .common import (
    Backend,
    JobFile,
    Json,
    Out,
    Shots,
    Yes,
    approval,
    given,
    read_job,
    run_folder,
    show,
)
lazy from .. import storage
lazy from .._checks import one_of

ClassFile = Annotated[Path, Argument(metavar="FILE", help="A TOML file with states and concepts.")]


def study(
    job: JobFile,
    out: Out = None,
    backend: Backend = None,
    shots: Shots = None,
    workers: Annotated[
        int | None, Option(min=1, help="Local processes; all cores by default.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    json: Json = False,
) -> None:
    """Measure risk against shots, training length and any swept keys, beside the bounds."""
    folder = run_folder(out, job, "" if "study" in job.stem else "-study")
    settings = read_job(job, backend, shots)
    for name in given(backend=backend, shots=shots).keys() & settings.study.sweep:
        raise InputError(f"--{name} would have no effect, since the sweep gives {name} its values")
    result = experiments.run_study(settings, folder, workers=workers, scheduler=scheduler).result
    show(result, experiments.study_findings(result), json, folder)


def bound(
    job: JobFile,
    backend: Backend = None,
    shots: Shots = None,
    form: Annotated[
        str, Option(help="sharp or corrected. The printed number is always shown.")
    ] = "sharp",
    gap: Annotated[float | None, Option(help="Also find the steps needed for this gap.")] = None,
    json: Json = False,
) -> None:
    """Print a job's risk bounds, with their terms and hypotheses."""
    result = experiments.job_bounds(read_job(job, backend, shots), form, gap)
    show(result, experiments.bound_lines(result), json)


def analyse(file: ClassFile, json: Json = False) -> None:
    """Print a class's figures, and the examples that are necessary and sufficient."""
    result = experiments.load_pac_job(file).analysis()
    names = ("vc_dimension", "opposite_pairs", "F", "B", "Lambda(3 epsilon)", "least_eigenvalue")

    def shown(name: str) -> str:
        if name in result["left_out"]:
            return f"left out: {result['left_out'][name]}"
        return f"{result[name]:.6g}" if isinstance(result[name], float) else str(result[name])

    lines = [f"{name:<18} {shown(name)}" for name in names]
    show(result, [*lines, result["summary"]], json)


def learn(
    file: ClassFile,
    learner: Annotated[
        str | None, Option(help="helstrom, voting, unambiguous, copies or appendix_d.")
    ] = None,
    backend: Backend = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A plot: PNG, SVG or PDF.")] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Measure a learner's failure rate against the number of examples."""
    job, out = experiments.load_pac_job(file), out and _image_path(out)
    with approval(yes):
        found = job.experiment(**given(name=learner, backend=backend))
    if out is not None:
        _draw(out, experiments.plots.plot_experiment, found)
    show(found.to_dict(), [str(found), str(found.bounds)], json)


def figure(
    out: Annotated[Path, Option(metavar="FILE", help="PNG, SVG or PDF.")] = Path("figure1.png"),
    points: Annotated[int, Option(min=2)] = 50,
    json: Json = False,
) -> None:
    """Draw Figure 1: Lambda against alpha for the paper's three classes."""
    out = _image_path(out)
    curves = pac.figure_one(points)
    _draw(out, experiments.plots.plot_figure_one, curves)
    show(curves, [f"Wrote {out}"], json)


def _image_path(path: Path) -> Path:
    """Where a plot goes. It is checked before the work, which may be long or paid for."""
    path = path if path.suffix else path / "figure.png"
    formats = sorted(FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"})  # it needs LaTeX
    one_of("image format", path.suffix[1:].lower(), formats)
    storage.check_output(path)
    return path


def _draw(path: Path, plot: Any, content: Any) -> None:
    storage.write_bytes(path, experiments.picture(plot, content, form=path.suffix[1:].lower()))
