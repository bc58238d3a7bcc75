"""From a job to a run folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import storage
from .._checks import whole
from .._progress import announce
from ..data import next_times
from ..learning import Measurement, Model, Outlook, ShotPlanner, Training, outlook
from ..sampling import Backend, Samples, resolve_backend
from ..simulation import engine_name
from . import diagnosis, folders
from .jobs import READ_OPTIONS, Job
from .setups import Setup, awaits_device
from .tables import series_table, write_csv


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. ``result`` is its ``result.json``; ``predictions`` cover every step."""

    setup: Setup
    measured: Sequence[Measurement]
    model: Model
    predictions: np.ndarray
    outlook: Outlook | None
    result: dict[str, Any]

    def save(self, folder: Path, *, keep: bool = False) -> None:
        """Write everything into a folder that is already claimed, ``result.json`` last.

        With ``keep``, only the files that are missing or empty are written.
        """
        from .reports import run_report

        source, test = self.setup.source, slice(self.setup.problem.validation_end, None)
        scored = {"truth": source.dataset.truth[test], "prediction": self.predictions[test]}
        tables = {
            "predictions.csv": series_table(source.target_times[test], source.targets, **scored)
        }
        if ahead := self.outlook:
            times = next_times(source.times, len(ahead.values))
            parts = {"forecast": ahead.values, "lower": ahead.lower, "upper": ahead.upper}
            tables["forecast.csv"] = series_table(times, source.targets, **parts)
        writers: dict[str, Callable[[Path], None]] = {
            "model.json": lambda path: storage.write_own(path, self.model.to_dict()),
            **{name: partial(write_csv, table=table) for name, table in tables.items()},
            "report.html": lambda path: storage.write_bytes(path, run_report(self).encode()),
            "result.json": lambda path: storage.write_own(path, self.result),
        }
        for name, write in writers.items():
            path = folder / name
            if not (keep and path.exists() and path.stat().st_size):
                write(path)


def run_job(job: Job, folder: str | Path | None = None) -> Run:
    """Search, take shots in simulation, train and score; with a ``folder``, write the run there."""
    backend, folder = (
        resolve_backend(job.execution.backend),
        None if folder is None else Path(folder),
    )
    if backend.kind == "remote":
        raise ValueError(f"{backend.name} is billed by the second; put it in a job for qrc submit")
    return run_setup(Setup.for_folder(job, folder), folder)


def run_setup(setup: Setup, folder: Path | None) -> Run:
    """The same, after selection. Counts that the folder already holds are not taken again."""
    job, backend = setup.job, resolve_backend(setup.job.execution.backend)

    def measure() -> Sequence[Measurement]:
        announce(f"Running {len(setup.problem.inputs):,} steps on {backend.name}")
        return setup.design.measure(
            setup.problem.inputs, job.execution, job.seed, zz=job.readout.zz
        )

    if folder is None:
        return analyse(setup, backend, measure())
    with setup.claim(folder):
        if awaits_device(folder):
            raise ValueError(f"{folder} holds a rehearsal; qrc collect finishes it")
        return finish(setup, backend, folders.stored_counts(setup, folder) or measure(), folder)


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
        "model.json": Model.load,
    }
    finished, calibration, _ = (
        folders.or_set_aside(partial(read, folder), folder / name) for name, read in readers.items()
    )
    if backend.known_device is not None and not (finished and calibration):
        storage.write_own(folder / "calibration.json", backend.device.to_dict())
    run = analyse(setup, backend, measured)
    run = replace(run, result=finished or run.result | extra | {"run": storage.run_id(folder)})
    if finished and _final_bills(extra) > _final_bills(finished):
        finished["hardware_jobs"] = extra["hardware_jobs"]
        (folder / "report.html").unlink(missing_ok=True)
        storage.write_own(folder / "result.json", finished)
    run.save(folder, keep=finished is not None)
    return run


def _final_bills(result: dict[str, Any]) -> int:
    return sum(job["billed"] is not None for job in result.get("hardware_jobs", []))


def analyse(setup: Setup, backend: Backend, measured: Sequence[Measurement]) -> Run:
    """Train and score. ``backend`` is a simulator: for a device, that of its calibration."""
    announce("Training the readout, the baselines and the controls")
    job, design, source, dataset = setup.job, setup.design, setup.source, setup.source.dataset
    training, first = Training(design, setup.problem, job, measured), measured[0]
    labels: dict[str, Any] = {"inputs": source.inputs, "targets": source.targets}
    labels["reading"] = job.data.model_dump(include=READ_OPTIONS, exclude_defaults=True)
    model = replace(diagnosis.trained(setup, training), labels=labels)
    assert model.readout is not None
    offline = job.model_copy(update={"execution": diagnosis.simulated(setup, backend)})
    features = training.features
    if job.readout.deploy_shots:
        features = replace(model, recipe=offline).features(dataset.filled, setup.problem.rows())
    predictions = model.outputs(features, dataset.filled)
    final = dataset.test_nmse(predictions)

    ahead = None
    if job.data.horizon:
        held_out = replace(training.held_out_model(), framing=model.framing, recipe=offline)
        ahead = outlook(
            dataset, replace(model, recipe=offline), held_out, job.data.horizon, job.data.interval
        )
    count, framing = features.shape[1], model.framing
    result = {
        "test_nmse": final,
        "baselines": diagnosis.baseline_scores(setup),
        "controls": diagnosis.controls(
            setup, noisy=backend.kind == "noisy" or bool(job.execution.reset_error)
        ),
        "error_budget": diagnosis.error_budget(setup, backend, measured, final),
        "backend": str(job.execution.backend),
        "engine": first.engine
        if isinstance(first, Samples)
        else design.samplers(offline.execution)[0].exact_engine,
        "shots": model.deployment.shots,
        "training_shots": first.shots,
        "window": design.window,
        "warmup": model.warmup,
        "trotter_steps": design.reservoirs[0].trotter_steps,
        "qubits": design.sizes[0],
        "linear_in_inputs": all(engine_name(one) == "fermions" for one in design.reservoirs),
        "features": count,
        "ridge": model.readout.ridge,
        "steps": {
            "train": dataset.train_end,
            "validation": dataset.validation_end - dataset.train_end,
            "test": len(dataset.series) - dataset.validation_end,
        },
        "clipped_inputs": design.scaler.clipped(setup.problem.inputs),
        "missing_values": int(np.isnan(dataset.series).sum()),
        "notes": source.notes,
        "versions": storage.versions(),
    }
    if framing is not None:
        alone = dataset.test_nmse(dataset.decoded(setup.framing, model.readout(features)))
        result |= {"transform": framing.name, "trust": framing.trust, "unshrunk_test_nmse": alone}
    if ahead is not None:
        result["closed_loop"] = {
            "nmse": ahead.nmse,
            "coverage": ahead.coverage,
            "interval": job.data.interval,
        }
    if isinstance(first, Samples) and backend.kind == "noisy":
        result["tiles"] = diagnosis.tile_agreement(setup, backend, first)
    return Run(setup, measured, model, predictions, ahead, result)


def _opened(folder: Path) -> tuple[Setup, list[Samples]]:
    setup = Setup.load(folder)
    if not (counts := folders.stored_counts(setup, folder)):
        raise ValueError(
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
    setup, counts = _opened(Path(folder))
    job = setup.job.changed(readout=readout)
    if shots is not None:
        whole(f"shots, of which {folder} has {counts[0].shots:,},", shots, 1, counts[0].shots)
        job = job.changed(execution={"shots": shots})
        counts = [one.thinned(shots, [job.seed, 4, group]) for group, one in enumerate(counts)]
    backend = folders.stored_backend(Path(folder)) or resolve_backend(job.execution.backend)
    if backend.kind == "remote":
        raise ValueError(f"{Path(folder, 'calibration.json')} is missing; qrc collect restores it")
    setup = replace(setup, job=job)
    with setup.claim(Path(out), "refit"):
        return finish(setup, backend, counts, Path(out))


def planner_of(folder: str | Path) -> ShotPlanner:
    """A planner whose pilot is a run's training and validation steps."""
    setup, counts = _opened(Path(folder))
    training = Training(setup.design, setup.problem, setup.job, counts)
    seen, readout = training.seen, setup.job.readout
    pilot = [group[seen] for group in counts]
    features = training.features[seen]
    planner = ShotPlanner.for_readout(pilot, features, training.targets[seen], readout)
    if setup.job.data.file is not None or setup.job.data.transform != "level":
        readings = training.model().outputs(features, features)
        planner.unit = setup.source.dataset.nmse_unit(setup.framing, readings, seen)
    return planner
