"""What a study and a bound take, on the reference machine."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..._long_work import NEGLIGIBLE_SECONDS, Cost
from ...learning import (
    draft,
    features_cost,
    fitting_cost,
    is_selectable,
    measuring_cost,
    trained_cost,
)
from ...sampling import draws_cost
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..runs.costs import baselines_cost
from .workers import worker_count

_CERTIFYING_SECONDS = {5: 2.0, 6: 50.0}  # by qubits; it varies widely with the rate of forgetting
_STUDY = "the study: use fewer seeds, test_steps, qubits or variants, or more workers"


def _certifying_cost(setup: Setup) -> Cost:
    """The proof of contraction, which is tried on a task."""
    seconds = _CERTIFYING_SECONDS.get(setup.design.sizes[0], 0.0) * bool(
        setup.job.data.task and setup.design.ideal[0].is_affine
    )
    return Cost({"certifying the contraction: use fewer qubits": seconds})


def bound_cost(setup: Setup) -> Cost:
    """The simulated fit whose risk is bounded."""
    fitting = trained_cost(setup.reservoir.simulated(), len(setup.dataset.series))
    return fitting + _certifying_cost(setup)


def _trial_cost(setup: Setup) -> Cost:
    """One seed of a study simulates its laws once, where an engine has them."""
    reservoir, study, sampler = setup.reservoir, setup.job.study, setup.reservoir.samplers[0]
    longest = max(study.train_steps or [setup.dataset.validation_end])
    rows = longest + study.test_steps if setup.job.data.task else longest * 5 // 4
    counts, sets = {*study.shots, reservoir.execution.shots}, len(setup.design.groups)
    fits = 1.5 * len(study.train_steps or range(5)) * len(counts) + 150
    cost = fits * fitting_cost(reservoir, longest // 2)
    for one in (reservoir.changed(shots=shots) for shots in counts):
        shots = sets * draws_cost(sampler, rows) if sampler.has_laws else measuring_cost(one, rows)
        cost += shots + features_cost(one, rows)
    return cost + sampler.has_laws * measuring_cost(reservoir.changed(shots=None), rows)


def study_cost(
    variants: Sequence[Job],
    folder: Path | None,
    workers: int | None,
    scheduler: str | None,
    setup: Setup,
) -> Cost:
    """The parts that a study's ``folder`` lacks, shared among its workers."""
    done = {path.stem for path in folder.glob("parts/*.json")} if folder else set()
    cost, pieces = Cost(), 0
    for index, job in enumerate(variants):
        variant = setup
        if index:
            variant = replace(
                setup, job=job, design=draft(job, len(setup.design.scaler.low)).design
            )
            if not is_selectable(variant.reservoir):
                continue
            cost += (f"setup-{index}" not in done) * variant.choosing_cost
        left = sum(f"trial-{index}-{seed}" not in done for seed in range(job.study.seeds))
        cost, pieces = cost + left * _trial_cost(variant), pieces + left
    if cost.seconds > NEGLIGIBLE_SECONDS:
        cost = (1 / max(1, min(pieces, worker_count(workers, scheduler)))) * cost
    serial = {"baselines": baselines_cost(setup), "bounds": _certifying_cost(setup)}
    return sum((part for name, part in serial.items() if name not in done), cost.advising(_STUDY))
