"""What a study's reservoirs remember, whatever the task."""

from dataclasses import asdict
from typing import Any

from ... import bounds, pac
from ...learning import capacities
from ...sampling import resolve_backend
from ...simulation import engine_name
from ..jobs.setups import Setup
from .theory import papers_readouts

_DIAGNOSED_QUBITS = 6
_CURVE_STEPS = 30
_GHOSTS = 500
_CAPACITIES = ("shots", "memory", "nonlinear", "short_term_memory", "parity")
CAPACITY_COLUMNS = {
    "memory_capacity": "memory",
    "nonlinear_capacity": "nonlinear",
    "short_term_memory": "short_term_memory",
    "parity_capacity": "parity",
}


def capacity_columns(setup: Setup, shots: list[int | None]) -> dict[str, Any]:
    """The capacities at each shot count, with the reservoir's window and its backend's noise."""
    job, design = setup.job, setup.design
    backend = resolve_backend(job.execution.backend)
    options = job.execution.suited_to(backend).options
    found = capacities(
        design.reservoirs[0],
        shots,
        window=design.window,
        backend=backend,
        seed=job.seed,
        virtual_nodes=design.virtual_nodes,
        **options.model_dump(include=options.chosen() - {"literal", "rep_delay"}),
    )
    return {
        "columns": [
            {column: getattr(one, name) for column, name in CAPACITY_COLUMNS.items()}
            for one in found
        ],
        "cut_short": [cut for one in found for cut in one.cut_short],
    }


def reservoir_diagnostics(setup: Setup, shots: list[int | None]) -> dict[str, Any]:
    """What the first reservoir remembers, without noise. Wide ones are skipped."""
    job, reservoir, window = setup.job, setup.design.reservoirs[0], setup.design.window
    if engine_name(reservoir) is None or reservoir.qubits > _DIAGNOSED_QUBITS:
        return {}
    domain, readouts = job.reservoir.input_domain, papers_readouts(job, reservoir.outputs)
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
