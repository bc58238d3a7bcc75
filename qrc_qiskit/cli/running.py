"""Commands that run a reservoir in simulation, or use a finished run."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import experiments, learning
from ..errors import InputError
from .common import (
    Backend,
    Budget,
    Columns,
    Folder,
    JobFile,
    Json,
    Out,
    Shots,
    Yes,
    approval,
    given,
    read_job,
    reads_a_file,
    run_folder,
    show,
)
lazy from .. import storage

DataFile = Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, plain columns, xlsx or npy.")]


def init(path: Annotated[Path, Argument(metavar="[FILE]")] = Path("job.toml")) -> None:
    """Write a starter job file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write((files("qrc_qiskit") / "experiments" / "jobs" / "starter.toml").read_bytes())
    typer.echo(f"Wrote {path}. Give it to qrc run, qrc study or qrc plan.")


def run(
    job: JobFile, out: Out = None, backend: Backend = None, shots: Shots = None, json: Json = False
) -> None:
    """Search a reservoir, take its shots, train a readout, and report."""
    folder = run_folder(out, job)
    result = experiments.run_job(read_job(job, backend, shots), folder).result
    show(result, experiments.run_findings(result), json, folder)


@reads_a_file
def forecast(
    file: DataFile,
    column: Columns = None,
    horizon: Annotated[int, Option(min=1, help="How many values to forecast.")] = 12,
    interval: Annotated[float | None, Option(help="The coverage that intervals aim at.")] = None,
    transform: Annotated[
        str | None,
        Option(help="auto, level, change, difference, growth, seasonal or seasonal_growth."),
    ] = None,
    period: Annotated[
        int | None, Option(min=1, help="The rows in a season; found by default. 1 for none.")
    ] = None,
    repair: Annotated[bool | None, Option(help="Repair outliers and shifts of level.")] = None,
    qubits: int | None = None,
    lags: Annotated[
        int | None, Option(help="Lagged inputs to add to the readout, for a hybrid.")
    ] = None,
    seed: int | None = None,
    out: Out = None,
    backend: Backend = None,
    shots: Shots = None,
    json: Json = False,
    **reading: Any,
) -> None:
    """Forecast a series in a file, beside classical baselines."""
    data = given(
        file=str(file.resolve()),
        column=column,
        horizon=horizon,
        interval=interval,
        transform=transform,
        period=period,
        repair=repair,
    )
    sections = {"reservoir": given(qubits=qubits), "readout": given(lags=lags)}
    settings = given(seed=seed, data=data | reading, **sections)
    folder = run_folder(out, file)
    result = experiments.run_job(
        experiments.Job.parse(settings).overridden(backend, shots), folder
    ).result
    show(
        result,
        [*experiments.run_findings(result), f"Forecast: {folder / 'forecast.csv'}"],
        json,
        folder,
    )


@reads_a_file
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved model or a run folder.")],
    file: DataFile,
    column: Columns = None,
    horizon: Annotated[
        int, Option(min=0, help="Generate this many values after the last row.")
    ] = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file; printed by default.")
    ] = None,
    backend: Backend = None,
    shots: Shots = None,
    budget: Budget = None,
    yes: Yes = False,
    **reading: Any,
) -> None:
    """Apply a saved model to new data."""
    if out is not None:
        if out.resolve() == file.resolve():
            raise InputError(f"--out would overwrite {out}")
        storage.check_output(out, experiments.is_prediction_table)
    loaded = learning.Model.load(model, **given(backend=backend, shots=shots, budget=budget))
    with approval(yes):
        table, notes = experiments.predict_file(loaded, file, column or [], horizon, **reading)
    if out is None:
        typer.echo(experiments.to_csv(table), nl=False)
    else:
        experiments.write_csv(out, table)
    typer.echo("\n".join(notes), err=True)


def refit(
    folder: Folder,
    out: Annotated[Path, Option(metavar="DIR", help="The new run folder.")],
    kind: Annotated[str | None, Option(help="linear, polynomial or multiplexed.")] = None,
    degree: int | None = None,
    ridge: float | None = None,
    lags: int | None = None,
    deploy_shots: float | None = None,
    zz: bool | None = None,
    box: bool | None = None,
    shots: Annotated[
        int | None, Option(metavar="N", help="Use only this many of each step's shots.")
    ] = None,
    json: Json = False,
) -> None:
    """Fit another readout to a run's stored counts."""
    readout = given(
        kind=kind, degree=degree, ridge=ridge, lags=lags, deploy_shots=deploy_shots, zz=zz, box=box
    )
    result = experiments.refit(folder, out, shots, **readout).result
    show(result, experiments.run_findings(result), json, out)


def export(
    job: JobFile,
    out: Annotated[Path, Option(metavar="DIR")] = Path("circuits"),
    backend: Backend = None,
    shots: Shots = None,
) -> None:
    """Write the job's circuits as OpenQASM 3, with a drawing."""
    setup = experiments.Setup.choose(read_job(job, backend, shots))
    typer.echo("\n".join(map(str, experiments.export(setup, out, job.stem))))


COMMANDS = (init, run, forecast, predict, refit, export)
