"""Commands that run a reservoir in simulation, or use a finished run."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import experiments, learning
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

DataFile = Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, plain columns, xlsx or npy.")]


def init(path: Annotated[Path, Argument(metavar="[FILE]")] = Path("job.toml")) -> None:
    """Write a starter job file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write((files("qrc_qiskit") / "experiments" / "templates" / "job.toml").read_bytes())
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
    interval: Annotated[float, Option(help="The coverage that intervals aim at.")] = 0.9,
    transform: Annotated[str, Option(help="auto, level, change, difference or growth.")] = "auto",
    qubits: int = 4,
    lags: Annotated[int, Option(help="Lagged inputs to add to the readout, for a hybrid.")] = 0,
    seed: int = 0,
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
    )
    settings = {
        "seed": seed,
        "data": data | reading,
        "reservoir": {"qubits": qubits},
        "readout": {"lags": lags},
    }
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
    from .. import storage

    if out is not None:
        if out.resolve() == file.resolve():
            raise ValueError(f"--out would overwrite {out}")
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


def shots(
    folder: Folder,
    nmse: Annotated[float | None, Option(help="Find the shots for this error.")] = None,
    qpu_seconds: Annotated[
        float | None, Option(help="Divide this time between steps and shots.")
    ] = None,
    seconds_per_shot: Annotated[
        float | None, Option(help="From qrc plan --json; the run's own by default.")
    ] = None,
    json: Json = False,
) -> None:
    """Predict the error against shots, with a finished run as the pilot."""
    planner = experiments.planner_of(folder)
    curve = {count: planner.predict(count) for count in (16, 64, 256, 1024, 4096, 16384)}
    result: dict[str, Any] = {"predicted_nmse": curve}
    lines = [f"The reservoir's estimated test NMSE, after {planner.steps:,} training steps:"]
    lines += [f"  {count:>6,} shots  {error:.4g}" for count, error in curve.items()]
    if nmse is not None:
        result["shots"] = planner.shots_for(nmse)
        lines.append(f"An NMSE of {nmse:g} needs about {result['shots']:,} shots.")
    if qpu_seconds is not None:
        prices: dict[str, Any] = {"seconds_per_shot": seconds_per_shot}
        if seconds_per_shot is None:
            prices = experiments.prices_of(folder)
        result["allocation"] = best = planner.allocate(qpu_seconds, **prices)
        result |= prices
        lines.append(
            f"At {prices['seconds_per_shot'] * 1e6:.3g} us a shot, spend {qpu_seconds:g} s on "
            f"{best.steps:,} training steps of {best.shots:,} shots, for an NMSE of about "
            f"{best.nmse:.3g}."
        )
        if "job_seconds" in prices:
            lines.append(
                f"That includes {prices['job_seconds']:.1f} s to start the jobs, and "
                f"{prices['seconds_per_step'] * 1e3:.2g} ms to load each step."
            )
        elif seconds_per_shot is None:
            lines.append("That is the price without tiles; a run on a fake gives a device's own.")
    show(result, lines, json)


def export(
    job: JobFile,
    out: Annotated[Path, Option(metavar="DIR")] = Path("circuits"),
    backend: Backend = None,
    shots: Shots = None,
) -> None:
    """Write the job's circuits as OpenQASM 3, with a drawing."""
    setup = experiments.Setup.choose(read_job(job, backend, shots))
    typer.echo("\n".join(map(str, experiments.export(setup, out, job.stem))))


COMMANDS = (init, run, forecast, predict, refit, shots, export)
