"""One seed of a study: one simulation, reused for every shot count and training length."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ... import bounds
from ...data import make_task
from ...errors import InputError
from ...learning import Dataset, Learner, Problem, Readout, nmse
from ...sampling import Measurement
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..runs.certificates import certifier_after
from ..runs.pilots import planner_for
from .theory import loss_of


@dataclass(frozen=True, eq=False)
class _Examples:
    """A trial's data. The examples from ``start`` on are for testing.

    Attributes:
        truth: Each example's target, in the series' units.
        certifier: For the risk on new data, if the task's memory is known.
    """

    problem: Problem
    truth: np.ndarray
    start: int
    certifier: bounds.Certifier | None = None

    @cached_property
    def known(self) -> np.ndarray:
        """The examples that have a target."""
        return np.flatnonzero(~np.isnan(self.problem.targets).any(axis=1))

    @cached_property
    def test(self) -> np.ndarray:
        """Those of them that are scored."""
        return self.known[self.known >= self.start]

    def on_last(self, length: int, whole: Learner) -> Learner:
        """The fit to so many examples before the test part."""
        seen = self.known[self.known < self.start][-length:]
        train_end = int(seen[len(seen) * 3 // 4])
        part = replace(self.problem, train_end=train_end, validation_end=self.start)
        return replace(whole, problem=part, warmup=int(seen[0]))

    def certifier_for(self, fit: Learner, job: Job) -> bounds.Certifier:
        """The task's own, or else one for this test part alone."""
        return self.certifier or certifier_after(fit, len(self.test), job.study.delta, loss_of(job))

    def predict(self, readout: Readout, features: np.ndarray, part: np.ndarray) -> np.ndarray:
        """A part of the examples, from the features of all."""
        return self.problem.decoded(readout(features)[part], part)


def _examples(setup: Setup, seed: int, longest: int) -> _Examples:
    """A task gives each seed fresh data; a file keeps its own."""
    job, memory = setup.job, setup.reservoir.window
    if job.data.task is None:
        return _Examples(setup.problem, setup.dataset.truth, setup.dataset.validation_end)
    start, steps = longest + memory, job.study.test_steps
    stream = np.random.SeedSequence(job.seed, spawn_key=[2, seed])
    if (known := bounds.task_memory(job.data.task)) is None:
        dataset = Dataset.of_task(make_task(job.data.task, start + steps, stream))
        return _Examples(Problem.of(dataset, setup.framing), dataset.truth, start)
    spacing = bounds.spacing_for(known, memory, steps)
    sizes = memory, steps, spacing
    certifier = bounds.Certifier.for_task(known, *sizes, job.study.delta, loss_of(job))
    first = start + certifier.gap * spacing  # no test step remembers the training series
    task, later = bounds.fresh_steps(job.data.task, first, steps, spacing, stream)
    rows = np.concatenate([np.arange(start), later])
    truth = task.targets[rows, None]
    problem = Problem(task.inputs[:, None], truth, start * 3 // 4, start, steps=rows)
    return _Examples(problem, truth, start, certifier)


def _measurer(
    setup: Setup, problem: Problem, seed: int
) -> Callable[[int | None], list[Measurement]]:
    """From a number of shots to a fresh run, drawn from laws that are simulated once."""
    reservoir, rng = setup.reservoir, np.random.default_rng([setup.job.seed, 3, seed])
    inputs, rows = problem.inputs, problem.rows()
    if all(one.has_laws for one in reservoir.samplers):
        laws = reservoir.outcomes(inputs, rows)
        return lambda shots: [one.measured(shots, rng, zz=reservoir.readout.zz) for one in laws]

    def run(shots: int | None) -> list[Measurement]:
        running = reservoir.changed(shots=shots) if shots else reservoir.simulated(shots=None)
        return running.measure(inputs, rows, int(rng.integers(2**62)))

    return run


def _scores_and_bounds(
    setup: Setup, examples: _Examples, fit: Learner, exact: np.ndarray | None
) -> dict[str, Any]:
    """One readout's figures. ``exact`` has the features at infinitely many shots, if known."""
    loss, readout = loss_of(setup.job), fit.readout
    row: dict[str, Any] = {"train_steps": len(fit.seen)}
    for name, part in (("train", fit.seen), ("test", examples.test)):
        made, truth = examples.predict(readout, fit.features, part), examples.truth[part]
        row |= {f"{name}_nmse": nmse(truth, made), f"{name}_risk": float(loss(made, truth).mean())}
    certifier = examples.certifier_for(fit, setup.job)
    row |= {
        "gap": row["test_risk"] - row["train_risk"],
        "risk_bound": certifier.bound(certifier.losses(made, truth)),
        "cap": certifier.cap,
        "capped_share": certifier.capped(made, truth) / len(truth),
        "largest_weight": float(max(abs(readout.weights).max(), abs(readout.intercept).max())),
    }
    if exact is fit.features:  # no shots are paid for, so nothing shares the ideal bound's delta
        return row | dict.fromkeys(("ideal_bound", "shot_bound"), row["risk_bound"])
    if exact is not None:
        parts = certifier.shot_bounds(made, examples.predict(readout, exact, examples.test), truth)
        row |= {"ideal_bound": parts.ideal_bound, "shot_bound": parts.shot_bound}
    return row


def _from_training_alone(setup: Setup, examples: _Examples, fit: Learner) -> dict[str, Any]:
    """The bound that uses no test step, and the test risk of the predictor that it covers."""
    job, loss, truth = setup.job, loss_of(setup.job), examples.truth
    known = bounds.task_memory(job.data.task) if job.data.task else None
    series = fit.features[fit.seen], truth[fit.seen], setup.reservoir.window
    found = known and bounds.progression(known, *series, fit.fitter, job.study.delta, loss)
    if not found:
        return {}
    averaged = loss(found.predictor(fit.features)[examples.test], truth[examples.test])
    return {"training_bound": found.risk_bound, "averaged_risk": float(averaged.mean())}


def trial(
    setup: Setup, seed: int, shot_counts: list[int | None], lengths: list[int]
) -> dict[str, Any]:
    """Scores, risks and certificates at each shot count and (ascending) length.

    The longest training run at the job's own shots is the pilot that predicts all the others.
    """
    job, reservoir, examples = setup.job, setup.reservoir, _examples(setup, seed, lengths[-1])
    problem, run, limit = examples.problem, _measurer(setup, examples.problem, seed), None
    if None in shot_counts or all(one.law_engine for one in reservoir.samplers):
        limit = reservoir.learner(problem, run(None))
    rows, test_truth = [], examples.truth[examples.test]
    for shots in shot_counts:
        measured = run(shots) if shots else None
        whole = reservoir.learner(problem, measured) if measured or limit is None else limit
        fits = [examples.on_last(length, whole) for length in lengths]
        rows += [
            {"shots": shots}
            | _scores_and_bounds(setup, examples, fit, limit.features if limit else None)
            | _from_training_alone(setup, examples, fit)
            for fit in fits
        ]
        if shots == job.execution.shots:
            pilot = fits[-1], measured
    made = examples.predict(pilot[0].readout, pilot[0].features, examples.test)
    certificate = examples.certifier_for(pilot[0], job).certificate(made, test_truth)
    found: dict[str, Any] = {"rows": rows, "certificate": certificate}
    constant = bounds.constant_risk(test_truth, loss_of(job))  # without a cap, as test_risk is
    for row in rows:
        row["constant_risk"] = constant
    if job.execution.shots is None:
        return found
    try:
        planner = planner_for(setup, *pilot)
    except InputError as error:  # too few shots or steps, or a readout that it does not cover
        return found | {"unpredicted": str(error)}
    for row in rows:
        predicted = planner.predict_range(row["shots"], row["train_steps"])
        row |= {f"predicted_{name}": figure for name, figure in asdict(predicted).items()}
    resolved = {str(s): int((planner.eigentasks(s) > 1).sum()) for s in shot_counts if s}
    return found | {"eigentasks": planner.eigentasks(job.execution.shots), "resolved": resolved}
