"""From a job to a run folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ... import storage
from ..._checks import whole
from ..._long_work import expect, long_work
from ..._progress import announce, log
from ...errors import InputError
from ...learning import variables_of
from ...sampling import Backend, Measurement, Samples, resolve_backend
from ..jobs.job import Job
from ..jobs.setups import Setup, awaits_device
from ..results.of_run import Run, RunResult
from ..results.tables import series_table, to_csv
from . import folders
from .analysis import analyse
from .costs import analysis_cost, run_cost
lazy from ..reports.charts import PREFIX
lazy from ..reports.pages import run_report


def _files(run: Run) -> dict[str, bytes]:
    """The content of the files for people to read, by name."""
    source, test = run.setup.source, slice(run.setup.problem.validation_end, None)
    scored = {"truth": source.dataset.truth[test], "prediction": run.predictions[test]}
    table = series_table(source.target_times[test], source.targets, **scored)
    texts = {"predictions.csv": to_csv(table)}
    if run.outlook:
        texts["forecast.csv"] = to_csv(run.forecast_table())
    return {name: text.encode() for name, text in texts.items()} | run_report(run)


@long_work()
def run_job(job: Job, folder: str | Path | None = None) -> Run:
    """Search, take shots in simulation, train and score; with a ``folder``, write the run there."""
    backend, folder = (
        resolve_backend(job.execution.backend),
        None if folder is None else Path(folder),
    )
    if backend.provider:
        raise InputError(f"{backend.name} is billed by the second; put it in a job for qrc submit")
    setup = Setup.for_folder(job, folder, following=run_cost)
    expect(run_cost(setup, folder))
    if folder is None:
        return analyse(setup, backend, _simulated_shots(setup, backend))
    with setup.claim(folder):
        return finish_simulation(setup, backend, folder)


def _simulated_shots(setup: Setup, backend: Backend) -> Sequence[Measurement]:
    announce(f"Running {len(setup.problem.inputs):,} steps on {backend.name}")
    return setup.reservoir.changed(backend=backend).measure(setup.problem.inputs)


def finish_simulation(setup: Setup, backend: Backend, folder: Path) -> Run:
    """Take the shots that a folder lacks, and :func:`finish` it. The caller holds the folder."""
    if awaits_device(folder):
        raise InputError(f"{folder} holds a rehearsal; qrc collect finishes it")
    measured = folders.stored_counts(setup, folder) or _simulated_shots(setup, backend)
    return finish(setup, backend, measured, folder)


def finish(
    setup: Setup, backend: Backend, measured: Sequence[Measurement], folder: Path, **extra: Any
) -> Run:
    """Analyse the shots, and write the run into its folder, which the caller holds.

    The counts are stored first, so that nothing that follows can lose them. A run that was already
    finished keeps its files and its figures; only bills that have since become final are added.
    """
    folders.store_counts(setup, folder, measured)
    readers: dict[str, Callable[[Path], Any]] = {
        "result.json": folders.stored_result,
        "calibration.json": folders.stored_calibration,
        "model.json": folders.stored_model,
    }
    finished, calibration, model = (
        folders.or_set_aside(partial(read, folder), folder / name) for name, read in readers.items()
    )
    if backend.is_noisy and not (finished and calibration):
        storage.write_own(folder / "calibration.json", backend.device.to_dict())
    run = analyse(setup, backend, measured)
    if not (finished and model):
        storage.write_own(folder / "model.json", run.model.to_dict())
    result = RunResult(**finished or run.result | extra | {"run": storage.run_id(folder)})
    if has_new_bills := _final_bills(RunResult(**extra)) > _final_bills(result):
        result["hardware_jobs"] = extra["hardware_jobs"]
    is_older = finished and not finished.keys() >= run.result.keys()
    run = replace(run, result=result)
    files = _files(run)
    if is_older:  # a figure of today's model would not be that of the stored result
        files = {name: content for name, content in files.items() if not name.startswith(PREFIX)}
    if is_older and not all((folder / name).exists() for name in files):
        log.warning("An earlier release made %s. Files that are restored may differ", folder)
    outdated = ["report.html"] * has_new_bills if finished else list(files)
    folders.store_files(folder, files, outdated)
    if not folders.is_as_written(folder / "resolved-job.toml", None):
        storage.write_bytes(folder / "resolved-job.toml", setup.job.to_toml().encode())
    if result != finished:
        storage.write_own(folder / "result.json", result)  # last, as it marks a finished run
    return run


def _final_bills(result: RunResult) -> int:
    return sum(job["billed"] is not None for job in result.hardware_jobs)


def opened(folder: Path) -> tuple[Setup, list[Samples]]:
    """A run's setup and its stored counts."""
    setup = Setup.load(folder)
    if not (counts := folders.stored_counts(setup, folder)):
        raise InputError(
            f"{folder} lacks its counts-G.npz: studies and exact runs store none, and a device's "
            "come with qrc collect"
        )
    return setup, counts


def _require_readable(setup: Setup) -> None:
    """Refuse a readout whose variables the stored shots do not show."""
    design, observables = setup.design, setup.job.readout.observables
    if (
        observables
        and None in design.bases
        and not all(one.reads_qubits for one in design.reservoirs)
    ):
        raise InputError("this run measured its circuit's own outputs, which show no observable")
    if observables:
        variables_of(design.layout, setup.job.readout)


def refit(folder: str | Path, out: str | Path, shots: int | None = None, **readout: Any) -> Run:
    """Fit another readout to a run's stored counts, as a new run. No shots are taken.

    Args:
        folder: The finished run.
        out: The new run's folder.
        shots: Use only this many of each step's shots, chosen at random within each tile.
        **readout: The keys of a job's ``[readout]`` that change.
    """
    setup, counts = opened(Path(folder))
    job = setup.job.changed(readout=readout).effective("run")
    if shots is not None:
        whole(f"shots, of which {folder} has {counts[0].shots:,},", shots, 1, counts[0].shots)
        job = job.changed(execution={"shots": shots})
        counts = [one.thinned(shots, [job.seed, 4, group]) for group, one in enumerate(counts)]
    backend = folders.stored_backend(Path(folder)) or resolve_backend(job.execution.backend)
    if backend.provider:
        raise InputError(f"{Path(folder, 'calibration.json')} is missing; qrc collect restores it")
    source: dict[str, Any] = folders.stored_result(Path(folder)) or {}
    kept = {name: source[name] for name in ("hardware_jobs", "calibration_date") if name in source}
    setup = replace(setup, job=job)
    _require_readable(setup)
    with long_work(analysis_cost(setup, backend)), setup.claim(Path(out), "refit"):
        return finish(setup, backend, counts, Path(out), **kept)
