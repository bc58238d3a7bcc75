"""From a job to a run folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import storage
from .._progress import announce
from ..data import next_times
from ..learning import Measurement, Model, Outlook, ShotPlanner, Training, outlook
from ..sampling import Backend, Samples, resolve_backend
from ..simulation import engine_name
from . import diagnosis
from .jobs import READ_OPTIONS, Job
from .setups import Setup, check_folder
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

    def save(self, folder: Path) -> None:
        """Write everything into a folder that is already claimed, ``result.json`` last."""
        from .reports import run_report

        source, test = self.setup.source, slice(self.setup.problem.validation_end, None)
        self.model.save(folder / "model.json")
        parts = {"truth": source.dataset.truth[test], "prediction": self.predictions[test]}
        write_csv(
            folder / "predictions.csv",
            series_table(source.target_times[test], source.targets, **parts),
        )
        if ahead := self.outlook:
            times = next_times(source.times, len(ahead.values))
            parts = {"forecast": ahead.values, "lower": ahead.lower, "upper": ahead.upper}
            write_csv(folder / "forecast.csv", series_table(times, source.targets, **parts))
        storage.write_bytes(folder / "report.html", run_report(self).encode())
        storage.write_record(folder / "result.json", self.result)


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
        return finish(setup, backend, stored_counts(setup, folder) or measure(), folder)


def stored_counts(setup: Setup, folder: Path) -> list[Samples]:
    """Each group's raw counts, or nothing unless all are there."""
    paths = [folder / f"counts-{group}.npz" for group in range(len(setup.design.groups))]
    return list(map(Samples.load, paths)) if all(path.exists() for path in paths) else []


def finish(
    setup: Setup, backend: Backend, measured: Sequence[Measurement], folder: Path, **extra: Any
) -> Run:
    """Store the counts first, so that nothing that follows can lose them."""
    for group, samples in enumerate(measured):
        if isinstance(samples, Samples):
            samples.save(folder / f"counts-{group}.npz")
    if backend.known_device is not None:
        storage.write_record(folder / "calibration.json", backend.device.to_dict())
    run = analyse(setup, backend, measured)
    run.result.update(extra)
    run.save(folder)
    return run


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
            setup, noisy=backend.kind == "noisy" or job.execution.reset_error > 0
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
    if not (counts := stored_counts(setup, folder)):
        raise ValueError(
            f"{folder} holds no counts: studies and exact runs store none, and a device's "
            "come with qrc collect"
        )
    return setup, counts


def refit(folder: str | Path, out: str | Path, **readout: Any) -> Run:
    """Fit another readout to a run's stored counts, as a new run. No shots are taken."""
    (setup, counts), out = _opened(Path(folder)), Path(out)
    setup = replace(setup, job=setup.job.changed(readout=readout))
    calibration = Path(folder) / "calibration.json"
    backend = resolve_backend(calibration if calibration.exists() else setup.job.execution.backend)
    check_folder(out, setup.job, setup.source, "refit")
    with setup.claim(out, "refit"):
        return finish(setup, backend, counts, out)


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
