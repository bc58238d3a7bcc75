"""Commands for studies, bounds and PAC learning."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import experiments, pac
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
    """Measure error and gap against shots and training length, beside the bounds."""
    folder = run_folder(out, job, "" if "study" in job.stem else "-study")
    result = experiments.run_study(
        read_job(job, backend, shots), folder, workers=workers, scheduler=scheduler
    ).result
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
    lines = [
        f"{name:<18} {result[name]:{'.6g' if isinstance(result[name], float) else ''}}"
        for name in names
    ]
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
    job = experiments.load_pac_job(file)
    with approval(yes):
        found = job.experiment(**given(name=learner, backend=backend))
    if out is not None:
        _draw(out, experiments.plots.plot_experiment, found)
    show(vars(found), [str(found), str(found.bounds)], json)


def figure(
    out: Annotated[Path, Option(metavar="FILE", help="PNG, SVG or PDF.")] = Path("figure1.png"),
    points: Annotated[int, Option(min=2)] = 50,
    json: Json = False,
) -> None:
    """Draw Figure 1: Lambda against alpha for the paper's three classes."""
    curves = pac.figure_one(points)
    _draw(out, experiments.plots.plot_figure_one, curves)
    show(curves, [f"Wrote {out}"], json)


def _draw(path: Path, plot: Any, content: Any) -> None:
    from .. import storage

    path = path if path.suffix else path / "figure.png"
    storage.check_output(path)
    storage.write_bytes(path, experiments.picture(plot, content, form=path.suffix[1:].lower()))
