"""A job's risk bounds, and the diagnostics of its reservoir that stand beside them."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ... import bounds, pac
from ..._checks import one_of
from ..._long_work import expect, long_work
from ...learning import Model, capacities
from ...sampling import resolve_backend
from ...simulation import engine_name
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..results.of_study import JobBounds
from .costs import bound_cost

_DIAGNOSED_QUBITS = 6
_CURVE_STEPS = 30
_GHOSTS = 500
_CAPACITIES = ("shots", "memory", "nonlinear", "short_term_memory", "parity")


def loss_of(job: Job) -> bounds.Loss:
    """The loss of the job's bounds."""
    return bounds.Loss(job.study.loss, job.study.threshold)


def data_model(job: Job) -> bounds.DataModel | None:
    """The constants of the job's data, where they are known."""
    return bounds.task_model(job.data.task, job.reservoir.input_domain) if job.data.task else None


def _readouts(job: Job, qubits: int) -> bounds.ReadoutClass:
    return bounds.ReadoutClass("polynomial", qubits, job.readout.degree, job.readout.bias_limit)


def printed_bound(job: Job, qubits: int, steps: int) -> float | None:
    """The number of Appendix L as printed, for the paper's class and domain. It is not a bound."""
    settings = job.reservoir
    if "domain" in settings.unread_keys() or not np.isscalar(settings.field):
        return None  # the appendix has no class that holds such a reservoir
    data = job.data.task and bounds.task_model(
        job.data.task, settings.model_copy(update={"domain": "paper"}).input_domain
    )
    has_alpha = "alpha" not in settings.unread_keys()
    if not data or qubits > 50 or (has_alpha and not 0 < settings.alpha < 1):
        return None
    if not has_alpha:
        reservoirs = bounds.ptr_class(
            qubits, settings.epsilon, (-settings.scale, settings.scale), form="printed"
        )
    else:  # with r0 > r1 the paper's rate is 1 - epsilon, whatever their values
        reservoirs = bounds.rrr_class(
            qubits, (settings.alpha,) * 2, (0.5, 0.4), settings.epsilon, "printed"
        )
    return bounds.risk_bound(
        reservoirs, _readouts(job, qubits), data, steps, job.study.delta, loss_of(job)
    ).as_printed


def model_bounds(
    job: Job, model: Model, steps: int, form: str = "sharp"
) -> tuple[bounds.Bound, bounds.Bound]:
    """The ideal bound, and the one with shots, window and Trotter error."""
    arguments = model, data_model(job), steps, job.study.delta, loss_of(job), form
    return bounds.ideal_bound(*arguments), bounds.device_bound(*arguments)


@long_work()
def job_bounds(job: Job, form: str = "sharp", gap: float | None = None) -> JobBounds:
    """Fit the job's model in simulation, and bound its risk's gap from its training risk."""
    if one_of("form", form, bounds.FORMS) == "printed":
        form = "corrected"  # the printed number is given with every form, and is no bound
    setup = Setup.choose(job, purpose="bound", following=bound_cost)
    expect(bound_cost(setup))
    learner = setup.reservoir.simulated(resolve_backend(job.execution.backend)).learner(
        setup.problem
    )
    model, steps = replace(Model.of(learner), recipe=job), len(learner.seen)
    ideal, real = model_bounds(job, model, steps, form)
    result = JobBounds(
        ideal=ideal.value,
        with_shots=real.value,
        vacuous=ideal.vacuous and real.vacuous,
        as_printed=printed_bound(job, setup.design.sizes[0], steps),
        form=form,
        loss=job.study.loss,
        delta=job.study.delta,
        train_steps=steps,
        details={"ideal": ideal.to_dict(), "with_shots": real.to_dict()},
        summary={"ideal": str(ideal), "with_shots": str(real)},
    )
    if gap is not None and ideal.value is not None:
        needed = bounds.steps_needed(lambda m: model_bounds(job, model, m, form)[0], gap)
        result.update(gap=gap, steps_needed=needed)
    return result


def bound_curves(job: Job, models: dict[int, Model]) -> dict[str, Any]:
    """The bounds against training length, for the model fitted at each, and against qubits."""
    longest, by_steps = max(models), []
    qubits = models[longest].design.sizes[0]
    for steps, model in sorted(models.items()):
        ideal, real = model_bounds(job, model, steps)
        row = {
            "ideal": ideal.value,
            "with_shots": real.value,
            "as_printed": printed_bound(job, qubits, steps),
        }
        by_steps.append({"train_steps": steps, **row})
    data, by_qubits = data_model(job), []
    for count in range(1, 13):
        row = {"qubits": count, "as_printed": printed_bound(job, count, longest), "ideal": None}
        if ideal.value is not None and data is not None:
            readouts, share = bounds.readout_class(models[longest])
            same = bounds.ReservoirClass(
                ideal.constants["r"], ideal.constants["K"], ideal.constants["L_R"], size=1
            )
            delta = job.study.delta * share / ideal.constants["candidates"]
            row["ideal"] = bounds.risk_bound(
                same, replace(readouts, qubits=count), data, longest, delta, loss_of(job)
            ).value
        by_qubits.append(row)
    summary = {"ideal": str(ideal), "with_shots": str(real)}
    return {
        "by_steps": by_steps,
        "by_qubits": by_qubits,
        "summary": summary,
        "hypotheses": real.hypotheses,
    }


def reservoir_diagnostics(setup: Setup, shots: list[int | None]) -> dict[str, Any]:
    """What the first reservoir remembers, without noise. Wide ones are skipped."""
    job, reservoir, window = setup.job, setup.design.reservoirs[0], setup.design.window
    if engine_name(reservoir) is None or reservoir.qubits > _DIAGNOSED_QUBITS:
        return {}
    domain, readouts = job.reservoir.input_domain, _readouts(job, reservoir.outputs)
    options: dict[str, Any] = {
        "window": window,
        "input_range": domain,
        "trials": 8,
        "seed": job.seed,
    }
    estimates = {
        name: bounds.rademacher_estimate([reservoir], readouts, _GHOSTS, shots=count, **options)
        for name, count in (("ideal", None), ("with_shots", job.execution.shots))
    }
    forms = (bounds.ReservoirClass(0, size=1, form=form) for form in ("sharp", "printed"))
    limits = {one.form: bounds.rademacher_constant(one, readouts) / _GHOSTS**0.5 for one in forms}
    found = capacities(
        reservoir, shots, window=window, seed=job.seed, virtual_nodes=setup.design.virtual_nodes
    )
    return {
        "rademacher": {"samples": _GHOSTS, **estimates, **limits},
        "capacities": [{name: getattr(one, name) for name in _CAPACITIES} for one in found],
        "floors": list(
            map(asdict, pac.memory_floors(reservoir, range(13), domain, job.study.delta))
        ),
        "echo_state": bounds.echo_state_curve(reservoir, _CURVE_STEPS, domain, seed=job.seed),
        "fading_memory": bounds.fading_memory_curve(reservoir, _CURVE_STEPS, domain, seed=job.seed),
    }
