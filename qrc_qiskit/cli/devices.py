"""Commands for devices."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import experiments, hardware, sampling
from .common import Backend, Folder, JobFile, Json, Out, Shots, Yes, read_job, run_folder, show


def plan(job: JobFile, backend: Backend = None, shots: Shots = None, json: Json = False) -> None:
    """Estimate a job's cost and score on a device. Nothing is sent."""
    settings = read_job(job, backend, shots)
    if sampling.resolve_backend(settings.execution.backend).kind in ("numpy", "aer"):
        settings = settings.overridden(experiments.DEFAULT_FAKE)
    result = experiments.make_plan(experiments.Setup.choose(settings))
    show(result, experiments.plan_lines(result), json)


def submit(
    job: JobFile,
    out: Out = None,
    backend: Backend = None,
    shots: Shots = None,
    yes: Yes = False,
    wait: Annotated[bool, typer.Option("--wait", help="Collect the results too.")] = False,
    json: Json = False,
) -> None:
    """Show the plan, ask, and send what is missing to a device."""

    def approve(plan: dict[str, Any], seconds: float) -> bool:
        typer.echo("\n".join(experiments.plan_lines(plan)), err=json)
        return yes or typer.confirm(f"Spend about {seconds:,.1f} s on {plan['backend']}?", err=True)

    folder = run_folder(out, job)
    finished = experiments.submit(read_job(job, backend, shots), folder, approve)
    if finished is None and not wait:
        _show_chunks(experiments.status(folder), folder, json)
    else:
        result = (finished or experiments.collect(folder)).result
        show(result, experiments.run_findings(result), json, folder)


def _show_chunks(chunks: list[dict[str, Any]], folder: Path, json: bool) -> None:
    collected = (folder / "result.json").exists()
    if collected:
        advice = "The run is complete."
    elif chunks and all(chunk["state"] in ("queued", "running", "done") for chunk in chunks):
        advice = "qrc collect waits for the jobs, and writes the report."
    else:
        advice = "Repeat the command that made this folder to do only what is missing."
    show(
        {"chunks": chunks, "complete": collected},
        [*map(hardware.describe_chunk, chunks), advice],
        json,
    )


def status(folder: Folder, json: Json = False) -> None:
    """Show the state of a run's jobs."""
    _show_chunks(experiments.status(folder), folder, json)


def collect(folder: Folder, json: Json = False) -> None:
    """Wait for a run's jobs, then train and report."""
    result = experiments.collect(folder).result
    show(result, experiments.run_findings(result), json, folder)


def cancel(folder: Folder, json: Json = False) -> None:
    """Cancel a run's unfinished jobs."""
    _show_chunks(experiments.cancel(folder), folder, json)


COMMANDS = (plan, submit, status, collect, cancel)
