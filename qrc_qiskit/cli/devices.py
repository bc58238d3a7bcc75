"""Commands for devices."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import experiments, hardware, sampling
from .._long_work import long_work
from ..errors import InputError
from .common import (
    Backend,
    Budget,
    Folder,
    JobFile,
    Json,
    Out,
    Shots,
    Yes,
    confirmed,
    read_job,
    run_folder,
    show,
)


def plan(
    job: JobFile,
    backend: Backend = None,
    shots: Shots = None,
    budget: Budget = None,
    json: Json = False,
) -> None:
    """Estimate a job's cost and score on a device. Nothing is sent."""
    settings = read_job(job, backend, shots, budget)
    is_ideal = not sampling.resolve_backend(settings.execution.backend).has_device
    if is_ideal and backend is None:
        settings = settings.overridden(experiments.DEFAULT_FAKE)
    with long_work():
        setup = experiments.Setup.choose(settings, following=experiments.plan_cost)
        result = experiments.make_plan(setup)
    show(result, experiments.plan_lines(result), json)


def submit(
    job: Annotated[
        Path, typer.Argument(metavar="JOB", help="A job file, or a run folder to finish.")
    ],
    out: Out = None,
    backend: Backend = None,
    shots: Shots = None,
    budget: Budget = None,
    yes: Yes = False,
    wait: Annotated[bool, typer.Option("--wait", help="Collect the results too.")] = False,
    json: Json = False,
) -> None:
    """Show the plan, ask, and send what is missing to a device. A fake gives a rehearsal."""

    def approve(plan: experiments.Plan, seconds: float) -> bool:
        typer.echo("\n".join(experiments.plan_lines(plan)), err=json)
        return confirmed(plan.backend, seconds, yes)

    if job.is_dir():
        if backend or shots or (out and out.resolve() != job.resolve()):
            raise InputError("a run folder is finished as it began: drop --backend, --shots, --out")
        folder, finished = job, experiments.resume(job, approve, budget)
    else:
        folder = run_folder(out, job)
        finished = experiments.submit(read_job(job, backend, shots, budget), folder, approve)
    if finished is None and not wait:
        status(folder, json)
    else:
        result = (finished or experiments.collect(folder)).result
        show(result, experiments.run_findings(result), json, folder)


def _show_chunks(chunks: list[dict[str, Any]], folder: Path, json: bool) -> None:
    collected = experiments.stored_result(folder) is not None
    if collected:
        advice = "The run is complete."
    elif not chunks:
        advice = "Repeat the command that made this folder to do only what is missing."
    elif any(chunk["is_missing"] for chunk in chunks):
        advice = f"qrc submit {shlex.quote(str(folder))} sends only what is missing."
    else:
        advice = "qrc collect waits for the jobs, and writes the report."
    show(
        {"chunks": chunks, "complete": collected},
        [*map(hardware.describe_chunk, chunks), advice],
        json,
    )


def status(folder: Folder, json: Json = False) -> None:
    """Show the state of a run's jobs."""
    _show_chunks(chunks := experiments.status(folder), folder, json)
    if unchecked := [chunk for chunk in chunks if chunk["error"]]:
        raise hardware.HardwareError(hardware.describe_chunk(unchecked[0]))


def collect(folder: Folder, json: Json = False) -> None:
    """Wait for a run's jobs, then train and report."""
    result = experiments.collect(folder).result
    show(result, experiments.run_findings(result), json, folder)


def cancel(folder: Folder, json: Json = False) -> None:
    """Cancel a run's unfinished jobs. This fails if one may still be queued."""
    _show_chunks(experiments.cancel(folder), folder, json)


COMMANDS = (plan, submit, status, collect, cancel)
