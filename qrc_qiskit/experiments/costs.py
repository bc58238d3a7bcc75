"""What a whole job takes, on the reference machine.

Before selection, these functions get a setup with a draft of its design; afterwards, the real one.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .. import sampling, simulation
from .._long_work import NEGLIGIBLE_SECONDS, Cost
from ..learning import MOST_ORIGINS, Design, ExecutionSettings, feature_count
from ..learning import costs as parts
from ..learning.forecasting import TRIAL_CANDIDATES, TRIAL_EXAMPLES, trial_execution
from .jobs import Job
from .sources import Source
from .workers import worker_count

if TYPE_CHECKING:
    from .setups import Setup

Following = Callable[["Setup"], Cost]
_NOISY_SECONDS = 60.0  # a report or a plan simulates noise only as far as it takes about this long
_CERTIFYING_SECONDS = {5: 2.0, 6: 50.0}  # by qubits; it varies widely with the rate of forgetting
_BASELINES = "the classical baselines: use fewer steps or features"
_CLOSED_LOOPS = "the forecast's closed loops: use a shorter horizon, or fewer qubits or tiles"
_STUDY = "the study: use fewer seeds, test_steps, qubits or variants, or more workers"


def job_cost(
    make: type["Setup"], job: Job, source: Source, following: Following | None = None
) -> Cost:
    """A job's selection and what is ``following`` it. ``make`` is the class that calls this."""
    dataset = source.dataset
    draft = make(job, source, None, parts.draft_design(job, dataset.series.shape[1]))
    if not parts.is_selectable(draft.design, job):
        return Cost()  # selection refuses it at once, and says why
    cost = parts.selection_cost(draft.design, job, dataset.validation_end)
    if (framings := _framings(draft)) > 1:
        execution = trial_execution(job.execution)
        trial, rows = (
            job.model_copy(update={"execution": execution}),
            min(dataset.validation_end, TRIAL_EXAMPLES),
        )
        small = replace(
            draft.design,
            window=execution.window,
            candidates=min(TRIAL_CANDIDATES, draft.design.candidates),
        )
        if simulation.engine_name(small.ideal[0]) is None:
            return Cost()  # the trials need an exact engine, and are refused too
        cost += framings * (
            parts.selection_cost(small, trial, rows) + parts.trained_cost(small, trial, rows)
        )
    return cost + following(draft) if following else cost


def _rows(setup: "Setup") -> int:
    return len(setup.source.dataset.series)


def _framings(setup: "Setup") -> int:
    """How many transforms are tried."""
    if setup.job.data.transform != "auto":
        return 1
    return len(setup.source.dataset.framings("auto", setup.season))


def on_backend(setup: "Setup", backend: sampling.Backend) -> "Setup":
    """The setup to cost for a folder's own backend, since a file that its job named may be gone."""
    execution = setup.job.execution.model_copy(update={"backend": backend})
    return replace(setup, job=setup.job.model_copy(update={"execution": execution}))


def _noise_cost(setup: "Setup", rows: int) -> Cost:
    """A diagnostic's simulation of the job under its noise, which is left out if it is slow."""
    execution = parts.offline(setup.job.execution).model_copy(update={"shots": None})
    cost = parts.measuring_cost(setup.design, execution, rows)
    return cost if cost.seconds < _NOISY_SECONDS else Cost()


def _baselines_cost(setup: "Setup") -> Cost:
    rows, dataset = _rows(setup), setup.source.dataset
    states = feature_count(setup.design.sizes, setup.job.readout, dataset.series.shape[1])
    tuning = min(1.0, 1.3e-2 * states) * min(rows, 6000) / 3000 + 2e-9 * states**3
    framings = _framings(setup)
    return Cost({_BASELINES: framings * tuning + rows * (1e-5 + 2e-10 * states**2)})


def analysis_cost(setup: "Setup") -> Cost:
    """All that follows the shots: training, the ladder, the controls and the closed loops."""
    job, design, rows = setup.job, setup.design, _rows(setup)
    exact, fast = ExecutionSettings(backend="numpy", shots=None), parts.offline(job.execution)
    is_noisy = fast.backend.kind == "noisy" or bool(fast.reset_error)
    cost = parts.training_cost(design, job, rows) + 12 * parts.fitting_cost(design, job, rows)
    cost += _baselines_cost(setup)
    if None not in map(simulation.engine_name, design.ideal):
        histories = 1 if design.ideal[0].trotter_steps else 2
        cost += histories * parts.measuring_cost(replace(design, window=None), exact, rows)
        # Under noise, the noiseless control and the tiles' reference read the windows again.
        windows = 1 + is_noisy * (1 + min(1, 1000 / rows))
        cost += windows * parts.measuring_cost(design, exact, rows, zz=job.readout.zz)
    cost += _dephasing_cost(design, rows)
    if is_noisy:
        cost += _noise_cost(setup, rows) + _noise_cost(setup, min(rows, 1000))
    if job.readout.deploy_shots:
        cost += parts.prediction_cost(design, job, fast, rows)
    if horizon := job.data.horizon:
        # The loops start in the part before the test, in the test part, and in the whole series.
        origins = sum(min(MOST_ORIGINS, rows * fifths // 5) for fifths in (4, 1, 5))
        steps = min(horizon, rows // 2)
        cost += parts.prediction_cost(design, job, fast, origins, steps).advising(_CLOSED_LOOPS)
        cost += parts.prediction_cost(design, job, fast, 1, horizon).advising(_CLOSED_LOOPS)
        # The second fit takes new shots if the whole series has a wider range.
        cost += parts.trained_cost(design, job.model_copy(update={"execution": fast}), rows)
    return cost


def _dephasing_cost(design: Design, rows: int) -> Cost:
    """The control's matrices take two steps from every bit string."""
    cost, extent = Cost(), simulation.Extent.of_steps(rows, len(design.scaler.low), design.window)
    for reservoir, _ in design.groups if max(design.sizes) <= 10 else []:
        size = 2**reservoir.qubits
        building = simulation.dynamics_cost(reservoir, simulation.Extent(1, 2 * size, None), size)
        (advice,) = building.parts
        cost += building + Cost(
            {advice: simulation.stepping_seconds(extent, size, 1e-10 * size**2, size)}
        )
    return cost


def run_cost(setup: "Setup", folder: Path | None = None) -> Cost:
    """A simulated run's shots, unless its ``folder`` holds them, and its analysis."""
    from .folders import counts_path

    job, groups = setup.job, range(len(setup.design.groups))
    if folder and all(counts_path(folder, group).exists() for group in groups):
        return analysis_cost(setup)
    shots = parts.measuring_cost(setup.design, job.execution, _rows(setup), zz=job.readout.zz)
    return shots + analysis_cost(setup)


def _certifying_cost(setup: "Setup") -> Cost:
    """The proof of contraction, which is tried on a task."""
    seconds = _CERTIFYING_SECONDS.get(setup.design.sizes[0], 0.0) * bool(setup.job.data.task)
    return Cost({"certifying the contraction: use fewer qubits": seconds})


def bound_cost(setup: "Setup") -> Cost:
    """The simulated fit whose risk is bounded."""
    job = setup.job.model_copy(update={"execution": parts.offline(setup.job.execution)})
    return parts.trained_cost(setup.design, job, _rows(setup)) + _certifying_cost(setup)


def plan_cost(setup: "Setup") -> Cost:
    """A plan's prediction."""
    return _noise_cost(setup, _rows(setup)) + parts.training_cost(
        setup.design, setup.job, _rows(setup)
    )


def submission_cost(setup: "Setup") -> Cost:
    """The plan, a rehearsal's shots, and the analysis, which must be known before paying."""
    return plan_cost(setup) + run_cost(setup)


def _trial_cost(job: Job, design: Design, longest: int) -> Cost:
    """One seed of a study simulates its laws once, where an engine has them."""
    rows = longest + job.study.test_steps if job.data.task else longest * 5 // 4
    counts, lengths = (
        {*job.study.shots, job.execution.shots},
        len(job.study.train_steps or range(5)),
    )
    sampler = sampling.Sampler(design.reservoirs[0], job.execution.backend, job.execution.options)
    cost = (1.5 * lengths * len(counts) + 150) * parts.fitting_cost(design, job, longest // 2)
    has_laws = sampler.engine in ("sectors", "general")
    for shots in counts:
        cost += parts.features_cost(design, job, rows, shots)
        if has_laws:
            cost += len(design.groups) * sampling.draws_cost(sampler, rows)
        else:
            execution = job.execution.model_copy(update={"shots": shots})
            cost += parts.measuring_cost(design, execution, rows)
    extent = simulation.Extent.of_steps(rows, len(design.scaler.low), design.window)
    return cost + len(design.groups) * sampling.laws_cost(sampler, extent)


def study_cost(
    variants: Sequence[Job],
    folder: Path | None,
    workers: int | None,
    scheduler: str | None,
    setup: "Setup",
) -> Cost:
    """The parts that a study's ``folder`` lacks, shared among its workers."""
    done = {path.stem for path in folder.glob("parts/*.json")} if folder else set()
    cost, pieces = Cost(), 0
    for index, job in enumerate(variants):
        design = parts.draft_design(job, len(setup.design.scaler.low)) if index else setup.design
        if index and not parts.is_selectable(design, job):
            continue  # its selection refuses it, before any trial
        if index and f"setup-{index}" not in done:
            cost += job_cost(type(setup), job, setup.source)
        left = sum(f"trial-{index}-{seed}" not in done for seed in range(job.study.seeds))
        longest = max(job.study.train_steps or [setup.source.dataset.validation_end])
        cost, pieces = cost + left * _trial_cost(job, design, longest), pieces + left
    if cost.seconds > NEGLIGIBLE_SECONDS:
        cost = (1 / max(1, min(pieces, worker_count(workers, scheduler)))) * cost
    serial = {"baselines": _baselines_cost(setup), "bounds": _certifying_cost(setup)}
    return sum((part for name, part in serial.items() if name not in done), cost.advising(_STUDY))
