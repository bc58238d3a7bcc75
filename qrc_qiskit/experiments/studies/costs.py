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
from ..jobs.sources import Source
from ..runs.costs import baselines_cost
from .variants import choice_of
from .workers import finished_parts, worker_count

_CERTIFYING_SECONDS = {5: 2.0, 6: 50.0}  # by qubits; it varies widely with the rate of forgetting
_FITS_PER_READOUT = 4  # with those of the bound from the training series
_DATA_SECONDS, _BETTING_SECONDS = 4e-6, 3e-7  # for each row; the second for each readout too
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
    readouts = len(study.train_steps or range(5)) * len(counts)
    cost = (_FITS_PER_READOUT * readouts + 150) * fitting_cost(reservoir, longest // 2)
    cost += Cost({_STUDY: rows * (_DATA_SECONDS + readouts * _BETTING_SECONDS)})
    for one in (reservoir.changed(shots=shots) for shots in counts):
        shots = sets * draws_cost(sampler, rows) if sampler.has_laws else measuring_cost(one, rows)
        cost += shots + features_cost(one, rows)
    return cost + sampler.has_laws * measuring_cost(reservoir.changed(shots=None), rows)


def _capacities_cost(setup: Setup) -> Cost:
    """Two random series of the usual length, and the fits to them at each shot count."""
    exact, study = setup.reservoir.changed(shots=None, literal=False), setup.job.study
    fits = Cost({_STUDY: 0.05 * (len(study.shots) + 1)})
    return study.capacities * (2 * measuring_cost(exact, 5000) + fits)


def study_cost(
    jobs: Sequence[Job],
    folder: Path | None,
    workers: int | None,
    scheduler: str | None,
    setup: Setup,
    sources: Sequence[Source] = (),
) -> Cost:
    """The parts that a study's ``folder`` lacks, shared among its workers.

    Args:
        jobs: One for each reservoir of the study.
        setup: That of the leading one, whose reservoir is chosen before the workers start.
        sources: Each job's data, if it is not that of the ``setup``.
    """
    done, cost, pieces = finished_parts(folder), Cost(), 0
    chosen = {leading := choice_of(setup.job)}
    for index, job in enumerate(jobs):
        source = sources[index] if sources else setup.source
        one = replace(setup, job=job, source=source)
        if (choice := choice_of(job)) != leading:
            one = replace(one, design=draft(job, source.dataset.series.shape[1]).design)
            if not is_selectable(one.reservoir):
                continue
        if choice not in chosen and f"setup-{index}" not in done:
            cost += one.choosing_cost
        chosen.add(choice)
        left = sum(f"trial-{index}-{seed}" not in done for seed in range(job.study.seeds))
        cost, pieces = cost + left * _trial_cost(one), pieces + left
        others = {"bounds": _certifying_cost(one), "capacities": _capacities_cost(one)}
        cost = sum((part for name, part in others.items() if f"{name}-{index}" not in done), cost)
    if cost.seconds > NEGLIGIBLE_SECONDS:
        cost = (1 / max(1, min(pieces, worker_count(workers, scheduler)))) * cost
    return cost.advising(_STUDY) + ("baselines" not in done) * baselines_cost(setup)
