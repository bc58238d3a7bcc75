"""The paper's bounds for a job, and for the rows of a study."""

from dataclasses import replace
from typing import Any

import numpy as np

from ... import bounds
from ..._checks import one_of
from ..._long_work import expect, long_work
from ...learning import Model, Readout
from ...reservoirs import Reservoir
from ...sampling import resolve_backend
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..results.of_study import JobBounds
from .costs import bound_cost


def loss_of(job: Job) -> bounds.Loss:
    """The loss of the job's bounds."""
    return bounds.Loss(job.study.loss, job.study.threshold)


def data_model(job: Job) -> bounds.DataModel | None:
    """The constants of the job's data, where they are known."""
    return bounds.task_model(job.data.task, job.reservoir.input_domain) if job.data.task else None


def papers_readouts(job: Job, qubits: int) -> bounds.ReadoutClass:
    """The paper's class of the job's degree, with weights in [0, 1]."""
    return bounds.ReadoutClass("polynomial", qubits, job.readout.degree, job.readout.bias_limit)


def printed_bound(job: Job, reservoir: Reservoir, qubits: int, steps: int) -> float | None:
    """The number of Appendix L as printed, for the paper's class and domain. It is not a bound."""
    settings, xy = job.reservoir, reservoir.xy
    if not reservoir.is_affine or (xy and xy.has_local_fields):
        return None  # the appendix has no class that holds such a reservoir
    data = job.data.task and bounds.task_model(
        job.data.task, settings.model_copy(update={"domain": "paper"}).input_domain
    )
    has_alpha = "alpha" in reservoir.keys
    if not data or qubits > 50 or (has_alpha and not 0 < reservoir.alpha < 1):
        return None
    if xy and not has_alpha:
        scale = max(settings.scale, float(np.abs(xy.couplings).max()))
        reservoirs = bounds.ptr_class(qubits, settings.epsilon, (-scale, scale), form="printed")
    else:  # with r0 > r1 the paper's rate is 1 - epsilon, whatever their values
        reservoirs = bounds.rrr_class(
            qubits, (reservoir.alpha,) * 2, (0.5, 0.4), settings.epsilon, "printed"
        )
    return bounds.risk_bound(
        reservoirs, papers_readouts(job, qubits), data, steps, job.study.delta, loss_of(job)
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
        as_printed=printed_bound(job, setup.design.ideal[0], setup.design.sizes[0], steps),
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


def _model_of(setup: Setup, row: dict[str, Any]) -> Model:
    """A trial's model, as far as the paper's bounds read it: its shots and its largest weight."""
    job, outputs = setup.job, setup.dataset.truth.shape[1]
    execution = job.execution.model_copy(update={"shots": row["shots"]})
    readout = Readout(np.full((1, outputs), row["largest_weight"]), np.zeros(outputs))
    recipe = job.model_copy(update={"execution": execution})
    return Model(setup.design, recipe, readout, 0, setup.framing)


def _paper_columns(setup: Setup, row: dict[str, Any]) -> dict[str, float | None]:
    job, design, steps = setup.job, setup.design, row["train_steps"]
    ideal, real = model_bounds(job, _model_of(setup, row), steps)
    return {
        "paper_bound": real.value and real.value + row["train_risk"],
        "paper_gap": real.value,
        "paper_ideal_gap": ideal.value,
        "printed_gap": printed_bound(job, design.ideal[0], design.sizes[0], steps),
    }


def _against_qubits(job: Job, model: Model, ideal: bounds.Bound, steps: int) -> list[Any]:
    """How the formulas would grow, if contraction and weights stayed as they are."""
    data, rows, constants = data_model(job), [], ideal.constants
    for count in range(1, 13):
        printed = printed_bound(job, model.design.ideal[0], count, steps)
        rows.append({"qubits": count, "as_printed": printed, "ideal": None})
        if ideal.value is not None and data is not None:
            readouts, share = bounds.readout_class(model)
            same = bounds.ReservoirClass(constants["r"], constants["K"], constants["L_R"], size=1)
            delta = job.study.delta * share / constants["candidates"]
            rows[-1]["ideal"] = bounds.risk_bound(
                same, replace(readouts, qubits=count), data, steps, delta, loss_of(job)
            ).value
    return rows


def paper_bounds(setup: Setup, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The paper's bounds for each row of a reservoir's trials, and an account of the first seed's.

    One piece of work does them all, because the proof of contraction is slow and they share it.
    """
    job, columns = setup.job, [_paper_columns(setup, row) for row in rows]
    own: list[dict[str, Any]] = [
        row | added
        for row, added in zip(rows, columns, strict=True)
        if (row["study_seed"], row["shots"]) == (0, job.execution.shots)
    ]
    names = {"paper_ideal_gap": "ideal", "paper_gap": "with_shots", "printed_gap": "as_printed"}
    model, steps = _model_of(setup, own[-1]), own[-1]["train_steps"]
    ideal, real = model_bounds(job, model, steps)
    account = {
        "by_steps": [
            {"train_steps": row["train_steps"]} | {new: row[old] for old, new in names.items()}
            for row in own
        ],
        "by_qubits": _against_qubits(job, model, ideal, steps),
        "summary": {"ideal": str(ideal), "with_shots": str(real)},
        "hypotheses": real.hypotheses,
        "factors": bounds.excess_factors(
            model, data_model(job), steps, own[-1]["test_risk"], job.study.delta, loss_of(job)
        ),
    }
    return {"columns": columns, "account": account}
