"""One seed of a study: one simulation, reused for every shot count and training length."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .. import bounds
from ..data import make_task
from ..errors import InputError
from ..learning import Dataset, Fitter, Measurement, Problem, Readout, ShotPlanner, nmse
from .setups import Setup
from .theory import loss_of


def _data(setup: Setup, seed: int, longest: int) -> tuple[Dataset, int]:
    """The trial's series, and its first test step. A task's is fresh; a file's is the file's."""
    job = setup.job
    if job.data.task is None:
        return setup.dataset, setup.dataset.validation_end
    start = longest + job.readout.reach(setup.design.window)
    stream = np.random.SeedSequence(job.seed, spawn_key=[2, seed])
    return Dataset.of_task(make_task(job.data.task, start + job.study.test_steps, stream)), start


def _measurer(
    setup: Setup, problem: Problem, seed: int
) -> Callable[[int | None], list[Measurement]]:
    """From a number of shots to a fresh run, drawn from laws that are simulated once."""
    job, design, rng = setup.job, setup.design, np.random.default_rng([setup.job.seed, 3, seed])
    samplers, zz = design.samplers(job.execution), job.readout.zz
    if all(sampler.engine in ("sectors", "general") for sampler in samplers):
        laws = [sampler.laws(design.scaler(problem.inputs), design.window) for sampler in samplers]
        return lambda shots: [law.draw(shots, rng) if shots else law.exact(zz=zz) for law in laws]

    def measure(shots: int | None) -> list[Measurement]:
        execution = job.execution.model_copy(update={"shots": shots})
        return design.measure(problem.inputs, execution, int(rng.integers(2**62)), zz=zz)

    return measure


def trial(
    setup: Setup, seed: int, shot_counts: list[int | None], lengths: list[int]
) -> dict[str, Any]:
    """Scores and risks at each shot count and (ascending) length.

    The longest training run at the job's own shots is the pilot that predicts all the others.
    """
    job, design, loss = setup.job, setup.design, loss_of(setup.job)
    dataset, start = _data(setup, seed, lengths[-1])
    problem = dataset.problem(setup.framing)
    known = np.flatnonzero(~np.isnan(problem.targets).any(axis=1))
    before, test = known[known < start], known[known >= start]
    measure, fitter = _measurer(setup, problem, seed), Fitter(job.readout, sum(design.sizes))
    memory = job.readout.reach(design.window) + (setup.framing.lookback if setup.framing else 0)

    def scores(shots: int | None, features: np.ndarray, seen: np.ndarray) -> dict[str, Any]:
        readout = fitter.fit(features, problem.targets, *np.split(seen, [len(seen) * 3 // 4]))
        predictions = dataset.decoded(setup.framing, readout(features))
        row: dict[str, Any] = {"shots": shots, "train_steps": len(seen)}
        for name, part in (("train", seen), ("test", test)):
            row[f"{name}_nmse"] = nmse(dataset.truth[part], predictions[part])
            row[f"{name}_risk"] = float(loss(predictions[part], dataset.truth[part]).mean())
        if shots == job.execution.shots:
            row["readout"] = asdict(replace(readout, factors=None))
            if job.data.task is not None:
                fresh = predictions[test], dataset.truth[test], memory, job.study.delta, loss
                row["certificate"] = asdict(bounds.certify_predictions(job.data.task, *fresh))
        return row | {"gap": row["test_risk"] - row["train_risk"]}

    rows, seen = [], before[-lengths[-1] :]
    for shots in shot_counts:
        measured = measure(shots)
        features = design.features(measured, problem.inputs, problem.rows(), job.readout)
        rows += [scores(shots, features, before[-length:]) for length in lengths]
        if shots == job.execution.shots:
            pilot: Any = [group[seen] for group in measured], features[seen], problem.targets[seen]
            own = rows[-1]
    if job.execution.shots is None:
        return {"rows": rows}
    try:
        planner = ShotPlanner.for_readout(pilot[0], pilot[1], pilot[2], job.readout)
    except InputError as error:  # too few shots or steps, or a readout that it does not cover
        return {"rows": rows, "unpredicted": str(error)}

    if job.data.task is None or job.data.transform != "level":
        readings = Readout(**own["readout"])(pilot[1])
        planner.unit = dataset.nmse_unit(setup.framing, readings, seen)
    for row in rows:
        found = planner.predict_range(row["shots"], row["train_steps"])
        row |= {f"predicted_{name}": figure for name, figure in asdict(found).items()}
    resolved = {str(s): int((planner.eigentasks(s) > 1).sum()) for s in shot_counts if s}
    return {
        "rows": rows,
        "eigentasks": planner.eigentasks(job.execution.shots),
        "resolved": resolved,
    }
