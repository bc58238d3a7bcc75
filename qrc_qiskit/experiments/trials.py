"""One seed of a study: one simulation, reused for every shot count and training length."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .. import bounds
from ..data import make_task
from ..learning import Dataset, Fitter, Measurement, ShotPlanner, nmse
from ..sampling import Samples
from .setups import Setup
from .theory import loss_of


def _data(setup: Setup, seed: int, longest: int) -> tuple[Dataset, int]:
    """The trial's series, and its first test step. A task's is fresh; a file's is the file's."""
    job = setup.job
    if job.data.task is None:
        return setup.source.dataset, setup.source.dataset.validation_end
    start = longest + max(setup.design.window or 1, job.readout.lags)
    stream = np.random.SeedSequence(job.seed, spawn_key=[2, seed])
    return Dataset.of_task(make_task(job.data.task, start + job.study.test_steps, stream)), start


def trial(
    setup: Setup, seed: int, shot_counts: list[int | None], lengths: list[int]
) -> dict[str, Any]:
    """Scores and risks at each shot count and length, with predictions from a pilot at the job's."""
    job, design, loss = setup.job, setup.design, loss_of(setup.job)
    dataset, start = _data(setup, seed, max(lengths))
    problem, rng = dataset.problem(setup.framing), np.random.default_rng([job.seed, 3, seed])
    v, steps, samplers = (
        design.scaler(problem.inputs),
        problem.rows(),
        design.samplers(job.execution),
    )
    known = steps[~np.isnan(problem.targets).any(axis=1)]
    before, test = known[known < start], known[known >= start]
    has_laws = all(sampler.engine in ("sectors", "general") for sampler in samplers)
    laws = [sampler.laws(v, design.window) for sampler in samplers] if has_laws else []

    def measure(shots: int | None) -> list[Measurement]:
        if laws:
            return [law.draw(shots, rng) if shots else law.exact(zz=job.readout.zz) for law in laws]
        execution = job.execution.model_copy(update={"shots": shots})
        return design.measure(
            problem.inputs, execution, int(rng.integers(2**62)), zz=job.readout.zz
        )

    rows, planner, fitter = [], None, Fitter(job.readout, sum(design.sizes))
    for shots in shot_counts:
        measured = measure(shots)
        features = design.features(measured, problem.inputs, steps, job.readout)
        for length in lengths:
            seen = before[-length:]
            readout = fitter.fit(features, problem.targets, *np.split(seen, [len(seen) * 3 // 4]))
            predictions, row = dataset.decoded(setup.framing, readout(features)), {}
            for name, part in (("train", seen), ("test", test)):
                row[f"{name}_nmse"] = nmse(dataset.truth[part], predictions[part])
                row[f"{name}_risk"] = float(loss(predictions[part], dataset.truth[part]).mean())
            rows.append(
                {
                    "shots": shots,
                    "train_steps": length,
                    "gap": row["test_risk"] - row["train_risk"],
                    **row,
                }
            )
            if shots == job.execution.shots:
                rows[-1]["readout"] = asdict(replace(readout, factors=None))
                if job.data.task is not None:
                    memory = max(design.window or 1, job.readout.lags) + (setup.framing is not None)
                    arguments = (
                        predictions[test],
                        dataset.truth[test],
                        memory,
                        job.study.delta,
                        loss,
                    )
                    rows[-1]["certificate"] = asdict(
                        bounds.certify_predictions(job.data.task, *arguments)
                    )
        if shots == job.execution.shots and isinstance(measured[0], Samples):
            pilot = seen
            # The planner scores the framed targets. This takes its errors to the series' units.
            errors = np.square(readout(features[pilot]) - problem.targets[pilot]).mean(axis=0)
            framed = float((errors / problem.targets[pilot].var(axis=0)).mean())
            spread = (dataset.truth[pilot].var(axis=0) / dataset.truth[test].var(axis=0)).mean()
            units = row["train_nmse"] / max(framed, 1e-300) * (1 if job.data.task else spread)
            with suppress(
                ValueError
            ):  # too few shots or steps, or a readout that it does not cover
                planner = ShotPlanner.for_readout(
                    [m[pilot] for m in measured],
                    features[pilot],
                    problem.targets[pilot],
                    job.readout,
                )  # type: ignore[misc]
    if planner is None:
        return {"rows": rows}
    for row in rows:
        row["predicted_nmse"] = planner.predict(row["shots"], row["train_steps"]) * units
    resolved = {
        str(shots): int((planner.eigentasks(shots) > 1).sum()) for shots in shot_counts if shots
    }
    return {
        "rows": rows,
        "eigentasks": planner.eigentasks(job.execution.shots or 1),
        "resolved": resolved,
    }
