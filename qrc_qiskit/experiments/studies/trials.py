"""One seed of a study: one simulation, reused for every shot count and training length."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ... import bounds
from ...data import make_task
from ...errors import InputError
from ...learning import Dataset, Learner, Problem, memory_of, nmse
from ...sampling import Measurement
from ..jobs.setups import Setup
from ..runs.pilots import planner_for
from .theory import loss_of


def _data(setup: Setup, seed: int, longest: int) -> tuple[Dataset, int]:
    """The trial's series, and its first test step. A task's is fresh; a file's is the file's."""
    job = setup.job
    if job.data.task is None:
        return setup.dataset, setup.dataset.validation_end
    start = longest + setup.reservoir.window
    stream = np.random.SeedSequence(job.seed, spawn_key=[2, seed])
    return Dataset.of_task(make_task(job.data.task, start + job.study.test_steps, stream)), start


def _measurer(
    setup: Setup, problem: Problem, seed: int
) -> Callable[[int | None], list[Measurement]]:
    """From a number of shots to a fresh run, drawn from laws that are simulated once."""
    reservoir, rng = setup.reservoir, np.random.default_rng([setup.job.seed, 3, seed])
    if not all(one.has_laws for one in reservoir.samplers):
        inputs = problem.inputs
        return lambda n: reservoir.changed(shots=n).measure(inputs, seed=int(rng.integers(2**62)))
    laws = reservoir.outcomes(problem.inputs)
    return lambda shots: [one.measured(shots, rng, zz=reservoir.readout.zz) for one in laws]


def trial(
    setup: Setup, seed: int, shot_counts: list[int | None], lengths: list[int]
) -> dict[str, Any]:
    """Scores and risks at each shot count and (ascending) length.

    The longest training run at the job's own shots is the pilot that predicts all the others.
    """
    job, loss = setup.job, loss_of(setup.job)
    dataset, start = _data(setup, seed, lengths[-1])
    problem = Problem.of(dataset, setup.framing)
    known = np.flatnonzero(~np.isnan(problem.targets).any(axis=1))
    before, test = known[known < start], known[known >= start]
    memory = memory_of(setup.reservoir.window, setup.framing) - 1  # the values before the latest

    def on_last(length: int, whole: Learner) -> Learner:
        seen = before[-length:]
        part = replace(problem, train_end=int(seen[len(seen) * 3 // 4]), validation_end=start)
        return replace(whole, problem=part, warmup=int(seen[0]))

    def scores(shots: int | None, fit: Learner) -> dict[str, Any]:
        predictions = fit.predictions()
        row: dict[str, Any] = {"shots": shots, "train_steps": len(fit.seen)}
        for name, part in (("train", fit.seen), ("test", test)):
            row[f"{name}_nmse"] = nmse(dataset.truth[part], predictions[part])
            row[f"{name}_risk"] = float(loss(predictions[part], dataset.truth[part]).mean())
        if shots == job.execution.shots:
            row["readout"] = fit.readout
            if job.data.task is not None:
                fresh = predictions[test], dataset.truth[test], memory, job.study.delta, loss
                row["certificate"] = asdict(bounds.certify_predictions(job.data.task, *fresh))
        return row | {"gap": row["test_risk"] - row["train_risk"]}

    rows, run = [], _measurer(setup, problem, seed)
    for shots in shot_counts:
        whole = setup.reservoir.learner(problem, measured := run(shots))
        fits = [on_last(length, whole) for length in lengths]
        rows += [scores(shots, fit) for fit in fits]
        if shots == job.execution.shots:
            pilot = fits[-1], measured
    if job.execution.shots is None:
        return {"rows": rows}
    try:
        planner = planner_for(setup, *pilot)
    except InputError as error:  # too few shots or steps, or a readout that it does not cover
        return {"rows": rows, "unpredicted": str(error)}
    for row in rows:
        found = planner.predict_range(row["shots"], row["train_steps"])
        row |= {f"predicted_{name}": figure for name, figure in asdict(found).items()}
    resolved = {str(s): int((planner.eigentasks(s) > 1).sum()) for s in shot_counts if s}
    return {
        "rows": rows,
        "eigentasks": planner.eigentasks(job.execution.shots),
        "resolved": resolved,
    }
