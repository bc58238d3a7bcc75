"""From a job to a run folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import storage
from .._checks import whole
from .._long_work import expect, long_work
from .._progress import announce, log
from ..errors import InputError
from ..learning import Measurement, Model, Outlook, Training, nonlinear_share, reservoir_learner
from ..sampling import Backend, Samples, resolve_backend
from . import diagnosis, events, folders, forecasts, scores
from .costs import analysis_cost, on_backend, run_cost
from .jobs import READ_OPTIONS, Job
from .setups import Setup, awaits_device, is_repaired
from .tables import series_table, to_csv
from .timelines import future_times

_NEARLY_LINEAR = 0.05  # the greatest non-linear share of a reservoir that counts as linear


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. ``result`` is its ``result.json``; ``predictions`` cover every step."""

    setup: Setup
    measured: Sequence[Measurement]
    model: Model
    predictions: np.ndarray
    outlook: Outlook | None
    result: dict[str, Any]

    def forecast_table(self) -> pd.DataFrame:
        """The values after the series' end, with their times and intervals."""
        ahead, source = self.outlook, self.setup.source
        assert ahead is not None
        parts = {"forecast": ahead.values, "lower": ahead.lower, "upper": ahead.upper}
        return series_table(future_times(source.times, len(ahead.values)), source.targets, **parts)

    def files(self) -> dict[str, bytes]:
        """The content of the files for people to read, by name."""
        from .reports import run_report

        source, test = self.setup.source, slice(self.setup.problem.validation_end, None)
        scored = {"truth": source.dataset.truth[test], "prediction": self.predictions[test]}
        table = series_table(source.target_times[test], source.targets, **scored)
        texts = {"predictions.csv": to_csv(table), "report.html": run_report(self)}
        if self.outlook:
            texts["forecast.csv"] = to_csv(self.forecast_table())
        return {name: text.encode() for name, text in texts.items()}


@long_work()
def run_job(job: Job, folder: str | Path | None = None) -> Run:
    """Search, take shots in simulation, train and score; with a ``folder``, write the run there."""
    backend, folder = (
        resolve_backend(job.execution.backend),
        None if folder is None else Path(folder),
    )
    if backend.kind == "remote":
        raise InputError(f"{backend.name} is billed by the second; put it in a job for qrc submit")
    setup = Setup.for_folder(job, folder, following=run_cost)
    expect(run_cost(setup, folder))
    if folder is None:
        return analyse(setup, backend, _simulated_shots(setup, backend))
    with setup.claim(folder):
        return finish_simulation(setup, backend, folder)


def _simulated_shots(setup: Setup, backend: Backend) -> Sequence[Measurement]:
    job, inputs = setup.job, setup.problem.inputs
    announce(f"Running {len(inputs):,} steps on {backend.name}")
    execution = job.execution.model_copy(update={"backend": backend})
    return setup.design.measure(inputs, execution, job.seed, zz=job.readout.zz)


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
    if backend.known_device is not None and not (finished and calibration):
        storage.write_own(folder / "calibration.json", backend.device.to_dict())
    run = analyse(setup, backend, measured)
    if not (finished and model):
        storage.write_own(folder / "model.json", run.model.to_dict())
    result = dict(finished or run.result | extra | {"run": storage.run_id(folder)})
    if has_new_bills := _final_bills(extra) > _final_bills(result):
        result["hardware_jobs"] = extra["hardware_jobs"]
    is_older = finished and not finished.keys() >= run.result.keys()
    run = replace(run, result=result)
    files = run.files()
    if is_older and not all((folder / name).exists() for name in files):
        log.warning("An earlier release made %s. Files that are restored may differ", folder)
    outdated = ["report.html"] * has_new_bills if finished else list(files)
    folders.store_files(folder, files, outdated)
    if not folders.is_as_written(folder / "resolved-job.toml", None):
        storage.write_bytes(folder / "resolved-job.toml", setup.job.to_toml().encode())
    if result != finished:
        storage.write_own(folder / "result.json", result)  # last, as it marks a finished run
    return run


def _final_bills(result: dict[str, Any]) -> int:
    return sum(job["billed"] is not None for job in result.get("hardware_jobs", []))


def analyse(setup: Setup, backend: Backend, measured: Sequence[Measurement]) -> Run:
    """Train and score. ``backend`` is a simulator: for a device, that of its calibration."""
    announce("Training the readout, the baselines and the controls")
    job, design, source, dataset = setup.job, setup.design, setup.source, setup.dataset
    training, first = Training(design, setup.problem, job, measured), measured[0]
    # Shots beyond the measured ones, as a closed loop needs, are never taken from a device.
    simulated = job.model_copy(update={"execution": diagnosis.simulated(setup, backend)})
    offline = replace(training.model(), framing=setup.framing, recipe=simulated)
    learner, baselines = (
        reservoir_learner(dataset, training, offline),
        scores.baseline_learners(setup),
    )
    framing = scores.final_framing(setup, learner)
    is_noisy = backend.kind == "noisy" or bool(job.execution.reset_error)
    controls = diagnosis.controls(setup, noisy=is_noisy)
    share, alone = (
        nonlinear_share(design, zz=job.readout.zz),
        dataset.test_nmse(learner.predictions()),
    )
    result: dict[str, Any] = scores.one_step_scores(
        setup, learner, framing, baselines, controls
    ) | {
        "error_budget": diagnosis.error_budget(setup, backend, measured, alone),
        "backend": str(job.execution.backend),
        "engine": first.engine
        if isinstance(first, Samples)
        else design.samplers(simulated.execution)[0].exact_engine,
        "shots": offline.deployment.shots,
        "training_shots": first.shots,
        "window": design.window,
        "warmup": offline.warmup,
        "trotter_steps": design.reservoirs[0].trotter_steps,
        "qubits": design.sizes[0],
        "degree": job.readout.degree,
        "nonlinear_share": share,
        "linear_in_inputs": None if share is None else share <= _NEARLY_LINEAR,
        "features": training.features.shape[1],
        "ridge": learner.readout.ridge,
        "steps": {
            "train": dataset.train_end,
            "validation": dataset.validation_end - dataset.train_end,
            "test": len(dataset.series) - dataset.validation_end,
        },
        "clipped_inputs": design.scaler.clipped(setup.problem.inputs),
        "missing_values": int(np.isnan(source.dataset.series).sum()),
        "notes": source.notes + events.event_notes(setup),
        "versions": storage.versions(),
    }
    labels: dict[str, Any] = {"inputs": source.inputs, "targets": source.targets}
    labels["reading"] = job.data.model_dump(include=READ_OPTIONS, exclude_defaults=True)
    labels |= {"repair": is_repaired(job), "period": setup.period}
    ahead = None
    if job.data.horizon:
        result["closed_loop"] = forecasts.closed_loop_scores(setup, learner, baselines)
        ahead, labels["forecaster"], notes = forecasts.forecast_past_end(setup, offline, measured)
        result["notes"] += notes
    if isinstance(first, Samples) and backend.kind == "noisy":
        result["tiles"] = diagnosis.tile_agreement(setup, backend, first)
    model = replace(offline, recipe=job, framing=framing, labels=labels)
    return Run(setup, measured, model, learner.predictions(framing), ahead, result)


def opened(folder: Path) -> tuple[Setup, list[Samples]]:
    """A run's setup and its stored counts."""
    setup = Setup.load(folder)
    if not (counts := folders.stored_counts(setup, folder)):
        raise InputError(
            f"{folder} lacks its counts-G.npz: studies and exact runs store none, and a device's "
            "come with qrc collect"
        )
    return setup, counts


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
    if backend.kind == "remote":
        raise InputError(f"{Path(folder, 'calibration.json')} is missing; qrc collect restores it")
    source = folders.stored_result(Path(folder)) or {}
    kept = {name: source[name] for name in ("hardware_jobs", "calibration_date") if name in source}
    setup = replace(setup, job=job)
    with long_work(analysis_cost(on_backend(setup, backend))), setup.claim(Path(out), "refit"):
        return finish(setup, backend, counts, Path(out), **kept)
